/** An event counts by its own time, so one sender's wrong clock must not put its failures before another's success. */
import * as z from "zod";
import { HOUR, MINUTE, SECOND } from "../text/duration.js";
import type { Event } from "./event.js";
import { REMEMBERED } from "./limits.js";

/** Less than this may be the network or a retry. */
const SMALLEST_ERROR = MINUTE;
/** More than this is more likely an old event, such as one from a log file. */
const LARGEST_ERROR = HOUR;
const SAME_DELAY = 5 * SECOND;

/** How far the sender's clock is behind ours, if it said when it sent the event. */
export function clockError({ sentAt }: Event, receivedAt: number): number {
  const error = receivedAt - (sentAt ?? receivedAt);
  return Math.abs(error) >= SMALLEST_ERROR && Math.abs(error) <= LARGEST_ERROR ? error : 0;
}

/** A failure that arrived after the last success, and is dated before it. */
export const lateFailureSchema = z.object({ id: z.string(), receivedAt: z.number(), delay: z.number() });
export type LateFailure = z.output<typeof lateFailureSchema>;

/** Keeps the failures that a slow clock could explain: those that were far longer on their way than the success. */
export function suspects(late: readonly LateFailure[], success: { at: number; delay: number }): LateFailure[] {
  return late
    .filter(({ receivedAt }) => receivedAt >= success.at + success.delay)
    .filter(({ delay }) => delay - success.delay >= SMALLEST_ERROR && delay <= LARGEST_ERROR)
    .slice(0, REMEMBERED.healthy);
}

/**
 * For senders that do not say when they sent an event. A backlog arrives at once, each failure with another delay.
 * Failures from a slow clock arrive apart, all with the same delay. Returns when those really happened, by id.
 */
export function timesOfSlowClocks(late: readonly LateFailure[]): Map<string, number> {
  const hasTwin = (one: LateFailure): boolean =>
    late.some((other) => other.receivedAt !== one.receivedAt && Math.abs(other.delay - one.delay) <= SAME_DELAY);
  return new Map(late.filter(hasTwin).map(({ id, receivedAt }) => [id, receivedAt]));
}
