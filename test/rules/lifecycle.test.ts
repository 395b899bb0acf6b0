import { describe, expect, it } from "vitest";
import { byHand, onSchedule, row, type Stretch, story, together } from "./stories.js";

const SEEDS = Array.from({ length: 4 }, (_, index) => index + 1);

describe.each([0, 300])("after %i minutes of history", (history) => {
  describe.each([30, 840])("an outage of %i minutes", (length) => {
    const end = history + length;
    const outage = (perMinute: number, usual: number, after: Stretch[], seed?: number) =>
      story([[history, perMinute, usual], [length, Math.max(2, perMinute), 1], ...after], seed);

    it.each([
      [1, 0],
      [1, 0.05],
      [2, 0.1],
      [10, 0],
      [10, 0.2],
    ])("resolves within 20 minutes at %i a minute with %d failing, and stays resolved", async (perMinute, usual) => {
      const episodes = await onSchedule(
        outage(perMinute, usual, [[120, perMinute, usual]]),
        history,
        {},
        length > 60 ? 4 : 1,
      );

      expect(episodes).toMatchObject([{ outcome: "recovered" }]);
      expect(episodes[0]?.closed).toBeGreaterThan(end);
      expect(episodes[0]?.closed).toBeLessThanOrEqual(end + 20);
    });

    it("resolves at a second check by hand, which dates its end, and not again at a third", async () => {
      const episodes = await byHand(outage(5, 0, [[40, 5, 0]]), [end, end + 20, end + 40]);

      expect(episodes).toMatchObject([{ outcome: "recovered", stopped: expect.closeTo(end, 0), closed: end + 20 }]);
    });

    it("is followed by a new episode for a new outage", async () => {
      const episodes = await onSchedule(
        outage(10, 0.01, [
          [25, 10, 0.01],
          [3, 10, 1],
        ]),
        history,
      );

      expect(episodes).toMatchObject([{ outcome: "recovered" }, { outcome: undefined, severity: "critical" }]);
    });

    it.each([
      [0, undefined],
      [2, "no_traffic"],
    ])("never recovers by going quiet: after %i successes its outcome is %s", async (successes, outcome) => {
      const quiet = outage(2, 0, [
        [1, successes, 0],
        [840, 0, 0],
      ]);

      expect(await onSchedule(quiet, history, { rules: { off: ["no_data", "missed"] } }, 10)).toMatchObject([
        { outcome },
      ]);
    });
  });

  it.each([2, 4, 10])("keeps a random rate at the threshold to one episode, at %i a minute", async (perMinute) => {
    for (const seed of SEEDS) {
      const block = story(
        [
          [history, perMinute, 0.02],
          [720, perMinute, 0.5],
        ],
        seed,
      );

      expect(await onSchedule(block, history, {}, 5), `seed ${seed}`).toMatchObject([{ outcome: undefined }]);
    }
  });

  it.each([
    [5, 0.6, 0.4],
    [20, 0.55, 0.45],
    [60, 0.6, 0.35],
  ])("keeps a rate that alternates every %i minutes between %d and %d to one episode", async (minutes, high, low) => {
    const swings = Array.from({ length: 12 }, (_, index): Stretch => [minutes, 10, index % 2 ? low : high]);

    expect(await onSchedule(story([[history, 10, 0.01], ...swings]), history)).toMatchObject([{ outcome: undefined }]);
  });
});

describe("after five hours of usual failures", () => {
  const history = 300;

  it.each([
    [1, 0.2],
    [1, 0.1],
  ])("resolves an outage within 20 minutes at %i a minute and %d", async (perMinute, usual) => {
    const block = story([
      [history, perMinute, usual],
      [90, perMinute, 1],
      [20, perMinute, usual],
    ]);

    expect(await onSchedule(block, history)).toMatchObject([{ outcome: "recovered" }]);
  });

  it.each([
    [4, 0.05],
    [10, 0.2],
  ])("mostly does so at %i a minute when %d fail at random", async (perMinute, usual) => {
    const stretches: Stretch[] = [
      [history, perMinute, usual],
      [52, perMinute, 1],
      [40, perMinute, usual],
    ];

    const draws = await Promise.all(
      Array.from({ length: 10 }, (_, seed) => onSchedule(story(stretches, seed), history)),
    );

    expect(draws).toMatchObject(Array(10).fill([{ outcome: "recovered" }]));
    expect(draws.filter(([{ closed }]) => closed <= history + 52 + 20).length).toBeGreaterThanOrEqual(8);
  });

  it.each([4, 10])("resolves a regression within 20 minutes at %i a minute", async (perMinute) => {
    const block = story([
      [history, perMinute, 0.01],
      [30, perMinute, 0.25],
      [20, perMinute, 0.01],
    ]);

    expect(await onSchedule(block, history)).toMatchObject([{ outcome: "recovered" }]);
  });

  it.each([0.25, 1])("does not learn 30 hours at %d as usual", async (rate) => {
    const stretches: Stretch[] = [
      [history, 5, 0.01],
      [1800, 5, rate],
      [90, 5, 0.01],
      [30, 5, 0.25],
    ];
    const end = history + 1800;

    for (const seed of [undefined, 1]) {
      const episodes = await onSchedule(story(stretches, seed), history, {}, 5);

      expect(episodes).toMatchObject([{ outcome: "recovered" }, { rules: expect.arrayContaining(["regression"]) }]);
      expect(episodes[0]?.closed).toBeGreaterThan(end);
    }
  });

  it("does not call an outage recovered while a quarter still fail", async () => {
    const block = story([
      [history, 10, 0.01],
      [30, 10, 1],
      [180, 10, 0.25],
    ]);

    expect(await onSchedule(block, history)).toMatchObject([{ outcome: undefined }]);
  });
});

describe("stuck", () => {
  const backlog = (size: number, added: number, waits: number) => ({
    rows: Array.from({ length: size }, () => row(added, { waits })),
    end: added,
  });
  const withBacklog = (history: number, size: number, lasts: number) =>
    together(story([[history + lasts + 70, 5, 0.01]]), backlog(size, history, lasts));

  it.each([120, 1440])(
    "fires for a backlog after %i minutes of history, and resolves when it drains",
    async (history) => {
      expect(await onSchedule(withBacklog(history, 30, 40), history)).toMatchObject([
        { rules: ["stuck"], severity: "warning", opened: history + 11, closed: history + 41, outcome: "recovered" },
      ]);
    },
  );

  it("stays open while the backlog ages, though other executions succeed", async () => {
    expect(await onSchedule(withBacklog(1440, 30, 590), 1440)).toMatchObject([
      { closed: expect.closeTo(1440 + 590, -1), outcome: "recovered" },
    ]);
  });

  it.each([20, 90, 240])("is found by hand %i minutes after it formed", async (age) => {
    const episodes = await byHand(withBacklog(1440, 100, age + 2), [1440 + age, 1440 + age + 5]);

    expect(episodes).toMatchObject([{ rules: ["stuck"], outcome: "recovered" }]);
  });

  it.each([20, 90])("fires for a block that has nothing but a backlog, %i minutes old", async (age) => {
    const block = { ...backlog(50, 0, Infinity), end: age };

    expect(await byHand(block)).toMatchObject([{ rules: ["stuck"] }]);
  });

  it("lets a few slow executions pass", async () => {
    expect(await onSchedule(withBacklog(1440, 9, 40), 1440)).toEqual([]);
  });
});
