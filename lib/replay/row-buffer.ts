import type { FirstRows } from "../monitor/executions.js";
import { type Checksum, checksumOf, type Execution, type Span } from "../source/source.js";
import type { Past } from "./past.js";

/** The rows around a replay's present, in the order added. The database reads the next page while this one is used. */
export interface RowBuffer {
  /** It holds the rows added after this. */
  readonly from: number;
  /** Reads as far as the end of the span, and may let go of what comes before it. */
  moveTo(span: Span): Promise<void>;
  rows(span: Span): Execution[];
  checksum(span: Span): Checksum;
}

export function rowBuffer(past: Past, whole: Span, onRow: (row: Execution) => void): RowBuffer {
  let { from } = whole;
  let to = from;
  let rows: Execution[] = [];
  /** Of all the rows before each index. */
  let [counts, sums] = [[0], [0]];
  let next: Promise<FirstRows> | undefined;

  const indexAfter = (time: number): number => {
    let [low, high] = [0, rows.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((rows[middle]?.addedAt ?? Infinity) <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  };

  const append = (page: FirstRows, keepAfter: number): void => {
    for (const row of page.executions) onRow(row);
    rows = rows.slice(indexAfter(keepAfter)).concat(page.executions.sort((a, b) => a.addedAt - b.addedAt));
    [from, to, counts, sums] = [Math.max(from, keepAfter), page.to, [0], [0]];
    for (const [index, { count, addedAt }] of rows.entries()) {
      counts.push((counts[index] ?? 0) + count);
      sums.push((sums[index] ?? 0) + count * checksumOf(addedAt));
    }
  };

  return {
    get from() {
      return from;
    },
    async moveTo(span) {
      while (to < Math.min(span.to, whole.to)) {
        append(await (next ?? past.read({ from: to, to: whole.to })), span.from);
        next = to < whole.to ? past.read({ from: to, to: whole.to }) : undefined;
        // A failure is thrown when the page is awaited, and must not count as unhandled before.
        next?.catch(() => {});
      }
    },
    rows: (span) => rows.slice(indexAfter(span.from), indexAfter(span.to)),
    checksum(span) {
      const [first, end] = [indexAfter(span.from), indexAfter(span.to)];
      return { rows: (counts[end] ?? 0) - (counts[first] ?? 0), sum: (sums[end] ?? 0) - (sums[first] ?? 0) };
    },
  };
}
