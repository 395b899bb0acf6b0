/** Statements that say how much there is to read. The index on the added time is enough for most. */
import { addedIn } from "./added.js";
import { ADDED_MICROSECONDS, fromSeconds, seconds } from "./columns.js";
import { ONE_PROCESS } from "./database.js";
import type { Reader } from "./reader.js";
import type { Checksum, Extent, Span } from "./source.js";
import { timeLiteral } from "./sql-text.js";
import { SUCCEEDED } from "./tables.js";

export async function countRows(
  { database, tables }: Reader,
  span: Span,
  earlier: Span | undefined,
): Promise<{ rows: number; earlier: Checksum }> {
  const isEarlier = `FILTER (WHERE added <= ${timeLiteral(span.from)})`;
  const [[all, rows, sum] = []] = await database.rows({
    sql: `SELECT count(*), count(*) ${isEarlier}, (sum(${ADDED_MICROSECONDS} % 100000000) ${isEarlier})::text
      FROM (${tables.executions(addedIn({ from: (earlier ?? span).from, to: span.to }))}) e`,
    settings: ONE_PROCESS,
  });
  return { rows: Number(all) - Number(rows), earlier: { rows: Number(rows), sum: Number(sum) } };
}

export async function readExtent({ database, tables }: Reader, span: Span, limit: number): Promise<Extent> {
  const executions = `(${tables.executions(addedIn(span))}) e`;
  const first = (condition: string): string =>
    seconds(`(SELECT added FROM ${executions} WHERE ${condition} ORDER BY added LIMIT 1)`);
  // Two statements, since a user's query may take half of the SQL that the Data API accepts.
  const [[rows, firstAt] = []] = await database.rows({
    sql: `SELECT (SELECT count(*) FROM (SELECT FROM ${executions} LIMIT ${limit}) counted), ${first("true")}`,
  });
  if (typeof firstAt !== "number") return { rows: 0 };
  const [[successAt] = []] = await database.rows({ sql: `SELECT ${first(`state = ${SUCCEEDED}`)}` });
  const firstSuccessAt = typeof successAt === "number" ? fromSeconds(successAt) : undefined;
  return { rows: Number(rows), firstAt: fromSeconds(firstAt), firstSuccessAt };
}
