/** All that the rules remember of a block. It is plain JSON of a bounded size, and is updated in place. */
import * as z from "zod";
import { DAY, HOUR } from "../text/duration.js";
import type { Activity } from "./activity.js";
import { addAudience, audienceSchema } from "./audience.js";
import { addStart, cadenceSchema, newCadence, prependCadence } from "./cadence.js";
import { addToDay, countOnlyAfter, daySchema, newDay, startHour } from "./daily.js";
import {
  addFailures,
  failureCountSchema,
  forgetFailures,
  haveStopped,
  isFarAbove,
  learnFailureCount,
  newFailureCount,
} from "./failure-count.js";
import { addOutcomes, dissolve, endTrouble, failuresSchema, isInTrouble, newFailures } from "./failures.js";
import { addLabels, labelStreakSchema } from "./label-streak.js";
import { retiredAfter } from "./missed.js";
import { notePause } from "./no-data.js";
import type { BlockRules } from "./settings.js";
import { addDurations, durationsSchema, learn, newDurations, updateLimit, usualDuration } from "./slow.js";
import { addTraffic, newTraffic, prependTraffic, trafficSchema } from "./traffic.js";
import { addCounts, hasPast, usualRate } from "./usual.js";

export const profileSchema = z.object({
  /** The first outcome and the last, of any kind. 0 in a new profile. */
  firstAt: z.number(),
  lastAt: z.number(),
  day: daySchema,
  failures: failuresSchema,
  /** In place of `failures`, for a source that stores only failures. */
  failureCount: failureCountSchema.optional(),
  labelStreaks: z.array(labelStreakSchema),
  audience: audienceSchema,
  traffic: trafficSchema,
  cadence: cadenceSchema,
  /** A recent time without any outcome. */
  pause: z.object({ from: z.number(), to: z.number() }),
  durations: durationsSchema,
  /** The executions that finished overdue, among all. */
  delays: z.object({ hits: z.number(), trials: z.number() }),
  /** When the last of the overdue executions that are followed no longer was due. */
  givenUpDueAt: z.number().optional(),
});
export type Profile = z.output<typeof profileSchema>;

/** What is usual fades by half in a week, but only beyond this many executions: a rare job needs all that it has. */
const MEMORY = { halfLife: 7 * DAY, executions: 500 };
/** A block with no outcome for this long is forgotten. A monthly job is not. */
const FORGOTTEN_AFTER = 35 * DAY;
/** At the first read, trouble whose last failure is older than this is left to `daily`. */
const STALE = HOUR;

export function newProfile(): Profile {
  return {
    firstAt: 0,
    lastAt: 0,
    day: newDay(),
    failures: newFailures(),
    failureCount: undefined,
    labelStreaks: [],
    audience: { users: [], labels: [] },
    traffic: newTraffic(),
    cadence: newCadence(),
    pause: { from: 0, to: 0 },
    durations: newDurations(),
    delays: { hits: 0, trials: 0 },
    givenUpDueAt: undefined,
  };
}

/** `blocks`: how many the platform has. */
export function addActivity(profile: Profile, activity: Activity, rules: BlockRules, blocks: number): void {
  const hour = Math.floor(activity.at / HOUR);
  if (hour > profile.day.hour) passHours(profile, hour);

  addToDay(profile.day, activity, rules);
  addAudience(profile.audience, activity);
  addTraffic(profile.traffic, activity, profile.lastAt);
  addStart(profile.cadence, activity);
  notePause(profile, activity.from);
  profile.firstAt ||= activity.from;
  profile.lastAt = Math.max(profile.lastAt, activity.at);

  if (rules.failuresOnly) {
    profile.failureCount ??= newFailureCount();
    addFailures(profile.failureCount, activity, rules);
    return;
  }
  addOutcomes(profile, activity, rules, blocks);
  addLabels(profile, activity, rules);
  addDurations(profile, activity, rules);
  profile.delays.hits += activity.overdue;
  profile.delays.trials += activity.succeeded + activity.failed + activity.other;
}

function passHours(profile: Profile, hour: number): void {
  const { day, failures, failureCount, durations, delays } = profile;
  const hours = hour - day.hour;
  startHour(day, hour);
  if (failureCount && !failureCount.fired) learnFailureCount(failureCount, day, hours);

  const keptOf = (count: number): number =>
    count > MEMORY.executions ? Math.max(MEMORY.executions / count, 0.5 ** ((hours * HOUR) / MEMORY.halfLife)) : 1;
  addCounts(failures.usual, failures.usual, keptOf(failures.usual.total) - 1);
  const keptDelays = keptOf(delays.trials);
  delays.hits *= keptDelays;
  delays.trials *= keptDelays;
  // Rounded, to keep the stored profile short.
  const keptDurations = keptOf(durations.count);
  if (keptDurations < 1)
    durations.usual = durations.usual.map((count) => Math.floor(count * keptDurations * 100) / 100);
  durations.count = durations.usual.reduce((sum, count) => sum + count, 0);
  updateLimit(durations);
}

