import * as z from "zod";
import type { Redactor } from "../../redaction/redact.js";
import { redactedSchema } from "../../redaction/redacted.js";

/** One thing that a job or a model call did, for the audit. */
export const activitySchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("command"),
    command: redactedSchema,
    /** Null when it was killed. */
    exitCode: z.number().nullable(),
    milliseconds: z.number(),
    output: redactedSchema,
  }),
  z.object({ type: z.literal("file"), access: z.enum(["read", "write"]), path: redactedSchema }),
  z.object({
    type: z.literal("model"),
    provider: z.string(),
    model: z.string(),
    /** For a call that failed, the most that it may have cost. */
    inputTokens: z.number(),
    outputTokens: z.number(),
    error: redactedSchema.optional(),
  }),
  z.object({
    type: z.literal("security"),
    severity: z.enum(["low", "medium", "high", "critical"]),
    message: redactedSchema,
  }),
  z.object({ type: z.literal("omitted"), count: z.number() }),
]);
export type Activity = z.output<typeof activitySchema>;

export interface Journal {
  /** Takes text as it is, and stores it redacted and cut. */
  record(activity: z.input<typeof activitySchema>): void;
  entries(): Activity[];
}

const MAX_BYTES = 40_000;
const MAX_OUTPUT = 1500;
const MAX_TEXT = 400;

export function createJournal(redact: Redactor): Journal {
  const kept: Activity[] = [];
  let bytes = 0;
  let omitted = 0;
  return {
    record(activity) {
      const entry = redactActivity(activity, redact);
      const size = Buffer.byteLength(JSON.stringify(entry));
      if (bytes + size > MAX_BYTES && entry.type !== "security" && entry.type !== "model") {
        omitted++;
        return;
      }
      bytes += size;
      kept.push(entry);
    },
    entries: () => (omitted > 0 ? [...kept, { type: "omitted", count: omitted }] : [...kept]),
  };
}

export function tokensIn(records: readonly { type: string; inputTokens?: number; outputTokens?: number }[]): number {
  return records.reduce((sum, { inputTokens = 0, outputTokens = 0 }) => sum + inputTokens + outputTokens, 0);
}

/** Keeps mostly the end, where test runners and compilers put their verdict. */
export function redactOutput(redact: Redactor, output: string, maxLength: number): z.output<typeof redactedSchema> {
  const text = output.trim();
  if (text.length <= maxLength) return redact(text);
  const head = Math.floor(maxLength / 4);
  return redact.ends(text.slice(0, head), text.slice(head - maxLength));
}

function redactActivity(activity: z.input<typeof activitySchema>, redact: Redactor): Activity {
  switch (activity.type) {
    case "command":
      return {
        ...activity,
        command: redact(activity.command, MAX_TEXT),
        output: redactOutput(redact, activity.output, MAX_OUTPUT),
      };
    case "file":
      return { ...activity, path: redact(activity.path, MAX_TEXT) };
    case "model":
      return { ...activity, error: activity.error === undefined ? undefined : redact(activity.error, MAX_TEXT) };
    case "security":
      return { ...activity, message: redact(activity.message, MAX_TEXT) };
    case "omitted":
      return activity;
  }
}
