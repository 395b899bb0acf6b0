import * as z from "zod";
import type { Outcome } from "../delivery/channel.js";
import { describeError } from "../runtime/errors.js";
import { quote } from "./conceal.js";

/** Delivery does the retrying, and the SDK's own would repeat a message behind its back. */
export const ONE_ATTEMPT = { maxAttempts: 1 };

const answerSchema = z.object({ name: z.string(), $metadata: z.object({ httpStatusCode: z.number() }) });

/** What an SDK client's exception means. `refusesMessage` matches the reasons that another message would avoid. */
export function awsOutcome(error: unknown, refusesMessage: RegExp): Outcome {
  const reason = quote(describeError(error), []);
  const answer = answerSchema.safeParse(error).data;
  const status = answer?.$metadata.httpStatusCode ?? 500;
  const mayPass = status >= 500 || status < 400 || status === 429 || /Throttl|TooMany|Expired/.test(answer?.name ?? "");
  if (mayPass) return { result: "retry", reason };
  return { result: refusesMessage.test(reason) ? "rejected" : "broken", reason };
}
