import type middy from "@middy/core";
import { UsageError } from "../input/problems.js";
import { createRedactor, type Redactor } from "../redaction/redact.js";
import { describeError, framesOf } from "./errors.js";
import type { Host } from "./host.js";

/** The part of Lambda's context that the handlers use. */
export interface Invocation {
  getRemainingTimeInMillis(): number;
}

export type Handler<Result> = middy.MiddyfiedHandler<unknown, Result>;

/** Publishes the metrics, and redacts an exception before Lambda logs it or returns it to the caller. */
export function observed(host: Host, redactor: () => Redactor): middy.MiddlewareObj {
  return {
    after: () => host.telemetry.flush(),
    onError: ({ error }) => {
      const redact = orBuiltIn(redactor);
      const thrown =
        error instanceof UsageError ? new UsageError(redact(error.message)) : new Error(redact(describeError(error)));
      thrown.stack = `${thrown.name}: ${thrown.message}\n${redact(framesOf(error))}`;
      host.telemetry.log("error", thrown.message);
      host.telemetry.flush();
      throw thrown;
    },
  };
}

/** The settings that hold the user's patterns may be the very thing that failed. */
function orBuiltIn(redactor: () => Redactor): Redactor {
  try {
    return redactor();
  } catch {
    return createRedactor();
  }
}

/** Wires a function up on its first invocation, and keeps the result while the instance is warm. */
export function once<Value>(create: () => Value): () => Value {
  let made: { value: Value } | undefined;
  return () => {
    made ??= { value: create() };
    return made.value;
  };
}
