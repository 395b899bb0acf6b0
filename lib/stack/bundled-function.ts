import { Duration, RemovalPolicy, Stack } from "aws-cdk-lib";
import { PolicyStatement, Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { Architecture, type FunctionOptions, Function as LambdaFunction, Runtime } from "aws-cdk-lib/aws-lambda";
import { LogGroup } from "aws-cdk-lib/aws-logs";
import { Construct } from "constructs";
import type { SecretReference } from "../input/values.js";
import { DAY } from "../text/duration.js";
import type { Deployment } from "./deployment.js";
import { functionCode } from "./function-code.js";
import { acknowledge } from "./nag.js";
import { secretStatements } from "./secret-grants.js";

export interface BundledFunctionProps extends Omit<FunctionOptions, "role" | "logGroup"> {
  deployment: Deployment;
  /** The name of its handler in functions/. */
  bundle: string;
  /** What `host.settings()` returns to it. */
  settings: unknown;
  /** What it is for, as a phrase that the console and its alarm show: "the monitor". */
  purpose: string;
  /** It runs on every tick, so one failure is retried, and only a second fires its alarm. */
  ticks?: boolean;
}

type TableAction = "GetItem" | "Query" | "PutItem" | "DeleteItem" | "BatchWriteItem";

/** One of our Lambdas, with its log group, its alarm on errors, and a role that may at first only write its logs. */
export class BundledFunction extends Construct {
  readonly lambda: LambdaFunction;
  readonly logGroup: LogGroup;
  readonly deployment: Deployment;

  constructor(scope: Construct, id: string, props: BundledFunctionProps) {
    super(scope, id);
    const { deployment, bundle, settings, purpose, ticks = false, ...options } = props;
    this.deployment = deployment;

    this.logGroup = new LogGroup(this, "Logs", {
      retention: deployment.config.deploy.logRetention / DAY,
      removalPolicy: RemovalPolicy.DESTROY,
    });
    const role = new Role(this, "Role", { assumedBy: new ServicePrincipal("lambda.amazonaws.com") });
    this.logGroup.grantWrite(role);

    const { code, environment } = functionCode(bundle, settings);
    this.lambda = new LambdaFunction(this, "Function", {
      description: `Blockwatch: ${purpose}`,
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      handler: "index.handler",
      memorySize: 256,
      timeout: Duration.minutes(1),
      ...options,
      code,
      role,
      logGroup: this.logGroup,
      environment: {
        TABLE_NAME: deployment.table.tableName,
        POWERTOOLS_SERVICE_NAME: deployment.service,
        ...environment,
        ...options.environment,
      },
    });
    acknowledge(this.lambda, "L1", "Node.js 24 is the newest long-term release that the bundles are tested on.");
    deployment.alarms.onErrors(this, this.lambda, { purpose, ticks });
  }

  allow(actions: readonly string[], resources: readonly string[], conditions?: Record<string, unknown>): void {
    this.lambda.addToRolePolicy(new PolicyStatement({ actions: [...actions], resources: [...resources], conditions }));
  }

  /** Allows the actions on the items of these partitions only. A partition may end in `*`. */
  allowTable(actions: readonly TableAction[], partitions: readonly string[]): void {
    this.allow(
      actions.map((action) => `dynamodb:${action}`),
      [this.deployment.table.tableArn],
      { "ForAllValues:StringLike": { "dynamodb:LeadingKeys": partitions } },
    );
  }

  allowSecrets(references: readonly SecretReference[], keyArn?: string): void {
    const keyArns = keyArn ? [keyArn] : this.deployment.config.deploy.secretKeyArns;
    const statements = secretStatements(Stack.of(this), references, keyArns);
    for (const statement of statements) this.lambda.addToRolePolicy(statement);
  }
}
