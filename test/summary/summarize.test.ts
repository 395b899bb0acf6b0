import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { parseConfig } from "../../lib/config/config.js";
import { renderSummaryPage } from "../../lib/page/summary-page.js";
import { summarize } from "../../lib/summary/summarize.js";
import { summaryFacts } from "../../lib/summary/wording.js";
import { DAY, HOUR, MINUTE } from "../../lib/text/duration.js";
import { isNamedBy } from "../../lib/text/glob.js";
import { alert, cause, NOW } from "../support/alerts.js";

const FROM = NOW - 7 * DAY;
const block = (name, failed, total, ...causes) => ({ id: name, name, failed, total, causes });
const seen = (pattern, count, firstAt = FROM) => ({ ...cause(pattern), count, firstAt });

function summaryOf({ now = [], before = [], items = [], rules = {}, ...rest }) {
  return summarize({
    current: { from: FROM, to: NOW, blocks: now },
    previous: { from: FROM - 7 * DAY, to: FROM, blocks: before },
    historyStartsAt: NOW - 28 * DAY,
    items,
    rules: parseConfig({ rules }).rules,
    ...rest,
  });
}

/** Alerted two minutes after it started, and closed five minutes after it stopped. */
function episode(start, minutes, { ackAfter, causes = [cause()], ...rest } = {}) {
  const [startedAt, announcedAt] = [FROM + start, FROM + start + 2 * MINUTE];
  const stoppedAt = startedAt + minutes * MINUTE;
  const end = minutes && { at: stoppedAt + 5 * MINUTE, outcome: "recovered", stoppedAt };
  const acknowledged = ackAfter && { at: announcedAt + ackAfter * MINUTE, by: "Ana" };
  const times = { startedAt, openedAt: announcedAt, announcedAt, end, acknowledged };
  return alert("", "opened", { ...times, seq: 1 + !!end + !!acknowledged, evidence: { causes }, ...rest }).episode;
}
const item = (name, episodes, kind = "block") => ({ scope: { kind, id: `id-${name}`, name }, episodes });
const words = (summary) => summaryFacts(summary, 3).map(({ label, value }) => `${label}: ${value}`);

describe("the summary", () => {
  it("adds up the blocks, and compares them with the period before", () => {
    const summary = summaryOf({
      now: [block("A", 10, 1_000), block("B", 30, 200)],
      before: [block("A", 9, 900), block("Gone", 1, 100)],
    });

    expect(summary).toMatchObject({ total: 1_200, failed: 40, notes: [] });
    expect(summary.blocks).toMatchObject([
      { name: "B", total: 200, failed: 30, before: undefined },
      { name: "A", total: 1_000, failed: 10, before: { total: 900, failed: 9 } },
    ]);
    expect(words(summary)).toContain("Period before: 10 of 1,000 executions failed (1%). Traffic is up 20%");
  });

  it.each([
    ["a rate that tripled", [100, 10_000], [300, 10_000], true],
    ["a nightly job that began to fail", [0, 7], [2, 7], true],
    ["more failures from more traffic", [100, 10_000], [500, 50_000], false],
    ["a rise that chance explains", [3, 1_000], [7, 1_000], false],
    ["a few failures in a million", [0, 1e6], [5, 1e6], false],
    ["a block that got better", [300, 1_000], [10, 1_000], false],
  ])("judges %s", (_what, before, now, isWorse) => {
    const { worse } = summaryOf({ now: [block("A", ...now)], before: [block("A", ...before)] });

    expect(worse).toHaveLength(isWorse ? 1 : 0);
  });

  it("calls a cause new only if no block had it before", () => {
    const { newCauses } = summaryOf({
      now: [
        block("A", 9, 9, seen("old", 5), seen("new", 4, FROM + DAY)),
        block("B", 3, 9, seen("new", 3, FROM + HOUR)),
      ],
      before: [block("C", 1, 9, seen("old", 1))],
    });

    expect(newCauses).toMatchObject([
      { pattern: "new", count: 7, blocks: ["B", "A"], firstAt: "2026-11-24T13:00:00.000Z" },
    ]);
  });

  it.each([
    [undefined, /no history yet/, undefined],
    [FROM + DAY, /starts at 2026-11-25 12:00 UTC, later than asked/, undefined],
    [FROM, /no earlier period/, undefined],
    [FROM - DAY, /only a part of the period before/, false],
  ])("says so when the history starts at %s", (historyStartsAt, note, complete) => {
    const summary = summaryOf({ historyStartsAt, now: [block("A", 5, 9, seen("boom", 5))] });

    expect(summary.notes).toEqual([expect.stringMatching(note)]);
    expect(summary.before?.complete).toBe(complete);
    expect(summary.newCauses).toHaveLength(complete === undefined ? 0 : 1);
    expect(words(summary).join()).not.toContain("Traffic");
  });

  it("says so when the checks stopped before the period's end", () => {
    expect(summaryOf({ historyEndsAt: NOW - MINUTE }).notes).toEqual([]);
    expect(summaryOf({ historyEndsAt: NOW - DAY }).notes).toEqual([
      expect.stringContaining("ends at 2026-11-30 12:00"),
    ]);
  });

  it("times the episodes that were alerted in the period", () => {
    const [earlier, silenced] = [episode(-DAY, 10), episode(4 * DAY, 10, { seq: 0 })];
    const idle = episode(5 * DAY, 10, { end: { at: NOW - DAY, outcome: "no_traffic", stoppedAt: NOW - DAY } });
    const summary = summaryOf({
      items: [
        item("A", [earlier, episode(DAY, 20, { ackAfter: 4 }), episode(2 * DAY, 60, { ackAfter: 10 }), silenced, idle]),
        item("planner", [episode(-2 * DAY, undefined)], "chain"),
        item("Daily digest", [alert("", "notice").episode], "digest"),
      ],
    });

    expect(summary.episodes.map((one) => [one.outcome, one.secondsToAcknowledge, one.secondsToRecover])).toEqual([
      ["no_traffic", undefined, undefined],
      ["recovered", 600, 3_600],
      ["recovered", 240, 1_200],
      ["open", undefined, undefined],
    ]);
    expect(words(summary)).toContain(
      "Episodes: 4 in all, 2 acknowledged in 7 min (median), 2 recovered in 40 min (median), 1 still open",
    );
  });

  it("says so when a block had more episodes than are kept", () => {
    const kept = Array.from({ length: 30 }, (_, n) => episode(n * HOUR, 5, { number: n + 11 }));

    expect(summaryOf({ items: [item("A", kept)] }).notes).toEqual([expect.stringContaining("may be missing")]);
  });

  it("keeps names and causes as text on its page", () => {
    const name = "<img src=x>";
    const summary = summaryOf({
      now: [block(name, 50, 100, seen(name, 50))],
      before: [block(name, 0, 100)],
      items: [item(name, [episode(0, 5, { causes: [cause(name)] })])],
    });

    const page = renderSummaryPage(name, summary);

    expect(page).toContain("&#60;img src=x&#62;");
    expect(page).not.toContain("<img");
  });
});

