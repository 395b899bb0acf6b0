import type { Redactor } from "../redaction/redact.js";
import { HOUR } from "../text/duration.js";
import { addedIn } from "./added.js";
import type { Database } from "./database.js";
import { SourceError } from "./diagnose.js";
import type { Finding } from "./source.js";
import type { Tables } from "./tables.js";

type Verdict = Omit<Finding, "check">;

const EXAMPLES = 5;

/** A check is left out when one that it depends on has failed. */
export async function examine(
  database: Database,
  loadTables: () => Promise<Tables>,
  redact: Redactor,
  now: number,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const run = async (check: string, judge: () => Promise<Verdict>): Promise<boolean> => {
    const verdict = await judge().catch((error: unknown): Verdict => {
      if (!(error instanceof SourceError)) throw error;
      return { status: "failed", detail: error.reason, mend: error.mend };
    });
    findings.push({ check, ...verdict, detail: redact(verdict.detail) });
    return verdict.status !== "failed";
  };

  if (!(await run("Database", () => connection(database)))) return findings;
  if (await run("Tables and columns", async () => columns(database, await loadTables(), now))) {
    await run("Time index", async () => timeIndex(database, await loadTables(), now));
  }
  await run("Read-only user", () => privileges(database));
  return findings;
}

async function connection(database: Database): Promise<Verdict> {
  const [[version, name, user] = []] = await database.rows({
    sql: "SELECT split_part(current_setting('server_version'), ' ', 1), current_database()::text, current_user::text",
  });
  return { status: "ok", detail: `Reached PostgreSQL ${version}, database ${name}, as ${user}` };
}

async function columns(database: Database, tables: Tables, now: number): Promise<Verdict> {
  const hour = addedIn({ from: now - HOUR, to: now });
  const executions = `(${tables.executions(hour)}) e`;
  await database.rows({
    sql: `SELECT e::text, ${tables.error}, ${tables.nameOf?.("block") ?? "block"} FROM ${executions} LIMIT 0`,
  });
  const unknown = tables.unknownStates?.(hour);
  const spellings = unknown
    ? await database.rows({ sql: `SELECT DISTINCT left(spelling, 200) FROM (${unknown}) unknown LIMIT ${EXAMPLES}` })
    : [];
  if (spellings.length > 0) {
    return {
      status: "warning",
      detail: `These outcomes are not understood, and count as still running: ${spellings.join(", ")}`,
      mend: "Map them with CASE in source.query to succeeded, failed, cancelled, pending or waiting.",
    };
  }
  const recent = await database.rows({ sql: `SELECT 1 FROM ${executions} LIMIT 1` });
  return {
    status: "ok",
    detail: `All can be read; ${recent.length > 0 ? "executions were" : "no execution was"} added in the last hour`,
  };
}

/** With whole-table scans priced out, the plan shows whether an index can serve the filter, however small the table. */
async function timeIndex(database: Database, tables: Tables, now: number): Promise<Verdict> {
  // A moment that the user's own query will not have marks our condition in the plan, in any unit of time.
  const to = now - (now % 1000) + 917;
  const plan = await database.rows({
    sql: `EXPLAIN SELECT FROM (${tables.executions(addedIn({ from: now - HOUR, to }))}) e`,
    settings: { enable_seqscan: "off" },
  });
  const indexed = plan.some(([line]) => new RegExp(`Index Cond: .*(\\.917\\b|${to})`).test(String(line)));
  return indexed
    ? { status: "ok", detail: "The time filter uses an index" }
    : { status: "warning", detail: "No index serves the time filter", mend: tables.indexAdvice };
}

async function privileges(database: Database): Promise<Verdict> {
  const writable = await database.rows({
    sql: `
      SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace s ON s.oid = c.relnamespace
      WHERE c.relkind IN ('r', 'p', 'v', 'f') AND s.nspname !~ '^(pg_|information_schema$)'
        AND has_schema_privilege(s.oid, 'USAGE')
        AND (has_table_privilege(c.oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(c.oid, 'INSERT, UPDATE'))
      ORDER BY 1 LIMIT ${EXAMPLES + 1}`,
  });
  if (writable.length === 0) return { status: "ok", detail: "The database user is read-only" };
  return {
    status: "warning",
    detail: `The database user can write to ${writable.slice(0, EXAMPLES).join(", ")}${writable.length > EXAMPLES ? " and more" : ""}`,
    mend: "Use a read-only user: grant it only USAGE on the schema and SELECT on the tables.",
  };
}
