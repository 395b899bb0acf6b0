import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { DataApiError } from "../../lib/local/data-api.js";
import { embeddedEngine } from "../../lib/local/sql-engine.js";
import { memoryTable } from "../../lib/runtime/memory-table.js";
import { DAY, MINUTE } from "../../lib/text/duration.js";
import { at, jobsTable } from "../support/jobs-table.js";

let engine;
beforeAll(async () => {
  engine = await embeddedEngine();
});
afterAll(() => engine.close());

/** Enough rows for the watermark to trail by minutes, and not by a day. */
const BUSY = "SELECT 'Busy', m, m, NULL FROM generate_series(1, 18000) n, LATERAL (SELECT -200 - n / 100.0 AS m) t";

const job = fc.record({
  name: fc.constantFrom("A", "B", "C"),
  // Few distinct times, so that rows share them.
  added: fc.integer({ min: -20, max: 130 }).map((halves) => halves / 2),
  takes: fc.constantFrom(0, 0, 0.1, 2, 9, 45, 100),
  lateBy: fc.constantFrom(0, 0, 0, 0.3, 1.4, 2.5),
  fails: fc.boolean(),
});
const valuesOf = (jobs) =>
  `VALUES ${jobs.map(({ name, added, takes, lateBy, fails }) => `('${name}', ${added}, ${added + takes}, ${fails ? "'boom'" : "NULL"}, ${added + lateBy})`)}`;

/** Throws at one write, before or after it lands, and at all that the container does from then on. */
function crashingAt(write: number, lands: boolean, counter = { writes: 0 }) {
  return (table) => {
    const guard = (method) => async (argument) => {
      const number = counter.writes++;
      const result = number < write || (number === write && lands) ? await table[method](argument) : undefined;
      if (number >= write) throw new Error("Crashed");
      return result;
    };
    return { ...table, swap: guard("swap"), put: guard("put"), delete: guard("delete") };
  };
}
const ignoreCrash = (error) => expect(error.message).toBe("Crashed");

describe("the remembered counts equal a recount", () => {
  const tick = fc.record({
    after: fc.constantFrom(0, 0.5, 1, 1, 1, 2, 7, 20),
    kind: fc.constantFrom("warm", "warm", "cold", "overlapping", "crash"),
    write: fc.nat(4),
    lands: fc.boolean(),
  });
  const history = fc.record({
    jobs: fc.array(job, { minLength: 150, maxLength: 150 }),
    ticks: fc.array(tick, { minLength: 18, maxLength: 18 }),
  });

  it.each([
    { busy: false, withIds: true, seeds: 4 },
    { busy: false, withIds: false, seeds: 4 },
    { busy: true, withIds: true, seeds: 2 },
    { busy: true, withIds: false, seeds: 2 },
  ])(
    "in random histories with crashes, overlapping and skipped ticks, late commits and long jobs: %j",
    async ({ busy, withIds, seeds }) => {
      for (const { jobs, ticks } of fc.sample(history, { seed: 12, numRuns: seeds })) {
        const table = await jobsTable(engine, { withIds });
        await table.add(valuesOf(jobs), "committed");
        if (busy) await table.add(BUSY);
        const warm = table.container();

        let minute = 0;
        for (const { after, kind, write, lands } of ticks) {
          minute += after;
          await table.moveTo(minute);
          if (kind === "warm") await warm.check();
          if (kind === "cold") await table.container().check();
          if (kind === "overlapping") await Promise.all([warm.check(), warm.check(), table.container().check()]);
          if (kind === "crash") await table.container(crashingAt(write, lands)).check().catch(ignoreCrash);
        }
        await table.tick(400, 401);

        expect(await table.remembered()).toEqual(await table.recount());
        const { position } = await table.history();
        expect(position.readTo - position.watermark < 10 * MINUTE).toBe(busy);
      }
    },
  );

  it.each([false, true])(
    "after a crash at each write in turn, and the outage is told once (the write lands: %s)",
    async (lands) => {
      const table = await jobsTable(engine);
      await table.add(
        "SELECT 'A', n / 5.0, n / 5.0 + 0.5, CASE WHEN n BETWEEN 270 AND 300 THEN 'boom' END FROM generate_series(-50, 700) n",
      );
      const run = async (write) => {
        table.state.table = memoryTable();
        const counter = { writes: 0 };
        let hasCrashed = false;
        for (const minute of [50, 59, 61, 90, 121, 122]) {
          await table.moveTo(minute);
          const container = table.container(hasCrashed ? undefined : crashingAt(write, lands, counter));
          await container.check().catch(ignoreCrash);
          hasCrashed = counter.writes > write;
        }
        await table.container().check();
        return hasCrashed;
      };

      let write = 0;
      for (; await run(write); write++) {
        expect(await table.remembered()).toEqual(await table.recount());
        expect(await table.episodes()).toMatchObject([{ name: "A", end: { outcome: "recovered" } }]);
      }

      expect(write).toBeGreaterThan(25);
    },
  );

  it("when rows are deleted soon after they finish", async () => {
    const table = await jobsTable(engine);
    await table.add(
      "SELECT 'A', m, m + 0.2, CASE WHEN n % 10 = 0 THEN 'boom' END, m + 1.3 FROM generate_series(1, 200) n, LATERAL (SELECT n / 20.0 AS m) t",
      "deleted",
    );

    await table.tick(0, 12);

    expect(await table.remembered()).toEqual({ A: { total: 200, failed: 20 } });
  });

  it("when rows come long after the watermark has passed them, which opens nothing and makes it trail further", async () => {
    const table = await jobsTable(engine);
    await table.add(BUSY);
    await table.add(
      "SELECT 'Late', 10 + n / 10.0, 30 + n / 10.0, 'boom', 30 + n / 10.0 FROM generate_series(1, 8) n",
      "committed",
    );

    await table.tick(0, 150, 15);

    expect(await table.remembered()).toEqual(await table.recount());
    expect((await table.episodes()).map(({ name }) => name)).not.toContain("Late");
    expect((await table.history()).position.lag).toBeGreaterThan(30 * MINUTE);
  });

  it.each([
    ["as it is added", 1.5],
    ["late, in one transaction", 2.5],
  ])("when a backlog too large to follow row by row is committed %s, and drains", async (_how, committed) => {
    const table = await jobsTable(engine);
    await table.add("SELECT 'Bulk', n / 10.0, n / 10.0, NULL FROM generate_series(-50, 200) n");
    await table.add(
      `SELECT 'Bulk', 1.5, 5 + n / 4000.0, CASE WHEN n % 100 = 0 THEN 'boom' END, ${committed} FROM generate_series(1, 32000) n`,
      "committed",
    );

    await table.tick(1, 3);
    const { position } = await table.history();
    await table.tick(9, 15, 6);

    expect([position.ranges.size, position.followed.size]).toEqual([1, 0]);
    expect(await table.remembered()).toEqual(await table.recount());
    expect((await table.history()).position.ranges.size).toBe(0);
  });

  it("when the slices have expired, and the checkpoint has not", async () => {
    const table = await jobsTable(engine);
    await table.add("SELECT 'A', n / 2.0, n / 2.0, NULL FROM generate_series(-20, 40) n");
    await table.tick(0, 5);
    await table.state.table.delete((await table.state.table.list("history#log"))[2]);

    for (const minute of [10, 20]) await table.moveTo(minute).then(() => table.container().check());

    expect(await table.remembered()).toEqual(await table.recount());
  });
});

