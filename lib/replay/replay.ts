import { setImmediate as letOthersRun } from "node:timers/promises";
import { type Config, parseConfig } from "../config/config.js";
import { archiveDelivered } from "../episodes/archive.js";
import { type EpisodeRecorder, loadEpisodes } from "../episodes/recorder.js";
import { check } from "../monitor/check.js";
import { wholeMinute } from "../monitor/history.js";
import type { Result } from "../monitor/monitor.js";
import { successesDeletedUntil } from "../monitor/read/deleted-successes.js";
import { REPLAY } from "../monitor/read/read.js";
import { type Execution, RUNS, type Span } from "../source/source.js";
import { DAY, formatDuration, HOUR, MINUTE } from "../text/duration.js";
import { plural } from "../text/numbers.js";
import { formatTime, isoTime } from "../text/time.js";
import { memoryMonitor } from "./memory-monitor.js";
import { type Page, updatePage } from "./pages.js";
import type { Past } from "./past.js";
import { pastSource } from "./past-source.js";

export interface ReplayRequest {
  span: Span;
  past: Past;
  /** By default, that of the monitor that is read from. */
  config?: Config | undefined;
  onProgress?(progress: { at: number; done: number; pages: number }): void;
}

export interface Replay extends Result {
  from: string;
  to: string;
  executions: number;
  failed: number;
  /** Somewhere the failures were so many that causes and `ignore` went by a sample. */
  estimated: boolean;
  pages: Page[];
}

/** Runs the monitor's own check at every tick of the past. The first learns from the days before. */
export async function replay({ span, past, config, onProgress }: ReplayRequest): Promise<Replay> {
  const [wanted, to] = [wholeMinute(span.from), wholeMinute(span.to)];
  const start = await findStart(past, { from: wanted, to });
  const { from } = start;
  const totals = { executions: 0, failed: 0, estimated: false };
  const source = pastSource(past, { from, to }, (row) => row.addedAt > from && addUp(totals, row));
  const monitor = memoryMonitor(config ?? parseConfig(start.config ?? {}, "config of the monitor"));
  const pages = new Map<string, { page: Page; seq: number }>();

  for (let now = from; now <= to; now += monitor.settings.schedule.every) {
    const episodes = await loadEpisodes(monitor, now);
    await check(monitor, source, episodes, REPLAY);
    notePages(pages, episodes, to);
    await archiveDelivered(monitor.table, episodes.items, new Set(), now);
    onProgress?.({ at: now, done: (now - from) / Math.max(1, to - from), pages: pages.size });
    // The next page is being read meanwhile.
    await letOthersRun();
  }

  const sent = [...pages.values()].map(({ page }) => page);
  sent.sort((a, b) => a.at.localeCompare(b.at) || a.name.localeCompare(b.name));
  const late =
    from > wanted
      ? ` It begins at ${formatTime(from)}, since the successes before that seem to have been deleted.`
      : "";
  const message = describe(sent, totals.executions, to - from) + late;
  return { ok: true, message, from: isoTime(from), to: isoTime(to), ...totals, pages: sent };
}

/** Where only failures are left, everything would look like an outage. */
async function findStart(past: Past, span: Span): Promise<{ from: number; config: unknown }> {
  const withDayBefore = { from: span.from - DAY, to: span.to };
  const { config, ...extent } = await past.extent(withDayBefore, 1);
  const deletedUntil = await successesDeletedUntil(
    pastSource(past, span, () => {}),
    withDayBefore,
    extent,
  );
  if (deletedUntil === undefined || deletedUntil + HOUR <= span.from) return { from: span.from, config };
  // The first check must see enough of what follows to come to the same conclusion.
  return {
    from: Math.min(span.to, wholeMinute(deletedUntil + Math.min(DAY, span.to - deletedUntil) / 4) + MINUTE),
    config,
  };
}

function notePages(pages: Map<string, { page: Page; seq: number }>, { items }: EpisodeRecorder, end: number): void {
  for (const { scope, episodes } of items.values()) {
    for (const episode of episodes) {
      const known = pages.get(episode.id);
      if (episode.seq === (known?.seq ?? 0)) continue;
      pages.set(episode.id, { page: updatePage(known?.page, scope, episode, end), seq: episode.seq });
    }
  }
}

function addUp(totals: Pick<Replay, "executions" | "failed" | "estimated">, row: Execution): void {
  if (row.block.id === RUNS || row.state === "excluded") return;
  totals.executions += row.failures + (row.state === "failed" || row.state === "retrying" ? 0 : row.count);
  totals.failed += row.failures;
  totals.estimated ||= row.error?.estimated ?? false;
}

function describe(pages: readonly Page[], executions: number, length: number): string {
  const period = formatDuration(length);
  if (executions === 0 && pages.length === 0) return `There were no executions in these ${period} to replay.`;
  const incidents = new Set(pages.map(({ incident }) => incident)).size;
  const together = incidents < pages.length ? ` (${plural(incidents, "incident")})` : "";
  const count = pages.length === 0 ? "no page" : plural(pages.length, "page");
  return `You would have had ${count}${together} in ${period}, from ${plural(executions, "execution")}.`;
}
