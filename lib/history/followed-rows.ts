/** The unfinished rows. There can be thousands that never end, so a tick must find the few it needs without a pass over all. */
import { MINUTE } from "../text/duration.js";
import { getOrCreate } from "../text/maps.js";
import type { TrackedRow } from "./position.js";

/** One block's rows. `changes` rises whenever they do, so what is worked out from them can be kept until then. */
export interface BlockRows {
  readonly rows: Set<TrackedRow>;
  changes: number;
}

/** Only the rows are stored, as the entries of a map by key. The indexes are rebuilt from them. */
export class FollowedRows {
  private readonly byKey = new Map<number, TrackedRow>();
  private readonly byBlock = new Map<string, BlockRows>();
  /** By the minute in which each is next due. A row that has been replaced or deleted is skipped then. */
  private readonly byDueMinute = new Map<number, TrackedRow[]>();
  /** No minute before this has rows in `byDueMinute`. */
  private firstMinute = Infinity;
  private unscheduled: TrackedRow[] = [];

  constructor(rows: Iterable<TrackedRow> = []) {
    for (const row of rows) this.set(row);
  }

  get size(): number {
    return this.byKey.size;
  }

  get blocks(): ReadonlyMap<string, Readonly<BlockRows>> {
    return this.byBlock;
  }

  get(key: number): TrackedRow | undefined {
    return this.byKey.get(key);
  }

  values(): Iterable<TrackedRow> {
    return this.byKey.values();
  }

  set(row: TrackedRow): void {
    this.delete(row.key);
    this.byKey.set(row.key, row);
    const block = getOrCreate(this.byBlock, row.block, (): BlockRows => ({ rows: new Set(), changes: 0 }));
    block.rows.add(row);
    block.changes++;
    this.unscheduled.push(row);
  }

  delete(key: number): void {
    const row = this.byKey.get(key);
    const block = row && this.byBlock.get(row.block);
    if (!block) return;
    this.byKey.delete(key);
    block.rows.delete(row);
    block.changes++;
    if (block.rows.size === 0) this.byBlock.delete(row.block);
  }

  /** The rows for which `dueAt` is `now` or earlier. It is asked about a row again only when its last answer has come. */
  dueBy(now: number, dueAt: (row: TrackedRow) => number): TrackedRow[] {
    const candidates = [this.unscheduled];
    const lastMinute = Math.floor(now / MINUTE);
    for (let minute = this.firstMinute; minute <= lastMinute; minute++) {
      candidates.push(this.byDueMinute.get(minute) ?? []);
      this.byDueMinute.delete(minute);
    }
    this.firstMinute = lastMinute;

    const due: TrackedRow[] = [];
    for (const row of candidates.flat()) {
      if (this.byKey.get(row.key) !== row) continue;
      const time = dueAt(row);
      if (time <= now) due.push(row);
      else getOrCreate(this.byDueMinute, Math.floor(time / MINUTE), (): TrackedRow[] => []).push(row);
    }
    this.unscheduled = [...due];
    return due;
  }

  toJSON(): [number, TrackedRow][] {
    return [...this.byKey];
  }
}
