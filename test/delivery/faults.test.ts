import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { listen } from "../../lib/local/server.js";
import { DAY, MINUTE, SECOND } from "../../lib/text/duration.js";
import { startReceiver } from "../support/alert-services.js";
import { started } from "../support/channel.js";
import { minute } from "../support/ingest.js";
import { deployment } from "./deployment.js";

const hook = { type: "webhook" };
const chat = { type: "discord" };
const DELETED = { status: 404, body: { message: "Unknown Webhook", code: 10015 } };
const blocks = (count, name = "Block") => Array.from({ length: count }, (_, index) => `${name}${1000 + index}`);
const timesIn = (text, part) => text.split(part).length - 1;

/** Has a service give these answers in turn, and returns the time of each call that it gets. */
function answering(stack, name, answers) {
  const times = [];
  stack.services[name].failWhen(() => answers[times.push(stack.clock.now()) - 1]);
  return times;
}

describe("a service that asks for a wait", () => {
  it.each([
    ["Retry-After", "webhook", { status: 429, headers: { "retry-after": "7" } }, 7 * SECOND],
    ["Retry-After on a 503", "webhook", { status: 503, headers: { "retry-after": "7" } }, 7 * SECOND],
    ["Discord's retry_after", "discord", { status: 429, body: { retry_after: 2.5 } }, 2.5 * SECOND],
  ])("is called again just after %s", async (_form, type, answer, wait) => {
    const stack = await deployment({ ops: { type } });
    const times = answering(stack, "ops", [answer, answer]);
    await stack.fail("Block7");

    await stack.tick(1);

    expect(times).toHaveLength(3);
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(wait);
    expect(times[2] - times[1]).toBeLessThan(wait + SECOND);
    expect(await stack.status("ops")).toMatchObject({ state: "ok", owed: 0 });
  });

  it("is left alone for an hour if it asks, even by a test, and the others hear of that", async () => {
    const stack = await deployment({ hook, other: hook });
    stack.services.hook.failNext({ status: 429, headers: { "retry-after": "3600" } });
    await stack.fail("Block7");

    await stack.tick(1, 2, 30, 60);
    await stack.monitor({ action: "test", channel: "hook" });
    expect(stack.services.hook.calls).toHaveLength(1);
    expect(stack.heard("other")).toEqual(["firing Block7", "firing Channel hook"]);

    await stack.tick(62);
    expect(stack.heard("hook")).toEqual(["firing Block7", "resolved Blockwatch test"]);
  });

  it("is not waited for once its address has been corrected", async () => {
    const stack = await deployment({ hook });
    const corrected = await started(startReceiver());
    stack.services.hook.failNext({ status: 429, headers: { "retry-after": "86400" } });
    await stack.fail("Block7");
    await stack.tick(1, 2);

    await stack.rotate("hook", corrected.url);
    await stack.tick(3);

    expect(corrected.received).toHaveLength(1);
  });

  it("is not waited for when a local run turns the clock back", async () => {
    const stack = await deployment({ ops: { type: "slack" } });
    await stack.fail("Today");
    await stack.tick(1);

    stack.clock.set(minute(-600));
    await stack.fail("Earlier");
    await stack.tick(-600);

    expect(stack.services.ops.received).toHaveLength(2);
  });
});

describe("a service that fails", () => {
  it("is tried after growing, jittered pauses, for days, and then sent one copy", async () => {
    const stack = await deployment({ hook }, { episodes: { remindEvery: "0s" } });
    const times = answering(stack, "hook", Array(20).fill({ status: 500 }));
    await stack.fail("Block7");

    await stack.tick(1, 1.1);
    const pauses = times.slice(1).map((time, index) => time - times[index]);
    const shares = pauses.map((pause, index) => pause / (250 * 2 ** index));
    expect(shares.filter((share) => share >= 0.5 && share <= 1)).toHaveLength(4);
    expect(new Set(shares).size).toBeGreaterThan(1);
    expect(await stack.status("hook")).toMatchObject({ state: "retrying", reason: "HTTP 500", owed: 1 });

    await stack.tick(...[1, 2, 3, 4, 5].map((days) => (days * DAY) / MINUTE));
    expect(times).toHaveLength(21);
    expect(stack.heard("hook")).toEqual(["firing Block7"]);
  });

  it.each([
    ["dingtalk", { errcode: -1, errmsg: "system busy" }],
    ["slack", "<html>Sign in to the network</html>"],
    ["webhook", { ok: false, error: "queue full" }],
  ])("behind a 200 from %s is tried again", async (type, body) => {
    const stack = await deployment({ ops: { type } });
    stack.services.ops.failNext({ status: 200, body });
    await stack.fail("Block7");

    await stack.tick(1);

    expect(stack.services.ops.received).toHaveLength(1);
  });

  it("by redirecting is not followed", async () => {
    const stack = await deployment({ hook });
    const elsewhere = await started(startReceiver());
    stack.services.hook.failNext({ status: 307, headers: { location: elsewhere.url } });
    await stack.fail("Block7");

    await stack.tick(1);

    expect(elsewhere.calls).toEqual([]);
    expect(await stack.status("hook")).toMatchObject({ state: "broken", reason: expect.stringMatching(/redirect/) });
  });
});

