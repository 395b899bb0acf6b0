/** `regression`: the failure rate is far above the block's usual one, and that is beyond chance. */
import type { Cusum } from "./cusum.js";
import type { Failures } from "./failures.js";
import type { BlockRules } from "./settings.js";
import { type Chances, farAbove, hasPast, usualRate } from "./usual.js";

export const FEWEST_FAILURES = 5;
/** A usual rate drifts from hour to hour, a high one by more. So the rise sum needs this much more, times that rate. */
export const DRIFT = 20;

/** From this many executions a day, a small rise shows within minutes. A quieter block's clumps would look like one. */
const BUSY = 5_000;

/** The failure rate that the rise sum looks for. The sum climbs from about halfway there. */
export function riseRate({ afterSuccess }: Chances, executionsPerDay: number): number {
  return Math.min(0.8, Math.max(3 * afterSuccess, afterSuccess + (executionsPerDay > BUSY ? 0.15 : 0.3)));
}

/** The sum that shows a regression, if it does. */
export function regression({ rise, usual }: Failures, rules: BlockRules, needed: number): Cusum | undefined {
  const fires =
    rise.score >= needed &&
    hasPast(usual) &&
    rise.failed >= FEWEST_FAILURES &&
    rise.total >= rules.minExecutions &&
    rise.failed / rise.total >= farAbove(usualRate(usual));
  return fires ? rise : undefined;
}
