import type { Backlog } from "../rules/activity.js";
import type { BlockRows } from "./followed-rows.js";
import type { Position, TrackedRow } from "./position.js";

const MAX_OVERDUE_TIMES = 1_000;

type Rows = Pick<TrackedRow, "unfinished" | "addedAt">;

interface Summed {
  backlog: Backlog;
  /** It holds from the time that rows due before `from` are overdue, until one due at `to` is. */
  from: number;
  to: number;
}
/** Few blocks' backlogs change in a tick. */
const kept = new WeakMap<BlockRows, Summed & { changes: number }>();

/** A block's unfinished executions, as they were when they were last read. */
export function backlogOf(position: Position, block: string, stuckAfter: number): Backlog | undefined {
  const overdueBefore = position.readTo - stuckAfter;
  const followed = position.followed.blocks.get(block);
  const inRanges: Rows[] = [];
  for (const { blocks, to } of position.ranges.values()) {
    const unfinished = blocks.get(block)?.unfinished;
    if (unfinished) inRanges.push({ unfinished, addedAt: to });
  }
  if (inRanges.length > 0) return sumUp([...(followed?.rows ?? []), ...inRanges], overdueBefore).backlog;
  if (!followed) return undefined;

  const known = kept.get(followed);
  if (known?.changes === followed.changes && known.from <= overdueBefore && overdueBefore <= known.to)
    return known.backlog;
  const { backlog, from, to } = sumUp(followed.rows, overdueBefore);
  kept.set(followed, { backlog, from, to, changes: followed.changes });
  return backlog;
}

function sumUp(rows: Iterable<Rows>, overdueBefore: number): Summed {
  const backlog: Backlog = { overdue: 0, overdueSince: [], retrying: 0, addedAt: 0 };
  const { overdueSince } = backlog;
  let to = Infinity;
  for (const { unfinished, addedAt } of rows) {
    if (!unfinished) continue;
    const { pending, retrying, dueAt } = unfinished;
    backlog.retrying += retrying;
    backlog.addedAt = Math.max(backlog.addedAt, addedAt);
    if (pending === 0) continue;
    if (dueAt >= overdueBefore) {
      to = Math.min(to, dueAt);
    } else {
      backlog.overdue += pending;
      for (let left = Math.min(pending, MAX_OVERDUE_TIMES); left > 0; left--) overdueSince.push(dueAt);
    }
  }
  overdueSince.sort((a, b) => b - a).splice(MAX_OVERDUE_TIMES);
  return { backlog, from: overdueBefore, to };
}
