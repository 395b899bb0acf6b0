import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { backlogOf } from "../../lib/history/backlog.js";
import { FollowedRows } from "../../lib/history/followed-rows.js";
import { newPosition, positionSchema } from "../../lib/history/position.js";
import { mapsAsEntries } from "../../lib/history/stored-map.js";
import { embeddedEngine } from "../../lib/local/sql-engine.js";
import { NO_TELEMETRY } from "../../lib/runtime/host.js";
import { MINUTE } from "../../lib/text/duration.js";
import { jobsTable, NOON } from "../support/jobs-table.js";

let engine;
beforeAll(async () => {
  engine = await embeddedEngine();
});
afterAll(() => engine.close());

describe("as rows come, change and go", () => {
  const step = fc.record({
    wait: fc.constantFrom(0, 0.3, 1, 1, 17),
    key: fc.nat(15),
    block: fc.constantFrom("A", "B"),
    dueIn: fc.integer({ min: -400, max: 400 }).map((tenths) => tenths / 10),
    pending: fc.nat(2),
    action: fc.constantFrom("set", "set", "delete", "none", "none"),
  });
  const check = (assertion) =>
    fc.assert(
      fc.property(fc.array(step, { minLength: 60, maxLength: 60 }), (steps) => {
        const position = newPosition(NOON, 0);
        for (const { wait, key, block, dueIn, pending, action } of steps) {
          const now = position.readTo + wait * MINUTE;
          const unfinished = { rows: 2, pending, retrying: 2 - pending, dueAt: now + dueIn * MINUTE };
          if (action === "set")
            position.followed.set({ key, block, addedAt: now, rows: 2, counted: [0, 0, 0], unfinished });
          if (action === "delete") position.followed.delete(key);
          position.readTo = now;
          assertion(position);
        }
      }),
      { seed: 3, numRuns: 40 },
    );

  it("the due ones are those that a pass over all finds", () => {
    check(({ followed, readTo }) => {
      const due = followed.dueBy(readTo, (row) => row.unfinished.dueAt);

      const expected = [...followed.values()].filter((row) => row.unfinished.dueAt <= readTo);
      expect(due.toSorted((a, b) => a.key - b.key)).toEqual(expected.sort((a, b) => a.key - b.key));
    });
  });

  it("a warm monitor has the backlog that a cold one works out from the stored position", () => {
    check((position) => {
      const cold = positionSchema.parse(JSON.parse(JSON.stringify(position, mapsAsEntries)));

      expect(backlogOf(position, "A", 10 * MINUTE)).toEqual(backlogOf(cold, "A", 10 * MINUTE));
    });
  });
});

it("does not ask again about a row before it is due", () => {
  const followed = new FollowedRows([{ key: 1, block: "A", addedAt: NOON, rows: 1, counted: [0, 0, 0] }]);
  const asked = [];

  for (let minute = 0; minute <= 60; minute++) {
    followed.dueBy(NOON + minute * MINUTE, () => asked.push(minute) && NOON + 60 * MINUTE);
  }

  expect(asked).toEqual([0, 60]);
});

describe("among 2,000 old rows that never end", () => {
  async function crowded() {
    const keysAsked = [];
    const onStatement = ({ sql, values }) => sql.includes("unnest") && keysAsked.push(...values[0].split(","));
    const table = await jobsTable(engine, { config: { rules: { stuckAfter: "1d" } }, api: { onStatement } });
    await table.add("SELECT 'Long', -120 - n * 0.6, NULL, NULL FROM generate_series(1, 2000) n");
    await table.add("SELECT 'Long', -n, -n, NULL FROM generate_series(-30, 1400) n");
    return { table, keysAsked };
  }

  it("a tick looks up a few", async () => {
    const { table, keysAsked } = await crowded();
    await table.tick(0, 1);
    keysAsked.length = 0;

    await table.tick(2, 11);

    expect(keysAsked.length / 10).toBeGreaterThan(2);
    expect(keysAsked.length / 10).toBeLessThan(25);
  });

  it("long jobs that fail together are all counted within minutes", async () => {
    const { table } = await crowded();
    await table.add("SELECT 'Long', -180 - n / 7.0, 2.5, 'worker lost' FROM generate_series(1, 30) n");

    await table.tick(0, 10);

    expect((await table.remembered()).Long.failed).toBe(30);
    expect(await table.episodes()).toMatchObject([{ name: "Long", severity: "critical" }]);
  });
});

