import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { platformSchema } from "../../lib/local/platform-schema.js";
import { embeddedEngine } from "../../lib/local/sql-engine.js";
import { readPickledError } from "../../lib/source/presets/pickle.js";
import { RECIPES } from "../../lib/source/presets/recipes.js";
import { HOUR, MINUTE } from "../../lib/text/duration.js";
import { inSchema, install } from "../support/job-systems.js";
import { describeAll, view } from "../support/platform-reads.js";

const now = Date.parse("2026-12-01T12:00:00Z");
const T = "'2026-12-01 11:00'";
const END = "'2026-12-01 11:01'";

let engine;
beforeAll(async () => {
  engine = await embeddedEngine();
});
afterAll(() => engine.close());

async function read(title, type, sql, more = {}) {
  await install(engine, title, "s");
  await inSchema(engine, "s", sql);
  return (await view(engine, { type, schema: "s", ...more })).day(now);
}

describe("AutoGPT", () => {
  const rows = (status, runStatus, { stats = "{}", runStats = "{}", started = T, block = "Mail" } = {}) => `
    INSERT INTO "AgentBlock" VALUES ('b', '${block}'); INSERT INTO "AgentNode" VALUES ('n', 'b', 'g');
    INSERT INTO "AgentGraphExecution" VALUES ('r', 'u', ${T}, '${runStatus}', '${runStats}');
    INSERT INTO "AgentNodeExecution" VALUES ('x', 'r', 'n', '${status}', ${T}, ${T}, ${started}, NULL, '${stats}')`;
  const boom = '{"error": "boom"}';

  it.each([
    ["QUEUED", "QUEUED", {}, ["Mail pending", "Runs waiting"]],
    ["QUEUED", "REVIEW", {}, ["Mail waiting", "Runs waiting"]],
    ["INCOMPLETE", "RUNNING", {}, ["Mail waiting", "Runs waiting"]],
    ["REVIEW", "TERMINATED", {}, ["Mail cancelled", "Runs cancelled"]],
    ["QUEUED", "RUNNING", { block: "CountdownTimerBlock" }, ["CountdownTimerBlock pending", "Runs waiting"]],
    ["FAILED", "COMPLETED", { stats: boom }, ["Mail failed 1× boom", "Runs succeeded"]],
    ["FAILED", "FAILED", { stats: boom, runStats: boom, started: "NULL" }, ["Mail cancelled", "Runs failed 1× boom"]],
    ["FAILED", "FAILED", { runStats: '{"is_dry_run": true}' }, ["Mail excluded", "Runs excluded"]],
    ["QUEUED", "FAILED", { runStats: '{"error": "You have no credits left"}' }, ["Mail cancelled", "Runs cancelled"]],
  ])("reads a %s node in a %s run, with %j", async (status, runStatus, more, expected) => {
    expect(describeAll(await read("AutoGPT Platform", "autogpt", rows(status, runStatus, more)))).toEqual(expected);
  });

  it.each([END, "'2026-12-01 14:00'"])("finds the error of a node that completed at %s", async (ended) => {
    await read(
      "AutoGPT Platform",
      "autogpt",
      `${rows("COMPLETED", "COMPLETED")}; UPDATE "AgentNodeExecution" SET "endedTime" = ${ended};
       INSERT INTO "AgentNodeExecutionInputOutput" VALUES ('o', 'error', '"missing input"', ${ended}, NULL, 'x')`,
    );
    const { source, day } = await view(engine, { schema: "s" });

    const all = await day(now);
    const again = [];
    for await (const page of source.lookUp(all)) again.push(...page);

    expect(describeAll(all)).toContain("Mail failed 1× missing input");
    expect(describeAll(again)).toEqual(describeAll(all));
  });

  it("reads an older installation, without runs", async () => {
    const drop = ["createdAt", "executionStatus", "stats", "endedAt"].map((name) => `DROP COLUMN "${name}"`);
    await engine.exec(platformSchema("old").replace(", 'REVIEW'", ""));
    await inSchema(
      engine,
      "old",
      `${rows("QUEUED", "COMPLETED")}; ALTER TABLE "AgentGraphExecution" ${drop}; ALTER TABLE "AgentNodeExecution" DROP COLUMN stats`,
    );

    expect(describeAll(await (await view(engine, { schema: "old" })).day(now))).toEqual(["Mail pending"]);
  });
});

