import { AsyncLocalStorage } from "node:async_hooks";
import {
  BeginTransactionCommand,
  ExecuteStatementCommand,
  type ExecuteStatementCommandOutput,
  type Field,
  RDSDataClient,
  RollbackTransactionCommand,
} from "@aws-sdk/client-rds-data";
import type { Redactor } from "../redaction/redact.js";
import { type Host, requireEnv, withTimeout } from "../runtime/host.js";
import { SECOND } from "../text/duration.js";
import { diagnose, isPassing, outOfTime, SourceError } from "./diagnose.js";

export interface Statement {
  sql: string;
  parameters?: Record<string, string>;
  /** PostgreSQL settings, for this statement alone. */
  settings?: Record<string, string>;
}

/** Settings for a statement that ends sooner than parallel workers would start and stop. */
export const ONE_PROCESS = { max_parallel_workers_per_gather: "0" };

export type Value = string | number | boolean | null;

/** Each statement runs in a read-only transaction, which is rolled back. Failures are `SourceError`s. */
export interface Database {
  /** The statements that `work` sends, one at a time, share a transaction. That saves three requests for each. */
  batch<Result>(work: () => Promise<Result>): Promise<Result>;
  rows(statement: Statement): Promise<Value[][]>;
  columns(sql: string): Promise<{ name: string; type: string }[]>;
}

/** Well inside the Data API's 45 seconds. */
const STATEMENT_TIMEOUT = 30 * SECOND;
/** Kept back from the deadline, for the monitor to record that the check failed. */
const RESERVE = 3 * SECOND;
const RESUME_PAUSE = 3 * SECOND;
const RESUME_ATTEMPTS = 30;

/** A transaction holds its locks, which would keep a migration waiting, so no statement joins one that is older. */
const LONGEST_BATCH = SECOND;

interface Batch {
  /** `deadline`: the time that was left when it began. */
  open?: { id: string; settings: string; deadline: number } | undefined;
}

const SETTINGS = {
  transaction_read_only: "on",
  TimeZone: "UTC",
  // Waiting behind a migration is not slowness, and a shorter span would not help.
  lock_timeout: "10s",
  // Compiling takes longer than most of these statements run.
  jit: "off",
  // At the default of 4, the planner scans a whole table for its last hour.
  random_page_cost: "1.1",
  work_mem: "32MB",
};

export function dataApi(host: Host, redact: Redactor, deadline: () => number): Database {
  const client = new RDSDataClient({ ...withTimeout(50 * SECOND), ...host.endpoints.rdsData });
  const cluster = {
    resourceArn: requireEnv(host, "DATABASE_CLUSTER_ARN"),
    secretArn: requireEnv(host, "DATABASE_SECRET_ARN"),
  };
  const database = requireEnv(host, "DATABASE_NAME");

  const batches = new AsyncLocalStorage<Batch>();

  // The Data API ends an abandoned transaction by itself, so a failure here must not hide a result.
  const endTransaction = async (batch: Batch): Promise<void> => {
    const transactionId = batch.open?.id;
    batch.open = undefined;
    if (transactionId === undefined) return;
    const options = { abortSignal: AbortSignal.timeout(RESERVE / 2) };
    await client.send(new RollbackTransactionCommand({ ...cluster, transactionId }), options).catch(() => undefined);
  };

  const attempt = async (statement: Statement, describe: boolean): Promise<ExecuteStatementCommandOutput> => {
    const left = Math.floor(Math.min(deadline() - RESERVE, 2 * STATEMENT_TIMEOUT));
    if (left <= 0) throw outOfTime();
    const options = { abortSignal: AbortSignal.timeout(left + SECOND) };
    const batch = batches.getStore() ?? {};
    const execute = (
      { sql, parameters = {} }: Statement,
      includeResultMetadata = false,
    ): Promise<ExecuteStatementCommandOutput> =>
      client.send(
        new ExecuteStatementCommand({
          ...cluster,
          database,
          transactionId: batch.open?.id,
          sql,
          includeResultMetadata,
          parameters: Object.entries(parameters).map(([name, stringValue]) => ({ name, value: { stringValue } })),
        }),
        options,
      );

    const settings = JSON.stringify(statement.settings ?? {});
    try {
      if (batch.open?.settings !== settings || batch.open.deadline - deadline() > LONGEST_BATCH) {
        await endTransaction(batch);
        const { transactionId } = await client.send(new BeginTransactionCommand({ ...cluster, database }), options);
        if (!transactionId) throw new Error("The Data API began no transaction");
        batch.open = { id: transactionId, settings, deadline: deadline() };
        const timeout = String(Math.min(left, STATEMENT_TIMEOUT));
        await execute(setLocal({ ...SETTINGS, statement_timeout: timeout, ...statement.settings }));
      }
      const result = await execute(statement, describe);
      if (!batches.getStore()) await endTransaction(batch);
      return result;
    } catch (error) {
      await endTransaction(batch);
      throw error;
    }
  };

  const run = async (statement: Statement, describe = false): Promise<ExecuteStatementCommandOutput> => {
    for (let attempts = 1; ; attempts++) {
      try {
        return await attempt(statement, describe);
      } catch (error) {
        if (error instanceof SourceError) throw error;
        const resuming = error instanceof Error && error.name === "DatabaseResumingException";
        if (resuming && attempts < RESUME_ATTEMPTS && deadline() > RESERVE + 2 * RESUME_PAUSE) {
          await host.clock.sleep(RESUME_PAUSE);
        } else if (attempts > 1 || !isPassing(error)) {
          throw diagnose(error, redact);
        }
      }
    }
  };

  return {
    batch(work) {
      const batch: Batch = {};
      return batches.run(batch, work).finally(() => endTransaction(batch));
    },
    rows: async (statement) => ((await run(statement)).records ?? []).map((row) => row.map(toValue)),
    async columns(sql) {
      const { columnMetadata = [] } = await run({ sql: `SELECT * FROM (${sql}) q LIMIT 0` }, true);
      return columnMetadata.map(({ label, name, typeName }) => ({ name: label ?? name ?? "", type: typeName ?? "" }));
    },
  };
}

function setLocal(settings: Record<string, string>): Statement {
  const calls = Object.entries(settings).map(([name, value]) => `set_config('${name}', '${value}', true)`);
  return { sql: `SELECT concat(${calls.join(", ")})` };
}

function toValue(field: Field): Value {
  return field.stringValue ?? field.longValue ?? field.doubleValue ?? field.booleanValue ?? null;
}
