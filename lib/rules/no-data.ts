/** `no_data`: a platform that usually has traffic at this time has none. */
import { DAY, MINUTE } from "../text/duration.js";
import { type Deadline, isRareRun, missedDeadline } from "./missed.js";
import type { Profile } from "./profile.js";

const SHORTEST_STOP = 5 * MINUTE;
const SHORT_PAUSE = 20 * MINUTE;
const RECENT = DAY / 4;
/** A platform with fewer executions in each period has a few scheduled jobs. It is left to `missed`, which names them. */
const EXECUTIONS_PER_RUN = 3;

export type PlatformVerdict =
  { state: "running" | "quiet" | "unwatched" } | { state: "stopped"; since: number; expected: Deadline["expected"] };

export function judgePlatform(platform: Profile, now: number): PlatformVerdict {
  const since = platform.lastAt;
  if (since === 0) return { state: "quiet" };
  if (now - since < SHORTEST_STOP) return { state: "running" };
  if (isLikeLastPause(platform, now)) return { state: "quiet" };
  const deadline = stopDeadline(platform, since, now);
  return deadline ? { state: "stopped", since, expected: deadline.expected } : { state: "quiet" };
}

/** A platform that now pauses often would page at each pause. */
function isLikeLastPause({ pause, lastAt }: Profile, now: number): boolean {
  const length = pause.to - pause.from;
  return length <= SHORT_PAUSE && now - pause.to < RECENT && now - lastAt < 2 * length;
}

/** The deadline that a silence of the whole platform since `from` has passed by `now`, if any. */
function stopDeadline(platform: Profile, from: number, now: number): Deadline | undefined {
  const deadline = missedDeadline(platform, from, now);
  if (!deadline || isRareRun(deadline)) return undefined;
  const { expected } = deadline;
  const isFewJobs = expected.by === "cadence" && (platform.day.executions * expected.period) / DAY < EXECUTIONS_PER_RUN;
  return isFewJobs ? undefined : deadline;
}

/** Keeps the platform's most notable recent pause: a longer one replaces it, and so does any once it is old. */
export function notePause(profile: Profile, resumedAt: number): void {
  const { lastAt, pause } = profile;
  if (lastAt === 0 || resumedAt - lastAt < SHORTEST_STOP) return;
  if (resumedAt - lastAt < pause.to - pause.from && resumedAt - pause.to < RECENT) return;
  pause.from = lastAt;
  pause.to = resumedAt;
}

/** When the platform came back from its last stop, if that was lately. Its blocks need time to run again. */
export function resumedAt(platform: Profile): number {
  const { from, to } = platform.pause;
  return to > 0 && stopDeadline(platform, from, to) ? to : 0;
}
