import { CANCELLED, FAILED, PENDING, RETRYING } from "../tables.js";
import type { Preset } from "./preset.js";

/** No failure's time is stored, but each one sets `run_at` this far ahead. */
const FAILED_AT = "run_at - exp(least(attempts, 10)) * interval '1 second'";

/** Each task is a block. A success deletes its row, so the source has `failuresOnly`. */
export const graphileWorker: Preset = {
  title: "graphile-worker",
  signature: { jobs: ["task_identifier", "attempts", "max_attempts", "last_error", "locked_at", "run_at"] },
  tables: (schema) => ({
    // `attempts` rises when a job is taken. Failing a job by hand sets it to the maximum, and moves `updated_at`.
    executions: (added) => `
      SELECT task_identifier AS block,
        CASE WHEN locked_at IS NOT NULL OR attempts = 0 THEN ${PENDING}
          WHEN last_error IS NULL THEN CASE WHEN attempts < max_attempts THEN ${PENDING} ELSE ${CANCELLED} END
          WHEN attempts < max_attempts THEN ${RETRYING} ELSE ${FAILED} END AS state,
        created_at AS added, greatest(run_at, locked_at) AS due, locked_at AS started,
        CASE WHEN locked_at IS NULL AND attempts > 0 THEN greatest(${FAILED_AT}, updated_at) END AS finished,
        CASE WHEN last_error IS NULL THEN 0 WHEN locked_at IS NOT NULL THEN attempts - 1
          WHEN attempts >= max_attempts AND ${FAILED_AT} < updated_at THEN 1 ELSE attempts END AS failures,
        id::text AS id, NULL::text AS run, NULL::text AS user_id, last_error
      FROM ${schema.table("jobs")} WHERE ${added.where("created_at")}`,
    error: "e.last_error",
    indexAdvice: `Each check scans the jobs. If they are many: CREATE INDEX CONCURRENTLY ON ${schema.table("_private_jobs")} (created_at);`,
  }),
};
