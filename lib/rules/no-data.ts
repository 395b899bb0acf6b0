/** `no_data`: a platform that usually has traffic at this time has none. */
import { DAY, MINUTE } from "../text/duration.js";
import { type Deadline, isRareRun, learnedDeadline } from "./missed.js";
import type { Profile } from "./profile.js";

const SHORTEST_STOP = 5 * MINUTE;
/** A platform with a few scheduled jobs is left to `missed`, which names them. */
const MISSING_EXECUTIONS = 30;

export type PlatformVerdict =
  { state: "running" | "quiet" | "unwatched" } | { state: "stopped"; since: number; expected: Deadline["expected"] };

export function judgePlatform(platform: Profile, now: number): PlatformVerdict {
  const since = platform.lastAt;
  if (since === 0) return { state: "quiet" };
  if (now - since < SHORTEST_STOP) return { state: "running" };
  const deadline = stopDeadline(platform, since);
  return deadline && now >= deadline.at ? { state: "stopped", since, expected: deadline.expected } : { state: "quiet" };
}

/** When a silence of the whole platform that began at `from` becomes an alert. */
function stopDeadline(platform: Profile, from: number): Deadline | undefined {
  const deadline = learnedDeadline(platform, from);
  if (!deadline || isRareRun(deadline)) return undefined;
  if (deadline.expected.by === "traffic") return deadline;
  const enoughAt = from + (MISSING_EXECUTIONS * DAY) / Math.max(1, platform.day.executions);
  return { ...deadline, at: Math.max(deadline.at, enoughAt) };
}

/** Keeps the platform's most notable recent pause: a longer one replaces it, and so does any once it is old. */
export function notePause(profile: Profile, resumedAt: number): void {
  const { lastAt, pause } = profile;
  if (lastAt === 0 || resumedAt - lastAt < SHORTEST_STOP) return;
  if (resumedAt - lastAt < pause.to - pause.from && resumedAt - pause.to < DAY / 4) return;
  pause.from = lastAt;
  pause.to = resumedAt;
}

/** When the platform came back from its last stop, if that was lately. Its blocks need time to run again. */
export function resumedAt(platform: Profile): number {
  const { from, to } = platform.pause;
  return to > 0 && (stopDeadline(platform, from)?.at ?? Infinity) <= to ? to : 0;
}
