/** `daily`: a plain threshold on the last 24 hours, or on what came after the block's last episode. */
import * as z from "zod";
import { DAY, HOUR } from "../text/duration.js";
import type { Activity, ActivityCause } from "./activity.js";
import { meetsThreshold } from "./burst.js";
import type { Finding } from "./finding.js";
import type { BlockRules } from "./settings.js";
import { addToTally, dropOlder, newTally, tallySchema } from "./tally.js";

export const daySchema = z.object({
  /** The newest clock hour, counted from the epoch. */
  hour: z.number(),
  /** By clock hour, newest first. The first and the last are partly outside the last 24 hours. */
  failed: z.array(z.number()),
  total: z.array(z.number()),
  /** The sum of `total`. */
  executions: z.number(),
  /** The part that `daily` judges: the newest executions, after the end of the last episode. */
  counted: z.object({ after: z.number(), failed: z.number(), total: z.number(), firstFailureAt: z.number() }),
  /** Of the counted failures. */
  tally: tallySchema.optional(),
});
export type Day = z.output<typeof daySchema>;

/** A block's last 24 hours as the database counts them, by the time added. */
export interface Recount {
  failed: number;
  total: number;
  ignored: number;
  causes: ActivityCause[];
  users?: number | undefined;
  estimated: boolean;
  firstFailureAt?: number | undefined;
}

const HOURS = 25;

export function newDay(): Day {
  const counted = { after: 0, failed: 0, total: 0, firstFailureAt: 0 };
  return { hour: 0, failed: [], total: [], executions: 0, counted };
}

/** Makes `hour` the newest, and drops what is then too old. */
export function startHour(day: Day, hour: number): void {
  const empty = new Array<number>(Math.min(HOURS, hour - day.hour)).fill(0);
  day.hour = hour;
  day.failed = empty.concat(day.failed).slice(0, HOURS);
  day.total = empty.concat(day.total).slice(0, HOURS);
  day.executions = sum(day.total);

  // The counted executions are the newest ones, so they are the last to leave.
  const { counted, tally } = day;
  const failed = Math.min(counted.failed, sum(day.failed));
  if (failed === 0) day.tally = undefined;
  else if (tally) dropOlder(tally, hour * HOUR - DAY, failed / counted.failed);
  counted.failed = failed;
  counted.total = Math.min(counted.total, day.executions);
  counted.firstFailureAt = Math.max(counted.firstFailureAt, (hour - day.failed.findLastIndex(Boolean)) * HOUR);
}

export function addToDay(day: Day, activity: Activity, rules: BlockRules): void {
  const { failed } = activity;
  const total = failed + activity.succeeded;
  day.failed[0] = (day.failed[0] ?? 0) + failed;
  day.total[0] = (day.total[0] ?? 0) + total;
  day.executions += total;

  const { counted } = day;
  if (counted.failed === 0 && failed > 0) counted.firstFailureAt = activity.from;
  counted.failed += failed;
  counted.total += total;
  if (failed > 0) day.tally ??= newTally();
  if (day.tally) addToTally(day.tally, activity, rules);
}

export function countOnlyAfter(day: Day, time: number): void {
  if (time <= day.counted.after) return;
  day.counted = { after: time, failed: 0, total: 0, firstFailureAt: 0 };
  day.tally = undefined;
}

/** The counts of the last 24 hours and the present one, newest first. */
export function hoursOf(day: Day, now: number): { failed: number; total: number }[] {
  const idle = Math.max(0, Math.floor(now / HOUR) - day.hour);
  return Array.from({ length: HOURS }, (_, ago) => ({
    failed: day.failed[ago - idle] ?? 0,
    total: day.total[ago - idle] ?? 0,
  }));
}

export function daily(day: Day, lastFailureAt: number, rules: BlockRules, now: number): Finding | undefined {
  if (!meetsThreshold(day.counted, rules)) return undefined;
  const hours = hoursOf(day, now);
  const all = { failed: sum(hours.map((hour) => hour.failed)), total: sum(hours.map((hour) => hour.total)) };
  if (!meetsThreshold(all, rules)) return undefined;
  const [failed, total] = [Math.min(day.counted.failed, all.failed), Math.min(day.counted.total, all.total)];
  return judgeDay({ failed, total, firstFailureAt: day.counted.firstFailureAt }, lastFailureAt, rules, now);
}

export function judgeDay(
  { failed, total, firstFailureAt = 0 }: Pick<Recount, "failed" | "total" | "firstFailureAt">,
  lastFailureAt: number,
  rules: BlockRules,
  now: number,
): Finding | undefined {
  if (!meetsThreshold({ failed, total }, rules)) return undefined;
  const since = Math.max(firstFailureAt, now - DAY);
  const at = lastFailureAt >= since ? lastFailureAt : now;
  return { kind: "rate", rule: "daily", severity: "critical", failed, total, since, at };
}

function sum(counts: readonly number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}
