import { describe, expect, it } from "vitest";
import { seeded } from "../support/seeded.js";
import { byHand, DAY, onSchedule, type Stretch, story } from "./stories.js";

const repeat = (times: number, stretches: () => Stretch[]) => Array.from({ length: times }, stretches).flat();
const STOPPED = [{ name: "The platform", rules: ["no_data"], severity: "critical" }];

describe("no_data", () => {
  describe.each([120, 150, 1500])("after %i minutes of steady traffic", (history) => {
    const stopped = (perMinute: number) =>
      story([
        [history, perMinute, 0],
        [150, 0, 0],
      ]);

    it.each([10, 1])("at %i a minute, is the one alert within 7 minutes of a stop", async (perMinute) => {
      for (const from of [history - 120, history]) {
        const episodes = await onSchedule(stopped(perMinute), from);

        expect(episodes).toMatchObject(STOPPED);
        expect(episodes[0].opened).toBeGreaterThan(history);
        expect(episodes[0].opened).toBeLessThanOrEqual(history + 7);
      }
    });

    it.each([20, 60, 120])("fires at a first check by hand, %i minutes after the stop", async (minutes) => {
      expect(await byHand(stopped(10), [history + minutes])).toMatchObject(STOPPED);
    });
  });

  it("leaves an empty database alone", async () => {
    expect(await onSchedule(story([[3000, 0, 0]]), 0, {}, 5)).toEqual([]);
  });

  it("leaves a single batch alone", async () => {
    const batch = story([
      [55, 0, 0],
      [10, 100, 0],
      [2000, 0, 0],
    ]);

    expect(await onSchedule(batch, 0, {}, 5)).toEqual([]);
  });

  describe("on a platform that sleeps at night", () => {
    const days = repeat(4, () => [
      [497, 0, 0],
      [720, 3, 0],
      [223, 0, 0],
    ]);

    it("lets it sleep", async () => {
      expect(await onSchedule(story(days), 2 * DAY, {}, 5)).toEqual([]);
    });

    it("lets it sleep whenever it is first checked", async () => {
      const platform = story(days);
      for (let minute = 2 * DAY; minute < 3 * DAY; minute += 110) expect(await byHand(platform, [minute])).toEqual([]);
    });

    it("fires when it stops by day", async () => {
      const platform = story([...days, [497, 0, 0], [240, 3, 0], [30, 0, 0]]);

      expect(await onSchedule(platform, 4 * DAY)).toMatchObject(STOPPED);
    });
  });

  describe.each([17, 58])("on a platform that works in a batch at minute %i of each hour", (offset) => {
    const random = seeded(offset);
    const batches = repeat(50, () => [
      [3, Math.round(10 + 20 * random()), 0],
      [57, 0, 0],
    ]);

    it.each([0, 125, 1500])("is quiet when watched from minute %i", async (from) => {
      expect(await onSchedule(story([[offset, 0, 0], ...batches]), from, {}, 3)).toEqual([]);
    });

    it("fires when the batches stop", async () => {
      const episodes = await onSchedule(story([[offset, 0, 0], ...batches, [240, 0, 0]]), 2900);

      expect(episodes).toMatchObject(STOPPED);
      expect(episodes[0].opened).toBeGreaterThan(3000);
    });
  });
});
