import type { Chapter } from "../monitor/history.js";
import { ownWords, type Redacted } from "../redaction/redacted.js";
import type { Failure, HistoryCell, Span } from "../source/source.js";
import { MINUTE } from "../text/duration.js";

/** Executions of one block that were added in one minute, and ended alike in one minute. */
export interface Cell {
  block: { id: string; name: Redacted };
  /** The middle of the minute, so that no cell lies on the edge of a window. */
  added: number;
  /** Infinity for those that have not finished to this day. */
  finished: number;
  outcome: HistoryCell["outcome"];
  count: number;
  /** Its own failures or, where the sample missed them, those of the block's nearest cell. */
  failures: readonly Said[];
}
type Said = Pick<Failure, "message" | "user">;

/** A stretch of history in memory. Each list has a minute's cells to an entry. */
export interface Past {
  add(chapter: Chapter): void;
  /** Lets go of what was added up to this time. */
  forget(time: number): void;
  added(span: Span): Cell[][];
  finished(span: Span): Cell[][];
  /** Of those added in the span, the few that took over a minute: only they can ever be overdue. */
  lingering(span: Span): Cell[][];
}

const NO_FAILURES: readonly Said[] = [];
const UNSAMPLED: readonly Said[] = [{ message: ownWords("no message") }];

export function emptyPast(): Past {
  const [added, finished, lingering] = [minuteIndex(), minuteIndex(), minuteIndex()];
  return {
    add({ from, blocks }) {
      for (const cell of blocks.flatMap((block) => cellsOf(block, from))) {
        added.put(cell.added, cell);
        if (cell.finished < Infinity) finished.put(cell.finished, cell);
        if (cell.finished - cell.added > MINUTE) lingering.put(cell.added, cell);
      }
    },
    forget(time) {
      for (const index of [added, finished, lingering]) index.forget(time);
    },
    added: added.within,
    finished: finished.within,
    lingering: lingering.within,
  };
}

function cellsOf({ id, name, cells, failures }: Chapter["blocks"][number], from: number): Cell[] {
  const said = new Map<string, Said[]>();
  for (const [added, finished, message, user] of failures) {
    append(said, `${added}/${finished}`, { message, user: user ?? undefined });
  }
  const block = { id, name };
  const middle = (minute: number | null): number => (minute === null ? Infinity : from + (minute - 0.5) * MINUTE);
  let nearest = said.values().next().value ?? UNSAMPLED;
  return cells
    .toSorted(([a], [b]) => a - b)
    .map(([added, finished, outcome, count]) => {
      if (outcome === "failed") nearest = said.get(`${added}/${finished}`) ?? nearest;
      const failures = outcome === "failed" ? nearest : NO_FAILURES;
      return { block, added: middle(added), finished: middle(finished), outcome, count, failures };
    });
}

interface MinuteIndex {
  put(time: number, cell: Cell): void;
  within(span: Span): Cell[][];
  forget(time: number): void;
}

function minuteIndex(): MinuteIndex {
  const minutes = new Map<number, Cell[]>();
  return {
    put: (time, cell) => append(minutes, Math.floor(time / MINUTE), cell),
    within({ from, to }) {
      const found: Cell[][] = [];
      // The minutes whose middle is in the span.
      for (let minute = Math.round(from / MINUTE); minute < Math.round(to / MINUTE); minute++) {
        found.push(minutes.get(minute) ?? []);
      }
      return found;
    },
    forget(time) {
      for (const minute of minutes.keys()) if ((minute + 1) * MINUTE <= time) minutes.delete(minute);
    },
  };
}

function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