describe("n8n", () => {
  it("reads each status, under a table prefix, and leaves out trial runs and unsaved ones", async () => {
    const executions = await read(
      "n8n",
      "n8n",
      `INSERT INTO workflow_entity VALUES ('w', 'Sync');
       INSERT INTO execution_entity (id, mode, status, "deletedAt") VALUES (1, 'manual', 'error', NULL), (2, 'webhook', 'crashed', NULL),
         (3, 'webhook', 'waiting', NULL), (4, 'webhook', 'new', NULL), (5, 'webhook', 'running', ${T}), (6, 'webhook', 'success', ${T});
       UPDATE execution_entity SET "workflowId" = 'w', "createdAt" = ${T};
       ${["workflow_entity", "execution_entity", "execution_data"].map((name) => `ALTER TABLE ${name} RENAME TO n8n_${name}`).join(";")}`,
      { tablePrefix: "n8n_" },
    );

    expect(describeAll(executions)).toEqual([
      "Sync excluded",
      "Sync excluded",
      "Sync failed 1× The n8n process crashed during this run",
      "Sync pending",
      "Sync succeeded",
      "Sync waiting",
    ]);
  });

  const flatted = (message, after = "") =>
    JSON.stringify([
      { resultData: "1" },
      { runData: "2", error: "3" },
      { 'a "}] b': "5" },
      { message: "4" },
      message,
      after,
    ]);

  it.each([
    ["a message with JSON in it", flatted('said {"a": "[\\"} 🙂'), 'said {"a": "[\\"} 🙂'],
    ["a message with NUL", flatted("a\0b"), "a\ufffdb"],
    ["much data after the error", flatted("early", '"{x}" '.repeat(40_000)), "early"],
    ["data in another format", "not { flatted", "no message"],
  ])("reads %s", async (_, data, message) => {
    const executions = await read(
      "n8n",
      "n8n",
      `INSERT INTO execution_entity VALUES (1, 'w', 'webhook', 'error', ${T}); INSERT INTO execution_data VALUES (1, $d$${data}$d$)`,
    );

    expect(executions[0].error.message).toBe(message);
  });
});

it("LiteLLM: labels a request with its deployment and team, and reads the status of older rows", async () => {
  const error = { status: "failure", error_information: { error_class: "Timeout", error_message: "took too long" } };
  const executions = await read(
    "LiteLLM",
    "litellm",
    `INSERT INTO "LiteLLM_TeamTable" VALUES ('t1', 'search');
     INSERT INTO "LiteLLM_SpendLogs" VALUES ('1', '2026-12-01 10:00', ${END}, 'azure/fast', 'fast', '', 't1', NULL, '{}'),
       ('2', '2026-12-01 10:30', ${END}, 'fast', '', '', 't2', NULL, '${JSON.stringify(error)}'), ('3', ${T}, ${T}, '', '', '', '', 'failure', '{}')`,
  );

  expect(describeAll(executions)).toEqual([
    "(unknown) excluded",
    "fast failed 1× Timeout: took too long",
    "fast succeeded",
  ]);
  expect(executions.map(({ labels }) => labels)).toEqual([{ model: "azure/fast", team: "search" }, { team: "t2" }, {}]);
});

