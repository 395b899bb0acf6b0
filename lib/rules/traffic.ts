/** When a block runs: for each hour of the last two weeks, the number of minutes in which an execution finished. */
import * as z from "zod";
import { HOUR, MINUTE } from "../text/duration.js";
import type { Activity } from "./activity.js";

export const trafficSchema = z.object({
  /** The clock hour that is being counted, from the epoch, and its minutes so far. */
  hour: z.number(),
  minutes: z.number(),
  /** One character for each earlier hour, oldest first. It starts with the first hour in which the block was seen. */
  earlier: z.string(),
});
export type Traffic = z.output<typeof trafficSchema>;

const HOURS_A_WEEK = 168;
/** Two weeks, and the hours beside the oldest. */
const KEPT_HOURS = 2 * HOURS_A_WEEK + 12;
const ZERO = "0".charCodeAt(0);

export function newTraffic(): Traffic {
  return { hour: 0, minutes: 0, earlier: "" };
}

export function addTraffic(traffic: Traffic, activity: Activity, lastAt: number): void {
  moveTo(traffic, Math.floor(activity.at / HOUR));
  const span =
    Math.floor(activity.at / MINUTE) - Math.max(Math.floor(activity.from / MINUTE) - 1, Math.floor(lastAt / MINUTE));
  const executions = activity.succeeded + activity.failed + activity.other;
  traffic.minutes = Math.min(60, traffic.minutes + (span > 1 ? activeMinutes(executions, span) : span));
}

/** In how many minutes of a span some executions finish, if they come at random. */
export function activeMinutes(executions: number, span: number): number {
  return Math.round(span * (1 - Math.exp(-executions / span)));
}

export function encodeHours(minutes: number, hours = 1): string {
  return String.fromCharCode(ZERO + minutes).repeat(hours);
}

function moveTo(traffic: Traffic, hour: number): void {
  if (hour <= traffic.hour) return;
  if (traffic.hour > 0) {
    const idle = encodeHours(0, Math.min(KEPT_HOURS, hour - traffic.hour - 1));
    traffic.earlier = (traffic.earlier + encodeHours(traffic.minutes) + idle).slice(-KEPT_HOURS);
  }
  traffic.hour = hour;
  traffic.minutes = 0;
}

/** Puts the hours of `older` before those of `traffic`. */
export function prependTraffic(traffic: Traffic, older: Traffic): void {
  if (traffic.hour === 0) {
    Object.assign(traffic, older);
    return;
  }
  const first = traffic.hour - traffic.earlier.length;
  const before = { ...older };
  moveTo(before, first);
  if (older.hour === 0 || before.hour > first) return;
  // Both may have a part of the hour in which they meet.
  const shared = Math.min(60, before.minutes + (minutesIn(traffic, first) ?? traffic.minutes));
  if (traffic.earlier === "") traffic.minutes = shared;
  const own = traffic.earlier && encodeHours(shared) + traffic.earlier.slice(1);
  traffic.earlier = (before.earlier + own).slice(-KEPT_HOURS);
}

/** Undefined for an hour that is not over, or before the block was seen. */
export function minutesIn({ hour: present, earlier }: Traffic, hour: number): number | undefined {
  const index = earlier.length - (present - hour);
  return index >= 0 && index < earlier.length ? earlier.charCodeAt(index) - ZERO : undefined;
}

/** The past hours to compare `hour` with: the same time in the last two weeks, or in the first week on each day. */
export function hoursLike(traffic: Traffic, hour: number): number[] {
  const step = traffic.earlier.length >= HOURS_A_WEEK ? HOURS_A_WEEK : 24;
  const first = traffic.hour - traffic.earlier.length;
  const hours: number[] = [];
  for (let past = hour - step; past >= first; past -= step) if (past < traffic.hour) hours.push(past);
  return hours;
}

/**
 * The fewest active minutes to expect in an hour. The hours beside it count too, so that neither the edge of a working
 * day nor a change of daylight saving time raises an alarm. On the first day, the least of the whole hours so far.
 */
function expectedMinutes(traffic: Traffic, hour: number): number {
  // The block was first seen partway through its first hour.
  const second = traffic.hour - traffic.earlier.length + 1;
  let least = Infinity;
  const compare = (from: number, to: number): void => {
    for (let past = Math.max(from, second); past <= to && least > 0; past++) {
      least = Math.min(least, minutesIn(traffic, past) ?? Infinity);
    }
  };
  const alike = hoursLike(traffic, hour);
  for (const past of alike) compare(past - 1, past + 1);
  if (alike.length === 0) compare(second, traffic.hour);
  if (least < Infinity) return least;
  // No hour is known to be whole, but two that are all but full must be.
  const ofTwo = Math.min(minutesIn(traffic, second - 1) ?? 0, traffic.minutes);
  return ofTwo >= 55 ? ofTwo : 0;
}

/**
 * A silence is unusual when its chance is below e to the minus this. No pattern that repeats every hour gets there:
 * the worst, 38 busy minutes and then 22 idle ones, reaches 22.
 */
const EVIDENCE = 30;
/** Fewer active minutes in an hour are a few people, who may simply stay away. */
const STEADY = 5;

/** When a silence that began at `from` becomes unusual for steady traffic, if it does before `until`. */
export function silentTooLongAt(
  traffic: Traffic,
  from: number,
  until: number,
): { at: number; minutesPerHour: number } | undefined {
  let missing = EVIDENCE;
  for (let start = from; start < until; ) {
    const hour = Math.floor(start / HOUR);
    const end = Math.min(until, (hour + 1) * HOUR);
    const minutesPerHour = expectedMinutes(traffic, hour);
    // Even a block that ran in every minute is allowed one idle minute in 400.
    const perMinute = -Math.log(Math.max(1 / 400, 1 - minutesPerHour / 60));
    const at = start + (missing / perMinute) * MINUTE;
    const isSteady = minutesPerHour >= STEADY;
    if (isSteady && at <= end) return { at, minutesPerHour };
    if (isSteady) missing -= (perMinute * (end - start)) / MINUTE;
    start = end;
  }
  return undefined;
}
