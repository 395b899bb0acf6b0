/**
 * The history as it is stored: a log, of which each check writes the next entry. An entry is a slice or, about once an
 * hour, a checkpoint of the whole history. It is written only if it does not exist, so two checks cannot both count a row.
 */
import * as z from "zod";
import { type Collection, collection, FORMAT, type Table } from "../runtime/table.js";
import { DAY } from "../text/duration.js";
import { type History, historySchema } from "./history.js";
import { type HourTotals, hourOf } from "./hourly.js";
import { type Packed, pack, packedSchema, unpack } from "./packed.js";
import { type Slice, sliceSchema } from "./slice.js";

const [LOG, LATEST, TOTALS] = ["history#log", "history#latest", "history#totals"];

/** Without its slices, the history goes on from the checkpoint. Without that, it is learned again. */
const RETENTION = { slice: 2 * DAY, checkpoint: 29 * DAY };
export const TOTALS_RETENTION = 90 * DAY;

const entrySchema = packedSchema.extend({ kind: z.enum(["slice", "checkpoint"]) });

export interface Log {
  checkpoint: History | undefined;
  /** Those that follow the checkpoint, or else the entry that was read after, without a gap. */
  slices: Slice[];
  /** The number of the last entry. */
  last: number;
  /** Nothing is missing between what was read and the last entry. */
  isWhole: boolean;
}

/** Reads from the latest checkpoint, or only what follows an entry that the caller has read before. */
export async function readLog(table: Table, after?: number): Promise<Log> {
  const start = after ?? ((await latestCheckpoint(table).get("checkpoint")) ?? 1) - 1;
  const entries = [...(await collection(table, LOG, entrySchema).all({ after: entryId(start) }))];
  const log: Log = { checkpoint: undefined, slices: [], last: start, isWhole: true };
  const newest = entries.findLastIndex(([, { kind }]) => kind === "checkpoint");
  for (const [id, entry] of entries.slice(Math.max(0, newest))) {
    if (entry.kind === "checkpoint") {
      log.checkpoint = await unpack(table, entry, historySchema);
      log.isWhole = log.checkpoint !== undefined;
    } else {
      const slice = log.isWhole && Number(id) === log.last + 1 ? await unpack(table, entry, sliceSchema) : undefined;
      if (slice) log.slices.push(slice);
      else log.isWhole = false;
    }
    log.last = Number(id);
  }
  return log;
}

/** False when another check has written this entry. */
export async function appendEntry(table: Table, number: number, entry: Slice | History, now: number): Promise<boolean> {
  const kind = "move" in entry ? "slice" : "checkpoint";
  const packed = await pack(table, entry, now + RETENTION[kind]);
  const body = JSON.stringify({ kind, ...packed });
  return table.swap({
    partition: LOG,
    id: entryId(number),
    format: FORMAT,
    version: 1,
    body,
    expiresAt: packed.expiresAt,
  });
}

/** Stores the hours that a checkpoint closed, and lets readers begin at it. Both can be repeated. */
export async function finishCheckpoint(table: Table, number: number, hours: Map<string, HourTotals>): Promise<void> {
  const items = new Map<string, Packed>();
  for (const [id, totals] of hours) items.set(id, await pack(table, totals, hourOf(id) + TOTALS_RETENTION + DAY));
  await totalsItems(table).put(items);
  await latestCheckpoint(table).update("checkpoint", (latest = 0) => Math.max(latest, number));
}

export function totalsItems(table: Table): Collection<Packed> {
  return collection(table, TOTALS, packedSchema, ({ expiresAt }) => expiresAt);
}

function latestCheckpoint(table: Table): Collection<number> {
  return collection(table, LATEST, z.number());
}

function entryId(number: number): string {
  return String(number).padStart(10, "0");
}
