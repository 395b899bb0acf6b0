/** The monitor's `history` action. The replay itself runs in the CLI, so no invocation is long or large. */
import * as z from "zod";
import { UsageError } from "../input/problems.js";
import { redactedSchema } from "../redaction/redacted.js";
import type { Failure, HistoryCell, Source, Span } from "../source/source.js";
import { MINUTE } from "../text/duration.js";
import { formatTime } from "../text/time.js";
import { type Monitor, resultSchema } from "./monitor.js";
import type { MonitorSettings } from "./settings.js";

/** Minutes after the chapter's start: when they were added, and when they finished, if they have. */
const minutes = [z.number(), z.number().nullable()] as const;
const outcome = z.enum(["succeeded", "failed", "cancelled", "pending", "waiting"]);

/** The executions added in one stretch of time. Tuples keep it small. */
export const chapterSchema = resultSchema.extend({
  from: z.number(),
  to: z.number(),
  /** The part of the monitor's config that decides when it pages, in the form in which it is written. */
  config: z.unknown(),
  /** Only a sample of the failures is listed. The cells are always exact. */
  sampled: z.boolean(),
  blocks: z.array(
    z.object({
      id: z.string(),
      name: redactedSchema,
      cells: z.array(z.tuple([...minutes, outcome, z.number()])),
      failures: z.array(z.tuple([...minutes, redactedSchema, z.string().nullable()])),
    }),
  ),
});
export type Chapter = z.output<typeof chapterSchema>;

/** Lambda returns 6 MB at most. */
const MAX_BYTES = 5_000_000;
const SAMPLE = { inAll: 20_000, leastOfBlock: 20 };

/** Reads as much from the start of the span as makes one answer. The caller asks again from its `to`. */
export async function history({ source, settings }: Monitor, wanted: Span, maxBytes = MAX_BYTES): Promise<Chapter> {
  if (!source) throw new UsageError("No database is configured, so there is no history to replay.");
  const whole = { from: wholeMinute(wanted.from), to: wholeMinute(wanted.to) };
  for await (const { span, cells } of source.history(whole)) {
    let { failures, sampled } = await sampleFailures(source, span, cells);
    for (let to = span.to; ; ) {
      const blocks = pack({ ...span, to }, cells, failures);
      const chapter = { ...span, to, config: pagingConfig(settings), sampled, blocks };
      if (Buffer.byteLength(JSON.stringify(chapter)) <= maxBytes) {
        return { ok: true, message: `From ${formatTime(span.from)} to ${formatTime(to)}.`, ...chapter };
      }
      if (to - span.from > MINUTE) to = wholeMinute((span.from + to) / 2);
      else if (failures.length > 0) [failures, sampled] = [failures.filter((_, index) => index % 2 === 1), true];
      else throw new Error(`The minute before ${formatTime(to)} has too many blocks to replay.`);
    }
  }
  throw new UsageError("Invalid event: to: expected a time at least a minute after from");
}

export function wholeMinute(time: number): number {
  return Math.floor(time / MINUTE) * MINUTE;
}

async function sampleFailures(
  source: Source,
  span: Span,
  cells: readonly HistoryCell[],
): Promise<{ failures: Failure[]; sampled: boolean }> {
  const counts = new Map<string, number>();
  for (const { block, outcome, count } of cells) {
    if (outcome === "failed") counts.set(block, (counts.get(block) ?? 0) + count);
  }
  const all = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const shareOf = (count: number): number => Math.min(1, Math.max(SAMPLE.inAll / all, SAMPLE.leastOfBlock / count));
  const blocks = new Map(
    [...counts].map(([id, expected]) => [id, { expected, share: shareOf(expected), users: true }]),
  );

  const pages: Failure[][] = [];
  for await (const page of source.failures({ window: { by: "added", span }, blocks })) pages.push(page);
  return { failures: pages.flat(), sampled: all > SAMPLE.inAll };
}

function pack({ from, to }: Span, cells: readonly HistoryCell[], failures: readonly Failure[]): Chapter["blocks"] {
  const minute = (time: number): number => Math.ceil((time - from) / MINUTE);
  const blocks = new Map<string, Chapter["blocks"][number]>();
  for (const { block: id, name, addedAt, finishedAt, outcome, count } of cells) {
    if (addedAt > to) continue;
    const block = blocks.get(id) ?? { id, name, cells: [], failures: [] };
    blocks.set(id, block);
    block.cells.push([minute(addedAt), finishedAt === undefined ? null : minute(finishedAt), outcome, count]);
  }
  for (const { block, addedAt, finishedAt, message, user = null } of failures) {
    if (addedAt <= to) blocks.get(block)?.failures.push([minute(addedAt), minute(finishedAt), message, user]);
  }
  return [...blocks.values()];
}

function pagingConfig({ rules, episodes, maintenance, schedule }: MonitorSettings): unknown {
  return {
    rules: { ...rules, stuckAfter: `${rules.stuckAfter}ms` },
    episodes: Object.fromEntries(Object.entries(episodes).map(([key, duration]) => [key, `${duration}ms`])),
    maintenance: maintenance.map((window) => ({ ...window, for: `${window.for}ms` })),
    schedule: { every: `${schedule.every}ms` },
  };
}