describe("the older days", () => {
  const NIGHTLY = "SELECT 'Nightly', 30 - n * 1440, 31 - n * 1440, NULL FROM generate_series(1, 20) n";

  it("of a small table are learned in the first tick, up to 28 of them", async () => {
    const table = await jobsTable(engine);
    await table.add("SELECT 'Nightly', 30 - n * 1440, 31 - n * 1440, NULL FROM generate_series(1, 40) n");

    await table.tick(0);

    expect(await table.remembered()).toEqual({ Nightly: { total: 29, failed: 0 } });
    expect((await table.history()).learning).toBeUndefined();
  });

  it("of a large table are learned in steps, while the present is judged", async () => {
    let refused = 0;
    // The first look-up of the two long jobs fails, and the next tick must repeat it.
    const before = ({ sql }) => {
      if (/= ANY \('\{[^,]+,[^,]+\}'\)/.test(sql) && !sql.includes("(added >") && refused++ === 0) {
        throw new DataApiError("DatabaseErrorException", "ERROR: permission denied for table plan");
      }
    };
    const table = await jobsTable(engine, { api: { before } });
    await table.add(NIGHTLY);
    await table.add(
      "SELECT 'Busy', m, m, NULL FROM generate_series(1, 310000) n, LATERAL (SELECT -1500 - n / 110.0 AS m) t",
    );
    // Added in the older days. One has ended since, and one ends after they are learned.
    await table.add("VALUES ('Long', -3000, -600, 'boom'), ('Long', -3001, 200, NULL)");
    await table.add("SELECT 'Broken', -n / 10.0, -n / 10.0, 'boom' FROM generate_series(1, 20) n");

    await table.tick(0);
    const [first, told] = [await table.history(), await table.episodes()];
    const isLearningAtFirst = first.learning !== undefined;
    await table.tick(1, 7);
    const { learning, hourly } = await table.history();
    await table.tick(270, 810, 540);

    expect(told.map(({ name }) => name)).toContain("Broken");
    expect(refused).toBeGreaterThan(1);
    expect([isLearningAtFirst, learning]).toEqual([true, undefined]);
    expect(hourly.startsAt).toBeLessThan(at(0) - 19 * DAY);
    expect(await table.remembered()).toEqual(await table.recount());
    expect(await table.episodes()).toContainEqual(expect.objectContaining({ name: "Nightly", rules: ["missed"] }));
  });
});

it("reads each of the rows that have no id and share a moment once, wherever a page ends", async () => {
  const table = await jobsTable(engine, { withIds: false });
  await table.add(`
    SELECT 'A', -(n / 40) / 10.0, -(n / 40) / 10.0, CASE WHEN n % 3 = 0 THEN repeat('no ', 1000) END
    FROM generate_series(1, 6000) n`);

  await table.tick(0);

  expect(await table.remembered()).toEqual(await table.recount());
});

it("begins anew for a changed source query, and counts nothing twice", async () => {
  const before = await jobsTable(engine);
  const rows = "SELECT 'A', n / 2.0, n / 2.0, NULL FROM generate_series(-200, 40) n";
  await before.add(rows);
  await before.tick(0, 2);
  const after = await jobsTable(engine, { withIds: false });
  await after.add(rows);
  after.state.table = before.state.table;

  await after.moveTo(20);
  await after.container().check();

  expect(await after.remembered()).toEqual(await after.recount());
});
