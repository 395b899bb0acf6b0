/** Reads unfinished rows again: young ones at every check, and old ones less often. */
import { MAX_FOLLOWED, type TrackedRow } from "../../history/position.js";
import { DAY, HOUR, MINUTE } from "../../text/duration.js";
import { collect, countRows, noteDeleted, type Reading } from "./reading.js";

/** So few cost next to nothing, and are all read every time. */
const FEW = 200;
const YOUNG = 10 * MINUTE;
/** A row that waits for a date or a retry can take weeks. One that has been overdue for a week will not end. */
const GIVE_UP_AFTER = { overdue: 7 * DAY, overdueWhenFull: DAY, added: 30 * DAY };

/** The followed rows to read in this check. Those that will not end are dropped. */
export function dueRows(reading: Reading, stuckAfter: (block: string) => number): TrackedRow[] {
  const { position, now, seen } = reading;
  const { followed, readTo: lastCheck } = position;
  const isFull = followed.size >= MAX_FOLLOWED * 0.9;
  const overdueAt = ({ unfinished, block }: TrackedRow): number =>
    unfinished?.pending ? unfinished.dueAt + stuckAfter(block) : Infinity;
  const giveUpAt = (row: TrackedRow): number =>
    Math.min(overdueAt(row) + GIVE_UP_AFTER[isFull ? "overdueWhenFull" : "overdue"], row.addedAt + GIVE_UP_AFTER.added);
  const isGivenUp = (row: TrackedRow): boolean => now > giveUpAt(row) && row.addedAt <= position.watermark;

  const due = followed.dueBy(now, (row) => Math.min(nextLookUpAt(row, lastCheck, overdueAt(row)), giveUpAt(row)));
  const wanted = followed.size <= FEW ? [...followed.values()] : due;
  // When the list fills up, rows are given up before their turn.
  for (const row of isFull ? followed.values() : wanted) {
    if (isGivenUp(row) && !seen.has(row.key)) {
      seen.add(row.key);
      reading.dropped.push(row.key);
    }
  }
  return wanted.filter(({ key }) => !seen.has(key));
}

/** Reads the rows of `due` that have not been read yet. */
export async function readFollowedRows(reading: Reading, due: readonly TrackedRow[]): Promise<void> {
  const { followed } = reading.position;
  await lookUp(reading, due);

  // Where one old row has moved, its block's others may have: any of them in an outage, and in a backlog that drains the
  // pending ones. Rows that wait for an input can be thousands, and one long job that succeeds says nothing of them.
  const [moving, failing] = [new Set<string>(), new Set<string>()];
  for (const { key, block, addedAt, counted } of reading.changed) {
    const before = reading.now - addedAt > YOUNG ? followed.get(key) : undefined;
    if (before) moving.add(block);
    if (before && counted[1] > before.counted[1]) failing.add(block);
  }
  const others = [...moving].flatMap((block) => [...(followed.blocks.get(block)?.rows ?? [])]);
  await lookUp(
    reading,
    others.filter(({ block, unfinished }) => failing.has(block) || unfinished?.pending || unfinished?.retrying),
  );
}

async function lookUp(reading: Reading, wanted: readonly TrackedRow[]): Promise<void> {
  const rows = wanted.filter(({ key }) => !reading.seen.has(key));
  if (rows.length === 0) return;
  countRows(reading, await collect(reading, reading.source.lookUp(rows)));
  noteDeleted(reading, rows);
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
