/** Follows a block's outcomes in order, and runs `burst`, `regression` and `streak` on them. */
import * as z from "zod";
import type { Activity } from "./activity.js";
import { burst, meetsThreshold, OUTAGE_RATE } from "./burst.js";

import { addRun, cusumSchema, type Needed, newCusum, type Run, scoreNeeded } from "./cusum.js";
import type { Finding } from "./finding.js";
import type { Profile } from "./profile.js";
import { addToCalm, calmSchema, hasRecovered, newCalm } from "./recovery.js";
import { DRIFT, regression, riseRate } from "./regression.js";
import type { BlockRules } from "./settings.js";
import { streak } from "./streak.js";
import { addToTally, newTally, tallySchema } from "./tally.js";
import {
  addCounts,
  type Chances,
  chancesOf,
  hasPast,
  noOutcomes,
  type OutcomeCounts,
  outcomeCountsSchema,
  usualRate,
} from "./usual.js";

const firingSchema = z.object({
  rule: z.enum(["burst", "regression", "streak"]),
  severity: z.enum(["warning", "critical"]),
  since: z.number(),
  at: z.number(),
  failed: z.number(),
  total: z.number(),
});
type Firing = z.output<typeof firingSchema>;

/**
 * The executions since a failure that the sums have not yet explained away. It is trouble once a rule fires on it.
 * Otherwise it dissolves, and only then counts as usual: so no incident becomes its own baseline.
 */
const stretchSchema = z.object({
  counts: outcomeCountsSchema,
  tally: tallySchema,
  /** The last time that each rule fired. */
  firings: z.array(firingSchema),
  /** When the trouble began, by the first firing. A sum can drain and fill again while it lasts. */
  startedAt: z.number().optional(),
});
export type Stretch = z.output<typeof stretchSchema>;

export const failuresSchema = z.object({
  usual: outcomeCountsSchema,
  outage: cusumSchema,
  rise: cusumSchema,
  /** How many of the newest executions failed, and when the first of them did. */
  streak: z.number(),
  streakSince: z.number(),
  lastFailureAt: z.number(),
  lastSuccessAt: z.number(),
  calm: calmSchema,
  stretch: stretchSchema.optional(),
  /** Trouble that is over, until an episode has recorded it. */
  ended: stretchSchema.extend({ stoppedAt: z.number() }).optional(),
});
export type Failures = z.output<typeof failuresSchema>;

export function newFailures(): Failures {
  return {
    usual: noOutcomes(),
    outage: newCusum(),
    rise: newCusum(),
    streak: 0,
    streakSince: 0,
    lastFailureAt: 0,
    lastSuccessAt: 0,
    calm: newCalm(0),
    stretch: undefined,
    ended: undefined,
  };
}

/** `blocks`: how many the platform has. */
export function addOutcomes(profile: Profile, activity: Activity, rules: BlockRules, blocks: number): void {
  const { failures } = profile;
  const { succeeded, failed, from, at } = activity;
  const total = succeeded + failed;
  if (total === 0) return;

  const isOrdered = activity.order !== undefined || succeeded === 0 || failed === 0;
  const order = activity.order ?? (isOrdered ? [succeeded, failed] : spreadEvenly(succeeded, failed));
  const step = (at - from) / Math.max(1, total - 1);
  let done = 0;
  for (let index = 0; index < order.length; index++) {
    const length = order[index] ?? 0;
    if (length === 0) continue;
    const run = {
      failed: index % 2 === 1,
      length,
      followsFailure: failures.streak > 0,
      from: Math.round(from + done * step),
      at: Math.round(at - (total - done - length) * step),
    };
    done += length;
    addOneRun(profile, run, isOrdered, rules, blocks);
  }

  if (failures.stretch) addToTally(failures.stretch.tally, activity, rules);
  if (isInTrouble(failures) && isTroubleOver(profile, rules, at)) endTrouble(failures);
}

function spreadEvenly(succeeded: number, failed: number): number[] {
  const pairs = Math.min(succeeded, failed);
  const part = (count: number, pair: number): number =>
    Math.floor((count * (pair + 1)) / pairs) - Math.floor((count * pair) / pairs);
  return Array.from({ length: 2 * pairs }, (_, index) => part(index % 2 ? failed : succeeded, index >> 1));
}

