/** What becomes of the events that ingest cannot take. */
import * as z from "zod";
import type { Observed } from "../episodes/observation.js";
import { ownWords, type Redacted, redactedSchema } from "../redaction/redacted.js";
import { collection, type Table } from "../runtime/table.js";
import { DAY, formatDuration } from "../text/duration.js";
import { LIVE_FOR, MAX_EVENT_BYTES, MAX_LIVE } from "./limits.js";
import type { Rejection } from "./read.js";

export type Limit = NonNullable<Rejection["limit"]>;

const PARTITION = "ingest";
const KEPT_REJECTIONS = 50;
const REJECTIONS_KEPT_FOR = 14 * DAY;

const setAsideSchema = z.array(z.object({ at: z.number(), reason: redactedSchema, text: redactedSchema }));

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

/** A limit that was reached is an episode: failures may be going uncounted. */
export function limitReached(limit: Limit, example: Redacted, now: number): Observed {
  const evidence = {
    summary: ownWords(`events are being set aside, because they are over ${describeLimit(limit)}`),
    advice: ownWords(ADVICE[limit]),
    code: example,
    causes: [],
    facts: [],
    links: [],
  };
  return {
    scope: { kind: "monitor", id: `ingest-${limit}-limit`, name: ownWords("Ingest") },
    observation: { state: "failing", severity: "warning", rules: ["limit_reached"], evidence, lastFailureAt: now },
  };
}
