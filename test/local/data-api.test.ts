import {
  BeginTransactionCommand,
  CommitTransactionCommand,
  ExecuteStatementCommand,
  RDSDataClient,
  RollbackTransactionCommand,
} from "@aws-sdk/client-rds-data";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { startDataApi } from "../../lib/local/data-api.js";
import { embeddedEngine } from "../../lib/local/sql-engine.js";
import { sourceSchema } from "../../lib/source/settings.js";

const cluster = { resourceArn: "cluster", secretArn: "secret" };

let engine;
let api;
let client;
const execute = (sql, more = {}) => client.send(new ExecuteStatementCommand({ ...cluster, sql, ...more }));
const parameter = (value, typeHint) => ({ parameters: [{ name: "p", value, typeHint }] });

beforeAll(async () => {
  engine = await embeddedEngine();
  await engine.exec("CREATE TABLE notes (n int); SET TIME ZONE 'Asia/Kolkata'");
  api = await startDataApi(engine, { clusterArn: cluster.resourceArn });
  client = new RDSDataClient({ endpoint: api.endpoint });
});
afterAll(async () => {
  await api.close();
  await engine.close();
});

describe("the Data API bridge", () => {
  it("returns each type as the service does", async () => {
    const { records } = await execute(
      `SELECT count(*), 1.50, 0.5::float8, true, NULL, '{"a":1}'::jsonb, timestamptz '2026-12-01 12:00:00.5Z'`,
    );

    expect(records).toEqual([
      [
        { longValue: 1 },
        { stringValue: "1.50" },
        { doubleValue: 0.5 },
        { booleanValue: true },
        { isNull: true },
        { stringValue: '{"a": 1}' },
        { stringValue: "2026-12-01 12:00:00.5" },
      ],
    ]);
  });

  it("binds parameters, but not casts or text that looks like one", async () => {
    const { formattedRecords } = await execute("SELECT :p::int + :p::int AS sum, ':p;' AS text; -- :q", {
      ...parameter({ stringValue: "2" }),
      formatRecordsAs: "JSON",
    });

    expect(JSON.parse(formattedRecords)).toEqual([{ sum: 4, text: ":p;" }]);
  });

  it("binds a parameter that is named by digits", async () => {
    const { records } = await execute("SELECT :1", { parameters: [{ name: "1", value: { longValue: 7 } }] });

    expect(records).toEqual([[{ longValue: 7 }]]);
  });

  it("runs a user's query with array slices, once the config has read it", async () => {
    const written = "SELECT concat(a[1:2], a[:1], a[2:n], '[1:2]') FROM (VALUES (ARRAY[7, 8, 9], 3)) v(a, n)";
    const { query } = sourceSchema.parse({ type: "sql", query: written });

    expect((await execute(query)).records).toEqual([[{ stringValue: "{7,8}{7}{8,9}[1:2]" }]]);
  });

  it.each([
    ["a result over 1 MiB", "SELECT repeat('x', 60000) FROM generate_series(1, 18)", {}, "UnsupportedResultException"],
    ["a row over 64 KB", "SELECT repeat('é', 33000)", {}, "UnsupportedResultException"],
    ["an interval", "SELECT interval '1 h'", {}, "UnsupportedResultException"],
    ["a request over 4 MiB", "SELECT 1", parameter({ stringValue: "x".repeat(4_200_000) }), "BadRequestException"],
    ["two statements", "SELECT 1; SELECT 2", {}, "ValidationException"],
    ["a schema", "SELECT 1", { schema: "public" }, "ValidationException"],
    ["an array", "SELECT :p", parameter({ arrayValue: { longValues: [1] } }), "ValidationException"],
    ["a missing parameter", "SELECT :p", {}, "BadRequestException"],
    ["an array slice that ends in a digit", "SELECT (ARRAY[1, 2])[1:2]::text", {}, "BadRequestException"],
    ["an ARN in another letter case", "SELECT 1", { resourceArn: "Cluster" }, "HttpEndpointNotEnabledException"],
    ["a string as a time", "SELECT now() > :p", parameter({ stringValue: "2026-12-01" }), "DatabaseErrorException"],
    ["a zone", "SELECT :p", parameter({ stringValue: "2026-12-01T12:00:00Z" }, "TIMESTAMP"), "BadRequestException"],
    ["an unknown transaction", "SELECT 1", { transactionId: "none" }, "TransactionNotFoundException"],
  ])("refuses %s", async (_what, sql, more, name) => {
    await expect(execute(sql, more)).rejects.toMatchObject({ name });
  });

  it("ends a database error with its SQL state", async () => {
    await expect(execute("SELECT FROM absent")).rejects.toThrow(/does not exist; SQLState: 42P01$/);
  });

  it("keeps a transaction's work until it is committed, and other callers out of it", async () => {
    const insertThen = async (End) => {
      const { transactionId } = await client.send(new BeginTransactionCommand(cluster));
      await execute("INSERT INTO notes VALUES (1)", { transactionId });
      const counted = execute("SELECT count(*) FROM notes");
      await client.send(new End({ ...cluster, transactionId }));
      return (await counted).records[0][0].longValue;
    };

    expect(await insertThen(RollbackTransactionCommand)).toBe(0);
    expect(await insertThen(CommitTransactionCommand)).toBe(1);
  });
});
