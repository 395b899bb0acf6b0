/** `burst`: at least `threshold` of the executions fail, and that is beyond chance for this block. */
import { MINUTE } from "../text/duration.js";
import type { Cusum } from "./cusum.js";
import type { Failures } from "./failures.js";
import { FEWEST_FAILURES } from "./regression.js";
import type { BlockRules } from "./settings.js";
import { hasPast } from "./usual.js";

/** The failure rate that the outage sum looks for. */
export const OUTAGE_RATE = 0.9;
/** A block with no past needs no more than the threshold, within this time. */
const BARE_WINDOW = 5 * MINUTE;

/** The sum that shows a burst, if one does. */
export function burst(
  { outage, rise, usual }: Failures,
  rules: BlockRules,
  needed: number,
  at: number,
): Cusum | undefined {
  const fires = (sum: Cusum): boolean =>
    sum.score > 0 &&
    meetsThreshold(sum, rules) &&
    ((sum.score >= needed && sum.failed >= Math.min(FEWEST_FAILURES, rules.minExecutions)) ||
      (!hasPast(usual) && at - sum.since <= BARE_WINDOW));
  return fires(outage) ? outage : fires(rise) ? rise : undefined;
}

export function meetsThreshold({ failed, total }: { failed: number; total: number }, rules: BlockRules): boolean {
  return total >= rules.minExecutions && failed / total >= rules.threshold;
}
