/** Decides which unfinished rows to follow no longer. Most job tables have some that never end. */
import { MAX_FOLLOWED, type Range, type RowCounts, type TrackedRow } from "../../history/position.js";
import { hoursOf } from "../../rules/daily.js";
import type { Profile } from "../../rules/profile.js";
import { DAY, HOUR } from "../../text/duration.js";
import type { Reading } from "./reading.js";

/** A row that waits for a date or a retry can take weeks. One that has been overdue for a week will not end. */
const GIVE_UP_AFTER = { overdue: 7 * DAY, added: 30 * DAY };
/** When the list is nearly full. `stuck` learns from half a day of pending rows what share is usually abandoned. */
const MAKE_ROOM_AFTER = { overdue: DAY, pending: 12 * HOUR, waiting: HOUR };
const NEARLY_FULL = 0.9 * MAX_FOLLOWED;
export const FOLLOWED_WITH_ROOM = 0.85 * MAX_FOLLOWED;

export type OverdueAt = (row: TrackedRow) => number;

export function giveUpAt(addedAt: number, overdueAt: number): number {
  return Math.min(overdueAt + GIVE_UP_AFTER.overdue, addedAt + GIVE_UP_AFTER.added);
}

/** As for the last of its rows, taken as overdue once it is due, and never within a week of one that finished. */
export function giveUpRangeAt({ to, changedAt, blocks }: Range): number {
  const times = [...blocks.values()].map(({ unfinished }) => {
    if (!unfinished) return 0;
    return giveUpAt(to, unfinished.pending === unfinished.rows ? unfinished.dueAt : Infinity);
  });
  return Math.max(changedAt + GIVE_UP_AFTER.overdue, ...times);
}

/** By block: when the last of these rows that are pending was due. */
export function lastDueByBlock(givenUp: readonly [block: string, rows: RowCounts][]): Map<string, number> {
  const lastDue = new Map<string, number>();
  for (const [block, { unfinished }] of givenUp) {
    if (unfinished?.pending) lastDue.set(block, Math.max(lastDue.get(block) ?? 0, unfinished.dueAt));
  }
  return lastDue;
}

/**
 * Rows that seem abandoned, if the list is nearly full. Otherwise they would keep it full, and each new unfinished row
 * would be followed by reading its whole time range again. The long overdue go first, then the oldest of the blocks
 * that have most.
 */
export function rowsToMakeRoom(
  { position, now }: Reading,
  profileOf: (block: string) => Profile | undefined,
  overdueAt: OverdueAt,
): TrackedRow[] {
  const { followed, recountFrom } = position;
  if (followed.size < NEARLY_FULL) return [];
  const candidates: { row: TrackedRow; rank: number }[] = [];
  for (const [block, { rows }] of followed.blocks) {
    const isOvertaken = overtakenTest(profileOf(block), rows.size, now);
    const newestFirst = [...rows].sort((a, b) => idleSince(b) - idleSince(a) || a.key - b.key);
    for (const [newerRows, row] of newestFirst.entries()) {
      // The recount of its hour would take it for a late row.
      if (row.addedAt > recountFrom) continue;
      const isOld = now > idleSince(row) + MAKE_ROOM_AFTER[row.unfinished?.pending ? "pending" : "waiting"];
      if (now > overdueAt(row) + MAKE_ROOM_AFTER.overdue) candidates.push({ row, rank: followed.size + newerRows });
      else if (isOld && isOvertaken(idleSince(row))) candidates.push({ row, rank: newerRows });
    }
  }
  candidates.sort((a, b) => b.rank - a.rank || a.row.key - b.row.key);
  return candidates.slice(0, followed.size - FOLLOWED_WITH_ROOM).map(({ row }) => row);
}

/** Whether later rows have finished, and more of them since a time than the block has unfinished. Not so in a backlog. */
function overtakenTest(profile: Profile | undefined, unfinished: number, now: number): (since: number) => boolean {
  if (!profile) return () => false;
  let sum = 0;
  const finishedWithin = hoursOf(profile.day, now).map(({ total }) => {
    sum += total;
    return sum;
  });
  return (since) => {
    const finished = finishedWithin[Math.floor((now - since) / HOUR)] ?? (sum * (now - since)) / DAY;
    return profile.cadence.lastAddedAt > since + HOUR / 2 && finished > unfinished;
  };
}

function idleSince({ addedAt, unfinished }: TrackedRow): number {
  return Math.max(addedAt, unfinished?.dueAt ?? 0);
}
