import { expect, it } from "vitest";
import { blockwatchAlerts, score } from "../bench/detection-score.js";
import { createWorld, PLAUSIBLE } from "../bench/detection-world.js";

it("alerts on each incident of a simulated day once and soon, and pages for nothing else", async () => {
  const world = createWorld(1, { blocks: 20, days: 1 }, PLAUSIBLE);

  const { results, falseAlerts } = score(world, await blockwatchAlerts(world));

  for (const [kind, deadline] of Object.entries({ outage: 3, rise: 15 })) {
    const ofKind = results.filter((result) => result.kind === kind);
    expect(ofKind.length).toBeGreaterThan(1);
    for (const { detected, episodes, resolved } of ofKind) {
      expect(detected).toBeLessThanOrEqual(deadline);
      expect(episodes).toBe(1);
      expect(resolved).toBeLessThanOrEqual(20);
    }
  }
  expect(falseAlerts).toEqual([]);
});
