import type { FirstRows } from "../monitor/executions.js";
import { asOf, type Execution, isFinished, type RowAddress, type Source, type Span } from "../source/source.js";
import { groupBy } from "../text/maps.js";
import type { Past } from "./past.js";
import { type RowBuffer, rowBuffer } from "./row-buffer.js";

/**
 * A source for checks that run from the start of `replayed` to its end. The first one's reads go to the database, as a
 * new deployment's do. The others are answered from memory, or each tick would cost a query.
 */
export function pastSource(past: Past, replayed: Span, onRow: (row: Execution) => void): Source {
  let buffer: RowBuffer | undefined;
  let now = 0;
  /** The rows that a check may look up again, by key. */
  const unfinished = new Map<number | undefined, Execution[]>();

  const noteUnfinished = (rows: Execution[]): Execution[] => {
    const keys = new Set(rows.flatMap((row) => (row.key === undefined || isFinished(asOf(row, now)) ? [] : row.key)));
    if (keys.size === 0) return rows;
    const groups = groupBy(
      rows.filter(({ key = -1 }) => keys.has(key)),
      ({ key }) => key,
    );
    for (const [key, group] of groups) unfinished.set(key, group);
    return rows;
  };

  const lookUp = (rows: readonly RowAddress[]): Execution[] =>
    rows.flatMap(({ key }) => {
      const group = unfinished.get(key) ?? [];
      if (group.every((row) => isFinished(asOf(row, now)))) unfinished.delete(key);
      return group;
    });

  async function* pages(span: Span, read: (rest: Span) => Promise<FirstRows>): AsyncGenerator<Execution[]> {
    for (let { from } = span; from < span.to; ) {
      const { to, executions } = await read({ from, to: span.to });
      yield noteUnfinished(executions);
      from = to;
    }
  }

  return {
    async count(span, earlier) {
      // No row of the past is still to come, so recounting an hour would find nothing.
      if (!earlier && span.to !== replayed.from) return { rows: 0, earlier: { rows: 0, sum: 0 } };
      now = span.to;
      if (!earlier || span.to <= replayed.from) return past.count(span, earlier);
      buffer ??= rowBuffer(past, { from: earlier.from, to: replayed.to }, onRow);
      await buffer.moveTo({ from: earlier.from, to: span.to });
      return { rows: buffer.checksum(span).rows, earlier: buffer.checksum(earlier) };
    },
    async *read(span, again = []) {
      now = Math.max(span.to, buffer ? now : 0);
      yield lookUp(again);
      if (buffer && span.from >= buffer.from) yield noteUnfinished(buffer.rows(span));
      else yield* pages(span, past.read);
    },
    summarize(span, options) {
      ({ now } = options);
      return pages(span, (rest) => past.summarize(rest, options));
    },
    async *lookUp(rows) {
      yield lookUp(rows);
    },
    extent: past.extent,
    batch: (work) => work(),
    traits: async () => ({ lateBy: 0, hasCohorts: false }),
    examine: async () => [],
  };
}
