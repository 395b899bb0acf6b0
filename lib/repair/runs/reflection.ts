import * as z from "zod";
import type { Redactor } from "../../redaction/redact.js";
import { type Redacted, redactedSchema } from "../../redaction/redacted.js";
import { formatDuration, MINUTE } from "../../text/duration.js";
import type { AuditRecord } from "../audit/record.js";
import { tokensIn } from "../jobs/activity.js";
import { MAX_APPROVAL_TIMEOUT, MAX_TIMEOUTS } from "../pipeline/steps.js";
import { keptStepSchema, lastGoodStep, type Message, rejectionsIn } from "./messages.js";

const SLOW = 5 * MINUTE;
const MANY_RETRIES = 2;
/** A step that used this much of its timeout will some day use all of it. */
const CLOSE_CALL = 0.8;

const timingSchema = z.object({ step: z.string(), milliseconds: z.number(), retries: z.number() });
type Timing = z.output<typeof timingSchema>;

const suggestionSchema = z.object({ step: z.string(), gate: z.boolean(), timeout: z.number(), why: z.string() });
export type Suggestion = z.output<typeof suggestionSchema>;

export const reflectionSchema = z.object({
  totalMilliseconds: z.number(),
  meanMilliseconds: z.number(),
  longest: timingSchema.optional(),
  bottlenecks: z.array(timingSchema),
  tokens: z.number(),
  lastGoodStep: keptStepSchema.optional(),
  lessons: z.array(redactedSchema),
  suggestions: z.array(suggestionSchema),
});
export type Reflection = z.output<typeof reflectionSchema>;

type Try = Extract<AuditRecord, { type: "step" }>;

export function reflect(records: readonly AuditRecord[], messages: readonly Message[], redact: Redactor): Reflection {
  const tries = records.filter((record) => record.type === "step");
  const timings = new Map<string, Timing>();
  const lastFailed = new Set<string>();
  for (const one of tries) {
    const step = nameOf(one);
    const { milliseconds = 0, retries = 0 } = timings.get(step) ?? {};
    // A step that runs again after it succeeded, as at each of the model's turns, is not retried.
    const isRetry = lastFailed.delete(step);
    timings.set(step, { step, milliseconds: milliseconds + one.milliseconds, retries: retries + Number(isRetry) });
    if (one.error) lastFailed.add(step);
  }
  const steps = [...timings.values()].sort((a, b) => b.milliseconds - a.milliseconds);
  const total = steps.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  return {
    totalMilliseconds: total,
    meanMilliseconds: Math.round(total / Math.max(1, steps.length)),
    longest: steps[0],
    bottlenecks: steps.filter(({ milliseconds, retries }) => milliseconds > SLOW || retries > MANY_RETRIES),
    tokens: tokensIn(records),
    lastGoodStep: lastGoodStep(messages),
    lessons: rejectionsIn(messages).map(({ proposal, reason }): Redacted => {
      const patch = proposal ? `"${redact(proposal.summary, 120)}" was rejected: ` : "";
      return redact(`${patch}${reason.split("\n", 1)[0]}`.replace(/\s+/g, " "), 400);
    }),
    suggestions: [...new Map(tries.flatMap(suggestionFor).map((one) => [`${one.step} ${one.gate}`, one])).values()],
  };
}

export function nameOf({ step, part, purpose }: Pick<Try, "step" | "part" | "purpose">): string {
  const detail = part ?? purpose;
  return detail ? `${step} (${detail})` : step;
}

function suggestionFor(one: Try): Suggestion[] {
  const gate = one.part === "approval";
  const most = gate ? MAX_APPROVAL_TIMEOUT : (new Map(Object.entries(MAX_TIMEOUTS)).get(one.step) ?? 0);
  const timeout = Math.min(most, Math.ceil((2 * one.timeout) / MINUTE) * MINUTE);
  if (one.milliseconds < CLOSE_CALL * one.timeout || timeout <= one.timeout) return [];
  const why = `${nameOf(one)} took ${formatDuration(one.milliseconds)} of its ${formatDuration(one.timeout)}`;
  return [{ step: one.step, gate, timeout, why }];
}
