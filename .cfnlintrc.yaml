# Run `npm run synth` first.
templates:
  - cdk.out/**/*.template.json
ignore_checks:
  # The CDK makes every function depend on its role, although the function also refers to it.
  - W3005
