/** `burst` and `regression` for a source that stores only failures: their number against the usual number. */
import * as z from "zod";
import { HOUR } from "../text/duration.js";
import type { Activity } from "./activity.js";
import type { Day } from "./daily.js";
import type { Finding } from "./finding.js";
import { CALM_TIME } from "./recovery.js";
import type { BlockRules } from "./settings.js";
import { quantile } from "./statistics.js";
import { addToTally, newTally, tallySchema } from "./tally.js";

export const failureCountSchema = z.object({
  /** The failures in one of the block's worse ordinary hours. */
  usualPerHour: z.number(),
  /** The failures beyond `FAR_ABOVE` times the usual, since that was last zero. */
  excess: z.number(),
  since: z.number(),
  at: z.number(),
  failed: z.number(),
  tally: tallySchema,
  fired: z.object({ at: z.number(), failed: z.number() }).optional(),
});
export type FailureCount = z.output<typeof failureCountSchema>;

/** Multiples of the usual number: for a warning, and for a critical alert. */
const FAR_ABOVE = 3;
const OUTAGE = 10;
/** What is assumed of a block that has hardly failed. */
const LEAST_PER_HOUR = 1;
/** The usual number halves in about a week, so it outlasts a quiet weekend. */
const KEPT_EACH_HOUR = 0.996;
/** The failures have stopped when this many would have come at the trouble's pace. */
const MISSING_FAILURES = 5;

export function newFailureCount(): FailureCount {
  return { usualPerHour: 0, excess: 0, since: 0, at: 0, failed: 0, tally: newTally() };
}

export function learnFailureCount(count: FailureCount, day: Day, hoursPassed = 0): void {
  count.usualPerHour = Math.max(count.usualPerHour * KEPT_EACH_HOUR ** hoursPassed, quantile(day.failed, 0.75));
}

export function addFailures(count: FailureCount, activity: Activity, rules: BlockRules): void {
  const { from, at, failed } = activity;
  if (failed === 0) return;
  if (count.fired && haveStopped(count, from)) forgetFailures(count);

  const allowed = (time: number): number => (FAR_ABOVE * usualOf(count) * Math.max(0, time)) / HOUR;
  const before = Math.max(0, count.excess - allowed(from - count.at));
  if (before === 0 && !count.fired) Object.assign(count, { since: from, failed: 0, tally: newTally() });

  // Failures come in clumps, which grow with the traffic.
  const needed = Math.max(rules.minExecutions, count.usualPerHour / 4);
  count.excess = Math.min(needed, Math.max(0, before + failed - allowed(at - from)));
  count.failed += failed;
  count.at = at;
  addToTally(count.tally, activity, rules);
  const isPlain = count.failed >= needed && isAbove(count, OUTAGE, count.failed, at);
  if (count.excess >= needed || (isPlain && !count.fired) || rules.anyFailure)
    count.fired = { at, failed: count.failed };
}

export function forgetFailures(count: FailureCount): void {
  count.excess = 0;
  count.fired = undefined;
}

export function haveStopped({ fired, since }: FailureCount, now: number): boolean {
  return !fired || now - fired.at >= Math.max(CALM_TIME, (MISSING_FAILURES * (fired.at - since)) / fired.failed);
}

/** Whether the trouble's pace is still far above what is now known to be usual. */
export function isFarAbove(count: FailureCount): boolean {
  return count.fired !== undefined && isAbove(count, FAR_ABOVE, count.fired.failed, count.fired.at);
}

export function failureCount(count: FailureCount, rules: BlockRules): Finding | undefined {
  if (!count.fired) return undefined;
  const { failed, at } = count.fired;
  const found = { kind: "count", failed, since: count.since, at, usualPerHour: count.usualPerHour } as const;
  const isOutage = rules.anyFailure || isAbove(count, OUTAGE, failed, at);
  if (isOutage && !rules.off.includes("burst")) return { ...found, rule: "burst", severity: "critical" };
  return { ...found, rule: "regression", severity: "warning" };
}

function isAbove(count: FailureCount, factor: number, failed: number, at: number): boolean {
  return failed >= (factor * usualOf(count) * (at - count.since)) / HOUR;
}

function usualOf({ usualPerHour }: FailureCount): number {
  return Math.max(LEAST_PER_HOUR, usualPerHour);
}
