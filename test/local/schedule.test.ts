import { describe, expect, it } from "vitest";
import { parseConfig } from "../../lib/config/config.js";
import { dueBetween, runSchedule } from "../../lib/local/schedule.js";

const digests = (digest, from, to) =>
  dueBetween(parseConfig({ digest }), Date.parse(from), Date.parse(to)).flatMap(
    ({ scheduledTime }) => scheduledTime ?? [],
  );

describe("the local schedule", () => {
  it("ticks at once and then at each interval, with the digest at its time, until it is stopped", async () => {
    const stop = new AbortController();
    const ran = [];
    let time = Date.parse("2026-12-01T08:56:30Z");
    const wait = async (milliseconds) => {
      time += milliseconds;
    };

    await runSchedule(
      parseConfig({ schedule: { every: "5m" } }),
      { now: () => time, wait, signal: stop.signal },
      async ({ action }) => {
        if (ran.push(`${new Date(time).toISOString().slice(11, 19)} ${action}`) === 4) stop.abort();
      },
    );

    expect(ran).toEqual(["08:56:30 check", "09:00:00 check", "09:00:00 digest", "09:05:00 check"]);
  });

  it("sends the digest in its time zone, and once on the night that the clocks go back", () => {
    const digest = { at: "02:30", timeZone: "Europe/Berlin" };

    expect(digests(digest, "2026-10-24T22:00Z", "2026-10-25T04:00Z")).toEqual(["2026-10-25T00:30:00.000Z"]);
  });

  it.each([
    [{}, ["digest", "summary"]],
    [{ weekly: "friday" }, ["digest"]],
    [{ weekly: false }, ["digest"]],
    [{ top: 0 }, []],
    [{ top: 0, weekly: "Monday" }, ["summary"]],
  ])("sends the summary on Monday in its time zone, with %j", (digest, actions) => {
    const config = parseConfig({ digest: { timeZone: "Pacific/Auckland", ...digest } });

    const due = dueBetween(config, Date.parse("2026-12-06T19:00Z"), Date.parse("2026-12-06T21:00Z"));

    expect(due.map(({ action }) => action)).toEqual(["check", ...actions]);
  });

  it("sends no digest when top is 0", () => {
    expect(digests({ top: 0 }, "2026-12-01T08:00Z", "2026-12-01T10:00Z")).toEqual([]);
  });
});