it.each([
  ["exception", "app-run", "partial-succeeded", "llm failed 1× boom"],
  ["retry", "app-run", "running", "llm retrying 1× boom"],
  ["succeeded", "app-run", "running", "llm succeeded"],
  ["paused", "app-run", "paused", "llm waiting"],
  ["running", "app-run", "running", "llm pending"],
  ["running", "app-run", "failed", "llm cancelled"],
  ["failed", "app-run", "stopped", "llm cancelled"],
  ["failed", "debugging", "failed", "llm excluded"],
])("Dify: reads a %s node in a run from %s that is %s", async (status, from, runStatus, expected) => {
  const id = "md5('1')::uuid";
  const executions = await read(
    "Dify",
    "dify",
    `INSERT INTO apps VALUES (${id}, 'Bot'); INSERT INTO workflow_runs VALUES (${id}, '${from}', '${runStatus}');
     INSERT INTO workflow_node_executions VALUES (${id}, ${id}, ${id}, 'workflow-run', 'llm', 'Answer', '${status}', 'boom', ${T}, ${END})`,
  );

  expect(describeAll(executions)).toEqual([expected]);
  expect(executions[0].labels).toEqual({ workflow: "Bot", node: "Answer" });
});

it("Oban: counts the attempts that failed, at the time of the last", async () => {
  const errors = `ARRAY['{"error": "first"}', '{"error": "second", "at": "2026-12-01T11:30:00.000000Z"}']::jsonb[]`;
  const executions = await read(
    "Oban",
    "oban",
    `INSERT INTO oban_jobs VALUES (1, 'A', 'retryable', ${errors}, '2026-12-01 10:00', '2026-12-01 13:00'),
       (2, 'B', 'executing', ${errors}, ${T}, ${T}), (3, 'C', 'cancelled', ${errors}, ${T}, ${T}), (4, 'D', 'discarded', '{}', ${T}, ${T})`,
  );

  expect(describeAll(executions)).toEqual([
    "A retrying 2× second",
    "B pending 2× second",
    "C cancelled",
    "D failed 1× no message",
  ]);
  expect(executions[0]).toMatchObject({
    finishedAt: now - 30 * MINUTE,
    dueAt: now + HOUR,
    labels: { queue: "default" },
  });
});

describe("a Python exception in DBOS", () => {
  // Each is base64.b64encode(pickle.dumps(…)) in Python 3.11.
  const valueError = "gASVNwAAAAAAAACMCGJ1aWx0aW5zlIwKVmFsdWVFcnJvcpSTlIwVbm8gc3VjaCBtYWlsYm94OiB6b8OrlIWUUpQu";

  it.each([
    [valueError, "ValueError: no such mailbox: zoë"],
    [
      "gASVQgAAAAAAAACMCGJ1aWx0aW5zlIwWQ29ubmVjdGlvblJlZnVzZWRFcnJvcpSTlEtvjBJDb25uZWN0aW9uIHJlZnVzZWSUhpRSlC4=",
      "ConnectionRefusedError: Connection refused",
    ],
    [
      "gASVRQAAAAAAAACMCGJ1aWx0aW5zlIwMUnVudGltZUVycm9ylJOUjARzZW5klEsDXZRoAIwIS2V5RXJyb3KUk5SMAnRvlIWUUpRhh5RSlC4=",
      "RuntimeError: send: KeyError: to",
    ],
    [valueError.slice(0, 64), "ValueError: no such …"],
    ["gAme over", undefined],
  ])("is read from %s", (pickle, message) => {
    expect(readPickledError(pickle)).toBe(message);
  });

  it("reaches the source as text", async () => {
    const insert = `INSERT INTO workflow_status VALUES ('1', 'mail', 'ERROR', '${valueError}', '', ${now - 5}, ${now})`;

    expect(describeAll(await read("DBOS", "dbos", insert))).toEqual([
      "mail failed 1× ValueError: no such mailbox: zoë",
    ]);
  });
});

it.each(RECIPES)("the manual has the query that init writes for $title", ({ query }) => {
  expect(readFileSync(new URL("../../docs/sources.md", import.meta.url), "utf8")).toContain(query((name) => name));
});
