import { parseConfig } from "../../lib/config/config.js";
import { evidenceSchema } from "../../lib/episodes/episode.js";
import { loadEpisodes } from "../../lib/episodes/recorder.js";
import { createRedactor } from "../../lib/redaction/redact.js";
import { NO_TELEMETRY } from "../../lib/runtime/host.js";
import { memoryTable } from "../../lib/runtime/memory-table.js";
import { minute } from "./ingest.js";

export const evidence = (more = {}) => evidenceSchema.parse({ summary: "failing", ...more });
export const failing = (more = {}) => ({
  state: "failing",
  severity: "critical",
  rules: ["burst"],
  evidence: evidence(),
  ...more,
});
export const healthy = { state: "healthy" };

/** The recorder over a table in memory. Times are minutes after noon. */
export function recorderRig(config = {}, table = memoryTable()) {
  const settings = { ...parseConfig(config), recipients: [] };
  /** Each alert as "MINUTE CHANGE". */
  const alerts: string[] = [];
  const monitor = (at: number) => ({
    table,
    settings,
    redact: createRedactor(),
    clock: { now: () => minute(at) },
    telemetry: { ...NO_TELEMETRY, log: (_level, message) => alerts.push(`${at} ${message.replace("Episode ", "")}`) },
  });
  const load = (at: number) => loadEpisodes(monitor(at), minute(at));
  return {
    table,
    alerts,
    monitor,
    load,
    record: async (at: number, observation, name = "Writer") =>
      (await load(at)).record([{ scope: { kind: "block", id: name, name }, observation }]),
    episodes: async (at: number) => (await (await load(at)).allItems()).flatMap(({ episodes }) => episodes),
  };
}
