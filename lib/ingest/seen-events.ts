/** Puts events in the order in which they happened, and recognises those that came before. */
import * as z from "zod";
import { shortHash } from "../text/hash.js";
import { clockError } from "./clocks.js";
import type { Event } from "./event.js";

/** An event, and how it reached us. A redelivery has the same `receipt` and `receivedAt`. */
export interface Received<Of extends Event = Event> {
  event: Of;
  receipt: string;
  receivedAt: number;
}

/** A time, then a rank among the events of that millisecond. */
export const positionSchema = z.tuple([z.number(), z.number()]);
export type Position = z.output<typeof positionSchema>;

export function compare([time, rank]: Position, [otherTime, otherRank]: Position): number {
  return time - otherTime || rank - otherRank;
}

export function isAfter(position: Position, other: Position | undefined): boolean {
  return other === undefined || compare(position, other) > 0;
}

export interface Placed<Of extends Event = Event> {
  id: string;
  position: Position;
  receivedAt: number;
  event: Of;
}

export const memorySchema = z.object({
  /** Oldest first. */
  seen: z.array(z.tuple([z.string(), positionSchema])),
  /** The newest position forgotten. Whatever is not after it may be a repeat, and so is not counted. */
  horizon: positionSchema.optional(),
  /** Counts the events that had no time, to rank them. */
  undated: z.number(),
});
export type Memory = z.output<typeof memorySchema>;

export const NO_MEMORY: Memory = { seen: [], undated: 0 };

/** Above the rank of any event with a time. */
const UNDATED_RANK = 2 ** 50;

export interface PlacedBatch<Of extends Event> {
  /** Oldest first. */
  fresh: Placed<Of>[];
  /** Holds the fresh events too. A repeated event stands at the earliest of its positions. */
  memory: Memory;
}

export function placeEvents<Of extends Event>(memory: Memory, batch: readonly Received<Of>[]): PlacedBatch<Of> {
  let { undated } = memory;
  const placed = batch.map(({ event, receipt, receivedAt }): Placed<Of> => {
    const position: Position =
      event.at === undefined
        ? [receivedAt, UNDATED_RANK + undated++]
        : place(event, event.at + clockError(event, receivedAt), receivedAt);
    return { id: identify(event, receipt), position, receivedAt, event };
  });

  const seen = new Map(memory.seen);
  const fresh: Placed<Of>[] = [];
  for (const one of placed.sort((a, b) => compare(a.position, b.position) || a.id.localeCompare(b.id))) {
    const earlier = seen.get(one.id);
    if (!isAfter(one.position, memory.horizon) || (earlier && !isAfter(earlier, one.position))) continue;
    if (!earlier) fresh.push(one);
    // A success that stands at its own time needs no remembering: a repeat of it changes nothing.
    if (isFailure(one.event) || one.position[0] !== one.event.at) seen.set(one.id, one.position);
  }
  return {
    fresh,
    memory: {
      seen: [...seen].sort(([, a], [, b]) => compare(a, b)),
      horizon: memory.horizon,
      undated: fresh.length > 0 ? undated : memory.undated,
    },
  };
}

/** Keeps the newest `count` events. */
export function forget(memory: Memory, count: number): Memory {
  const newestForgotten = memory.seen.at(-count - 1);
  return newestForgotten ? { ...memory, seen: memory.seen.slice(-count), horizon: newestForgotten[1] } : memory;
}

/**
 * Nothing happened after it was received, so a clock that runs ahead cannot put a success beyond every later
 * failure; such events keep their order among themselves. At the very same time, the success comes first.
 */
function place(event: Event, at: number, receivedAt: number): Position {
  const time = Math.min(at, receivedAt);
  return [time, 2 * (at - time) + (isFailure(event) ? 1 : 0)];
}

/** Without an id, two events are one if they agree in everything, their time included. */
function identify(event: Event, receipt: string): string {
  const id = (event.type === "chain.failed" ? event.runId : undefined) ?? event.id;
  return shortHash(
    event.type,
    id ?? (event.at === undefined ? receipt : JSON.stringify({ ...event, sentAt: undefined })),
  );
}

export function isFailure(event: Event): boolean {
  return event.type === "chain.failed" || event.type === "reply.failed";
}
