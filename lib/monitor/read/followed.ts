/** Reads unfinished rows again: young ones at every check, and old ones less often. */
import type { Progress } from "../../history/history.js";
import type { TrackedRow } from "../../history/position.js";
import { ownWords } from "../../redaction/redacted.js";
import { HOUR, MINUTE } from "../../text/duration.js";
import type { PolicyOf } from "../block-policy.js";
import { giveUpAt, rowsToMakeRoom } from "./give-up.js";
import { collect, countRows, noteDeleted, type Reading } from "./reading.js";

/** So few cost next to nothing, and are all read every time. */
const FEW = 200;
const YOUNG = 10 * MINUTE;

/** The followed rows to read in this check. Those that will not end are dropped. */
export function dueRows(reading: Reading, blocks: Progress["blocks"], policyOf: PolicyOf): TrackedRow[] {
  const { position, now, seen } = reading;
  const { followed, readTo: lastCheck } = position;
  const overdueAt = ({ unfinished, block: id }: TrackedRow): number =>
    unfinished?.pending
      ? unfinished.dueAt + policyOf(blocks.get(id) ?? { id, name: ownWords(id) }).rules.stuckAfter
      : Infinity;

  const due = followed.dueBy(now, (row) => {
    const overdue = overdueAt(row);
    const isOneOfMany = (followed.blocks.get(row.block)?.rows.size ?? 0) > FEW;
    return Math.min(
      nextTurnAt(row, lastCheck, isOneOfMany),
      nextChangeAt(row, lastCheck, overdue),
      giveUpAt(row, overdue),
    );
  });
  const wanted = followed.size <= FEW ? [...followed.values()] : due;

  const givenUp = wanted.filter((row) => now > giveUpAt(row, overdueAt(row)));
  for (const { key, addedAt } of [...givenUp, ...rowsToMakeRoom(reading, blocks, overdueAt)]) {
    if (seen.has(key) || addedAt > position.watermark) continue;
    seen.add(key);
    reading.dropped.push(key);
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

export async function lookUp(reading: Reading, wanted: readonly TrackedRow[]): Promise<void> {
  const rows = wanted.filter(({ key }) => !reading.seen.has(key));
  if (rows.length === 0) return;
  countRows(reading, await collect(reading, reading.source.lookUp(rows)));
  noteDeleted(reading, rows);
}

/** A row must not be called overdue, nor a retry be missed, because of an old read. */
function nextChangeAt({ unfinished }: TrackedRow, lastCheck: number, overdueAt: number): number {
  const dueAt = unfinished?.dueAt ?? 0;
  return Math.min(overdueAt > lastCheck ? overdueAt : Infinity, dueAt > lastCheck - MINUTE ? dueAt : Infinity);
}

/**
 * A row is read every sixth of its age, rounded down to a doubling. Where its block has many, half its age will do:
 * the first that is found failed brings all the others. Its key spreads the rows evenly over the checks.
 */
function nextTurnAt({ key, addedAt }: TrackedRow, lastCheck: number, isOneOfMany: boolean): number {
  const age = lastCheck - addedAt;
  if (age < YOUNG) return lastCheck;
  const longest = isOneOfMany ? age / 2 : Math.min(age / 6, age < 6 * HOUR ? 2 * YOUNG : Infinity);
  const interval = MINUTE * 2 ** Math.floor(Math.log2(longest / MINUTE));
  return (Math.floor((lastCheck + key) / interval) + 1) * interval - key;
}
