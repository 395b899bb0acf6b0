/** `missed`: a block that has a schedule, or steady traffic, has not run. */
import { DAY, HOUR, MINUTE } from "../text/duration.js";
import { type Rhythm, rhythmOf } from "./cadence.js";
import type { Expectation } from "./finding.js";
import type { Profile } from "./profile.js";
import { nextDueAt } from "./schedule.js";
import type { BlockRules, Schedule } from "./settings.js";
import { hoursLike, minutesIn, silentTooLongAt, type Traffic } from "./traffic.js";

export interface Deadline {
  /** When the block should have run, and when its silence becomes an alert. */
  dueAt: number;
  at: number;
  expected: Expectation;
}

/** A deployment or a restart pauses a block for less. */
const SHORTEST_SILENCE = 15 * MINUTE;
/** From this period on, a single missed run matters. */
const LONG_PERIOD = 6 * HOUR;
const WEEK = 7 * DAY;

/**
 * The deadline that the block has missed, if any. An unfinished
 * execution, added at `startedAt`, counts as a run. A block that has never run is due from `watchedSince`.
 */
export function deadlineOf(
  profile: Profile,
  { schedule }: Pick<BlockRules, "schedule">,
  startedAt: number,
  watchedSince: number,
  now: number,
): Deadline | undefined {
  const from = Math.max(schedule ? profile.cadence.lastAddedAt : profile.lastAt, startedAt) || watchedSince;
  if (from === 0 || now - from < (schedule?.grace ?? SHORTEST_SILENCE)) return undefined;
  return missedDeadline(profile, from, now, schedule);
}

interface Known {
  firstAt: number;
  lastAt: number;
  schedule: Schedule | undefined;
  /** By the start of the silence. A later deadline than `until` may not have been looked for. */
  byStart: Map<number, { until: number; deadline: Deadline | undefined }>;
}
/** A deadline takes long to work out, and holds until the block runs or its past is adopted. */
const known = new WeakMap<Profile, Known>();
const MAX_KNOWN = 4;

/** The deadline that a silence since `from` has passed by `now`, if any: the schedule's, or else a learned one. */
export function missedDeadline(profile: Profile, from: number, now: number, schedule?: Schedule): Deadline | undefined {
  const { firstAt, lastAt } = profile;
  let own = known.get(profile);
  if (own?.lastAt !== lastAt || own.firstAt !== firstAt || own.schedule !== schedule || own.byStart.size > MAX_KNOWN) {
    own = { firstAt, lastAt, schedule, byStart: new Map() };
    known.set(profile, own);
  }
  let found = own.byStart.get(from);
  if (!found || found.until < now) {
    const until = Math.max(now + HOUR, 2 * now - from);
    found = { until, deadline: schedule ? declaredDeadline(schedule, from) : learnedDeadline(profile, from, until) };
    own.byStart.set(from, found);
  }
  return found.deadline && found.deadline.at <= now ? found.deadline : undefined;
}

function declaredDeadline(schedule: Schedule, lastRunAt: number): Deadline {
  const dueAt = nextDueAt(schedule, lastRunAt);
  return { dueAt, at: dueAt + schedule.grace, expected: { by: "config", schedule } };
}

function learnedDeadline(profile: Profile, from: number, until: number): Deadline | undefined {
  const rhythm = rhythmOf(profile.cadence);
  const byCadence = rhythm && cadenceDeadline(profile, rhythm, from);
  const steady = silentTooLongAt(profile.traffic, from, Math.min(until, byCadence?.at ?? from + WEEK));
  if (!steady) return byCadence;
  return { dueAt: from, at: steady.at, expected: { by: "traffic", minutesPerHour: steady.minutesPerHour } };
}

/** Whether a single run matters. Such a block is reported by name, even while the whole platform is down. */
export function isRareRun({ expected }: Deadline): boolean {
  return expected.by === "config" || (expected.by === "cadence" && expected.period >= LONG_PERIOD);
}

/** After this long without a run a block counts as retired. */
export function retiredAfter({ cadence }: Profile): number {
  return Math.max(WEEK, 3 * (rhythmOf(cadence)?.period ?? 0));
}

/** A rare job is late after an eighth of its period. A frequent one must miss two runs, as schedulers drop one. */
function cadenceDeadline(profile: Profile, { period, lastStartedAt }: Rhythm, from: number): Deadline | undefined {
  const isLong = period >= LONG_PERIOD;
  const grace = isLong ? Math.min(period / 8, 6 * HOUR) : Math.max(period / 4, SHORTEST_SILENCE);
  // `traffic` has the times at which runs finished.
  const takes = profile.lastAt - profile.cadence.lastAddedAt;
  const first = lastStartedAt + period * Math.max(1, Math.ceil((from - takes - lastStartedAt) / period + 0.01));

  let dueAt: number | undefined;
  for (let slot = first; slot <= first + WEEK; slot += period) {
    if (!usuallyRunsAt(profile.traffic, slot + takes, period)) continue;
    if (isLong || dueAt !== undefined)
      return { dueAt: dueAt ?? slot, at: slot + grace, expected: { by: "cadence", period } };
    dueAt = slot;
  }
  return undefined;
}

/** Leaves out the nights and weekends on which the job did not run before, and for a frequent job the hours beside. */
function usuallyRunsAt(traffic: Traffic, time: number, period: number): boolean {
  const runsPerWeek = WEEK / period;
  const repeatsWeekly = Math.abs(runsPerWeek - Math.round(runsPerWeek)) <= 0.02 * runsPerWeek;
  if (!repeatsWeekly) return true;
  if (period >= LONG_PERIOD) return ranAround(traffic, time, Math.min(period / 4, LONG_PERIOD));
  const step = Math.max(period, HOUR);
  return [time - step, time, time + step].every((near) => ranAround(traffic, near, period / 2));
}

function ranAround(traffic: Traffic, time: number, reach: number): boolean {
  const hour = Math.floor(time / HOUR);
  const [before, after] = [hour - Math.floor((time - reach) / HOUR), Math.floor((time + reach) / HOUR) - hour];
  return hoursLike(traffic, hour).every((past) => {
    for (let near = past - before; near <= past + after; near++) if (minutesIn(traffic, near) !== 0) return true;
    return false;
  });
}
