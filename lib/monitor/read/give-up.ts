/** Decides which unfinished rows to follow no longer. Most job tables have some that never end. */
import type { RememberedBlock } from "../../history/history.js";
import { MAX_FOLLOWED, type TrackedRow } from "../../history/position.js";
import { DAY, HOUR } from "../../text/duration.js";
import type { Reading } from "./reading.js";

/** A row that waits for a date or a retry can take weeks. One that has been overdue for a week will not end. */
const GIVE_UP_AFTER = { overdue: 7 * DAY, added: 30 * DAY };
/** When the list is nearly full. `stuck` learns from half a day of pending rows what share is usually abandoned. */
const MAKE_ROOM_AFTER = { overdue: DAY, pending: 12 * HOUR, waiting: HOUR };
const NEARLY_FULL = 0.9 * MAX_FOLLOWED;
const WITH_ROOM = 0.85 * MAX_FOLLOWED;

export function giveUpAt({ addedAt }: TrackedRow, overdueAt: number): number {
  return Math.min(overdueAt + GIVE_UP_AFTER.overdue, addedAt + GIVE_UP_AFTER.added);
}

/**
 * The oldest rows that seem abandoned, if the list is nearly full. Otherwise they would keep it full, and each new
 * unfinished row would be followed by reading its whole time range again.
 */
export function rowsToMakeRoom(
  { position, now }: Reading,
  blocks: ReadonlyMap<string, RememberedBlock>,
  overdueAt: (row: TrackedRow) => number,
): TrackedRow[] {
  const { followed, recountFrom } = position;
  if (followed.size < NEARLY_FULL) return [];
  const isAbandoned = (row: TrackedRow): boolean => {
    // The recount of its hour would take it for a late row.
    if (row.addedAt > recountFrom) return false;
    const since = idleSince(row);
    // A backlog is not abandoned, however old: nothing that was added after it has finished.
    const isOvertaken = (blocks.get(row.block)?.profile.cadence.lastAddedAt ?? 0) > since + HOUR / 2;
    const patience = MAKE_ROOM_AFTER[row.unfinished?.pending ? "pending" : "waiting"];
    return (isOvertaken && now > since + patience) || now > overdueAt(row) + MAKE_ROOM_AFTER.overdue;
  };
  const abandoned = [...followed.values()].filter(isAbandoned);
  return abandoned.sort((a, b) => idleSince(a) - idleSince(b)).slice(0, followed.size - WITH_ROOM);
}

function idleSince({ addedAt, unfinished }: TrackedRow): number {
  return Math.max(addedAt, unfinished?.dueAt ?? 0);
}