describe("a receiver that takes a post and answers too late", () => {
  /** It never answers while `isSlow` says so. */
  async function slowReceiver(isSlow) {
    const stack = await deployment({ hook });
    const timeout = AbortSignal.timeout;
    const shortened = vi.spyOn(AbortSignal, "timeout").mockImplementation((wait) => timeout(wait / 20));
    onTestFinished(() => shortened.mockRestore());
    const copies = [];
    const server = createServer(async (request, response) => {
      const { alerts } = await json(request);
      const names = alerts.map(({ status, labels }) => `${status} ${labels.block}`).join();
      copies.push({
        id: request.headers["webhook-id"],
        names,
        at: Math.round((stack.clock.now() - minute(0)) / MINUTE),
      });
      if (!isSlow(copies)) response.end();
    });
    await stack.rotate("hook", (await started(listen(server))).endpoint);
    await stack.fail("Block7");
    return { stack, copies };
  }

  it("gets few copies, all with one id, however often a person runs a check", async () => {
    const { stack, copies } = await slowReceiver(() => true);

    await stack.tick(1, 2, 3);
    await stack.monitor({ action: "check" });
    await stack.tick(6, 7, 8, 16, 17);

    expect(copies.map(({ at }) => at)).toEqual([1, 2, 7, 17]);
    expect(new Set(copies.map(({ id }) => id)).size).toBe(1);
    expect(await stack.status("hook")).toMatchObject({ state: "retrying", reason: "No answer in 10 s" });
  });

  it("gets a new alert at once, and the old one when it answers again", async () => {
    const { stack, copies } = await slowReceiver(({ length }) => length <= 2);
    await stack.tick(1, 2);
    await stack.fail("Later");

    await stack.tick(3, 4);

    expect(copies.slice(2)).toMatchObject([
      { names: "firing Later", at: 3 },
      { names: "firing Block7", at: 4 },
    ]);
    expect(await stack.status("hook")).toMatchObject({ state: "ok", owed: 0 });
  });
});

describe("a broken channel", () => {
  it("is reported on the others, shown in status, probed slowly, and catches up when fixed", async () => {
    const stack = await deployment({ chat, hook });
    stack.services.chat.failWhen(() => DELETED);
    await stack.fail("Block7");

    await stack.tick(1, 2, 3, 10, 12, 13);
    expect(stack.services.chat.calls).toHaveLength(2);
    expect(stack.heard("hook")).toEqual(["firing Block7", "firing Channel chat"]);
    expect(await stack.status("chat")).toMatchObject({ state: "broken", reason: expect.stringMatching(/Unknown Web/) });

    stack.services.chat.failWhen();
    await stack.tick(23, 24, 25);
    expect(stack.texts("chat")).toEqual([expect.stringContaining("Block7: 70% failed")]);
    expect(stack.heard("hook").slice(2)).toEqual(["resolved Channel chat"]);
  });

  it.each([401, 503])("that answers %i is tried at once with a rotated secret", async (status) => {
    const stack = await deployment({ hook });
    const replacement = await started(startReceiver());
    stack.services.hook.failWhen(() => ({ status }));
    await stack.fail("Block7");
    await stack.tick(1);

    await stack.rotate("hook", replacement.url);
    await stack.tick(1.1);

    expect(replacement.received).toHaveLength(1);
  });

  it("hears in one line of an episode that came and went", async () => {
    const stack = await deployment({ chat });
    stack.services.chat.failNext(DELETED);
    await stack.fail("Block7");
    await stack.tick(1, 5);
    await stack.recover("Block7");

    await stack.tick(12, 13);

    const [line, footer, ...rest] = stack.texts("chat").join("\n").split("\n");
    expect(line).toMatch(/Block7: failed for 5 min from 2026-12-01 12:00 UTC, then recovered/);
    expect([footer, ...rest]).toEqual([expect.stringMatching(/^Blockwatch · id /)]);
  });

  it("hears how many episodes were too old to keep", async () => {
    const stack = await deployment({ chat });
    for (let episode = 0; episode < 34; episode++) {
      stack.clock.set(minute(episode));
      await stack.fail("Flapping");
      await stack.recover("Flapping");
    }

    await stack.tick(40);

    expect(stack.texts("chat").join("\n")).toContain(
      "4 earlier episodes began and ended with no alert to this channel.",
    );
  });
});

