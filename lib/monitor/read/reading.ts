import type { Position, Range, RowCounts, TrackedRow } from "../../history/position.js";
import { trackedRow } from "../../history/position.js";
import { asOf, type Block, type Execution, type Source } from "../../source/source.js";
import { HOUR } from "../../text/duration.js";
import { groupBy } from "../../text/maps.js";
import type { NamePool } from "./name-pool.js";
import { latestOutcomes, likelyFinish, type Outcome, rowCountsOf, subtract } from "./outcomes.js";

/** One read under way: what it starts from, and what it has found so far. */
export interface Reading {
  readonly source: Source;
  readonly position: Readonly<Position>;
  /** The time as of which rows are counted. */
  readonly now: number;
  readonly pool: NamePool;
  readonly blocks: Map<string, Block>;
  readonly outcomes: Outcome[];
  readonly totalsOnlyOutcomes: Outcome[];
  /** The keys of the rows that have been read, changed or not. */
  readonly seen: Set<number>;
  readonly changed: TrackedRow[];
  readonly dropped: number[];
  readonly ranges: Range[];
  /** The longest that a row was missing after its added time. */
  lateness: number;
  oddRows: number;
  /** The unfinished rows that are followed no longer. */
  readonly givenUp: [block: string, rows: RowCounts][];
}

/** An outcome of a row that nobody knew of is no evidence of the present once it is this old. */
const STALE_AFTER = HOUR;

export function startReading(source: Source, position: Position, pool: NamePool, now: number): Reading {
  const lists = { outcomes: [], totalsOnlyOutcomes: [], changed: [], dropped: [], ranges: [], givenUp: [] };
  return { source, position, now, pool, ...lists, blocks: new Map(), seen: new Set(), lateness: 0, oddRows: 0 };
}

/** All the pages, as of the reading's time. */
export async function collect(reading: Reading, pages: AsyncIterable<Execution[]>): Promise<Execution[]> {
  const executions: Execution[] = [];
  for await (const page of pages) {
    for (const stored of reading.pool.limitNames(page)) {
      executions.push(asOf(stored, reading.now));
      reading.blocks.set(stored.block.id, stored.block);
    }
  }
  return executions;
}

export function addOutcomes(reading: Reading, outcomes: readonly Outcome[], isEvidence = true): void {
  for (const outcome of outcomes) {
    (isEvidence ? reading.outcomes : reading.totalsOnlyOutcomes).push(outcome);
    if (outcome.execution.hasOddTime) reading.oddRows += Math.min(outcome.count, outcome.execution.count);
  }
}

/** What has been found so far is no evidence for the rules. `addOutcomes` would count its odd rows again. */
export function moveToTotalsOnly({ outcomes, totalsOnlyOutcomes }: Reading): void {
  for (const outcome of outcomes.splice(0)) totalsOnlyOutcomes.push(outcome);
}

/** Counts what is new in rows that were read one by one. What was counted stays so, whatever became of the row. */
export function recordNewOutcomes(reading: Reading, executions: readonly Execution[]): void {
  const { position, now } = reading;
  for (const [key, rows] of groupBy(executions, ({ key = 0 }) => key)) {
    const [first] = rows;
    if (!first || reading.seen.has(key)) continue;
    reading.seen.add(key);
    const before = trackedRow(position, key);
    const { rows: size, counted, unfinished } = rowCountsOf(rows);
    const added = subtract(counted, before?.counted);
    const isBeforeReadTo = first.addedAt <= position.readTo;
    if (!before && isBeforeReadTo) reading.lateness = Math.max(reading.lateness, position.readTo - first.addedAt);

    // Of rows with no id that were first seen in a summary, only the unfinished and the failed were tracked.
    if (before && size > before.rows && first.addedAt <= position.watermark) {
      const ended = (before.unfinished?.rows ?? 0) - (unfinished?.rows ?? 0);
      const [succeeded, failed, cancelled] = added;
      added[0] = Math.min(succeeded, Math.max(0, ended - failed));
      added[2] = Math.min(cancelled, Math.max(0, ended - failed - added[0]));
    }

    const outcomes = latestOutcomes(rows, added, (row) =>
      isBeforeReadTo ? (row.finishedAt ?? now) : Math.min(now, likelyFinish(row)),
    );
    const isStale =
      !before?.unfinished && isBeforeReadTo && outcomes.every(({ at }) => at < position.readTo - STALE_AFTER);
    addOutcomes(reading, outcomes, !isStale);

    if (before)
      for (const index of [0, 1, 2] as const) counted[index] = Math.max(counted[index], before.counted[index]);
    const row = { rows: size, counted, unfinished, key, block: first.block.id, addedAt: first.addedAt };
    if (!before || !isSame(before, row)) reading.changed.push(row);
  }
}

function isSame(a: TrackedRow, b: TrackedRow): boolean {
  const [x, y] = [a.unfinished, b.unfinished];
  return (
    a.rows === b.rows &&
    a.counted.every((count, index) => count === b.counted[index]) &&
    x?.rows === y?.rows &&
    x?.pending === y?.pending &&
    x?.retrying === y?.retrying &&
    x?.dueAt === y?.dueAt
  );
}

/** Counts the pages' rows. Of `expected`, those not among them were deleted: their outcomes will never be known. */
export async function countPages(
  reading: Reading,
  pages: AsyncIterable<Execution[]>,
  expected: Iterable<TrackedRow>,
): Promise<void> {
  recordNewOutcomes(reading, await collect(reading, pages));
  for (const row of expected) {
    if (reading.seen.has(row.key) || row.rows === 0) continue;
    reading.seen.add(row.key);
    reading.changed.push({ ...row, rows: 0, unfinished: undefined });
  }
}
