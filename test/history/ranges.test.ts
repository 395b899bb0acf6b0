import { expect, it } from "vitest";
import { MANY_RANGES, movePosition, newPosition, unfinishedIn } from "../../lib/history/position.js";
import { namePool } from "../../lib/monitor/read/name-pool.js";
import { countRange, readRanges } from "../../lib/monitor/read/ranges.js";
import { startReading } from "../../lib/monitor/read/reading.js";
import { DAY, MINUTE } from "../../lib/text/duration.js";
import { at, NOON } from "../support/jobs-table.js";

/** Rows are added for some minutes, and a share of them stays unfinished until `drainsAt`. Gives each tick's figures. */
async function follow({ perMinute, addedFor, share = 1, drainsAt, ticks, every = 1, deferredTo }) {
  const position = newPosition(NOON, 0);
  const figures = [];
  for (let minute = 1; minute <= ticks; minute += every) {
    const now = at(minute);
    let rowsRead = 0;
    const rowsOf = ({ from, to }) => {
      const count = ((to - from) / MINUTE) * perMinute;
      const row = { block: { id: "A", name: "A" }, failures: 0, addedAt: to, dueAt: deferredTo ? at(deferredTo) : to };
      const ending =
        minute > drainsAt
          ? { state: "succeeded", finishedAt: at(drainsAt) + 1 }
          : { state: deferredTo ? "waiting" : "pending" };
      const others = { ...row, count: count * (1 - share), state: "succeeded", finishedAt: from };
      return [{ ...row, count: count * share, ...ending }, others];
    };
    async function* read(span) {
      rowsRead += ((span.to - span.from) / MINUTE) * perMinute;
      yield rowsOf(span);
    }

    const reading = startReading({ read, summarize: read }, position, namePool(new Map(), 10), now);
    await readRanges(reading);
    const added = { from: now - MINUTE, to: now };
    if (minute <= addedFor) countRange(reading, added, rowsOf(added));
    const unchanged = { lag: 0, addedRows: 0, summarized: false, recountFrom: 0, rows: [], dropped: [] };
    movePosition(position, { ...unchanged, readTo: now, watermark: now, ranges: reading.ranges });
    const givenUp = unfinishedIn(reading.givenUp.map(([, rows]) => rows));
    figures.push({ rowsRead, givenUp, counted: sum(reading.outcomes, "count"), ranges: position.ranges.size });
  }
  return figures;
}
const sum = (list, field) => list.reduce((total, one) => total + one[field], 0);

it("a backlog that grows for hours is read again at a bounded rate, and is all counted when it drains", async () => {
  const ticks = await follow({ perMinute: 7_000, addedFor: 300, drainsAt: 300, ticks: 330 });

  expect(Math.max(...ticks.map(({ ranges }) => ranges))).toBeLessThan(MANY_RANGES);
  expect(sum(ticks.slice(240, 300), "rowsRead") / 60).toBeLessThan(8 * 7_000);
  expect([sum(ticks, "counted"), ticks.at(-1).ranges]).toEqual([300 * 7_000, 0]);
});

it.each([
  [4, 2],
  [90, 10],
])("a million rows added at once that drain at minute %i are counted within %i minutes", async (drainsAt, within) => {
  const ticks = await follow({ perMinute: 1_000_000, addedFor: 1, drainsAt, ticks: drainsAt + within });

  expect(sum(ticks, "counted")).toBe(1_000_000);
});

it("ranges with only a few abandoned rows are read again at about 10,000 rows a minute", async () => {
  const ticks = await follow({ perMinute: 500_000, addedFor: 4, share: 1 / 64, drainsAt: Infinity, ticks: 610 });

  expect(sum(ticks.slice(10), "rowsRead") / 600).toBeCloseTo(10_000, -3);
});

it("a range that has not moved for a week is dropped, and its unfinished rows are reported once", async () => {
  const daily = { ticks: 1 + 10 * (DAY / MINUTE), every: DAY / MINUTE };

  const days = await follow({ perMinute: 64_000, addedFor: 1, share: 1 / 64, drainsAt: Infinity, ...daily });

  expect(days.map(({ givenUp }) => givenUp)).toEqual([0, 0, 0, 0, 0, 0, 0, 0, 0, 1_000, 0]);
  expect(days.at(-1).ranges).toBe(0);
});

it("a batch that is put off for nine days is counted within minutes of its date", async () => {
  const date = 9 * (DAY / MINUTE) + 5;

  const ticks = await follow({ perMinute: 40_000, addedFor: 1, deferredTo: date, drainsAt: date + 1, ticks: date + 3 });

  expect([sum(ticks, "counted"), sum(ticks, "givenUp")]).toEqual([40_000, 0]);
});