it("a warm monitor finds a long job's failure when a cold one does, after a burst in its block has ended", async () => {
  const minutesToFind = async (isCold) => {
    const table = await jobsTable(engine, { config: { rules: { stuckAfter: "1d" } } });
    await table.add("SELECT 'Other', -600 - n, NULL::float8, NULL FROM generate_series(1, 300) n");
    await table.add("SELECT 'A', -2 - n / 1000.0, 2.5, NULL FROM generate_series(1, 250) n");
    await table.add("SELECT 'A', -271, 5, 'boom'");
    for (let minute = 0; minute < 40; minute++) {
      if (isCold) await table.moveTo(minute).then(() => table.container().check());
      else await table.tick(minute);
      if ((await table.remembered()).A?.failed) return minute;
    }
  };

  const [warm, cold] = [await minutesToFind(false), await minutesToFind(true)];

  expect(warm).toBe(cold);
  expect(warm).toBeLessThanOrEqual(5 + 16);
});

describe("rows that are a week overdue", () => {
  const WEEK = 7 * 1440;
  const steady = `SELECT 'A', n * 10, n * 10, NULL FROM generate_series(-150, ${WEEK / 10 + 20}) n`;

  it("are dropped, which is said, and their episode is not called recovered", async () => {
    const table = await jobsTable(engine, { withIds: false });
    await table.add(steady);
    await table.add("SELECT 'A', 1 + n % 2, NULL::float8, NULL FROM generate_series(1, 200) n");
    await table.tick(0, 15, 15);
    await table.tick(WEEK);
    const log = vi.fn();

    await table.moveTo(WEEK + 60);
    const { message } = await table.container(undefined, { telemetry: { ...NO_TELEMETRY, log } }).check();

    expect(message).toContain("200 unfinished rows seem abandoned");
    expect(log).toHaveBeenCalledWith("info", "Stopped following rows that do not finish", { rows: 200 });
    expect(await table.episodes()).toMatchObject([{ rules: ["stuck"], end: { outcome: "unwatched" } }]);
  });

  it("do not keep a later backlog that drains from being called recovered", async () => {
    const table = await jobsTable(engine, { config: { rules: { off: ["slow"] } } });
    await table.add(steady);
    await table.add(
      `SELECT 'A', ${WEEK - 20}, ${WEEK + 90}, NULL FROM generate_series(1, 200) UNION ALL VALUES ('A', 1, NULL::int, NULL)`,
    );

    for (const minute of [15, WEEK, WEEK + 60, WEEK + 120]) await table.tick(minute);

    expect((await table.history()).position.followed.size).toBe(0);
    expect(await table.episodes()).toMatchObject([{ rules: ["stuck"], end: { outcome: "recovered" } }]);
  });
});

describe("when the list of unfinished rows fills up", () => {
  const old = (ending) => `SELECT 'A', -800 - n / 50.0, ${ending}::float8, NULL FROM generate_series(1, 29000) n`;

  it("the oldest of the block that has most make room after a last look, and new ones are followed one by one", async () => {
    const table = await jobsTable(engine);
    await table.add(old("CASE WHEN n = 28000 THEN 0.5 END"));
    await table.add("SELECT 'A', -n / 50.0, -n / 50.0, NULL FROM generate_series(1, 30000) n");
    await table.add("SELECT 'A', n / 500.0, 9, 'boom' FROM generate_series(1, 2000) n");
    await table.add("SELECT 'Rare', -1400 - n, 9, 'boom' FROM generate_series(1, 5) n");
    await table.add("SELECT 'Rare', -n, -n, NULL FROM generate_series(1, 50) n");

    await table.tick(0, 8, 4);
    const { followed, ranges } = (await table.history()).position;
    const [size, rangeCount] = [followed.size, ranges.size];
    await table.tick(12, 300, 288);

    expect([size, rangeCount]).toEqual([25_500, 0]);
    expect(await table.remembered()).toEqual(await table.recount());
  });

  it("a backlog is kept though a later row has finished, and is counted when it drains", async () => {
    const table = await jobsTable(engine);
    await table.add(old("9"));
    await table.add("VALUES ('A', -100, -99, NULL)");

    await table.tick(0, 12, 4);

    expect(await table.remembered()).toEqual({ A: { total: 29_001, failed: 0 } });
  });

  it("the older days' rows that find no room, or that never finish, are counted in log lines", async () => {
    const table = await jobsTable(engine);
    await table.add("SELECT 'A', -1500 - n / 50.0, NULL::float8, NULL FROM generate_series(1, 26000) n");
    await table.add(
      "SELECT 'A', m, m, NULL FROM generate_series(1, 280000) n, LATERAL (SELECT -1500 - n / 110.0 AS m) t",
    );
    await table.add("SELECT 'Lost', -30000 - n, NULL::float8, NULL FROM generate_series(1, 7) n");
    const log = vi.fn();
    const monitor = table.container(undefined, { telemetry: { ...NO_TELEMETRY, log } });

    for (let minute = 0; minute <= 5; minute++) await table.moveTo(minute).then(monitor.check);

    expect(log.mock.calls.filter(([, text]) => text.includes("finish"))).toEqual([
      ["info", "Stopped following rows that do not finish", { rows: 7 }],
      ["warn", expect.stringContaining("totals will lack"), { rows: 500 }],
    ]);
  });
});
