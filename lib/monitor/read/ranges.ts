/** Follows a backlog that is too large to follow row by row. */
import { type Counted, MANY_RANGES, mergeRanges, type Range, rowsIn } from "../../history/position.js";
import type { Execution, Span } from "../../source/source.js";
import { DAY, HOUR, MINUTE } from "../../text/duration.js";
import { groupBy } from "../../text/maps.js";
import { giveUpRangeAt } from "./give-up.js";
import { latestOutcomes, likelyFinish, rowCountsOf, subtract } from "./outcomes.js";
import { addOutcomes, collect, type Reading } from "./reading.js";

/** Besides those in which work is finishing. */
const IDLE_RANGES_A_CHECK = 2;
const IDLE_ROWS_A_MINUTE = 10_000;
const MAX_RANGES_A_CHECK = 10;
/** With fewer of a block's rows unfinished, they are abandoned ones, and there is no oldest end to watch. */
const BACKLOG = { rows: 100, share: 0.1 };
const MAX_ROWS_ONE_BY_ONE = 20_000;

/** Work finishes at a backlog's oldest end, so that is read first, and the next range whenever one has moved. */
export async function readRanges(reading: Reading): Promise<void> {
  const { position, now } = reading;
  if (position.ranges.size === 0) return;
  const oldestFirst = [...position.ranges.values()].sort((a, b) => a.from - b.from);
  const due = dueRanges(oldestFirst, now);

  let hasMoved = reading.changed.some(({ addedAt }) => addedAt <= (oldestFirst[0]?.from ?? 0));
  let left = MAX_RANGES_A_CHECK;
  const unread: Range[] = [];
  for (const range of oldestFirst) {
    if (range.readAt > giveUpRangeAt(range)) {
      drop(reading, range);
      reading.givenUp.push(...range.blocks);
    } else if ((hasMoved || due.has(range)) && left-- > 0) {
      hasMoved = await readRange(reading, range);
    } else {
      unread.push(range);
    }
  }
  if (position.ranges.size >= MANY_RANGES * 0.9) mergeSmallest(reading, unread);
}

function dueRanges(oldestFirst: readonly Range[], now: number): Set<Range> {
  const ready = oldestFirst.filter((range) => now - range.readAt >= intervalOf(range, now));
  const moving = ready.filter(({ changedAt, readAt }) => changedAt === readAt);
  const oldestBacklog = ready.find(isBacklog);
  // However many rows the ranges hold, reading the idle ones must not add to the platform's trouble.
  const allRows = oldestFirst.reduce((sum, range) => sum + rowsIn(range), 0);
  const idle = ready.filter(({ readAt }) => now - readAt >= Math.floor(allRows / IDLE_ROWS_A_MINUTE) * MINUTE);
  const longestUnread = idle.sort((a, b) => a.readAt - b.readAt).slice(0, IDLE_RANGES_A_CHECK);
  return new Set([...(oldestBacklog ? [oldestBacklog] : []), ...moving, ...longestUnread]);
}

/** Rows that were put off until a date are about to move when it comes. */
function intervalOf({ changedAt, blocks }: Range, now: number): number {
  const dueTimes = [...blocks.values()].map(({ unfinished }) => unfinished?.dueAt ?? 0);
  const idle = now - Math.max(changedAt, ...dueTimes.filter((dueAt) => dueAt <= now));
  return Math.min(idle / 4, idle < DAY ? 10 * MINUTE : HOUR);
}

function isBacklog({ blocks }: Range): boolean {
  return [...blocks.values()].some(
    ({ rows, unfinished }) => (unfinished?.rows ?? 0) >= Math.max(BACKLOG.rows, BACKLOG.share * rows),
  );
}

function mergeSmallest(reading: Reading, oldestFirst: readonly Range[]): void {
  const pairs = oldestFirst.flatMap((range, index) => {
    const next = oldestFirst[index + 1];
    return next?.from === range.to ? [{ range, next, rows: rowsIn(range) + rowsIn(next) }] : [];
  });
  const [smallest] = pairs.sort((a, b) => a.rows - b.rows);
  if (!smallest) return;
  reading.ranges.push(mergeRanges(smallest.range, smallest.next));
  drop(reading, smallest.next);
}

/** `movePosition` deletes a range that has no blocks. */
function drop(reading: Reading, range: Range): void {
  reading.ranges.push({ ...range, blocks: new Map() });
}

/** True when something in it has finished. */
async function readRange(reading: Reading, range: Range): Promise<boolean> {
  const { source, now } = reading;
  const pages = rowsIn(range) <= MAX_ROWS_ONE_BY_ONE ? source.read(range) : source.summarize(range, { now });
  return countRange(reading, range, await collect(reading, pages), range);
}

/** Counts the outcomes of a span that are more than `before` had, and follows the span if any of it is unfinished. */
export function countRange(reading: Reading, span: Span, executions: readonly Execution[], before?: Range): boolean {
  const { now } = reading;
  const blocks: Range["blocks"] = new Map();
  let hasMoved = false;
  for (const [id, own] of groupBy(executions, ({ block }) => block.id)) {
    const counts = rowCountsOf(own);
    blocks.set(id, counts);
    // Rows that were deleted meanwhile would hide as many new outcomes, so those known to be new count in any case.
    const since = before?.readAt ?? now;
    const surelyNew = rowCountsOf(
      own.filter((one) => (one.summed?.firstFinishedAt ?? one.finishedAt ?? 0) > since && one.failures <= one.count),
    );
    const more = subtract(counts.counted, before?.blocks.get(id)?.counted);
    const added = more.map((count, index) => Math.max(count, surelyNew.counted[index] ?? 0)) as Counted;
    const outcomes = latestOutcomes(own, added, (one) =>
      before ? (one.finishedAt ?? now) : Math.min(now, likelyFinish(one)),
    );
    addOutcomes(reading, outcomes);
    hasMoved ||= outcomes.length > 0;
  }
  const changedAt = hasMoved || !before ? now : before.changedAt;
  reading.ranges.push({ from: span.from, to: span.to, readAt: now, changedAt, blocks });
  return hasMoved;
}
