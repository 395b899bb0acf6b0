/** `burst`: at least `threshold` of the executions fail, and that is beyond chance for this block. */
import { MINUTE } from "../text/duration.js";
import type { Cusum, Needed } from "./cusum.js";
import type { Failures } from "./failures.js";
import { FEWEST_FAILURES } from "./regression.js";
import type { BlockRules } from "./settings.js";
import { hasPast } from "./usual.js";

/** The failure rate that the outage sum looks for. */
export const OUTAGE_RATE = 0.9;
/** A block with no past needs no more than the threshold, within this time. */
const BARE_WINDOW = 5 * MINUTE;

/** The sum that shows a burst, if one does. */
export function burst(failures: Failures, rules: BlockRules, needed: Needed, at: number): Cusum | undefined {
  const { outage, rise, usual } = failures;
  const fires = (sum: Cusum, score: number): boolean => {
    if (sum.score === 0 || !meetsThreshold(sum, rules)) return false;
    const isBeyondChance = sum.score >= score && sum.failed >= Math.min(FEWEST_FAILURES, rules.minExecutions);
    if (hasPast(usual)) return isBeyondChance;
    return at - sum.since <= BARE_WINDOW || (isBeyondChance && isClearWithoutPast(sum, failures, rules));
  };
  return fires(outage, needed.outage) ? outage : fires(rise, needed.rise) ? rise : undefined;
}

/** A sum begins and ends at a failure, so its rate is a little too high. */
function isClearWithoutPast(sum: Cusum, { usual, stretch }: Failures, rules: BlockRules): boolean {
  const { failed = 0, total = 0 } = stretch?.counts ?? {};
  return isOutage(sum, rules) || meetsThreshold({ failed: usual.failed + failed, total: usual.total + total }, rules);
}

/** Nearer to an outage than to the threshold. */
export function isOutage({ failed, total }: { failed: number; total: number }, rules: BlockRules): boolean {
  return failed / total >= (rules.threshold + OUTAGE_RATE) / 2;
}

export function meetsThreshold({ failed, total }: { failed: number; total: number }, rules: BlockRules): boolean {
  return total >= rules.minExecutions && failed / total >= rules.threshold;
}