function addOneRun(profile: Profile, run: Run, isOrdered: boolean, rules: BlockRules, blocks: number): void {
  const { failures, day } = profile;
  if (run.failed) {
    if (failures.streak === 0) failures.streakSince = run.from;
    failures.streak += run.length;
    failures.lastFailureAt = run.at;
    failures.stretch ??= { counts: noOutcomes(), tally: newTally(), firings: [] };
  } else {
    failures.streak = 0;
    failures.lastSuccessAt = run.at;
  }
  addToCalm(failures, run, rules, day.executions);

  const { stretch, outage, rise, usual } = failures;
  count(stretch?.counts ?? usual, run, isOrdered);
  if (!stretch) return;

  const chances: Chances = chancesOf(usual);
  const forOutage = scoreNeeded(day.executions, blocks);
  const needed = { outage: forOutage, rise: forOutage + DRIFT * usualRate(usual) };
  addRun(outage, run, chances, OUTAGE_RATE, needed.outage);
  addRun(rise, run, chances, riseRate(chances, day.executions), needed.rise);
  // Of trouble that is known, only a failure that ends the calm is news: the sums still hold an outage that is over.
  if (stretch.firings.length === 0 || failures.calm.total === 0) fireRules(profile, stretch, needed, rules);
  if (stretch.firings.length > 0) {
    if (isFirstRate(failures, rules)) dissolve(failures, 1);
    return;
  }

  const isExplained = outage.score === 0 && rise.score === 0;
  // A first rate, or a new one that is not far above the old: either is the block's usual one.
  const isNewUsual = !run.failed && hasPast(stretch.counts) && (!hasPast(usual) || rise.score >= needed.rise);
  if (isExplained || isNewUsual) dissolve(failures, 1);
}

/** A block that often fails meets the bare threshold by chance. If it then stays below, that is its usual rate. */
function isFirstRate(failures: Failures, rules: BlockRules): boolean {
  if (hasPast(failures.usual)) return false;
  const trouble = troubleCounts(failures);
  return hasPast(trouble) && !meetsThreshold(trouble, rules);
}

function count(counts: OutcomeCounts, run: Run, isOrdered: boolean): void {
  counts.total += run.length;
  if (run.failed) counts.failed += run.length;
  if (!isOrdered) return;
  const afterFailure = Number(run.followsFailure) + (run.failed ? run.length - 1 : 0);
  counts.afterFailure += afterFailure;
  if (run.failed) counts.failedAgain += afterFailure;
}

function fireRules(profile: Profile, stretch: Stretch, needed: Needed, rules: BlockRules): void {
  const { failures } = profile;
  const at = failures.lastFailureAt;
  const fire = (rule: Firing["rule"], severity: Firing["severity"], on: Pick<Firing, "since" | "failed" | "total">) => {
    if (rules.off.includes(rule)) return;
    const firing = { rule, severity, since: on.since, at, failed: on.failed, total: on.total };
    stretch.firings = [...stretch.firings.filter((earlier) => earlier.rule !== rule), firing];
    stretch.startedAt ??= on.since;
    failures.calm = newCalm(at);
  };

  const outage = burst(failures, rules, needed, Math.max(at, failures.lastSuccessAt));
  if (outage) fire("burst", "critical", outage);
  const rise = regression(failures, rules, needed.rise);
  if (rise) fire("regression", rise.failed / rise.total >= rules.threshold ? "critical" : "warning", rise);
  const severity = streak(profile, rules);
  if (severity)
    fire("streak", severity, { since: failures.streakSince, failed: failures.streak, total: failures.streak });
}

/** Ends the stretch, and learns from it with this weight. */
export function dissolve(failures: Failures, weight: number): void {
  if (failures.stretch) addCounts(failures.usual, failures.stretch.counts, weight);
  failures.stretch = undefined;
  failures.outage.score = 0;
  failures.rise.score = 0;
}

export function isInTrouble({ stretch }: Failures): boolean {
  return stretch !== undefined && stretch.firings.length > 0;
}

export function isTroubleOver(profile: Profile, rules: BlockRules, now: number): boolean {
  const { failures } = profile;
  const since = Math.min(...(failures.stretch?.firings ?? []).map((firing) => firing.since));
  return hasRecovered(profile, { since, ...troubleCounts(failures) }, rules, now);
}

/** The stretch without the calm that has followed it. */
export function troubleCounts({ stretch, calm }: Failures): { failed: number; total: number } {
  const { failed = 0, total = 0 } = stretch?.counts ?? {};
  return { failed: failed - calm.failed, total: total - calm.total };
}

/** An ended trouble teaches as much as this many failures: a block that has had one is not a block that never fails. */
const LEARNED_FROM_TROUBLE = 1;

export function endTrouble(failures: Failures): void {
  const { stretch, calm } = failures;
  if (!stretch) return;
  failures.ended = { ...stretch, counts: { ...stretch.counts, ...troubleCounts(failures) }, stoppedAt: calm.since };
  dissolve(failures, Math.min(1, LEARNED_FROM_TROUBLE / stretch.counts.failed));
}

/** The rule that fired last comes first, and of those that fired together the one that says most. */
export function findingsOf({ firings }: Stretch): Finding[] {
  const order = ["burst", "regression", "streak"];
  return firings
    .toSorted((a, b) => b.at - a.at || order.indexOf(a.rule) - order.indexOf(b.rule))
    .map((firing) => ({ ...firing, kind: firing.rule === "streak" ? "streak" : "rate" }));
}
