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
  const overdueLimit =
    position.followed.size >= MAX_FOLLOWED * 0.9 ? GIVE_UP_AFTER.overdueWhenFull : GIVE_UP_AFTER.overdue;
  const [due, notDue]: [TrackedRow[], TrackedRow[]] = [[], []];
  for (const row of position.followed.values()) {
    const overdueAt = row.unfinished?.pending ? row.unfinished.dueAt + stuckAfter(row.block) : Infinity;
    // A row must not be called overdue, nor a retry be missed, because of an old read.
    const hasComeDue =
      isBetween(overdueAt, position.readTo, now) || isBetween(row.unfinished?.dueAt, position.readTo - MINUTE, now);
    const isGivenUp = now > overdueAt + overdueLimit || now > row.addedAt + GIVE_UP_AFTER.added;
    if (isGivenUp && row.addedAt <= position.watermark) {
      if (!reading.seen.has(row.key)) reading.dropped.push(row.key);
    } else {
      (position.followed.size <= FEW || hasComeDue || isTurnOf(row, position.readTo, now) ? due : notDue).push(row);
    }
  }

  const changedBefore = reading.changed.length;
  await lookUp(reading, due);
  // Where one old row has moved, such as in a backlog that drains or a long job that fails, its block's others may have.
  const moved = reading.changed.slice(changedBefore).filter(({ addedAt }) => now - addedAt > YOUNG);
  const moving = new Set(moved.map(({ block }) => block));
  await lookUp(reading, moving.size > 0 ? notDue.filter(({ block }) => moving.has(block)) : []);
}

function isBetween(time: number | undefined, from: number, to: number): boolean {
  return time !== undefined && time > from && time <= to;
}

/** A row is read every sixth of its age, rounded down to a doubling. Its key spreads the rows evenly over the checks. */
function isTurnOf({ key, addedAt }: TrackedRow, lastCheck: number, now: number): boolean {
  const age = now - addedAt;
  if (age <= YOUNG) return true;
  const interval =
    MINUTE * 2 ** Math.floor(Math.log2(Math.min(age / 6, age < 6 * HOUR ? 2 * YOUNG : Infinity) / MINUTE));
  return Math.floor((now + key) / interval) > Math.floor((lastCheck + key) / interval);
}

async function lookUp(reading: Reading, wanted: readonly TrackedRow[]): Promise<void> {
  const rows = wanted.filter(({ key }) => !reading.seen.has(key));
  if (rows.length === 0) return;
  countRows(reading, await collect(reading, reading.source.lookUp(rows)));
  noteDeleted(reading, rows);
}
