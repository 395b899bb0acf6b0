/** EventBridge Scheduler's part, for `blockwatch serve`. */
import type { Config } from "../config/config.js";
import { summaryDay } from "../monitor/settings.js";
import { MINUTE } from "../text/duration.js";
import { isoTime } from "../text/time.js";

export type ScheduledAction =
  | { action: "check"; scheduled: true }
  | { action: "digest"; scheduledTime: string }
  | { action: "summary"; send: true; scheduledTime: string };

/** After a long suspension, only a digest or summary this recent is still worth sending. */
const CATCH_UP = 12 * 60 * MINUTE;

/** What falls due after `from`, up to and including `to`. Ticks that were missed collapse into one. */
export function dueBetween(
  { schedule, digest }: Pick<Config, "schedule" | "digest">,
  from: number,
  to: number,
): ScheduledAction[] {
  const due: ScheduledAction[] = [];
  if (Math.floor(to / schedule.every) > Math.floor(from / schedule.every))
    due.push({ action: "check", scheduled: true });

  const wallClock = new Intl.DateTimeFormat("en-GB", { timeZone: digest.timeZone, timeStyle: "short" });
  const weekday = new Intl.DateTimeFormat("en-GB", { timeZone: digest.timeZone, weekday: "long" });
  const wanted = [digest.at.hour, digest.at.minute].map((part) => String(part).padStart(2, "0")).join(":");
  const shows = (time: number): boolean => wallClock.format(time) === wanted;
  for (let minute = nextMinute(Math.max(from, to - CATCH_UP)); minute <= to; minute += MINUTE) {
    // When the clocks go back, the time comes twice and counts once.
    if (!shows(minute) || shows(minute - 60 * MINUTE)) continue;
    const scheduledTime = isoTime(minute);
    if (digest.top > 0) due.push({ action: "digest", scheduledTime });
    if (weekday.format(minute).toLowerCase() === summaryDay(digest))
      due.push({ action: "summary", send: true, scheduledTime });
  }
  return due;
}

export interface Schedule {
  now(): number;
  /** Ends early, without rejecting, when the schedule is stopped. */
  wait(milliseconds: number): Promise<void>;
  signal: AbortSignal;
}

/** Ticks at once, then on the minute until it is stopped. An action under way is finished first. */
export async function runSchedule(
  config: Pick<Config, "schedule" | "digest">,
  { now, wait, signal }: Schedule,
  run: (action: ScheduledAction) => Promise<void>,
): Promise<void> {
  let last = now();
  await run({ action: "check", scheduled: true });
  while (!signal.aborted) {
    await wait(Math.min(MINUTE, Math.max(0, nextMinute(last) - now())));
    const time = now();
    for (const action of dueBetween(config, last, time)) if (!signal.aborted) await run(action);
    last = time;
  }
}

function nextMinute(time: number): number {
  return (Math.floor(time / MINUTE) + 1) * MINUTE;
}
