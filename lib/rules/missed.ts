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

/** A deadline takes long to work out, and holds until the block runs or its past is adopted. */
const deadlines = new WeakMap<
  Profile,
  { from: number; firstAt: number; schedule: Schedule | undefined; deadline: Deadline | undefined }
>();

/**
 * The deadline for the block's next run; undefined if it has none, or it cannot have passed yet. An unfinished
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

  const { firstAt } = profile;
  const known = deadlines.get(profile);
  if (known?.from === from && known.firstAt === firstAt && known.schedule === schedule) return known.deadline;
  const deadline = schedule ? declaredDeadline(schedule, from) : learnedDeadline(profile, from);
  deadlines.set(profile, { from, firstAt, schedule, deadline });
  return deadline;
}

function declaredDeadline(schedule: Schedule, lastRunAt: number): Deadline {
  const dueAt = nextDueAt(schedule, lastRunAt);
  return { dueAt, at: dueAt + schedule.grace, expected: { by: "config", schedule } };
}

/** The deadline that the block's past implies, for a silence that counts from `from`. */
export function learnedDeadline(profile: Profile, from: number): Deadline | undefined {
  const rhythm = rhythmOf(profile.cadence);
  const byCadence = rhythm && cadenceDeadline(profile, rhythm, from);
  const steady = silentTooLongAt(profile.traffic, from);
  if (!steady || (byCadence && byCadence.at <= steady.at)) return byCadence;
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
