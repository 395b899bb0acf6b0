import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { parseInput } from "../../lib/input/problems.js";
import { embeddedEngine } from "../../lib/local/sql-engine.js";
import { sourceSchema } from "../../lib/source/settings.js";
import { DAY, HOUR, MINUTE } from "../../lib/text/duration.js";
import { allFailures, openSource } from "../support/source.js";

const now = Date.parse("2026-12-01T12:00:00Z");
const request = { now, stuckAfter: 10 * MINUTE };
const lastDay = { by: "added", span: { from: now - DAY, to: now } };
const TIMES = "timestamptz '2026-12-01 11:59:30Z' AS added_at, timestamptz '2026-12-01 11:59:40Z' AS finished_at";

let engine;
beforeAll(async () => {
  engine = await embeddedEngine();
  await engine.exec(`
    CREATE TABLE jobs (id serial, kind text, state text, created timestamptz, done timestamp, error text, owner int, version text);
    CREATE INDEX ON jobs (created);
    INSERT INTO jobs (kind, state, created, done, error, owner, version) VALUES
      ('mail', 'failed', '2026-12-01 11:58:30.000123Z', '2026-12-01 11:59:30', 'refused', 1, 'canary'),
      ('mail', 'done', '2026-12-01 11:58:30Z', '2026-12-01 11:58:40', NULL, 2, 'stable'),
      ('mail', 'done', '2026-12-01 09:00:00Z', '2026-12-01 11:58:40', NULL, 2, 'canary'),
      ('mail', 'running', '2026-12-01 11:30:00Z', NULL, NULL, 2, 'stable');
    CREATE FUNCTION wipe() RETURNS text LANGUAGE sql AS 'DELETE FROM jobs RETURNING kind';
    SET TIME ZONE 'Asia/Kathmandu'`);
});
afterAll(() => engine.close());

async function open(query, more = {}) {
  const { source, close } = await openSource(engine, { type: "sql", query, ...more });
  onTestFinished(close);
  return source;
}

const JOBS = `SELECT kind AS name, state AS outcome, created AS added_at, done AS finished_at, error,
  id, owner AS user_id, version AS cohort FROM jobs`;

