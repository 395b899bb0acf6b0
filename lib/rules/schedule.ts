/** A schedule that the config declares. */
import { Cron } from "croner";
import { MINUTE } from "../text/duration.js";
import type { Schedule } from "./settings.js";

/** A run that starts this much before its time, by another clock, is that time's run. */
const CLOCK_SKEW = MINUTE / 2;

/** When the run after the one at `lastRunAt` is due. */
export function nextDueAt(schedule: Schedule, lastRunAt: number): number {
  if ("every" in schedule) return lastRunAt + schedule.every;
  const cron = new Cron(schedule.cron, { timezone: schedule.timeZone });
  return cron.nextRun(new Date(lastRunAt + CLOCK_SKEW))?.getTime() ?? Infinity;
}

const periods = new WeakMap<Schedule, number>();

/** The shortest time between the next few runs. It is remembered, as a cron expression is slow to evaluate. */
export function declaredPeriod(schedule: Schedule, around: number): number {
  let period = periods.get(schedule);
  if (period !== undefined) return period;
  period = Infinity;
  for (let run = nextDueAt(schedule, around), count = 0; count < 3 && run < Infinity; count++) {
    const next = nextDueAt(schedule, run);
    period = Math.min(period, next - run);
    run = next;
  }
  periods.set(schedule, period);
  return period;
}
