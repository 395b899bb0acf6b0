/** `regression`: the failure rate is far above the block's usual one, and that is beyond chance. */
import type { Cusum } from "./cusum.js";
import type { Failures } from "./failures.js";
import type { BlockRules } from "./settings.js";
import { type Chances, farAbove, hasPast, usualRate } from "./usual.js";

export const FEWEST_FAILURES = 5;

/** The failure rate that the rise sum looks for. The sum climbs from about halfway there, which is `farAbove`. */
export function riseRate({ afterSuccess }: Chances): number {
  return Math.min(0.8, Math.max(3 * afterSuccess, afterSuccess + 0.15));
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
