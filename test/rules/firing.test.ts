import { describe, expect, it } from "vitest";
import { byHand, onSchedule, type Stretch, story, together } from "./stories.js";

const SEEDS = Array.from({ length: 10 }, (_, index) => index + 1);

describe.each([0, 120, 1440])("after %i minutes of history", (history) => {
  const both = async (stretches: Stretch[], seed?: number) => {
    const block = story(stretches, seed);
    return [await byHand(block), await onSchedule(block, history)];
  };

  it.each([0, 0.01, 0.05])("fires burst for 12 failures in 2 minutes, where %d usually fail", async (usual) => {
    for (const seed of [undefined, ...SEEDS.slice(0, 3)]) {
      for (const episodes of await both(
        [
          [history, 5, usual],
          [2, 6, 1],
        ],
        seed,
      )) {
        expect(episodes).toMatchObject([{ severity: "critical", rules: expect.arrayContaining(["burst"]) }]);
      }
    }
  });

  it.each([0.25, 0.5, 1, 10])("fires burst for 10 of 10 on a clean block of %d a minute", async (perMinute) => {
    for (const [episode] of await both([
      [history, perMinute, 0],
      [1, 10, 1],
    ]))
      expect(episode?.rules).toContain("burst");
  });

  it.each([
    [4, 0.75],
    [9, 1],
  ])("fires nothing for %i executions of which %d fail", async (count, rate) => {
    expect(
      await both([
        [history, 5, 0],
        [4, 0, 0],
        [1, count, rate],
      ]),
    ).toEqual([[], []]);
  });

  it.each([1, 10])("fires nothing for a steady fifth failing, at %i a minute", async (perMinute) => {
    expect(await both([[history + 360, perMinute, 0.2]])).toEqual([[], []]);
  });
});

describe("a block that has always failed often, at random", () => {
  it("is never critical at a fifth, and seldom a warning", async () => {
    const draws = await Promise.all(SEEDS.map((seed) => onSchedule(story([[480, 2, 0.2]], seed), 120, {}, 3)));

    expect(draws.flat().filter(({ severity }) => severity === "critical")).toEqual([]);
    expect(draws.flat().length).toBeLessThanOrEqual(1);
  });

  it.each([0.3, 0.4, 0.45])("is not alerted at %d, though its first minutes reached the threshold", async (rate) => {
    for (const seed of SEEDS) expect(await byHand(story([[600, 5, rate]], seed)), `seed ${seed}`).toEqual([]);
  });
});

describe("regression", () => {
  describe.each([120, 1440])("after %i minutes at 1%%", (history) => {
    const rise = (perMinute: number, seed?: number) =>
      story(
        [
          [history, perMinute, 0.01],
          [15, perMinute, 0.25],
        ],
        seed,
      );

    it.each([4, 6, 10])("fires as a warning for 15 minutes of 25%% at %i a minute", async (perMinute) => {
      const expected = [{ rules: ["regression"], severity: "warning" }];

      expect(await byHand(rise(perMinute))).toMatchObject(expected);
      expect(await onSchedule(rise(perMinute), history)).toMatchObject(expected);
    });

    it.each([
      [4, 8],
      [10, 10],
    ])("at %i a minute, fires for at least %i of 10 random draws", async (perMinute, least) => {
      const draws = await Promise.all(SEEDS.map((seed) => byHand(rise(perMinute, seed))));

      expect(draws.filter(([episode]) => episode?.rules.includes("regression")).length).toBeGreaterThanOrEqual(least);
    });
  });

  it("fires in a block's first hour, before it has a baseline", async () => {
    expect(
      await onSchedule(
        story([
          [30, 10, 0.01],
          [15, 10, 0.25],
        ]),
        0,
      ),
    ).toMatchObject([{ rules: ["regression"] }]);
  });

  it.each([30, 90, 360])(
    "does not take a rise that began %i minutes before the first check as usual",
    async (minutes) => {
      expect(
        await byHand(
          story([
            [1440, 5, 0.01],
            [minutes, 5, 0.25],
          ]),
        ),
      ).toMatchObject([{ rules: ["regression"] }]);
    },
  );

  it("lets a small rise pass, however significant", async () => {
    expect(
      await onSchedule(
        story([
          [240, 300, 0.01],
          [120, 300, 0.03],
        ]),
        240,
      ),
    ).toEqual([]);
  });

  it("does not page for trouble that was over before the first check", async () => {
    expect(
      await byHand(
        story([
          [1440, 10, 0.01],
          [15, 10, 1],
          [30, 10, 0.01],
        ]),
      ),
    ).toEqual([]);
  });

  it("is critical for an outage at one execution a minute", async () => {
    const episodes = await onSchedule(
      story([
        [1440, 1, 0.01],
        [15, 1, 1],
      ]),
      1440,
    );

    expect(episodes).toMatchObject([{ severity: "critical", started: expect.closeTo(1440.5, 0) }]);
  });

  it("is not blinded by a neighbour whose history is half outage", async () => {
    const neighbour = story(
      [
        [600, 10, 0],
        [855, 10, 1],
      ],
      undefined,
      "Neighbour",
    );
    const block = story([
      [1440, 5, 0.01],
      [15, 5, 0.25],
    ]);

    expect(await byHand(together(block, neighbour))).toContainEqual(
      expect.objectContaining({ name: "Block", rules: ["regression"] }),
    );
  });
});

describe("daily", () => {
  it.each([
    [0.5, 1],
    [0.49, 0],
  ])("for a day at %d opens %i episodes", async (rate, count) => {
    const episodes = await byHand(story([[1000, 0.1, rate]]));

    expect(episodes).toMatchObject(Array(count).fill({ rules: expect.arrayContaining(["daily"]) }));
  });
});

describe("overrides", () => {
  const block = story([[5, 10, 0.3]]);

  it("apply by glob, and the later one wins", async () => {
    const lower = { "Bl*": { threshold: 0.2 } };

    expect(await byHand(block, undefined, { rules: { overrides: lower } })).toHaveLength(1);
    expect(await byHand(block, undefined, { rules: { overrides: { "Other*": { threshold: 0.2 } } } })).toEqual([]);
    expect(
      await byHand(block, undefined, { rules: { overrides: { ...lower, block: { minExecutions: 51 } } } }),
    ).toEqual([]);
  });

  it("turn single rules off", async () => {
    const config = { rules: { threshold: 0.2, overrides: { Block: { off: ["daily"] } } } };

    expect(await byHand(block, undefined, config)).toMatchObject([{ rules: ["burst"] }]);
  });
});
