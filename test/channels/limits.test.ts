import fc from "fast-check";
import { expect, test } from "vitest";
import { scopeKey } from "../../lib/episodes/episode.js";
import { alert, cause } from "../support/alerts.js";
import { connected, EVERY_SERVICE } from "../support/every-channel.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 12);
const CHATS = ["discord", "slack", "teams", "telegram", "dingtalk", "ntfy", "ses", "smtp"];

/** Pieces that grow when they are escaped or encoded, or that mean something in some markup. */
const piece = fc.oneof(
  fc.constantFrom(
    "&",
    "<",
    '"',
    "`",
    "```",
    "\\",
    "*",
    "_",
    "|",
    "😀",
    "漢",
    "\ud83d",
    "\0",
    "\r\n",
    " ",
    "a.io ",
    "://",
  ),
  fc.string({ unit: "binary", maxLength: 8 }),
);
const text = fc.oneof(
  fc.string({ maxLength: 30 }),
  fc.tuple(piece, fc.constantFrom(1, 70, 700, 3_000)).map(([unit, times]) => unit.repeat(times).slice(0, 5_000)),
);
const some = (item, many) =>
  fc
    .tuple(fc.array(item, { maxLength: 3 }), fc.constantFrom(1, 1, many))
    .map(([items, times]) => Array(times).fill(items).flat());

const evidence = fc.record({
  summary: text,
  causes: some(
    text.map((pattern) => cause(pattern, { example: `${pattern}!`, hint: pattern })),
    3,
  ),
  facts: some(fc.record({ label: text, value: text }), 25),
  links: some(fc.record({ label: text, url: text.map((path) => `https://example.com/${path}`) }), 5),
  code: fc.option(text, { nil: undefined }),
});
const scope = fc.record({
  name: text,
  kind: fc.constantFrom("block", "block", "chain", "platform"),
  history: fc.constantFrom(
    ["opened"],
    ["escalated"],
    ["reminder"],
    ["cause_changed"],
    ["acknowledged"],
    ["closed"],
    ["notice"],
    ["closed", "missed", "opened"],
  ),
  evidence,
  copies: fc.constantFrom(1, 1, 1, 3, 12),
});
const anyAlerts = fc
  .array(scope, { minLength: 1, maxLength: 4 })
  .map((scopes) =>
    scopes.flatMap(({ name, history, copies, ...overrides }, index) =>
      Array.from({ length: copies }, (_, copy) => `${index}.${copy}${name}`).flatMap((unique) =>
        history.map((transition, number) => alert(unique, transition, { ...overrides, number })),
      ),
    ),
  );

test.each(EVERY_SERVICE)(
  "%s takes every post, whatever the text, and hears each alert once and in order",
  async (service) => {
    const { render, send, plain, server } = await connected(service, { origin: { installation: "漢".repeat(30) } });

    const property = fc.asyncProperty(anyAlerts, async (alerts) => {
      const posts = render(alerts);

      const sent = posts.flatMap((post) => post.alerts);
      const byScope = (list) =>
        list.map((one) => [scopeKey(one.scope), one.id]).sort(([a], [b]) => Number(a > b) - Number(a < b));
      expect(byScope(sent)).toEqual(byScope(alerts));
      if (CHATS.includes(service)) expect(posts.length).toBeLessThanOrEqual(5);

      // Where there is a call for each alert, the calls for the copies of one scope are alike.
      const calls = posts.filter(({ payload }) => payload);
      const sample = calls.filter((_, index) => index % Math.ceil(calls.length / 6) === 0);
      for (const payload of [...sample.map((post) => post.payload), ...calls.slice(0, 1).map(plain)]) {
        expect(JSON.stringify(payload)).not.toMatch(/(?<!\\)(\\\\)*\\ud[89a-f]/);
        expect(await send(payload)).toMatchObject({ result: "sent" });
      }
    });
    await fc.assert(property, { seed: 5, numRuns: RUNS, endOnFailure: true });
    expect(server.failedRuns ?? []).toEqual([]);
  },
);
