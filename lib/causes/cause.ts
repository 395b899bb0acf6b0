import * as z from "zod";
import { redactedSchema } from "../redaction/redacted.js";

export const causeClassSchema = z.enum([
  "rate_limit",
  "quota",
  "auth",
  "timeout",
  "connection",
  "upstream",
  "invalid_input",
  "bug",
  "unknown",
]);
export type CauseClass = z.output<typeof causeClassSchema>;

export const causeSchema = z.object({
  fingerprint: z.string(),
  pattern: redactedSchema,
  example: redactedSchema,
  count: z.number(),
  class: causeClassSchema,
  /** True when trying again can succeed; false when it needs a person. */
  transient: z.boolean(),
  hint: z.string(),
});
export type Cause = z.output<typeof causeSchema>;