describe("a rejected message", () => {
  it("is sent again as plain text", async () => {
    const stack = await deployment({ chat });
    stack.services.chat.failNext({ status: 400, body: { code: 50035 } });
    await stack.fail("Block7");

    await stack.tick(1, 2);

    expect(stack.services.chat.messages).toMatchObject([{ payload: { embeds: [] } }]);
    expect(stack.texts("chat")[0]).toContain("Block7: failing");
    expect(await stack.status("chat")).toMatchObject({ state: "ok", reason: expect.stringMatching(/plain text/) });
  });

  it("holds up neither the alerts in its post nor later ones, and arrives once it is taken", async () => {
    const stack = await deployment({ hook });
    stack.services.hook.failWhen(({ body }) => (body.includes("Block1007") ? { status: 400 } : undefined));
    await stack.fail(blocks(20));
    await stack.tick(1);
    await stack.fail("Later");

    await stack.tick(2);
    expect(stack.heard("hook")).toHaveLength(20);
    expect(await stack.status("hook")).toMatchObject({ state: "rejecting", alerts: [{ name: "Block1007" }] });

    stack.services.hook.failWhen();
    await stack.tick(12);
    expect(stack.heard("hook").slice(19)).toEqual(["firing Later", "firing Block1007"]);
    expect(await stack.status("hook")).toMatchObject({ state: "ok", owed: 0 });
  });

  it("is no all-clear when it arrives after the next opening", async () => {
    const stack = await deployment({ chat });
    await stack.fail("Block7");
    await stack.tick(1);
    await stack.recover("Block7");
    stack.services.chat.failNext({ status: 400 }, { status: 400 });
    await stack.tick(2);
    await stack.fail("Block7");

    await stack.tick(3, 13);

    expect(stack.texts("chat")[2]).toMatch(/^⚪ Block7: recovered.*it is failing again now/);
  });
});

describe("a storm", () => {
  it("of 200 blocks makes at most five posts to each chat, which name every block", async () => {
    const stack = await deployment({ discord: chat, slack: { type: "slack" }, dingtalk: { type: "dingtalk" } });
    await stack.fail(blocks(200));

    await stack.tick(1, 2);

    for (const { calls } of Object.values(stack.services)) {
      const text = calls.map(({ body }) => body).join();
      expect(calls.length).toBeLessThanOrEqual(5);
      expect(blocks(200).filter((name) => !text.includes(name))).toEqual([]);
    }
  });

  it("counts what does not fit, and repeats no first half after the second fails", async () => {
    const stack = await deployment({ chat });
    const names = blocks(400, "Block".padEnd(90, "x"));
    answering(stack, "chat", [undefined, ...Array(5).fill({ status: 502 })]);
    await stack.fail(names);

    await stack.tick(1);
    expect(stack.texts("chat")).toHaveLength(1);
    await stack.tick(2, 3);

    const text = stack.texts("chat").join("\n");
    const named = names.filter((name) => text.includes(name));
    expect(named.filter((name) => timesIn(text, name) > 1)).toEqual([]);
    expect(text).toContain(`${names.length - named.length} more did not fit`);
  });
});

it("lets no name or error ping anyone or make a link", async () => {
  const stack = await deployment({ chat });
  const text = "@everyone <@123> [click](https://example.com/x) **bold**";
  await stack.fail(text, { pattern: text });

  await stack.tick(1);

  const [{ pinged, payload }] = stack.services.chat.messages;
  expect(pinged).toEqual([]);
  expect(JSON.stringify(payload)).toContain("click");
  expect(JSON.stringify(payload)).not.toMatch(/https:\/\/|@everyone|<@123|\*\*bold/);
});
