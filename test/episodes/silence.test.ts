import { describe, expect, it } from "vitest";
import { parseConfig } from "../../lib/config/config.js";
import { occurrence } from "../../lib/episodes/maintenance.js";
import { parseEvent } from "../../lib/monitor/event.js";
import { silence, unsilence } from "../../lib/monitor/silence.js";
import { isoTime } from "../../lib/text/time.js";
import { evidence, failing, healthy, recorderRig } from "../support/episodes.js";
import { failed, ingestRig, minute } from "../support/ingest.js";

const silenced = (rig, at, event) => silence(rig.monitor(at), parseEvent({ action: "silence", scope: "*", ...event }));

/** The block fails in these minutes, and the rules go on calling it failing until `until`. */
async function outage(rig, { from = 0, to, until }, name = "Writer") {
  for (let at = from; at <= until; at++)
    await rig.record(at, failing({ lastFailureAt: minute(Math.min(at, to)) }), name);
}

describe("when a silence ends", () => {
  it("an outage that stopped within it is never sent", async () => {
    const rig = recorderRig();
    await silenced(rig, 0, { duration: "31m" });

    await outage(rig, { to: 20, until: 35 });
    await rig.record(36, healthy);

    expect(rig.alerts).toEqual([]);
  });

  it("one that goes on is sent at once", async () => {
    const rig = recorderRig();
    await silenced(rig, 0, { duration: "31m" });

    await outage(rig, { to: 40, until: 35 });

    expect(rig.alerts).toEqual(["31 opened"]);
  });

  it("one that paused is sent at its next failure", async () => {
    const rig = recorderRig();
    await silenced(rig, 0, { duration: "31m" });
    await outage(rig, { to: 20, until: 35 });

    await outage(rig, { from: 36, to: 36, until: 36 });

    expect(rig.alerts).toEqual(["36 opened"]);
  });

  it("a stuck block is sent if it is still stuck", async () => {
    const rig = recorderRig();
    await silenced(rig, 0, { duration: "31m" });
    for (const name of ["Stuck", "Freed"]) await rig.record(1, failing(), name);

    await rig.record(31, { state: "unclear" }, "Freed");
    await rig.record(32, failing(), "Stuck");

    expect(rig.alerts).toEqual(["32 opened"]);
  });

  it("a reminder waits an hour for signs of health, and is not lost", async () => {
    const rig = recorderRig({ episodes: { remindEvery: "20m" } });
    await outage(rig, { to: 0, until: 0 });
    await silenced(rig, 1, { duration: "30m" });

    await outage(rig, { from: 1, to: 0, until: 100 });

    expect(rig.alerts).toEqual(["0 opened", "91 reminder"]);
  });
});

describe("a silence", () => {
  it("can start later, beside one that is in force, and be cancelled", async () => {
    const rig = recorderRig();
    await silenced(rig, 0, { duration: "5m" });
    const later = await silenced(rig, 0, { from: isoTime(minute(60)), duration: "1h" });
    const isSilenced = async (at) => (await rig.load(at)).open()[0].state === "silenced";
    await rig.record(0, failing());

    expect(await Promise.all([4, 5, 59, 60, 119, 120].map(isSilenced))).toEqual([
      true,
      false,
      false,
      true,
      true,
      false,
    ]);
    await unsilence(rig.monitor(10), { scope: later.id });
    expect(await isSilenced(60)).toBe(false);
  });

  it.each([
    [{ from: isoTime(minute(-120)) }, /would have ended at .* which has passed/],
    [{ from: "2030-01-01" }, /must start within a year/],
  ])("is refused with %o", async (event, message) => {
    await expect(silenced(recorderRig(), 0, event)).rejects.toThrow(message);
  });

  it("with a label covers only failures that share its value", async () => {
    const rig = recorderRig();
    await silenced(rig, 0, { labels: { customer: "glob*" } });
    const from = (labels) => failing({ evidence: evidence({ labels }) });

    await rig.record(1, from({ customer: "Globex", model: "m" }));
    await rig.record(2, from({ customer: "initech" }), "Reader");
    await rig.record(3, from({}));

    expect(rig.alerts).toEqual(["2 opened", "3 opened"]);
  });
});

describe("a maintenance window", () => {
  const lunch = { maintenance: [{ scope: "Wri*", cron: "10 13 * * TUE", for: "30m", timeZone: "Europe/Berlin" }] };

  it("silences its scope, and no other, while it lasts", async () => {
    const rig = recorderRig(lunch);

    await outage(rig, { from: 10, to: 50, until: 45 });
    await outage(rig, { from: 11, to: 11, until: 11 }, "Reader");

    expect(rig.alerts).toEqual(["40 opened", "11 opened"]);
  });

  it("covers trouble within it that is found only afterwards", async () => {
    const rig = recorderRig(lunch);
    const over = (from) => ({ ...failing(), state: "over", startedAt: minute(from), stoppedAt: minute(30) });

    await outage(rig, { from: 45, to: 30, until: 45 });
    await rig.record(46, over(15), "Wrist");
    await rig.record(47, over(5), "Wrinkle");

    expect(rig.alerts).toEqual(["47 closed"]);
  });

  it("covers what applications report, and a chain that has not succeeded since is sent at its end", async () => {
    const rig = ingestRig({ maintenance: [{ cron: "10 12 * * *", for: "30m" }] });
    await rig.send(failed(11), failed(12), failed(13));
    expect(rig.wakes).toBe(0);

    await rig.tick(40);

    expect(await rig.episodes()).toMatchObject([{ announcedAt: minute(40) }]);
  });

  it.each([
    ["in winter", "2026-01-03T12:00Z", ["2026-01-04T01:00:00.000Z"]],
    ["in summer", "2026-07-04T12:00Z", ["2026-07-05T00:00:00.000Z"]],
    ["when its hour is skipped", "2026-03-28T12:00Z", ["2026-03-29T01:00:00.000Z"]],
    ["when its hour comes twice", "2026-10-24T12:00Z", ["2026-10-25T00:00:00.000Z"]],
  ])("is in force once, for its whole length, %s", (_name, saturday, starts) => {
    const written = { cron: "0 2 * * SUN", for: "1h", timeZone: "Europe/Berlin" };
    const [window] = parseConfig({ maintenance: [written] }).maintenance;
    const times = Array.from({ length: 24 * 6 }, (_, step) => Date.parse(saturday) + step * 600_000);

    const covered = times.filter((time) => occurrence(window, time).from <= time);

    expect([covered.length, isoTime(covered[0])]).toEqual([6, ...starts]);
  });

  it.each([
    [{ cron: "0 2 * *", for: "1h" }, /cron.*five fields/s],
    [{ cron: "0 2 30 2 *", for: "1h" }, /cron.*a date that exists/s],
    [{ cron: "0 2 * * *", for: "1h", timeZone: "Berlin" }, /timeZone.*IANA/s],
    [{ cron: "0 2 * * *" }, /for/],
  ])("is refused with the key at fault: %o", (window, message) => {
    expect(() => parseConfig({ maintenance: [window] })).toThrow(message);
  });
});
