import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { DAY, formatDuration, HOUR, MINUTE, parseDuration } from "../../lib/text/duration.js";
import { isNamedBy, matchesGlob } from "../../lib/text/glob.js";
import { shortHash } from "../../lib/text/hash.js";
import { formatCount, formatRate, plural } from "../../lib/text/numbers.js";
import { formatTime, isoTime, parseTime } from "../../lib/text/time.js";

describe("durations", () => {
  it.each(["90m", "1h30m", "1h 30min", "1.5 hours", " 1 Hour and 30 minutes ", "1 hr, 30 mins", "5400s", "PT1H30M"])(
    "reads %j as an hour and a half",
    (text) => expect(parseDuration(text)).toBe(90 * MINUTE),
  );

  it.each(["", "90", "-1h", "1h30", "1,5h", "1 month", "P1M", "1:30", "h", `${"1".repeat(70)}s`])(
    "refuses to guess at %j",
    (text) => expect(parseDuration(text)).toBeUndefined(),
  );

  it("says them in the two largest units", () => {
    const said = [0, 45_000, 59.6 * MINUTE, 65 * MINUTE, 47 * HOUR, 3 * DAY + 2 * HOUR].map(formatDuration);

    expect(said).toEqual(["0 s", "45 s", "1 h", "1 h 5 min", "47 h", "3 d 2 h"]);
  });

  it("reads back what it says", () => {
    const minutes = fc.integer({ min: 0, max: 47 * 60 }).map((count) => count * MINUTE);

    fc.assert(
      fc.property(minutes, (length) => parseDuration(formatDuration(length)) === length),
      { seed: 1 },
    );
  });
});

describe("times", () => {
  const noon = Date.UTC(2026, 11, 1, 12);

  it.each([
    "2026-12-01T12:00:00Z",
    "2026-12-01 12:00",
    "2026/12/01 12:00:00 UTC",
    "20261201T120000Z",
    "2026-12-01T12:00:00,000000z",
    "2026-12-01T17:30:00+05:30",
    "2026-12-01 4:00-08",
    "Tue, 01 Dec 2026 12:00:00 GMT",
    "1 DEC 2026 07:00 -0500",
    noon,
    noon / 1000,
  ])("reads %j as noon", (text) => expect(parseTime(text)).toBe(noon));

  it.each(["01/02/2026", "2026-02-30", "2026-12-01T25:00", "2026-12-01 12:00 EST", "yesterday", "12", ""])(
    "refuses to guess at %j",
    (text) => expect(parseTime(text)).toBeUndefined(),
  );

  it.each([
    "30 Feb 2026 10:00 GMT",
    "Sun, 29 Feb 2026 10:00:00 +0100",
    "31 Apr 2026 10:00 UTC",
    "1 Foo 2026 10:00 GMT",
    "2026-12-01T12:00+25:00",
    "2026-12-01T12:00+01:75",
  ])("refuses %j, which does not exist", (text) => expect(parseTime(text)).toBeUndefined());

  it("reads back what it writes", () => {
    const isReadBack = (time) =>
      parseTime(isoTime(time)) === time && parseTime(formatTime(time)) === time - (time % MINUTE);

    fc.assert(fc.property(fc.integer({ min: 0, max: 4e12 }), isReadBack), { seed: 1 });
  });
});

describe("globs", () => {
  it("match as the same regular expression does", () => {
    const text = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
    const agrees = (glob, subject) => {
      const pattern = glob.replaceAll(".", "\\.").replaceAll("*", ".*").replaceAll("?", ".");
      return matchesGlob(glob, subject) === new RegExp(`^${pattern}$`, "i").test(subject);
    };

    fc.assert(fc.property(text("a", "B", ".", "*", "?"), text("a", "b", ".", "*"), agrees), { seed: 1, numRuns: 3000 });
  });

  it("name a thing by its name or its id", () => {
    const block = { id: "1f29-aa", name: "AITextBlock" };

    expect(["ai*", "1f29-??", "Text"].map((glob) => isNamedBy(glob, block))).toEqual([true, true, false]);
  });
});

describe("numbers", () => {
  it("are grouped and counted", () => {
    expect([formatCount(1234567), plural(1, "block"), plural(1200, "block")]).toEqual([
      "1,234,567",
      "1 block",
      "1,200 blocks",
    ]);
  });

  it("are 0% only for none, and 100% only for all", () => {
    expect([0, 1e-5, 0.012, 0.704, 0.99999, 1].map(formatRate)).toEqual([
      "0%",
      "<0.1%",
      "1.2%",
      "70%",
      "99.9%",
      "100%",
    ]);
  });
});

it("hashes parts without running them together", () => {
  expect(shortHash("ab", "c")).toMatch(/^[0-9a-f]{12}$/);
  expect(shortHash("ab", "c")).not.toBe(shortHash("a", "bc"));
});
