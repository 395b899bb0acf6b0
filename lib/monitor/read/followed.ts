/** Reads unfinished rows again: young ones at every check, and old ones less often. */
import { MAX_FOLLOWED, type TrackedRow } from "../../history/position.js";
import { DAY, HOUR, MINUTE } from "../../text/duration.js";
import { collect, countRows, noteDeleted, type Reading } from "./reading.js";

/** So few cost next to nothing, and are all read every time. */
const FEW = 200;
const YOUNG = 10 * MINUTE;
/** A row that waits for a date or a retry can take weeks. One that has been overdue for a week will not end. */
const GIVE_UP_AFTER = { overdue: 7 * DAY, overdueWhenFull: DAY, added: 30 * DAY };

export async function readFollowedRows(reading: Reading, stuckAfter: (block: string) => number): Promise<void> {
  const { position, now } = reading;
  const { followed, readTo: lastCheck } = position;
  const isFull = followed.size >= MAX_FOLLOWED * 0.9;
  const overdueAt = ({ unfinished, block }: TrackedRow): number =>
    unfinished?.pending ? unfinished.dueAt + stuckAfter(block) : Infinity;
  const giveUpAt = (row: TrackedRow): number =>
    Math.min(overdueAt(row) + GIVE_UP_AFTER[isFull ? "overdueWhenFull" : "overdue"], row.addedAt + GIVE_UP_AFTER.added);
  const isGivenUp = (row: TrackedRow): boolean => now > giveUpAt(row) && row.addedAt <= position.watermark;

  const due = followed.dueBy(now, (row) => Math.min(nextLookUpAt(row, lastCheck, overdueAt(row)), giveUpAt(row)));
  const all = followed.size <= FEW || isFull ? [...followed.values()] : due;
  for (const row of all) if (isGivenUp(row) && !reading.seen.has(row.key)) reading.dropped.push(row.key);

  const lookUp = async (wanted: readonly TrackedRow[]): Promise<void> => {
    const rows = wanted.filter((row) => !reading.seen.has(row.key) && !isGivenUp(row));
    if (rows.length === 0) return;
    countRows(reading, await collect(reading, reading.source.lookUp(rows)));
    noteDeleted(reading, rows);
  };

  const changedBefore = reading.changed.length;
  await lookUp(followed.size <= FEW ? all : due);
  // Where one old row has moved, such as in a backlog that drains or a long job that fails, its block's others may have.
  const moved = reading.changed.slice(changedBefore).filter(({ addedAt }) => now - addedAt > YOUNG);
  const moving = new Set(moved.map(({ block }) => block));
  await lookUp([...moving].flatMap((block) => [...(followed.blocks.get(block)?.rows ?? [])]));
}

/** A row must not be called overdue, nor a retry be missed, because of an old read. */
function nextLookUpAt(row: TrackedRow, lastCheck: number, overdueAt: number): number {
  const dueAt = row.unfinished?.dueAt ?? 0;
  return Math.min(
    nextTurnAt(row, lastCheck),
    overdueAt > lastCheck ? overdueAt : Infinity,
    dueAt > lastCheck - MINUTE ? dueAt : Infinity,
  );
}

/** A row is read every sixth of its age, rounded down to a doubling. Its key spreads the rows evenly over the checks. */
function nextTurnAt({ key, addedAt }: TrackedRow, lastCheck: number): number {
  const age = lastCheck - addedAt;
  if (age < YOUNG) return lastCheck;
  const interval =
    MINUTE * 2 ** Math.floor(Math.log2(Math.min(age / 6, age < 6 * HOUR ? 2 * YOUNG : Infinity) / MINUTE));
  return (Math.floor((lastCheck + key) / interval) + 1) * interval - key;
}
