import { MINUTE } from "../../text/duration.js";
import { EXCLUDED, FAILED, SUCCEEDED } from "../tables.js";
import type { Preset } from "./preset.js";

const LOGS = "LiteLLM_SpendLogs";
const TEAMS = "LiteLLM_TeamTable";

/** Each model group, which is the name that callers ask for, is a block. A row is a finished request. */
export const litellm: Preset = {
  title: "LiteLLM",
  signature: { [LOGS]: ["request_id", "startTime", "endTime", "model_group", "metadata"] },
  optional: [TEAMS],
  tables(schema) {
    const status = `coalesce(${schema.has(LOGS, "status") ? "status" : "NULL"}, metadata ->> 'status')`;
    const block = "coalesce(nullif(model_group, ''), nullif(model, ''))";
    const detail = (key: string): string => `nullif(e.metadata #>> '{error_information,${key}}', '')`;
    const teamAlias = schema.has(TEAMS, "team_alias")
      ? `(SELECT nullif(t.team_alias, '') FROM ${schema.table(TEAMS)} t WHERE t.team_id = e.team_id)`
      : "NULL";
    return {
      // A request that names no model was turned away by the proxy, and says nothing about any model.
      executions: (added) => `
        SELECT ${block} AS block,
          CASE WHEN ${block} IS NULL THEN ${EXCLUDED} WHEN ${status} = 'failure' THEN ${FAILED} ELSE ${SUCCEEDED} END AS state,
          "startTime" AS added, NULL::timestamp AS due, "startTime" AS started, "endTime" AS finished, NULL::int AS failures,
          request_id AS id, NULL::text AS run,
          coalesce(nullif(end_user, ''), nullif("user", ''), nullif(api_key, '')) AS user_id, metadata, model, team_id
        FROM ${schema.table(LOGS)} WHERE ${added.where('"startTime"')}`,
      error: `CASE WHEN strpos(${detail("error_message")}, ${detail("error_class")}) > 0 THEN ${detail("error_message")}
        ELSE nullif(concat_ws(': ', ${detail("error_class")}, ${detail("error_message")}), '') END`,
      labels: {
        // A failure often has the group's name in `model`. As a label, that value would always fail.
        model: "nullif(nullif(e.model, ''), e.block)",
        team: `coalesce(${teamAlias}, nullif(e.team_id, ''))`,
      },
      // A row is written when its request ends, with the time at which it began.
      lateBy: 10 * MINUTE,
      indexAdvice: `CREATE INDEX CONCURRENTLY ON ${schema.table(LOGS)} ("startTime");`,
    };
  },
};
