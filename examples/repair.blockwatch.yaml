# The monitor with repair turned on. See docs/repair.md.
database:
  clusterArn: arn:aws:rds:us-east-1:111122223333:cluster:platform
  secretArn: arn:aws:secretsmanager:us-east-1:111122223333:secret:blockwatch/database-Ab12Cd
channels:
  ops: { type: discord, url: { secret: blockwatch/discord } }
repair:
  repository:
    github: acme/platform
    readToken: { secret: blockwatch/github-read }
    writeToken: { secret: blockwatch/github-write }
  models:
    # Providers retire models. If this one is refused, take a current id from Bedrock's model catalog.
    - { provider: bedrock, model: us.anthropic.claude-sonnet-5-5 }
  # Leave this out, and a run ends at its pull request.
  pipeline: repair.pipeline.yaml
  approvers:
    tech-lead: arn:aws:iam::111122223333:role/AWSReservedSSO_TechLead_0123456789abcdef
    security: arn:aws:iam::111122223333:role/AWSReservedSSO_Security_0123456789abcdef
