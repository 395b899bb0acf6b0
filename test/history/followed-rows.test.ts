import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { backlogOf } from "../../lib/history/backlog.js";
import { FollowedRows } from "../../lib/history/followed-rows.js";
import { MANY_RANGES, movePosition, newPosition, positionSchema } from "../../lib/history/position.js";
import { mapsAsEntries } from "../../lib/history/stored-map.js";
import { embeddedEngine } from "../../lib/local/sql-engine.js";
import { namePool } from "../../lib/monitor/read/name-pool.js";
import { countRange, readRanges } from "../../lib/monitor/read/ranges.js";
import { startReading } from "../../lib/monitor/read/reading.js";
import { MINUTE } from "../../lib/text/duration.js";
import { at, jobsTable, NOON } from "../support/jobs-table.js";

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
    expect(keysAsked.length / 10).toBeLessThan(20);
  });

  it("long jobs that fail together are all counted within minutes", async () => {
    const { table } = await crowded();
    await table.add("SELECT 'Long', -180 - n / 7.0, 2.5, 'worker lost' FROM generate_series(1, 30) n");

    await table.tick(0, 10);

    expect((await table.remembered()).Long.failed).toBe(30);
    expect(await table.episodes()).toMatchObject([{ name: "Long", severity: "critical" }]);
  });
});

describe("when the list of unfinished rows fills up", () => {
  const OLD = "SELECT 'A', -800 - n / 50.0, NULL::float8, NULL FROM generate_series(1, 29000) n";
  const NEW = "SELECT 'A', n / 500.0, 9, 'boom' FROM generate_series(1, 2000) n";

  it("the oldest that later rows have overtaken make room, and new ones are still followed one by one", async () => {
    const table = await jobsTable(engine);
    await table.add(OLD);
    await table.add("SELECT 'A', -n, -n, NULL FROM generate_series(1, 700) n");
    await table.add(NEW);

    await table.tick(0, 8, 4);
    const { followed, ranges } = (await table.history()).position;
    const [size, oldest] = [followed.size, Math.min(...[...followed.values()].map(({ addedAt }) => addedAt))];
    await table.tick(12);

    expect([ranges.size, size]).toEqual([0, 25_500]);
    expect(oldest).toBe(at(-800 - 23_500 / 50));
    expect(await table.remembered()).toEqual(await table.recount());
  });

  it("a backlog that nothing has overtaken is kept, and counted when it drains", async () => {
    const table = await jobsTable(engine);
    await table.add(OLD.replace("NULL::float8", "9"));

    await table.tick(0, 12, 4);

    expect(await table.remembered()).toEqual({ A: { total: 29_000, failed: 0 } });
  });
});

it("a backlog that grows for hours is read again at a bounded rate, and all of it is counted when it drains", async () => {
  const [PER_MINUTE, DRAINS_AT] = [7_000, NOON + 300 * MINUTE];
  const position = newPosition(NOON, 0);
  const block = { id: "A", name: "A" };
  const rowsRead = [];
  let succeeded = 0;

  for (let now = NOON + MINUTE; now <= DRAINS_AT + 30 * MINUTE; now += MINUTE) {
    rowsRead.push(0);
    const rowsOf = ({ from, to }) => {
      const ending = now > DRAINS_AT ? { state: "succeeded", finishedAt: DRAINS_AT + 1 } : { state: "pending" };
      return [{ block, count: ((to - from) / MINUTE) * PER_MINUTE, failures: 0, addedAt: to, dueAt: to, ...ending }];
    };
    async function* read(span) {
      rowsRead[rowsRead.length - 1] += rowsOf(span)[0].count;
      yield rowsOf(span);
    }
    const reading = startReading({ read, summarize: read }, position, namePool(new Map(), 10), now);
    await readRanges(reading);
    const added = { from: now - MINUTE, to: now };
    if (now <= DRAINS_AT) countRange(reading, added, rowsOf(added));
    const unchanged = { lag: 0, addedRows: 0, summarized: false, recountFrom: 0, rows: [], dropped: [] };
    movePosition(position, { ...unchanged, readTo: now, watermark: now, ranges: reading.ranges });
    succeeded += reading.outcomes.reduce((sum, { count }) => sum + count, 0);
    expect(position.ranges.size).toBeLessThan(MANY_RANGES);
  }

  expect(rowsRead.slice(240, 300).reduce((a, b) => a + b) / 60).toBeLessThan(8 * PER_MINUTE);
  expect([succeeded, position.ranges.size]).toEqual([300 * PER_MINUTE, 0]);
});
