import type { Redactor } from "../../redaction/redact.js";
import { DAY } from "../../text/duration.js";
import { addedIn } from "../added.js";
import type { Database } from "../database.js";
import { SourceError } from "../diagnose.js";
import { chooseSpan, ENOUGH } from "../examine-data.js";
import { loadTables } from "../load-tables.js";
import { sourceSchema } from "../settings.js";
import { RUNS, type Span, UNKNOWN_BLOCK } from "../source.js";
import { EXCLUDED, FAILED, RETRYING, SUCCEEDED, type Tables } from "../tables.js";
import { propose } from "./propose.js";
import { type Candidate, recognise } from "./recognise.js";

export interface Counts {
  executions: number;
  succeeded: number;
  /** With those that wait for a retry. */
  failed: number;
}

export interface Overview extends Counts {
  span: Span;
  blocks: number;
  busiest: (Counts & { name: string })[];
}

export interface Discovery extends Candidate {
  /** The query is a guess from the names of a table's columns. */
  proposed: boolean;
  /** Undefined if the tables cannot be read. */
  overview: Overview | undefined;
  /** Further job systems in the same database. */
  others: string[];
}

const BUSIEST = 8;

/** Finds the job system in a database. Of several, it takes the first that is in use. */
export async function discover(database: Database, redact: Redactor, now: number): Promise<Discovery | undefined> {
  const known = await recognise(database);
  const candidates = known.length > 0 ? known : [await propose(database)].filter((found) => found !== undefined);
  let chosen: Discovery | undefined;
  for (const candidate of candidates) {
    const overview = await readOverview(database, candidate, redact, now).catch((error: unknown) => {
      if (error instanceof SourceError) return undefined;
      throw error;
    });
    const others = known.filter((other) => other !== candidate).map(({ title }) => title);
    if (!chosen || overview?.executions) chosen = { ...candidate, proposed: known.length === 0, overview, others };
    if (overview?.executions) break;
  }
  if (chosen?.proposed && chosen.overview?.succeeded === 0 && chosen.overview.failed >= ENOUGH) {
    return { ...chosen, source: { ...chosen.source, failuresOnly: true } };
  }
  return chosen;
}

async function readOverview(
  database: Database,
  { source }: Candidate,
  redact: Redactor,
  now: number,
): Promise<Overview> {
  const tables = await loadTables(database, sourceSchema.parse(source));
  const recent = await countBlocks(database, tables, redact, await chooseSpan(database, tables, now));
  return recent.executions > 0 ? recent : countBlocks(database, tables, redact, { from: now - 7 * DAY, to: now });
}

async function countBlocks(database: Database, tables: Tables, redact: Redactor, span: Span): Promise<Overview> {
  const rows = await database.rows({
    sql: `
      SELECT left(coalesce(${tables.nameOf?.("block") ?? "NULL"}, block, '${UNKNOWN_BLOCK}'), 1000), executions, succeeded, failed,
        sum(executions) OVER (), sum(succeeded) OVER (), sum(failed) OVER (), count(*) OVER ()
      FROM (
        SELECT block, count(*) AS executions, count(*) FILTER (WHERE state = ${SUCCEEDED}) AS succeeded,
          count(*) FILTER (WHERE state IN (${FAILED}, ${RETRYING})) AS failed
        FROM (${tables.executions(addedIn(span))}) e
        WHERE state <> ${EXCLUDED} AND block IS DISTINCT FROM '${RUNS}' GROUP BY block
      ) blocks ORDER BY executions DESC, block LIMIT ${BUSIEST}`,
  });
  const toCounts = ([executions = 0, succeeded = 0, failed = 0]: number[]): Counts => ({
    executions,
    succeeded,
    failed,
  });
  const totals = rows[0]?.slice(4).map(Number) ?? [];
  return {
    span,
    blocks: totals[3] ?? 0,
    ...toCounts(totals),
    busiest: rows.map(([name, ...counts]) => ({ name: redact(String(name), 60), ...toCounts(counts.map(Number)) })),
  };
}
