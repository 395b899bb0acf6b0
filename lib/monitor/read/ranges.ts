/** Follows a backlog that is too large to follow row by row. */
import { type Counted, type Range, rowsIn } from "../../history/position.js";
import type { Execution, Span } from "../../source/source.js";
import { DAY, HOUR, MINUTE } from "../../text/duration.js";
import { groupBy } from "../../text/maps.js";
import { latestOutcomes, likelyFinish, subtract, tallyOf } from "./outcomes.js";
import { addOutcomes, collect, type Reading } from "./reading.js";

/** Besides those in which work is finishing. */
const IDLE_RANGES_A_CHECK = 2;
const MAX_RANGES_A_CHECK = 10;
const MAX_ROWS_ONE_BY_ONE = 20_000;
const GIVE_UP_AFTER = 7 * DAY;

/** Work finishes at a backlog's oldest end, so that is read first, and the next range whenever one has moved. */
export async function readRanges(reading: Reading): Promise<void> {
  const { position, now } = reading;
  if (position.ranges.size === 0) return;
  const oldestFirst = [...position.ranges.values()].sort((a, b) => a.from - b.from);
  const ready = oldestFirst.filter((range) => now - range.readAt >= intervalOf(range, now));
  const longestUnread = ready.toSorted((a, b) => a.readAt - b.readAt).slice(0, IDLE_RANGES_A_CHECK);
  const due = new Set([ready[0], ...longestUnread, ...ready.filter(({ changedAt, readAt }) => changedAt === readAt)]);

  let hasMoved = reading.changed.some(({ addedAt }) => addedAt <= (oldestFirst[0]?.from ?? 0));
  let left = MAX_RANGES_A_CHECK;
  for (const range of oldestFirst) {
    if (now - range.changedAt > GIVE_UP_AFTER) reading.ranges.push({ ...range, blocks: new Map() });
    else if ((hasMoved || due.has(range)) && left-- > 0) hasMoved = await readRange(reading, range);
  }
}

function intervalOf({ changedAt }: Range, now: number): number {
  const idle = now - changedAt;
  return Math.min(idle / 4, idle < DAY ? 10 * MINUTE : HOUR);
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
    const tally = tallyOf(own);
    blocks.set(id, tally);
    // Rows that were deleted meanwhile would hide as many new outcomes, so those known to be new count in any case.
    const since = before?.readAt ?? now;
    const surelyNew = tallyOf(
      own.filter((one) => (one.summed?.firstFinishedAt ?? one.finishedAt ?? 0) > since && one.failures <= one.count),
    );
    const more = subtract(tally.counted, before?.blocks.get(id)?.counted);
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
