import { CfnOutput, DefaultStackSynthesizer, Stack } from "aws-cdk-lib";
import { OidcProviderNative, PolicyStatement, Role, WebIdentityPrincipal } from "aws-cdk-lib/aws-iam";
import { Construct } from "constructs";
import * as z from "zod";
import { parseInput } from "../input/problems.js";
import { MONITOR_TAG } from "./monitor.js";
import { acknowledge } from "./nag.js";

const ISSUER = "token.actions.githubusercontent.com";
const AUDIENCE = "sts.amazonaws.com";

export interface GitHubDeployRolesProps {
  /** As GitHub's tokens spell it: `owner@ID/name@ID`, or `owner/name` if it has no immutable subjects. */
  repository: string;
  /** The one branch that may deploy. @default "main" */
  branch?: string;
  /** The name of the stack that holds Blockwatch. */
  stackName: string;
  /** An account has room for one GitHub identity provider. @default true */
  createProvider?: boolean;
}

const REPOSITORY = "expected owner@ID/name@ID or owner/name";

const propsSchema = z.strictObject({
  repository: z.string(REPOSITORY).regex(/^([\w-]+\/[\w.-]+|[\w-]+@\d+\/[\w.-]+@\d+)$/, REPOSITORY),
  branch: z
    .string()
    .regex(/^[^\s*?:~^[\\]+$/, "expected the name of one branch")
    .default("main"),
  stackName: z.string().min(1),
  createProvider: z.boolean().default(true),
});

/** The roles that GitHub Actions assumes through OIDC, so that no key is stored: one deploys, one only compares. */
export class GitHubDeployRoles extends Construct {
  readonly deployRole: Role;
  readonly diffRole: Role;

  constructor(scope: Construct, id: string, props: GitHubDeployRolesProps) {
    super(scope, id);
    const { repository, branch, stackName, createProvider } = parseInput(propsSchema, props, "deploy roles");
    const stack = Stack.of(this);
    const providerArn = createProvider
      ? new OidcProviderNative(this, "Provider", { url: `https://${ISSUER}`, clientIds: [AUDIENCE] }).oidcProviderArn
      : stack.formatArn({ service: "iam", region: "", resource: "oidc-provider", resourceName: ISSUER });

    const role = (name: string, subject: string, statements: PolicyStatement[]): Role => {
      const claims = { [`${ISSUER}:aud`]: AUDIENCE, [`${ISSUER}:sub`]: `repo:${repository}:${subject}` };
      const made = new Role(this, name, { assumedBy: new WebIdentityPrincipal(providerArn, { StringEquals: claims }) });
      for (const statement of statements) made.addToPolicy(statement);
      acknowledge(made, "IAM5", "The stack's id and the monitor's name are random. Its name and a tag pin them.");
      new CfnOutput(this, `${name}Arn`, { value: made.roleArn });
      return made;
    };
    const readStack = (actions: string[]): PolicyStatement =>
      new PolicyStatement({
        actions: actions.map((action) => `cloudformation:${action}`),
        resources: [stack.formatArn({ service: "cloudformation", resource: "stack", resourceName: `${stackName}/*` })],
      });

    const qualifier = stack.synthesizer.bootstrapQualifier ?? DefaultStackSynthesizer.DEFAULT_QUALIFIER;
    const bootstrapRoles = ["deploy", "file-publishing", "lookup"].map(
      (job) =>
        `arn:${stack.partition}:iam::${stack.account}:role/cdk-${qualifier}-${job}-role-${stack.account}-${stack.region}`,
    );
    this.deployRole = role("DeployRole", `ref:refs/heads/${branch}`, [
      new PolicyStatement({ actions: ["sts:AssumeRole"], resources: bootstrapRoles }),
      // For `blockwatch doctor --stack`.
      readStack(["DescribeStacks"]),
      new PolicyStatement({
        actions: ["lambda:InvokeFunction"],
        resources: [`arn:${stack.partition}:lambda:${stack.region}:${stack.account}:function:*`],
        conditions: { StringEquals: { [`aws:ResourceTag/${MONITOR_TAG}`]: stackName } },
      }),
    ]);
    // A pull request runs unreviewed code, so it does not get the CDK's lookup role, which reads the whole account.
    this.diffRole = role("DiffRole", "pull_request", [
      readStack(["DescribeStacks", "GetTemplate", "ListStackResources"]),
    ]);
  }
}
