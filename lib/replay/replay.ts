import { setImmediate as letOthersRun } from "node:timers/promises";
import { type Config, parseConfig } from "../config/config.js";
import type { Item } from "../episodes/episode.js";
import { itemStore, RETENTION } from "../episodes/store.js";
import { check } from "../monitor/check.js";
import { type Chapter, wholeMinute } from "../monitor/history.js";
import type { Monitor, Result } from "../monitor/monitor.js";
import { createRedactor } from "../redaction/redact.js";
import { NO_TELEMETRY } from "../runtime/host.js";
import { memoryTable } from "../runtime/memory-table.js";
import type { Table } from "../runtime/table.js";
import type { Source, Span } from "../source/source.js";
import { DAY, formatDuration, HOUR, MINUTE } from "../text/duration.js";
import { plural } from "../text/numbers.js";
import { isoTime } from "../text/time.js";
import { type Page, tell } from "./pages.js";
import { emptyPast } from "./past.js";
import { pastSource } from "./past-source.js";

export interface ReplayRequest {
  span: Span;
  /** The monitor's `history` action. */
  read(span: Span): Promise<Chapter>;
  /** By default, that of the monitor that is read from. */
  config?: Config | undefined;
  onProgress?(progress: { at: number; done: number; pages: number }): void;
}

export interface Replay extends Result {
  from: string;
  to: string;
  executions: number;
  failed: number;
  /** Somewhere the failures were so many that causes, `ignore` and `minUsers` went by a sample. */
  estimated: boolean;
  pages: Page[];
}

/** Runs the monitor's own check at every tick of the past. It holds one day of history at a time. */
export async function replay({ span, read, config, onProgress }: ReplayRequest): Promise<Replay> {
  const [from, to] = [wholeMinute(span.from), wholeMinute(span.to)];
  const past = emptyPast();
  const totals = { executions: 0, failed: 0, estimated: false };
  const pages = new Map<string, { page: Page; seq: number }>();
  let monitor: Understudy | undefined;
  let now = from;

  // The first check looks back a day, as every full check does.
  for await (const chapter of chapters(read, { from: from - DAY, to })) {
    monitor ??= understudy(config ?? parseConfig(chapter.config, "config of the monitor"), pastSource(past));
    past.forget(now - DAY);
    past.add(chapter);
    addUp(totals, chapter, from);
    for (; now <= chapter.to; now += monitor.every) {
      for (const { scope, episodes } of await monitor.tick(now)) {
        const episode = episodes.at(-1);
        const known = episode && pages.get(episode.id);
        if (!episode || episode.seq === (known?.seq ?? 0)) continue;
        pages.set(episode.id, { page: tell(known?.page, scope, episode, to), seq: episode.seq });
      }
      onProgress?.({ at: now, done: (now - from) / Math.max(1, to - from), pages: pages.size });
      await letOthersRun();
    }
  }

  const told = [...pages.values()].map(({ page }) => page);
  told.sort((a, b) => a.at.localeCompare(b.at) || a.name.localeCompare(b.name));
  const message = describe(told, totals.executions, to - from);
  return { ok: true, message, from: isoTime(from), to: isoTime(to), ...totals, pages: told };
}

/** The database reads the next chapter while this one is replayed. */
async function* chapters(read: ReplayRequest["read"], { from, to }: Span): AsyncGenerator<Chapter> {
  for (let next: Promise<Chapter> | undefined = read({ from, to }); next; ) {
    const chapter: Chapter = await next;
    next = chapter.to < to ? read({ from: chapter.to, to }) : undefined;
    // A failure is thrown when the chapter is awaited, and must not count as unhandled before.
    next?.catch(() => {});
    yield chapter;
  }
}

interface Understudy {
  every: number;
  /** A scheduled check. Returns the items that it changed. */
  tick(now: number): Promise<Item[]>;
}

/** The monitor, with a table that is forgotten and no channel to wake. */
function understudy(config: Config, source: Source): Understudy {
  let now = 0;
  const written = new Set<string>();
  const memory = memoryTable();
  const table: Table = {
    ...memory,
    // No rule looks at an episode that ended over a day ago, and to decode them all at every tick is slow.
    list: async (partition) =>
      (await memory.list(partition)).filter(({ expiresAt = Infinity }) => expiresAt - RETENTION > now - DAY - HOUR),
    swap(row) {
      written.add(row.id);
      return memory.swap(row);
    },
  };
  const monitor: Monitor = {
    settings: { ...config, recipients: [] },
    table,
    source,
    wake: async () => {},
    redact: createRedactor(),
    clock: { now: () => now, sleep: async () => {} },
    telemetry: NO_TELEMETRY,
  };
  const items = itemStore(memory);

  return {
    every: config.schedule.every,
    async tick(time) {
      now = time;
      written.clear();
      const { ok, message } = await check(monitor, { scheduled: true, dryRun: false, hours: false });
      if (!ok) throw new Error(`The replay stopped at ${isoTime(now)}. ${message}`);
      return (await Promise.all([...written].map(items.get))).filter((item) => item !== undefined);
    },
  };
}

function addUp(totals: Pick<Replay, "executions" | "failed" | "estimated">, chapter: Chapter, after: number): void {
  const firstMinute = (after - chapter.from) / MINUTE;
  totals.estimated ||= chapter.sampled;
  for (const { cells } of chapter.blocks) {
    for (const [added, , outcome, count] of cells) {
      if (added <= firstMinute) continue;
      totals.executions += count;
      if (outcome === "failed") totals.failed += count;
    }
  }
}

function describe(pages: readonly Page[], executions: number, length: number): string {
  const period = formatDuration(length);
  if (executions === 0 && pages.length === 0) return `There were no executions in these ${period} to replay.`;
  const incidents = new Set(pages.map(({ incident }) => incident)).size;
  const together = incidents < pages.length ? ` (${plural(incidents, "incident")})` : "";
  const count = pages.length === 0 ? "no page" : plural(pages.length, "page");
  return `You would have had ${count}${together} in ${period}, from ${plural(executions, "execution")}.`;
}
