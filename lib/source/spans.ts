import { MINUTE } from "../text/duration.js";
import { addedIn } from "./added.js";
import { SourceError } from "./diagnose.js";
import type { Reader } from "./reader.js";
import type { Span } from "./source.js";

/** The planner's guess, which reads no rows. */
export async function estimateRows({ database, tables }: Reader, span: Span): Promise<number> {
  const [[plan] = []] = await database.rows({ sql: `EXPLAIN SELECT FROM (${tables.executions(addedIn(span))}) e` });
  return Number(/ rows=(\d+)/.exec(String(plan))?.[1] ?? 0);
}

/** Reads a span in parts, oldest first. When one is too much for the database, it and the rest are halved. */
export async function* inParts<Result>(
  span: Span,
  firstWidth: number,
  read: (part: Span) => Promise<Result>,
): AsyncGenerator<Result> {
  let width = firstWidth;
  for (let from = span.from; from < span.to; ) {
    const to = Math.min(from + width, span.to);
    try {
      yield await read({ from, to });
      from = to;
    } catch (error) {
      if (!(error instanceof SourceError && error.tooMuch) || to - from <= MINUTE) throw error;
      width = Math.ceil((to - from) / 2 / MINUTE) * MINUTE;
    }
  }
}
