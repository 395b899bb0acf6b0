import { describe, expect, test } from "vitest";
import { cardsText } from "../../lib/channels/message/card.js";
import { pack } from "../../lib/channels/message/pack.js";
import { plainText } from "../../lib/channels/message/plain.js";
import { clip, defuse, escapeAngles } from "../../lib/channels/message/text.js";
import { DAY, MINUTE } from "../../lib/text/duration.js";
import { alert, cause, NOW, notice, storm } from "../support/alerts.js";
import { connected, EVERY_SERVICE } from "../support/every-channel.js";

const origin = { deployment: "Blockwatch" };
const window = { from: NOW - 5 * MINUTE, to: NOW };

function posts(alerts, limit = 4_000) {
  const build = (cards) => cardsText(cards, (text) => text);
  return pack(alerts, { origin, build, fits: (text) => text.length <= limit });
}
const wording = (...alerts) =>
  posts(alerts)
    .map(({ payload }) => payload)
    .join("\n\n");

describe("one alert", () => {
  test("says what broke and how badly, then why, then what to do", () => {
    const opened = alert("Block7", "opened", {
      evidence: {
        causes: [cause(), cause("ReadTimeout", { class: "timeout", count: 60 })],
        summary: "70% failed (700/1,000)",
        window,
        owner: "AI team",
        otherFailures: 28,
        facts: [{ label: "Last 24 h", value: "▁▁▂▇█" }],
        links: [{ label: "Runbook", url: "https://example.com/runbook" }],
      },
    });

    expect(wording(opened).split("\n")).toEqual([
      "🔴 Block7: 70% failed (700/1,000) · 1 Dec 11:55–12:00 UTC",
      "612× rate limit: Error code: 429 - Rate limit reached for <model>",
      "e.g. Error code: 429 - Rate limit reached for gpt-5",
      "60× timeout: ReadTimeout",
      "28× other causes",
      "What to do: Lower the request rate or raise the provider's limit.",
      "Owner: AI team",
      "Last 24 h: ▁▁▂▇█",
      "Runbook: https://example.com/runbook",
      `Blockwatch · critical · since 2026-12-01 11:30 UTC · id ${opened.id}`,
    ]);
  });

  test("gives the times of its numbers in a reminder, with both dates if they differ", () => {
    const evidence = { summary: "70% failed", window: { from: NOW - DAY, to: NOW } };

    expect(wording(alert("A", "reminder", { evidence }))).toContain(
      "A: still open after 30 min, 70% failed · 30 Nov 12:00 – 1 Dec 12:00 UTC",
    );
  });

  test.each([
    ['Error code: 503 - {"error": {"message": "Overloaded", "type": "api_error"}}', undefined],
    ["{'error': {'code': 503, 'message': 'Overloaded'}}", undefined],
    ["<html><head><title>503 Overloaded</title></head></html>", undefined],
    ["HTTP 503: overloaded.", undefined],
    ['Summarize failed: {"message": "Overloaded"}', "Summarize failed: …"],
    ["503 Overloaded in eu-west-1", "503 Overloaded in eu-west-1"],
  ])("shows the example %s as %s", (example, shown) => {
    const text = wording(alert("A", "opened", { evidence: { causes: [cause("503 Overloaded", { example })] } }));

    expect(/^e\.g\. (.*)/m.exec(text)?.[1]).toBe(shown);
  });

  test("says that the cause has changed, and gives the new remedy", () => {
    const causes = [cause("402 Insufficient credits", { class: "quota", hint: "Top up." })];
    const changed = alert("A", "cause_changed", { causeChange: { from: "upstream" }, evidence: { causes } });

    expect(wording(changed)).toMatch(/^🔴 A: the cause changed from upstream to quota.*402.*What to do: Top up/s);
  });

  test("says when the trouble was over before it was seen, and what it was", () => {
    expect(wording(alert("A", "missed", { openedAt: NOW }))).toMatch(
      /^✅ A: failed for 12 min.*The cause was: Error code: 429.*over before Blockwatch saw it/s,
    );
    expect(wording(alert("A", "missed", { rules: ["missed"] }))).toContain("A: did not run for 12 min");
  });

  test("marks counts that come from a sample", () => {
    expect(wording(alert("A", "opened", { evidence: { estimated: true } }))).toMatch(/~612×.*estimated/s);
  });

  test("says how long a recovered episode lasted and how many failed", () => {
    expect(wording(alert("A", "closed"))).toContain("✅ A: recovered; it lasted 12 min (340 failed)");
  });

  test.each(["no_traffic", "unwatched"])("never passes %s off as a recovery", (outcome) => {
    const endings = ["closed", "missed"].flatMap((how) =>
      ["A", "B"].map((name) => alert(name + how, how, { outcome })),
    );

    for (const text of [wording(...endings), ...endings.map((one) => wording(one)), plainText(endings, origin)]) {
      expect(text).not.toMatch(/recovered|resolved|✅/i);
      expect(text).toMatch(/no traffic|no longer watched/);
    }
  });

  test("tells a missed episode in one line, and counts those no longer kept", () => {
    expect(wording(alert("A", "missed")).split("\n")).toEqual([
      "✅ A: failed for 12 min from 2026-12-01 11:30 UTC, then recovered (340 failed, rate limit)",
      expect.stringContaining("id "),
    ]);
    expect(wording(alert("A", "missed", { forgotten: 3 }))).toContain("3 earlier episodes");
  });

  test("keeps a summary that is too long for a headline", () => {
    const summary = `cannot see: ${"very ".repeat(60)}end`;

    expect(wording(alert("The monitor", "opened", { kind: "monitor", evidence: { summary } }))).toContain(summary);
  });

  test("shortens a digest's lines before it leaves any out, and counts those that it does", () => {
    const digest = (size) =>
      notice("digest", { facts: Array.from({ length: size }, (_, n) => ({ label: `B${n}`, value: "x".repeat(300) })) });

    expect(wording(digest(45))).toContain("B44: xxx");
    const long = wording(digest(100));
    expect(long).toContain(`… and ${100 - long.match(/^B\d+: /gm).length} more lines`);
  });

  test("makes no link of what is not a web address", () => {
    const links = [{ label: "Run", url: "javascript:alert(1)" }];

    expect(wording(alert("A", "opened", { evidence: { links } }))).not.toContain("javascript");
  });
});

