import { describe, expect, it } from "vitest";
import { evidenceAgainst, lowerBound } from "../../lib/rules/statistics.js";

describe("statistics", () => {
  // The exact chances are SciPy's `binom.cdf`.
  it.each([
    [0, 15, 0.5, 3.051757e-5],
    [3, 15, 0.75, 1.236424e-5],
    [1, 60, 0.11, 0.007735568],
    [400, 1000, 0.5, 1.364232e-10],
  ])("bounds the chance of %i or fewer in %i at a rate of %d from above", (hits, trials, rate, exact) => {
    const bound = Math.exp(-evidenceAgainst(rate, { hits, trials }));

    expect(bound).toBeGreaterThanOrEqual(exact);
    expect(bound).toBeLessThan(20 * exact);
  });

  it("finds no evidence in what is expected", () => {
    expect(evidenceAgainst(0.2, { hits: 2, trials: 10 })).toBeCloseTo(0, 9);
    expect(evidenceAgainst(0.2, { hits: 0, trials: 0 })).toBe(0);
  });

  it("bounds a rate two standard errors below the sample's", () => {
    const bound = lowerBound({ hits: 15, trials: 60 });

    expect((0.25 - bound) / Math.sqrt((bound * (1 - bound)) / 60)).toBeCloseTo(2, 9);
    expect(lowerBound({ hits: 0, trials: 60 })).toBe(0);
  });
});
