import type { Backlog } from "../rules/activity.js";
import { getOrCreate } from "../text/maps.js";
import type { Position, Unfinished } from "./position.js";

const MAX_OVERDUE_TIMES = 1_000;

/** Each block's unfinished executions, as they were when they were last read. */
export function backlogsOf(position: Position, stuckAfter: (block: string) => number): Map<string, Backlog> {
  const backlogs = new Map<string, Backlog>();
  const add = (block: string, { pending, retrying, dueAt }: Unfinished, addedAt: number): void => {
    const backlog = getOrCreate(backlogs, block, emptyBacklog);
    const waited = position.readTo - dueAt;
    backlog.retrying += retrying;
    backlog.addedAt = Math.max(backlog.addedAt, addedAt);
    if (pending === 0 || waited <= stuckAfter(block)) return;
    backlog.overdue += pending;
    for (let left = Math.min(pending, MAX_OVERDUE_TIMES); left > 0; left--) backlog.overdueSince.push(dueAt);
  };

  for (const { block, unfinished, addedAt } of position.followed.values())
    if (unfinished) add(block, unfinished, addedAt);
  for (const { blocks, to } of position.ranges.values()) {
    for (const [block, { unfinished }] of blocks) if (unfinished) add(block, unfinished, to);
  }
  for (const { overdueSince } of backlogs.values()) {
    if (overdueSince.length > 1) overdueSince.reverse().sort((a, b) => b - a);
    if (overdueSince.length > MAX_OVERDUE_TIMES) overdueSince.length = MAX_OVERDUE_TIMES;
  }
  return backlogs;
}

function emptyBacklog(): Backlog {
  return { overdue: 0, overdueSince: [], retrying: 0, addedAt: 0 };
}
