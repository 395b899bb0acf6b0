import { ownWords } from "../redaction/redacted.js";
import {
  type BlockStats,
  type Failure,
  type FailureRequest,
  FULL_MINUTES,
  HOURS,
  OTHER_BLOCKS,
  type Outcomes,
  RECENT_MINUTES,
  type Source,
  type Span,
  type StatsRequest,
} from "../source/source.js";
import { DAY, HOUR, MINUTE } from "../text/duration.js";
import type { Cell, Past } from "./past.js";

const OTHERS = { id: OTHER_BLOCKS, name: ownWords(OTHER_BLOCKS) };

/** Answers as the database would have at each moment: what had not finished by then is still pending. */
export function pastSource(past: Past): Source {
  return {
    recent: async (request) => recent(past, request),
    day: async (request) => day(past, request),
    async *failures(request) {
      yield failures(past, request);
    },
    async countSince(since, by, now) {
      const counts = new Map([...since.keys()].map((id) => [id, { total: 0, failed: 0 }]));
      each(past[by]({ from: Math.min(...since.values()), to: now }), (cell) => {
        const count = counts.get(cell.block.id);
        if (!count || cell[by] <= (since.get(cell.block.id) ?? now)) return;
        count.total += cell.count;
        if (cell.outcome === "failed" && cell.finished <= now) count.failed += cell.count;
      });
      return counts;
    },
    history() {
      throw new Error("A replay has no history of its own.");
    },
    examine: async () => [],
  };
}

function recent(past: Past, request: StatsRequest): BlockStats[] {
  const { now, focus } = request;
  const finished = past.finished(last(RECENT_MINUTES * MINUTE, now));
  const overdue = overdueCells(past, request);

  const trouble = new Map(focus?.blocks.map((id) => [id, Infinity]));
  const note = ({ block, count }: Cell): unknown => trouble.set(block.id, (trouble.get(block.id) ?? 0) + count);
  each(finished, (cell) => cell.outcome === "failed" && note(cell));
  overdue.forEach(note);

  const { all, of } = statistics(RECENT_MINUTES, 0);
  const statsOf = ({ block }: Cell): BlockStats =>
    of((trouble.get(block.id) ?? 0) >= (focus?.minTrouble ?? 0) ? block : OTHERS);
  each(finished, (cell) => {
    if (cell.added > now - DAY) count(statsOf(cell).minutes[stepsAgo(cell.finished, MINUTE, now)], cell);
  });
  for (const cell of overdue) statsOf(cell).overdue += cell.count;
  return all();
}

function day(past: Past, request: StatsRequest): BlockStats[] {
  const { now, stuckAfter } = request;
  const { all, of } = statistics(FULL_MINUTES, HOURS);
  each(past.added(last(DAY, now)), (cell) => {
    const { hours, minutes } = of(cell.block);
    const hour = hours?.[stepsAgo(cell.added, HOUR, now)];
    if (!hour) return;
    hour.total += cell.count;
    if (isOverdue(cell, request)) hour.overdue += cell.count;
    if (cell.finished > now) return;
    count(hour, cell);
    if (cell.finished > now - HOUR) count(minutes[stepsAgo(cell.finished, MINUTE, now)], cell);
    if (cell.finished - cell.added > stuckAfter) hour.slow += cell.count;
  });
  for (const cell of overdueCells(past, request)) of(cell.block).overdue += cell.count;
  return all();
}

function failures(past: Past, { window: { by, span }, blocks }: FailureRequest): Failure[] {
  const found: Failure[] = [];
  // Taking every nth failure of a block is a sample that is uniform, and the same each time.
  const owed = new Map<string, number>();
  each(past[by](span), ({ block: { id }, added, finished, outcome, count, failures }) => {
    const wanted = outcome === "failed" && finished <= span.to && blocks.get(id);
    if (!wanted) return;
    const due = (owed.get(id) ?? 0.5) + count * wanted.share;
    const taken = Math.floor(due);
    owed.set(id, due - taken);
    for (let index = 0; index < taken; index++) {
      const said = failures[Math.floor((index * failures.length) / taken)];
      const user = wanted.users ? said?.user : undefined;
      if (said) found.push({ block: id, message: said.message, addedAt: added, finishedAt: finished, user });
    }
  });
  return found;
}

function statistics(minutes: number, hours: number): { of(block: Cell["block"]): BlockStats; all(): BlockStats[] } {
  const blocks = new Map<string, BlockStats>();
  const none = (): Outcomes => ({ finished: 0, succeeded: 0, failed: 0 });
  const create = ({ id, name }: Cell["block"]): BlockStats => {
    const stats: BlockStats = { id, name, overdue: 0, minutes: Array.from({ length: minutes }, none) };
    if (hours > 0) stats.hours = Array.from({ length: hours }, () => ({ total: 0, overdue: 0, slow: 0, ...none() }));
    blocks.set(id, stats);
    return stats;
  };
  return { of: (block) => blocks.get(block.id) ?? create(block), all: () => [...blocks.values()] };
}

function count(counts: Outcomes | undefined, { outcome, count }: Cell): void {
  if (!counts) return;
  counts.finished += count;
  if (outcome === "succeeded") counts.succeeded += count;
  if (outcome === "failed") counts.failed += count;
}

function overdueCells(past: Past, request: StatsRequest): Cell[] {
  return past.lingering(last(HOUR, request.now)).flatMap((cells) => cells.filter((cell) => isOverdue(cell, request)));
}

function isOverdue({ added, finished, outcome }: Cell, { now, stuckAfter }: StatsRequest): boolean {
  return finished > now && added < now - stuckAfter && outcome !== "waiting";
}

function each(minutes: readonly (readonly Cell[])[], visit: (cell: Cell) => void): void {
  for (const cells of minutes) for (const cell of cells) visit(cell);
}

function last(length: number, now: number): Span {
  return { from: now - length, to: now };
}

function stepsAgo(time: number, step: number, now: number): number {
  return Math.floor((now - time) / step);
}
