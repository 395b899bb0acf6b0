import { timeLiteral } from "../sql-text.js";
import { type Added, CANCELLED, FAILED, PENDING, RETRYING, SUCCEEDED, WAITING } from "../tables.js";
import type { Preset, Schema } from "./preset.js";

/** Versions 10 to 12. */
export const pgBoss: Preset = {
  title: "pg-boss",
  signature: { job: ["name", "state", "retry_count", "start_after", "created_on", "output"] },
  optional: ["archive", "queue"],
  tables: (schema) => ({
    // Version 10 moves finished jobs to an archive, and with them those that nobody ran in time.
    executions: (added) =>
      schema.has("archive", "archived_on")
        ? `${jobs(schema, "job", unfinished(schema), added)} UNION ALL
           ${jobs(schema, "archive", `${CANCELLED}`, added)} AND archived_on >= ${timeLiteral(added.since)}`
        : `${jobs(schema, "job", unfinished(schema), added)} AND ${inEveryQueue(schema)}`,
    // A thrown Error is kept as its fields; anything else, and pg-boss's own timeout, under "value".
    error: `CASE
      WHEN strpos(e.output ->> 'stack', e.output ->> 'message') > 0 THEN e.output ->> 'stack'
      ELSE coalesce(e.output ->> 'message', e.output #>> '{value,message}', e.output ->> 'value', e.output #>> '{}') END`,
    indexAdvice: `Each check scans the job table. If that is large: CREATE INDEX ON ${schema.table("job")} (created_on);`,
  }),
};

/** `retry_count` rises when the next attempt starts. A success overwrites the error with the job's result. */
function jobs(schema: Schema, table: string, unfinishedState: string, added: Added): string {
  return `
    SELECT name AS block,
      CASE state WHEN 'completed' THEN ${SUCCEEDED} WHEN 'failed' THEN ${FAILED} WHEN 'cancelled' THEN ${CANCELLED}
        ELSE ${unfinishedState} END AS state,
      created_on AS added, greatest(start_after, started_on) AS due, started_on AS started,
      CASE WHEN state <> 'retry' THEN completed_on WHEN retry_backoff THEN started_on
        ELSE greatest(started_on, start_after - retry_delay * interval '1 second') END AS finished,
      retry_count + (state IN ('retry', 'failed'))::int AS failures,
      id::text AS id, NULL::text AS run, NULL::text AS user_id, CASE WHEN state <> 'completed' THEN output END AS output
    FROM ${schema.table(table)} WHERE NOT starts_with(name, '__pgboss__') AND ${added.where("created_on")}`;
}

/** A dead letter is a new job that carries the failed one's error. It often waits for a person, so it is not stuck. */
function unfinished(schema: Schema): string {
  const waits = [
    "output IS NOT NULL",
    schema.has("queue", "dead_letter") && `name IN (SELECT dead_letter FROM ${schema.table("queue")})`,
    schema.has("job", "source_id") && "source_id IS NOT NULL",
    schema.has("job", "blocked") && "blocked",
  ].filter(Boolean);
  return `CASE WHEN state = 'retry' THEN ${RETRYING} WHEN state = 'created' AND (${waits.join(" OR ")}) THEN ${WAITING}
    ELSE ${PENDING} END`;
}

/** From 12.38 an index has (name, created_on). Listing the queues lets the time filter use it. */
function inEveryQueue(schema: Schema): string {
  const mayHaveIndex = schema.has("job", "source_output") && schema.has("queue", "name");
  return mayHaveIndex ? `name = ANY (ARRAY(SELECT name FROM ${schema.table("queue")}))` : "true";
}
