/** What keeps ingest bounded, and what becomes of the events that it cannot take. */
import * as z from "zod";
import type { Scope } from "../episodes/episode.js";
import type { Failing } from "../episodes/reduce.js";
import { ownWords, redactedSchema } from "../redaction/redacted.js";
import { collection, type Table } from "../runtime/table.js";
import { DAY, formatDuration, HOUR } from "../text/duration.js";
import { LIVE_FOR, MAX_EVENT_BYTES, MAX_LIVE } from "./limits.js";
import type { Rejection } from "./read.js";

export type Limit = NonNullable<Rejection["limit"]>;

const PARTITION = "ingest";
const KEPT_REJECTIONS = 50;
const REJECTIONS_KEPT_FOR = 14 * DAY;

const liveSchema = z.array(z.tuple([z.string(), z.number()]));
const setAsideSchema = z.array(z.object({ at: z.number(), reason: redactedSchema, text: redactedSchema }));

/** Of these failing roles or services, returns those that are live already or for which there is room. */
export async function admit(
  table: Table,
  kind: keyof typeof MAX_LIVE,
  names: readonly string[],
  now: number,
): Promise<Set<string>> {
  if (names.length === 0) return new Set();
  const entries = await collection(table, PARTITION, liveSchema).update(`live-${kind}`, (stored = []) => {
    const live = new Map(stored.filter(([, failedAt]) => now - failedAt < LIVE_FOR));
    for (const name of names) {
      const failedAt = live.get(name);
      // To the hour is exact enough, and spares an outage a write for each batch.
      if (failedAt === undefined ? live.size < MAX_LIVE[kind] : now - failedAt >= HOUR) live.set(name, now);
    }
    return [...live];
  });
  return new Set(entries?.map(([name]) => name));
}

/** Keeps the newest rejected events in one row, so that a flood of them costs one write a batch. */
export async function setAside(table: Table, rejections: readonly (Rejection & { at: number })[]): Promise<void> {
  const newest = rejections.slice(-KEPT_REJECTIONS).map(({ at, reason, text }) => ({ at, reason, text }));
  const expiresAt = Math.max(...newest.map(({ at }) => at)) + REJECTIONS_KEPT_FOR;
  await collection(table, PARTITION, setAsideSchema, () => expiresAt).update("set-aside", (stored = []) => {
    const distinct = new Map([...stored, ...newest].map((entry) => [JSON.stringify(entry), entry]));
    return [...distinct.values()].slice(-KEPT_REJECTIONS);
  });
}

export function describeLimit(limit: Limit): string {
  if (limit === "size") return `the size limit of ${MAX_EVENT_BYTES / 1024} KiB`;
  const owners = limit === "chain" ? "roles" : "services";
  return `the limit of ${MAX_LIVE[limit]} ${owners} failing within ${formatDuration(LIVE_FOR)}`;
}

const ADVICE: Record<Limit, string> = {
  size: "Have the sender shorten its errors and stack traces.",
  chain: "Use a fixed set of roles. An id belongs in runId or task.",
  reply: "Use a fixed set of service names. An id belongs in user, channel or server.",
};

/** A limit that was reached is an episode of the monitor's own sight: failures may be going untold. */
export function limitReached(limit: Limit, example: Rejection): { scope: Scope; observation: Failing } {
  const evidence = {
    summary: ownWords(`events are being set aside, because they are over ${describeLimit(limit)}`),
    advice: ownWords(ADVICE[limit]),
    code: example.text,
    causes: [],
    facts: [],
    links: [],
  };
  return {
    scope: { kind: "monitor", id: `ingest-${limit}-limit`, name: ownWords("Ingest") },
    observation: { state: "failing", severity: "warning", rules: ["limit_reached"], evidence },
  };
}