/** The block's episode has been closed. What it covered must open no other. */
export function noteEpisodeEnd(profile: Profile, endedAt: number): void {
  const { failures, failureCount, durations, day } = profile;
  if (endedAt <= day.counted.after) return;
  countOnlyAfter(day, endedAt);
  if (isInTrouble(failures) && failures.calm.since <= endedAt) endTrouble(failures);
  if (failures.ended && failures.ended.stoppedAt <= endedAt) failures.ended = undefined;
  if (failureCount?.fired && failureCount.fired.at <= endedAt) forgetFailures(failureCount);
  if (durations.stretch && durations.stretch.lastSlowAt <= endedAt) durations.stretch = undefined;
  profile.labelStreaks = profile.labelStreaks.filter(({ fired, lastFailureAt }) => !fired || lastFailureAt > endedAt);
}

/** After the first read: a new deployment reports what is wrong now, and leaves the rest of the day to `daily`. */
export function forgetEndedTrouble(profile: Profile, now: number): void {
  const { failures, failureCount } = profile;
  failures.ended = undefined;
  const isStillFailing = failures.streak > 0 && failures.stretch?.firings.some(({ rule }) => rule === "streak");
  if (isInTrouble(failures) && !isStillFailing && now - failures.calm.since > STALE) dissolve(failures, 0);

  if (failureCount) {
    learnFailureCount(failureCount, profile.day);
    if (haveStopped(failureCount, now) || !isFarAbove(failureCount)) forgetFailures(failureCount);
  }
}

/** Takes over what is usual from `learned`, which was folded from the days just before `profile` began. */
export function adoptUsual(profile: Profile, learned: Profile): void {
  if (learned.lastAt === 0) return;
  const { failures, durations } = profile;
  // A change that has lasted since before the first read began is this block's usual now.
  const firings = learned.failures.stretch?.firings ?? [];
  const hasChanged = firings.some(({ since }) => learned.lastAt - since > DAY) && hasPast(failures.usual);
  if (!hasChanged) addCounts(failures.usual, learned.failures.usual);
  if (failures.lastSuccessAt === 0) continueStreak(profile, learned);

  if (!learned.durations.stretch?.fired) {
    for (const [bucket, count] of learned.durations.usual.entries()) learn(durations, bucket, count);
    updateLimit(durations);
  }
  profile.delays.hits += learned.delays.hits;
  profile.delays.trials += learned.delays.trials;

  if (learned.failureCount) {
    learnFailureCount(learned.failureCount, learned.day);
    profile.failureCount ??= newFailureCount();
    profile.failureCount.usualPerHour = Math.max(profile.failureCount.usualPerHour, learned.failureCount.usualPerHour);
    if (!isFarAbove(profile.failureCount)) forgetFailures(profile.failureCount);
  }

  prependTraffic(profile.traffic, learned.traffic);
  prependCadence(profile.cadence, learned.cadence);
  if (learned.audience.users.length > profile.audience.users.length) profile.audience = learned.audience;
  profile.firstAt = learned.firstAt;
  profile.lastAt ||= learned.lastAt;
}

function continueStreak({ failures }: Profile, { failures: before }: Profile): void {
  failures.lastSuccessAt = before.lastSuccessAt;
  if (before.streak === 0) return;
  failures.streak += before.streak;
  failures.streakSince = before.streakSince;
  failures.lastFailureAt ||= before.lastFailureAt;
}

/** Which blocks to keep when there are too many: those in trouble, then the busiest. 0 is retired: forget it. */
export function importance(profile: Profile, now: number): number {
  const idle = now - profile.lastAt;
  if (idle > FORGOTTEN_AFTER && idle > retiredAfter(profile) + DAY) return 0;
  const { failures, failureCount, day } = profile;
  const executions = Math.max(1, failures.usual.total, day.executions);
  const isFailing = isInTrouble(failures) || failureCount?.fired !== undefined;
  return (isFailing ? 1e12 : 0) + executions / (1 + Math.max(0, idle) / DAY);
}

export interface Usual {
  /** Each is undefined until the block has run often enough. */
  failureRate: number | undefined;
  duration: number | undefined;
}

export function usualOf({ failures, durations }: Profile): Usual {
  return {
    failureRate: hasPast(failures.usual) ? usualRate(failures.usual) : undefined,
    duration: usualDuration(durations),
  };
}
