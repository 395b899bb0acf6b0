import { ArnFormat, type Stack, Token } from "aws-cdk-lib";
import { PolicyStatement } from "aws-cdk-lib/aws-iam";
import { UsageError } from "../input/problems.js";
import type { SecretReference } from "../input/values.js";
import { localOnly } from "./props.js";

/** Secrets Manager ends each ARN with a hyphen and six random characters. */
const RANDOM_SUFFIX = "-??????";

/** Lets a role read these secrets and no other, through those of the user's KMS keys that encrypt them. */
export function secretStatements(
  stack: Stack,
  references: readonly SecretReference[],
  keyArns: readonly string[] = [],
): PolicyStatement[] {
  const secrets: string[] = [];
  const parameters: string[] = [];
  for (const reference of references) {
    if ("env" in reference) throw new UsageError(`Cannot deploy this config: ${localOnly(reference)}`);
    if ("secret" in reference) secrets.push(...secretArns(stack, reference.secret));
    else parameters.push(...parameterArns(stack, reference.parameter));
  }

  const stores = [
    { service: "secretsmanager", action: "secretsmanager:GetSecretValue", resources: secrets },
    { service: "ssm", action: "ssm:GetParameter", resources: parameters },
  ].filter(({ resources }) => resources.length > 0);
  const read = stores.map(({ action, resources }) => new PolicyStatement({ actions: [action], resources }));
  if (stores.length === 0 || keyArns.length === 0) return read;

  const via = stores.map(({ service }) => `${service}.${stack.region}.amazonaws.com`);
  const conditions = { StringEquals: { "kms:ViaService": via } };
  return [...read, new PolicyStatement({ actions: ["kms:Decrypt"], resources: [...keyArns], conditions })];
}

/** A token counts as an ARN, unless it is a name that the CDK cuts out of one, as `secret.secretName` is. */
function isArn(stack: Stack, value: string): boolean {
  if (value.startsWith("arn:")) return true;
  return value.startsWith("${Token[") && !JSON.stringify(stack.resolve(value)).includes('"Fn::Split":[":"');
}

function secretArns(stack: Stack, secret: string): string[] {
  // An ARN is accepted with or without its suffix, and the two cannot be told apart.
  if (isArn(stack, secret)) return [secret, secret + RANDOM_SUFFIX];
  const resourceName = secret + RANDOM_SUFFIX;
  const arnFormat = ArnFormat.COLON_RESOURCE_NAME;
  return [stack.formatArn({ service: "secretsmanager", resource: "secret", resourceName, arnFormat })];
}

function parameterArns(stack: Stack, parameter: string): string[] {
  const root = stack.formatArn({ service: "ssm", resource: "parameter" });
  if (parameter.startsWith("arn:")) return [parameter];
  // Whether a token begins with a slash is known only at deploy time.
  if (Token.isUnresolved(parameter) && !parameter.startsWith("/")) return [root + parameter, `${root}/${parameter}`];
  return [`${root}/${parameter.replace(/^\/|:[\w.-]+$/g, "")}`];
}