describe("the noisiest block", () => {
  const scattered = (overrides) => [1, 31, 62].map((hours, n) => episode(hours * HOUR, 10, overrides(n)));
  const adviceFor = (episodes, rules?) => {
    const quiet = item("Quiet", [episode(0, 500, { ackAfter: 1 })]);
    return summaryOf({ items: [quiet, item("Sync", episodes)], rules }).noisiest;
  };
  const nightly = [11.9 * HOUR, DAY + 12.2 * HOUR, 2 * DAY + 12 * HOUR].map((start) => episode(start, 20));

  it.each([
    [
      "at one time of day, over midnight",
      nightly,
      { maintenance: [{ scope: "Sync", cron: "45 23 * * *", for: "60m" }] },
    ],
    [
      "with one cause",
      scattered(() => ({})),
      { rules: { ignore: [{ block: "Sync", pattern: "Error code: 429 - Rate limit reached for" }] } },
    ],
    [
      "with one class of cause",
      scattered((n) => ({ causes: [cause(`Provider ${n} says slow down`)] })),
      { rules: { ignore: [{ block: "Sync", class: "rate_limit" }] } },
    ],
    ["stuck", scattered(() => ({ rules: ["stuck"] })), { rules: { overrides: { Sync: { off: ["daily", "stuck"] } } } }],
  ])("gets a valid setting for trouble that is %s", (_what, episodes, expected) => {
    const noisiest = adviceFor(episodes, { off: ["daily", "no_data"] });

    expect(noisiest).toMatchObject({ name: "Sync", episodes: 3, alerts: 3 });
    expect(parseConfig(parse(noisiest.setting)).written).toEqual(expected);
  });

  it("gets a setting that matches its own name and cause, whatever they hold", () => {
    const name = 'a*b: "c" #1\\';
    const causes = [cause('KeyError("x") in [worker] (couldn\'t reach the queue) at <path>')];

    const { setting } = summaryOf({
      items: [item(name, [episode(0, 5, { causes }), episode(60, 65, { causes })])],
    }).noisiest;

    const [rule] = parseConfig(parse(setting)).rules.ignore;
    expect([name, name.replace("*", "xx")].map((one) => isNamedBy(rule.block[0], { id: "", name: one }))).toEqual([
      true,
      false,
    ]);
    expect(causes[0].pattern).toMatch(new RegExp(rule.pattern));
  });
});
