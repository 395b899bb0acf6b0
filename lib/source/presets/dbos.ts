import { toTimestamp } from "../added.js";
import { JSON_STRING, jsonValueText } from "../json-text.js";
import { CANCELLED, FAILED, PENDING, SUCCEEDED, WAITING } from "../tables.js";
import { readPickledError } from "./pickle.js";
import type { Preset } from "./preset.js";

const WORKFLOWS = "workflow_status";
const STEPS = "operation_outputs";
const OUTPUTS = "workflow_output";
/** A pickle can be read only from its start, and an error of this length is passed on in one piece. */
const PICKLE_READ = 4_000;

const field = (key: string): string => jsonValueText(`substring(stored FROM '"${key}": ?(${JSON_STRING})')`);
/** Python stores a pickle in base64, and the other languages JSON. */
const ERROR = `CASE WHEN e.status = 'CANCELLED' THEN 'The workflow timed out'
  WHEN stored IS NULL AND e.status <> 'ERROR' THEN 'The workflow was interrupted more often than it may be recovered'
  WHEN stored LIKE 'gA%' THEN left(stored, ${PICKLE_READ})
  ELSE coalesce(coalesce(${field("name")} || ': ', '') || ${field("message")}, stored) END`;

/** Each workflow function is a block. */
export const dbos: Preset = {
  title: "DBOS",
  signature: { [WORKFLOWS]: ["workflow_uuid", "status", "name", "error", "created_at", "updated_at"] },
  optional: [STEPS, OUTPUTS],
  tables(schema) {
    const column = (name: string, type = "bigint"): string =>
      schema.has(WORKFLOWS, name) ? `w.${name}` : `NULL::${type}`;
    const time = (milliseconds: string): string => toTimestamp(milliseconds, "milliseconds");
    const started = column("started_at_epoch_ms");
    const ended = `coalesce(${column("completed_at")}, w.updated_at)`;
    // A workflow may sleep, or wait for a message, for days. Both record this step before they wait.
    const sleeps = schema.has(STEPS, "function_name")
      ? `(SELECT true FROM ${schema.table(STEPS)} s WHERE s.workflow_uuid = w.workflow_uuid AND s.function_name = 'DBOS.sleep' LIMIT 1)`
      : "false";
    // Later versions keep the error in a table of its own.
    const stored = schema.has(OUTPUTS, "error")
      ? `coalesce(e.error, (SELECT o.error FROM ${schema.table(OUTPUTS)} o WHERE o.workflow_uuid = e.id))`
      : "e.error";
    return {
      // A workflow that runs past its deadline is CANCELLED, like one that a person stops.
      executions: (added) => `
        SELECT w.name AS block,
          CASE WHEN w.status = 'SUCCESS' THEN ${SUCCEEDED}
            WHEN w.status IN ('ERROR', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED', 'RETRIES_EXCEEDED') THEN ${FAILED}
            WHEN w.status = 'CANCELLED' THEN CASE WHEN ${ended} >= ${column("workflow_deadline_epoch_ms")} THEN ${FAILED} ELSE ${CANCELLED} END
            WHEN w.status = 'DELAYED' OR w.status = 'PENDING' AND ${sleeps} THEN ${WAITING} ELSE ${PENDING} END AS state,
          ${time("w.created_at")} AS added, ${time(`greatest(${started}, ${column("delay_until_epoch_ms")})`)} AS due,
          ${time(`coalesce(${started}, w.created_at)`)} AS started,
          CASE WHEN w.status NOT IN ('PENDING', 'ENQUEUED', 'DELAYED') THEN ${time(ended)} END AS finished,
          NULL::int AS failures, w.workflow_uuid AS id, NULL::text AS run,
          nullif(${column("authenticated_user", "text")}, '') AS user_id, w.status, w.error,
          ${column("queue_name", "text")} AS queue, ${column("application_version", "text")} AS version
        FROM ${schema.table(WORKFLOWS)} w WHERE ${added.where("w.created_at", "milliseconds")}`,
      error: `(SELECT ${ERROR} FROM (SELECT ${stored} AS stored OFFSET 0) error)`,
      decodeError: (stored) => readPickledError(stored) ?? stored,
      labels: { queue: "e.queue", cohort: "e.version" },
      indexAdvice: `CREATE INDEX CONCURRENTLY ON ${schema.table(WORKFLOWS)} (created_at);`,
    };
  },
};
