import * as z from "zod";
import type { SecretReference } from "../input/values.js";
import { MINUTE } from "../text/duration.js";
import { describeError } from "./errors.js";
import { type Clock, type Host, withTimeout } from "./host.js";

export type ReadSecret = (reference: SecretReference) => Promise<string>;

export class SecretError extends Error {
  override readonly name = "SecretError";
  constructor(
    message: string,
    /** True when the store did not answer; false when a person must mend the secret or the permission. */
    readonly transient = false,
  ) {
    super(message);
  }
}

const awsFailure = z.object({ name: z.string(), $metadata: z.object({ httpStatusCode: z.number() }) });

/** Reads the current value each time, so that a rotated secret needs no deploy. */
export function secretReader(host: Pick<Host, "env">): ReadSecret {
  return async (reference) => {
    const value = await fetchValue(host, reference).catch((error: unknown) => {
      const answer = awsFailure.safeParse(error).data;
      const refused = answer !== undefined && answer.$metadata.httpStatusCode < 500 && !/Throttl/.test(answer.name);
      throw new SecretError(`Cannot read ${describeSecret(reference)}: ${describeError(error)}`, !refused);
    });
    const picked = value && "key" in reference && reference.key ? field(value, reference.key) : value;
    if (!picked?.trim()) throw new SecretError(`There is no value in ${describeSecret(reference)}.`);
    return picked.trim();
  };
}

export function describeSecret(reference: SecretReference): string {
  if ("env" in reference) return `the environment variable ${reference.env}`;
  if ("parameter" in reference) return `the parameter ${reference.parameter}`;
  return `${reference.key ? `the field ${reference.key} of ` : ""}the secret ${reference.secret}`;
}

// The clients load on first use: most invocations have nothing to send, and need no secret.
async function fetchValue(host: Pick<Host, "env">, reference: SecretReference): Promise<string | undefined> {
  if ("env" in reference) return host.env[reference.env];
  if ("parameter" in reference) {
    const { GetParameterCommand, SSMClient } = await import("./parameter-store.js");
    const command = new GetParameterCommand({ Name: reference.parameter, WithDecryption: true });
    return (await new SSMClient(withTimeout(5_000)).send(command)).Parameter?.Value;
  }
  const { GetSecretValueCommand, SecretsManagerClient } = await import("./secrets-manager.js");
  const command = new GetSecretValueCommand({ SecretId: reference.secret });
  return (await new SecretsManagerClient(withTimeout(5_000)).send(command)).SecretString;
}

function field(json: string, key: string): string | undefined {
  try {
    return z.object({ [key]: z.string() }).parse(JSON.parse(json))[key];
  } catch {
    // The parser's own message would quote the secret.
    return undefined;
  }
}

const SECRET_KEPT_FOR = MINUTE;

/** Forged requests must not each cost a read of the secret; a rotated one is still picked up within a minute. */
export function cachedSecret(read: () => Promise<string>, clock: Pick<Clock, "now">): () => Promise<string> {
  let cached: { value: string; at: number } | undefined;
  return async () => {
    if (!cached || clock.now() - cached.at >= SECRET_KEPT_FOR) cached = { value: await read(), at: clock.now() };
    return cached.value;
  };
}