describe("a user's SELECT", () => {
  it("gives statistics, failures and cohorts, with both kinds of timestamp, in any session time zone", async () => {
    const source = await open(JOBS);

    const [block] = await source.day(request);
    const failures = await allFailures(source, lastDay, ["mail"]);
    const cohorts = await source.cohorts("mail", { from: now - HOUR, to: now });

    expect(block).toMatchObject({ id: "mail", name: "mail", overdue: 1 });
    expect(block.hours[0]).toEqual({ total: 3, finished: 2, succeeded: 1, failed: 1, overdue: 1, slow: 0 });
    expect(block.minutes.slice(0, 2).map(({ finished }) => finished)).toEqual([1, 2]);
    expect(failures).toMatchObject([
      {
        message: "refused",
        finishedAt: now - 30_000,
        ids: { execution: "1" },
        user: expect.any(String),
        cohort: "canary",
      },
    ]);
    expect(Object.fromEntries(cohorts)).toEqual({ canary: { total: 2, failed: 1 }, stable: { total: 1, failed: 0 } });
  });

  it("is read as far back as its lookback, on a busy table", async () => {
    const finished = async (more) =>
      (await (await open(JOBS, more)).recent({ ...request, expectedPerDay: 1e6 }))[0].minutes[1].finished;

    expect([await finished({}), await finished({ lookback: "4h" })]).toEqual([1, 2]);
  });

  it.each([
    ["'Succeeded'", { succeeded: 1, finished: 1 }],
    ["'ERROR'", { failed: 1 }],
    ["'timed-out'", { failed: 1 }],
    ["'canceled'", { finished: 1, succeeded: 0, failed: 0 }],
    ["true", { succeeded: 1 }],
    ["false", { failed: 1 }],
    ["NULL::boolean", { total: 1, finished: 0 }],
    ["'pondering'", { total: 1, finished: 0 }],
  ])("understands the outcome %s", async (outcome, counts) => {
    const source = await open(`SELECT 'a' AS name, ${outcome} AS "Status", ${TIMES}, NULL AS error`);

    expect((await source.day(request))[0].hours[0]).toMatchObject(counts);
  });

  it.each([
    [`'"quoted"'::jsonb`, "quoted"],
    [`'"quoted"'::json`, "quoted"],
    [`'{"code": 7}'::jsonb`, '{"code": 7}'],
    [String.raw`'"nul \u0000 half \ud83d end"'::json`, expect.stringMatching(/^nul .* half .* end$/)],
    [`'null'::jsonb`, "no message"],
    [`'at 12:30 :late; -- /* $1'`, "at 12:30 :late; -- /* $1"],
    [String.raw`E'it\'s; :x' || $tag$ ':y; $tag$`, "it's; :x ':y; "],
    [`(SELECT (ARRAY['a', 'b'])[1:n]::text FROM (VALUES (1)) v(n))`, "{a}"],
  ])("reads the error %s", async (error, message) => {
    const source = await open(`-- it's :ours;\r\nSELECT 'a' AS name, /* a /* nested; */ note */ false AS outcome,
      ${TIMES}, ${error} AS error; -- the end`);

    expect(await allFailures(source, lastDay, ["a"])).toMatchObject([{ message, ids: undefined, user: undefined }]);
  });

  it("pages and samples rows that are all alike", async () => {
    const source = await open(
      `SELECT 'a' AS name, false AS outcome, ${TIMES}, 'e' AS error FROM generate_series(1, 8000)`,
    );

    expect(await allFailures(source, lastDay, ["a"])).toHaveLength(8_000);
    expect(Math.abs((await allFailures(source, lastDay, ["a"], 0.1)).length - 800)).toBeLessThan(90);
  });

  it("keeps a secret in a job's name out of its id too", async () => {
    const key = `sk-${"aB3dE6gH9jK2mN5p".repeat(3)}`;
    const source = await open(`SELECT name, false AS outcome, ${TIMES}, 'e' AS error
      FROM (VALUES ('sync ${key}1'), ('sync ${key}2'), (''), (NULL)) v(name)`);

    const blocks = await source.day(request);
    const ids = blocks.map(({ id }) => id);

    expect(JSON.stringify(blocks)).not.toContain(key);
    expect((await allFailures(source, lastDay, ids)).map(({ block }) => block).sort()).toEqual(
      [...new Set(ids)].sort(),
    );
    expect(ids).toHaveLength(4);
  });

  it.each([
    `SELECT wipe() AS name, false AS outcome, ${TIMES}, 'e' AS error`,
    `SELECT nextval('jobs_id_seq') AS name, false AS outcome, ${TIMES}, 'e' AS error`,
    `WITH gone AS (DELETE FROM jobs RETURNING kind) SELECT kind AS name, false AS outcome, ${TIMES}, 'e' AS error FROM gone`,
  ])("cannot write: %s", async (query) => {
    await expect((await open(query)).day(request)).rejects.toThrow("source.query may only read");

    expect((await engine.query("SELECT FROM jobs")).rows).toHaveLength(4);
  });

  it.each([
    [`SELECT kind AS name, created AS added_at, done AS finished_at, error FROM jobs`, "no column named outcome"],
    [JOBS.replace("kind AS", "knid AS"), 'column "knid" does not exist'],
    [JOBS.replace("created AS", "owner AS"), "added_at of source.query is int4, not a timestamp"],
  ])("names what is wrong with %s", async (query, problem) => {
    await expect((await open(query)).recent(request)).rejects.toThrow(problem);
  });

  it("is examined for outcomes that are not understood, and for a time that hides its index", async () => {
    const odd = JOBS.replace("state AS", "reverse(state) AS").replace("created AS", "created + '1 s' AS");

    const [good, bad] = [await (await open(JOBS)).examine(now), await (await open(odd)).examine(now)];

    expect(good.slice(1, 3)).toMatchObject([{ status: "ok" }, { status: "ok" }]);
    expect(bad.slice(1, 3)).toMatchObject([{ detail: expect.stringContaining("deliaf") }, { status: "warning" }]);
  });
});

describe("the source's settings", () => {
  it("mean AutoGPT when there is no type", () => {
    expect(sourceSchema.parse({})).toEqual({ type: "autogpt", schema: "platform" });
    expect(sourceSchema.parse({ schema: "x" })).toEqual({ type: "autogpt", schema: "x" });
  });

  it.each([
    [{ type: "mysql" }, "type: expected autogpt, pg-boss or sql"],
    [{ query: "SELECT 1" }, "needs type: sql"],
    [{ shema: "x" }, "the keys here are type, schema"],
    [{ type: "sql" }, "query: is required"],
    [{ type: "sql", query: "SELECT 1; DELETE FROM jobs" }, "a second statement"],
    [{ type: "sql", query: "DELETE FROM jobs" }, "the monitor only reads"],
    [{ type: "sql", query: "SELECT 1) a, (SELECT 2" }, "parentheses"],
    [{ type: "sql", query: "SELECT 'a" }, "never closed"],
  ])("refuse %j", (settings, problem) => {
    expect(() => parseInput(sourceSchema, settings, "source")).toThrow(problem);
  });
});
