import { parseConfig } from "../../lib/config/config.js";
import { loadEpisodes } from "../../lib/episodes/recorder.js";
import { ingestEvents } from "../../lib/ingest/ingest.js";
import { finishCheck } from "../../lib/monitor/finish-check.js";
import { createRedactor } from "../../lib/redaction/redact.js";
import { NO_TELEMETRY } from "../../lib/runtime/host.js";
import { memoryTable } from "../../lib/runtime/memory-table.js";
import type { Table } from "../../lib/runtime/table.js";
import { MINUTE } from "../../lib/text/duration.js";
import { isoTime } from "../../lib/text/time.js";

export const NOON = Date.parse("2026-12-01T12:00:00Z");

/** The time this many minutes after noon. */
export const minute = (count: number) => NOON + Math.round(count * MINUTE);

export const failed = (at: number, more = {}) => ({
  type: "chain.failed" as const,
  at: isoTime(minute(at)),
  role: "planner",
  runId: `run-${at}`,
  attempts: [{ provider: "openai", model: "gpt", ok: false, error: "503 Service Unavailable" }],
  ...more,
});

export const succeeded = (at: number, more = {}) => ({
  type: "chain.succeeded" as const,
  at: isoTime(minute(at)),
  role: "planner",
  ...more,
});

export const replyFailed = (at: number, more = {}) => ({
  type: "reply.failed" as const,
  at: isoTime(minute(at)),
  id: `reply-${at}`,
  service: "bot",
  error: "Error: 502 Bad Gateway",
  ...more,
});

export const replySucceeded = (at: number) => ({
  type: "reply.succeeded" as const,
  at: isoTime(minute(at)),
  service: "bot",
});

export const toBody = (events: readonly unknown[]) =>
  events.map((event) => (typeof event === "string" ? event : JSON.stringify(event))).join("\n");

/** Ingest over a table in memory. The clock stands at `now`, in minutes after noon, until a test moves it. */
export function ingestRig(config = {}, table: Table = memoryTable()) {
  const settings = parseConfig(config);
  let sent = 0;
  const rig = {
    table,
    now: 30,
    wakes: 0,
    deps: {
      table,
      settings,
      clock: { now: () => minute(rig.now) },
      redact: createRedactor(settings.redact),
      wake: async () => void rig.wakes++,
    },
    message: (events: readonly unknown[]) => ({
      id: `message-${sent++}`,
      sentAt: minute(rig.now),
      body: toBody(events),
    }),
    send: (...events: unknown[]) => ingestEvents(rig.deps, [rig.message(events)]),
    /** What a check does for reported episodes. With no channels, all that is over counts as delivered. */
    async tick(at: number) {
      rig.now = at;
      const monitor = { table, settings: { ...settings, recipients: [] }, telemetry: NO_TELEMETRY };
      await finishCheck(monitor, await loadEpisodes(monitor, minute(at)));
    },
    async items() {
      const recorder = await loadEpisodes({ table, settings, telemetry: NO_TELEMETRY }, minute(rig.now));
      return (await recorder.allItems()).sort((a, b) => a.episodes[0].startedAt - b.episodes[0].startedAt);
    },
    episodes: async () => (await rig.items()).flatMap(({ episodes }) => episodes),
    /** Each episode as "told|held open|OUTCOME: summary". */
    story: async () =>
      (await rig.episodes()).map(
        ({ seq, end, evidence }) => `${seq > 0 ? "told" : "held"} ${end?.outcome ?? "open"}: ${evidence.summary}`,
      ),
  };
  return rig;
}

/** Shuffles in a way that depends on the seed alone. */
export function shuffled<Value>(values: readonly Value[], seed: number): Value[] {
  let state = seed;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state;
  };
  return values
    .map((value) => ({ value, key: random() }))
    .sort((a, b) => a.key - b.key)
    .map(({ value }) => value);
}
