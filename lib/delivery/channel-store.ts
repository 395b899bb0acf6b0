import pMap from "p-map";
import * as z from "zod";
import { severitySchema } from "../episodes/episode.js";
import { CONCURRENT_WRITES, RETENTION } from "../episodes/store.js";
import { redactedSchema } from "../redaction/redacted.js";
import { collection, type Table } from "../runtime/table.js";
import { DAY } from "../text/duration.js";

/** How far one channel has got with one item. */
const cursorSchema = z.object({
  type: z.literal("cursor"),
  at: z.number(),
  /** What was last sent of each episode. */
  told: z.array(
    z.object({
      id: z.string(),
      number: z.number(),
      seq: z.number(),
      severity: severitySchema,
      open: z.boolean(),
      /** What the service knows the episode under, for a channel that needs to remember. */
      group: z.string().optional(),
    }),
  ),
});
export type Cursor = z.output<typeof cursorSchema>;

const troubleSchema = z.object({
  kind: z.enum(["retry", "rejected", "broken"]),
  reason: redactedSchema,
  since: z.number(),
  at: z.number(),
  /** Invocations that have failed in a row. */
  failures: z.number(),
  retryAt: z.number(),
  /** Marks the settings and secrets that failed, so that a change to either is tried at once. */
  setup: z.string(),
  /** Calls in a row that got no answer, and their alerts, which may have arrived. */
  timedOut: z.object({ times: z.number(), alerts: z.array(z.string()) }).optional(),
});
export type Trouble = z.output<typeof troubleSchema>;

const healthSchema = z.object({
  type: z.literal("health"),
  /** The channel's first run. */
  since: z.number(),
  /** Counts the runs that had something to send, so that `test` can tell when one has finished. */
  runs: z.number().default(0),
  lastSentAt: z.number().optional(),
  /** What was amiss with the last post although it was taken, such as a refused recipient. */
  warning: redactedSchema.optional(),
  /** The service asked for no call before this. */
  notBefore: z.number().optional(),
  /** Marks the settings and secrets that the wait is for. Only a change to those ends it early. */
  notBeforeSetup: z.string().optional(),
  trouble: troubleSchema.optional(),
  /** Alerts rejected even as plain text. They stay pending, behind all others. */
  setAside: z.array(z.string()).default([]),
  /** Open episodes that someone has acknowledged at the service, for the monitor to apply. */
  acknowledged: z.array(z.object({ id: z.string(), severity: severitySchema, by: redactedSchema })).optional(),
  /** The notifier's answer to `doctor`, which may not read the secrets itself. */
  examined: z.object({ times: z.number(), problem: redactedSchema.optional() }).optional(),
});
export type Health = z.output<typeof healthSchema>;

const entrySchema = z.discriminatedUnion("type", [cursorSchema, healthSchema]);
type Entry = z.output<typeof entrySchema>;

/** No item has this key: theirs all hold a colon. */
const HEALTH = "health";
const MAX_DELETES = 200;

export interface ChannelRecords {
  /** Absent until the channel's first run. */
  health: Health | undefined;
  cursors: Map<string, Cursor>;
}

/** A channel's cursors and health. Only its own notifier writes them. */
export interface ChannelStore {
  read(): Promise<ChannelRecords>;
  readHealth(): Promise<Health | undefined>;
  writeCursors(cursors: ReadonlyMap<string, Cursor>): Promise<void>;
  /** For items that were archived. It may leave some to the next run. */
  deleteCursors(keys: readonly string[]): Promise<void>;
  writeHealth(health: Health): Promise<void>;
}

export function channelStore(table: Table, channel: string): ChannelStore {
  const entries = collection(table, `channel#${channel}`, entrySchema, expiry);
  return {
    async read() {
      const state: ChannelRecords = { health: undefined, cursors: new Map() };
      for (const [key, entry] of await entries.all()) {
        if (entry.type === "health") state.health = entry;
        else state.cursors.set(key, entry);
      }
      return state;
    },
    async readHealth() {
      const entry = await entries.get(HEALTH);
      return entry?.type === "health" ? entry : undefined;
    },
    writeCursors: (cursors) => entries.put(cursors),
    async deleteCursors(keys) {
      await pMap(keys.slice(0, MAX_DELETES), (key) => entries.delete(key, 1), { concurrency: CONCURRENT_WRITES });
    },
    writeHealth: (health) => entries.put(new Map([[HEALTH, health]])),
  };
}

/** A cursor outlives all that it could keep from being sent twice. */
function expiry(entry: Entry): number | undefined {
  return entry.type === "cursor" && !entry.told.some(({ open }) => open) ? entry.at + RETENTION + DAY : undefined;
}
