/** Evidence that a block has stopped failing. Only successes are evidence: a block that is idle shows nothing. */
import * as z from "zod";
import { HOUR, MINUTE } from "../text/duration.js";
import type { Run } from "./cusum.js";
import type { Failures } from "./failures.js";
import type { BlockRules } from "./settings.js";
import { evidenceAgainst, lowerBound } from "./statistics.js";
import { farAbove, hasPast, type OutcomeCounts, usualRate } from "./usual.js";

/** The newest executions whose failure rate has stayed under `clearRate`. */
export const calmSchema = z.object({
  /** The failure before them. */
  since: z.number(),
  failed: z.number(),
  total: z.number(),
  /** How many more failures they can take. */
  allowance: z.number(),
});
export type Calm = z.output<typeof calmSchema>;

export const CALM_TIME = 15 * MINUTE;
const FEWEST_EXECUTIONS = 8;
/** How unlikely the calm must be if the block were still failing: one in 30. */
const EVIDENCE = Math.log(30);
/** A rare job cannot give that much evidence in reasonable time. After this long, one in 3 is enough. */
const LONG_CALM = { time: 12 * HOUR, evidence: Math.log(3) };

export function newCalm(since: number): Calm {
  return { since, failed: 0, total: 0, allowance: 0 };
}

/** Well below where the rules fire: the gap keeps a rate that hovers there to one episode. */
function clearRate(usual: OutcomeCounts, { threshold }: BlockRules): number {
  if (!hasPast(usual)) return 0.6 * threshold;
  const rate = usualRate(usual);
  const belowThreshold = Math.max(0.6 * threshold, Math.min(1.5 * rate, 0.9 * threshold));
  return Math.min(belowThreshold, (rate + 2 * farAbove(rate)) / 3);
}

export function addToCalm(failures: Failures, run: Run, rules: BlockRules, executionsPerDay: number): void {
  const { calm } = failures;
  const clear = clearRate(failures.usual, rules);
  // About a quarter of an hour's worth, so that a healthy past does not cover for the present.
  const most = 3 + (clear * executionsPerDay) / 100;
  calm.allowance = Math.min(most, calm.allowance + run.length * (run.failed ? clear - 1 : clear));
  calm.total += run.length;
  if (run.failed) calm.failed += run.length;
  if (calm.allowance < 0) failures.calm = newCalm(run.at);
}

/** Whether the calm rules out that the block still fails as it did in `trouble`. */
export function hasRecovered(
  { calm, usual, streak }: Failures,
  trouble: { failed: number; total: number },
  isScheduled: boolean,
  now: number,
): boolean {
  const lasting = now - calm.since;
  if (lasting < CALM_TIME || calm.total === 0 || streak > 2) return false;

  const sample = { hits: calm.failed, trials: calm.total };
  // A rule has ruled out chance already, so a short streak with no success in it is taken at its word.
  const seen = trouble.failed === trouble.total ? 1 : lowerBound({ hits: trouble.failed, trials: trouble.total });
  const stillFailing = Math.min(0.9, Math.max(seen, farAbove(usualRate(usual))));
  if (sample.hits >= stillFailing * sample.trials) return false;

  const evidence = evidenceAgainst(stillFailing, sample);
  const hasEnough = isScheduled || calm.total >= FEWEST_EXECUTIONS;
  return (
    (hasEnough && evidence >= EVIDENCE) || (lasting >= LONG_CALM.time && evidence >= LONG_CALM.evidence && streak === 0)
  );
}
