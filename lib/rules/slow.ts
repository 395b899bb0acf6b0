/** `slow`: most executions take far longer than the block's usual ones, or longer than `slowAfter`. */
import * as z from "zod";
import { MINUTE, SECOND } from "../text/duration.js";
import { type Activity, bucketDuration, durationBucket } from "./activity.js";
import { scheduledPeriod } from "./cadence.js";
import type { Finding } from "./finding.js";
import type { Profile } from "./profile.js";
import { CALM_TIME } from "./recovery.js";
import type { BlockRules } from "./settings.js";

export const durationsSchema = z.object({
  /** The usual durations, by `durationBucket`. The counts fade. */
  usual: z.array(z.number()),
  count: z.number(),
  /** The first bucket that is slow, worked out from `usual` now and then. */
  limit: z.number(),
  /** The executions since slow ones began to outnumber the others. */
  stretch: z
    .object({
      score: z.number(),
      since: z.number(),
      lastSlowAt: z.number(),
      slow: z.number(),
      total: z.number(),
      /** The sum of the slow ones' buckets, for their typical duration. */
      buckets: z.number(),
      fired: z.object({ at: z.number(), slow: z.number(), total: z.number() }).optional(),
    })
    .optional(),
});
export type Durations = z.output<typeof durationsSchema>;

/** Slow is at least four times the median, in buckets, and longer than nine in ten of the usual executions. */
const FAR_ABOVE = 4;
const USUAL_TAIL = 0.9;
/** The slow executions must typically take six times the median. */
const TYPICALLY_ABOVE = 5.2;
/** A block whose tail is over eight times its median does all kinds of work, and has no usual duration. */
const WIDEST_SPREAD = 6;
/** Nobody waits for less, and clocks are often no finer. */
const SHORTEST_SLOW = durationBucket(SECOND / 2);
/** A provider's bad quarter of an hour passes by itself. */
const SHORTEST_STRETCH = 25 * MINUTE;
/** A usual execution cancels two slow ones, so the score climbs only while two in three are slow. */
const USUAL_WEIGHT = 2;
const FEWEST_USUAL = { executions: 50, runs: 5 };
const NO_LIMIT = 1_000;

export function newDurations(): Durations {
  return { usual: [], count: 0, limit: NO_LIMIT, stretch: undefined };
}

export function addDurations(profile: Profile, activity: Activity, rules: BlockRules): void {
  const { durations } = profile;
  const limit = rules.slowAfter ? durationBucket(rules.slowAfter) + 1 : durations.limit;
  let [slow, total, buckets] = [0, 0, 0];
  const present = Object.keys(activity.durations).map(Number);
  for (const bucket of present) {
    const count = activity.durations[bucket] ?? 0;
    total += count;
    if (bucket < limit) continue;
    slow += count;
    buckets += count * bucket;
  }
  if (total === 0) return;
  if (slow > 0 || durations.stretch) extendStretch(profile, activity, { slow, total, buckets }, rules);

  // The first slow executions of a stretch are learned: most stretches are just the usual tail.
  if (durations.stretch && (durations.stretch.fired || durations.stretch.slow > rules.minExecutions / 2)) return;
  for (const bucket of present) learn(durations, bucket, activity.durations[bucket] ?? 0);
  if (durations.count < 4 * FEWEST_USUAL.executions) updateLimit(durations);
}

function extendStretch(
  profile: Profile,
  { from, at }: Activity,
  { slow, total, buckets }: { slow: number; total: number; buckets: number },
  rules: BlockRules,
): void {
  const { durations } = profile;
  const change = slow - USUAL_WEIGHT * (total - slow);
  if (!durations.stretch && change <= 0) return;
  durations.stretch ??= {
    score: 0,
    since: from - bucketDuration(buckets / slow),
    lastSlowAt: at,
    slow: 0,
    total: 0,
    buckets: 0,
  };
  const { stretch } = durations;
  stretch.score = Math.min(rules.minExecutions + 2 * total, Math.max(0, stretch.score + change));
  stretch.slow += slow;
  stretch.total += total;
  stretch.buckets += buckets;

  if (change > 0) {
    stretch.lastSlowAt = at;
    if (stretch.fired || isLongEnough(profile, stretch, rules))
      stretch.fired = { at, slow: stretch.slow, total: stretch.total };
  }
  if (stretch.score === 0 && (!stretch.fired || at - stretch.lastSlowAt >= CALM_TIME)) durations.stretch = undefined;
}

function isLongEnough(profile: Profile, stretch: NonNullable<Durations["stretch"]>, rules: BlockRules): boolean {
  const { score, since, lastSlowAt } = stretch;
  const period = scheduledPeriod(profile, rules);
  if (rules.slowAfter) {
    const isRare = period !== undefined || profile.day.executions < rules.minExecutions;
    return score >= (isRare ? 1 : rules.minExecutions);
  }
  const isFarAbove = stretch.buckets / stretch.slow >= bucketAt(profile.durations, 0.5) + TYPICALLY_ABOVE;
  if (!isFarAbove || lastSlowAt - since < SHORTEST_STRETCH) return false;
  const isDaily = period !== undefined && period >= 12 * 60 * MINUTE;
  return isDaily
    ? score >= 2 && lastSlowAt - since > period / 2
    : score >= rules.minExecutions && profile.durations.count >= FEWEST_USUAL.executions;
}

export function learn(durations: Durations, bucket: number, count: number): void {
  const { usual } = durations;
  while (usual.length <= bucket) usual.push(0);
  usual[bucket] = (usual[bucket] ?? 0) + count;
  durations.count += count;
}

export function updateLimit(durations: Durations): void {
  if (durations.count < FEWEST_USUAL.runs) return;
  const [middle, tail] = [bucketAt(durations, 0.5), bucketAt(durations, USUAL_TAIL)];
  const hasUsual = tail < SHORTEST_SLOW + FAR_ABOVE || tail - middle <= WIDEST_SPREAD;
  durations.limit = hasUsual ? Math.max(SHORTEST_SLOW, middle + FAR_ABOVE, tail + 1) : NO_LIMIT;
}

function bucketAt({ usual, count }: Durations, share: number): number {
  let below = 0;
  return usual.findIndex((inBucket) => {
    below += inBucket;
    return below >= share * count;
  });
}

/** The duration that this share of the usual executions stay within. */
export function usualDuration(durations: Durations, share = 0.5): number | undefined {
  return durations.count >= FEWEST_USUAL.runs ? bucketDuration(bucketAt(durations, share)) : undefined;
}

export function slow(durations: Durations): Finding | undefined {
  const { stretch } = durations;
  if (!stretch?.fired) return undefined;
  const typical = bucketDuration(stretch.buckets / stretch.slow);
  const usual = usualDuration(durations);
  return {
    kind: "slow",
    rule: "slow",
    severity: "warning",
    ...stretch.fired,
    since: Math.round(stretch.since),
    typical,
    usual,
  };
}
