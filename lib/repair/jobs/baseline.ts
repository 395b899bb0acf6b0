import * as z from "zod";
import { redactedSchema } from "../../redaction/redacted.js";
import { formatCount, plural } from "../../text/numbers.js";

/** The suite's result on the untouched commit. */
export const baselineSchema = z.object({
  passed: z.number(),
  failed: z.number(),
  /** The names of the first few. */
  failing: z.array(redactedSchema),
});
export type Baseline = z.output<typeof baselineSchema>;

export function describeBaseline({ passed, failed, failing }: Baseline): string {
  const passes = `On the untouched commit, ${plural(passed, "test")} passed`;
  if (failed === 0) return `${passes}.`;
  return [`${passes} and ${formatCount(failed)} failed. No patch is blamed for those.`, ...failing].join("\n  ");
}
