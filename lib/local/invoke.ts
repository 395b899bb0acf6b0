import { randomUUID } from "node:crypto";
import type { Context } from "aws-lambda";
import { MINUTE } from "../text/duration.js";

export type LambdaHandler = (event: never, context: Context) => unknown;

/** Calls a handler as Lambda would: the event and the result both pass through JSON. */
export async function invoke(handler: LambdaHandler, event: unknown, timeout = MINUTE): Promise<unknown> {
  const deadline = Date.now() + timeout;
  const context = { awsRequestId: randomUUID(), getRemainingTimeInMillis: () => deadline - Date.now() };
  // Our handlers parse their events themselves, and use no more of the context than this.
  const result = await handler(JSON.parse(JSON.stringify(event)) as never, context as Context);
  return JSON.parse(JSON.stringify(result ?? null));
}