describe("several alerts", () => {
  test("with one cause are one message that leads with it and lists the blocks", () => {
    const text = wording(...storm(20, "same"));

    expect(text).toMatch(/^🔴 20 blocks failing: Error code: 429/);
    expect(text).toContain("12,240× rate limit");
    expect(text.match(/Block: 70% failed \(700\/1,000\)/g)).toHaveLength(20);
  });

  test("are joined by an incident or by a cause, and through one another", () => {
    const other = { causes: [cause("Other")] };
    const alerts = [
      alert("A", "opened", { incident: "i", evidence: other }),
      alert("B"),
      alert("C", "opened", { incident: "i" }),
    ];

    expect(wording(...alerts)).toMatch(/^🔴 3 blocks failing: Error code: 429/);
  });

  test.each([
    [[["stuck"], ["stuck"]], "2 blocks stuck"],
    [[["slow"], ["missed"]], "2 blocks slow or not running"],
    [[["slow", "streak"], ["burst"]], "2 blocks failing"],
  ])("of the rules %j are called %s", (rules, headline) => {
    const evidence = { causes: [], advice: "Check the workers.", window };
    const alerts = rules.map((ofBlock, n) => alert(`B${n}`, "opened", { incident: "i", rules: ofBlock, evidence }));

    expect(
      wording(...alerts)
        .split("\n")
        .slice(0, 3),
    ).toEqual([`🔴 ${headline}`, "What to do: Check the workers.", "Measured: 1 Dec 11:55–12:00 UTC"]);
  });

  test("in the platform's incident are one message, which the platform leads", () => {
    const shared = { incident: "i", evidence: { summary: "no data", causes: [] } };
    const blocks = ["A", "B"].map((name) => alert(name, "opened", { ...shared, rules: ["stuck"] }));

    const text = wording(...blocks, alert("The platform", "opened", { ...shared, kind: "platform" }));

    expect(text).toMatch(/^🔴 The platform: no data; 2 blocks stuck\n/);
    expect(text.match(/🔴/g)).toHaveLength(1);
  });

  test("leave a chain its own facts, though it shares the cause", () => {
    const chain = alert("planner", "opened", { kind: "chain", evidence: { facts: [{ label: "Run", value: "r1" }] } });

    expect(wording(...storm(200, "same"), chain)).toMatch(/^🔴 planner.*Run: r1/s);
  });

  test("put what is failing before good news, but a block's end before its next opening", () => {
    expect(wording(alert("A", "closed"), alert("B"))).toMatch(/B: 70%.*A: recovered/s);
    expect(wording(alert("A", "closed"), alert("A", "opened", { number: 2 }))).toMatch(/A: recovered.*A: 70%/s);
  });

  test("that cannot all be named are counted", () => {
    const packed = posts(storm(2_000, "different"));
    const text = packed.map(({ payload }) => payload).join("\n");

    const unnamed = Number(/([\d,]+) more did not fit/.exec(text)[1].replace(",", ""));
    expect(text.match(/AITextGenerator\d+Block/g).length + unnamed).toBe(2_000);
    expect(packed).toHaveLength(5);
    expect(packed.flatMap(({ alerts }) => alerts)).toHaveLength(2_000);
    for (const { payload } of packed) expect(payload.length).toBeLessThanOrEqual(4_000);
  });

  test("fall back to short ASCII that still carries the id", () => {
    const alerts = [alert("<@1> `x` 漢 https://a.io"), ...storm(200, "same")];
    const text = plainText(alerts, origin);

    expect(text).toMatch(/^[\w\n ,:()".-]{1,1900}$/);
    expect(text).toContain(alerts[0].id);
    expect(text).toContain("And 191 more: 191 failing");
  });
});

describe.each(["discord", "slack", "teams", "telegram", "dingtalk", "ntfy", "smtp"])(
  "200 blocks at once on %s",
  (service) => {
    test.each([
      ["same", "opened"],
      ["different", "opened"],
      ["different", "closed"],
    ])("with %s causes, %s, are all named, each in the post that lists it", async (causes, transition) => {
      const { render } = await connected(service);

      const rendered = render(storm(200, causes, transition));

      expect(rendered.length).toBeLessThanOrEqual(2);
      expect(rendered.flatMap(({ alerts }) => alerts)).toHaveLength(200);
      for (const { alerts, payload } of rendered) {
        const named = new Set(JSON.stringify(payload).match(/AITextGenerator\d+Block/g));
        expect(named).toEqual(new Set(alerts.map(({ scope }) => scope.name)));
      }
    });

    test("make at most five posts even if the rest is rendered anew after each", async () => {
      const { render } = await connected(service);
      let count = 0;

      for (let pending = storm(200, "different"); pending.length > 0; count++) {
        const [{ alerts }] = render(pending);
        pending = pending.filter((one) => !alerts.some(({ id }) => id === one.id));
      }

      expect(count).toBeLessThanOrEqual(5);
    });
  },
);

test.each(EVERY_SERVICE)("the installation's name leads the title on %s", async (service) => {
  const { render } = await connected(service, { origin: { installation: "staging" } });

  const [{ payload }] = render([alert()]);

  expect(payload.body ?? JSON.stringify(payload).replaceAll("\\", "")).toMatch(
    /"(title|text|content|subject|summary|message)":"(<b>)?\[staging\] (🔴 Block7|Block7|Error code)/,
  );
});

describe("text", () => {
  test("is cut between escapes and between emoji", () => {
    expect(clip("a&b&c", 9, escapeAngles)).toBe("a&amp;b…");
    expect(clip("😀😀😀", 4)).toBe("😀…");
  });

  test.each([
    ["https://evil.test/x", "https[:]//evil[.]test/x"],
    ["see www.evil.wtf or Evil.COM", "see www[.]evil.wtf or Evil[.]COM"],
    ["mailto:a", "mailto[:]a"],
    ["10.0.0.1/admin", "10.0.0[.]1/admin"],
  ])("%s is no link", (text, defused) => {
    expect(defuse(text)).toBe(defused);
  });

  test.each(["AITextGeneratorBlock", "send_email", "httpx.ConnectError", "/app/bot.py", "gpt-4.1", "e.g. this"])(
    "%s stays as it is",
    (text) => expect(defuse(text)).toBe(text),
  );
});
