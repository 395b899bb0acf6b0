import * as z from "zod";
import { UsageError } from "../input/problems.js";
import type { Span } from "../source/source.js";
import { DAY, formatDuration, HOUR, parseDuration } from "../text/duration.js";
import { formatTime, parseTime, TIME_FORMS } from "../text/time.js";

const LONGEST = 366 * DAY;
const FORM = `expected a duration with a unit, such as 7d, or ${TIME_FORMS}`;

/** Where a period starts: some time ago, or at a given time. */
export const sinceSchema = z.string(FORM).transform((text, context): { ago: number } | { time: number } => {
  const [ago, time] = [parseDuration(text.replace(/\s+ago$/i, "")), parseTime(text)];
  if (ago !== undefined) return { ago };
  if (time !== undefined) return { time };
  context.addIssue(FORM);
  return z.NEVER;
});
export type Since = z.output<typeof sinceSchema>;

/** The history has whole hours, so both periods start on one. */
export function periodsOf(since: Since, to: number): { current: Span; previous: Span } {
  const start = "ago" in since ? to - since.ago : since.time;
  if (to - start < HOUR || to - start > LONGEST) {
    throw new UsageError(`"since" must be from 1 h to ${formatDuration(LONGEST)} before ${formatTime(to)}.`);
  }
  const from = startOfHour(start);
  const length = Math.round((to - from) / HOUR) * HOUR;
  return { current: { from, to }, previous: { from: from - length, to: from } };
}

export function startOfHour(time: number): number {
  return Math.floor(time / HOUR) * HOUR;
}
