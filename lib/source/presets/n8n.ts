import { JSON_STRING, jsonValueText } from "../json-text.js";
import { CANCELLED, EXCLUDED, FAILED, PENDING, SUCCEEDED, WAITING } from "../tables.js";
import type { Preset, Schema } from "./preset.js";

/** A run's data can be many megabytes. It is stored breadth first, so its error is near the start. */
const DATA_READ = 100_000;

/** Each workflow is a block. Runs that were started from the editor are left out. */
export const n8n: Preset = {
  title: "n8n",
  signature: {
    execution_entity: ["workflowId", "status", "mode", "stoppedAt", "deletedAt"],
    execution_data: ["executionId", "data"],
    workflow_entity: ["name"],
  },
  tables(schema) {
    const created = schema.has("execution_entity", "createdAt") ? '"createdAt"' : '"startedAt"';
    return {
      // A run whose outcome is not saved is marked as deleted, and may keep the status that it had.
      executions: (added) => `
        SELECT "workflowId"::text AS block,
          CASE WHEN mode IN ('manual', 'evaluation') THEN ${EXCLUDED}
            WHEN status = 'success' THEN ${SUCCEEDED} WHEN status IN ('error', 'crashed', 'failed') THEN ${FAILED}
            WHEN status IN ('canceled', 'unknown') THEN ${CANCELLED} WHEN "deletedAt" IS NOT NULL THEN ${EXCLUDED}
            WHEN status = 'waiting' THEN ${WAITING} ELSE ${PENDING} END AS state,
          ${created} AS added, "startedAt" AS due, "startedAt" AS started,
          CASE WHEN status NOT IN ('waiting', 'running') THEN "stoppedAt" END AS finished, NULL::int AS failures,
          id::text AS id, id::text AS run, NULL::text AS user_id, id AS key, status, mode
        FROM ${schema.table("execution_entity")} WHERE ${added.where(created)}`,
      error: `coalesce(${storedError(schema)}, CASE e.status WHEN 'crashed' THEN 'The n8n process crashed during this run' END)`,
      labels: { mode: "e.mode::text" },
      nameOf: (id) => `(SELECT w.name::text FROM ${schema.table("workflow_entity")} w WHERE w.id::text = ${id})`,
      indexAdvice: `Each check scans the executions. If they are many: CREATE INDEX CONCURRENTLY ON ${schema.table("execution_entity")} (${created});`,
    };
  },
};

/**
 * The data is in the `flatted` format: a JSON array of strings and flat objects, in which an object's values are
 * positions in that array. The error is at `resultData.error.message`.
 */
function storedError(schema: Schema): string {
  const item = String.raw`${JSON_STRING}|[{\[](?:${JSON_STRING}|[^"\]}])*[\]}]`;
  // Searching the rest of an item that is cut off would take quadratic time.
  const wholeItems = String.raw`substring(substr(d.data, 2, ${DATA_READ}) FROM '^(?:(?:${item})[,\]])*')`;
  const field = (object: string, key: string): string =>
    String.raw`items[substring(${object} FROM '"${key}":"(\d{1,9})"')::int + 1]`;
  const text = (value: string): string => jsonValueText(`substring(${value} FROM '^".*')`);
  const result = field("items[1]", "resultData");
  const message = text(field(field(result, "error"), "message"));
  return `(
    SELECT coalesce(${text(field(result, "lastNodeExecuted"))} || ': ', '') || ${message} FROM (
      SELECT ARRAY(SELECT (regexp_matches(${wholeItems}, '${item}', 'g'))[1]) AS items
      FROM ${schema.table("execution_data")} d WHERE d."executionId" = e.key OFFSET 0
    ) flatted)`;
}
