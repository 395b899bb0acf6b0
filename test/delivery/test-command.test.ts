import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished } from "vitest";
import { startReceiver } from "../support/alert-services.js";
import { started } from "../support/channel.js";
import { deployment } from "./deployment.js";

const hook = { type: "webhook" };

describe("the test action", () => {
  it("reports each channel's own outcome, and fails if one did", async () => {
    const names = ["good", "plain", "deleted", "down", "refusing", "limited"];
    const stack = await deployment(Object.fromEntries(names.map((name) => [name, hook])));
    stack.services.plain.failNext({ status: 413 });
    stack.services.deleted.failWhen(() => ({ status: 404, body: "no such hook" }));
    stack.services.down.failWhen(() => ({ status: 503 }));
    stack.services.refusing.failWhen(() => ({ status: 400 }));
    stack.services.limited.failNext({ status: 429, headers: { "retry-after": "600" } });

    const { ok, message, channels } = await stack.monitor({ action: "test" });

    expect(channels).toMatchObject([
      { name: "good", ok: true, detail: "delivered" },
      { name: "plain", ok: true, detail: expect.stringMatching(/^delivered, but it went as plain text.*HTTP 413/) },
      { name: "deleted", ok: false, detail: "HTTP 404: no such hook" },
      { name: "down", ok: false, detail: "HTTP 503" },
      { name: "refusing", ok: false, detail: "HTTP 400" },
      { name: "limited", ok: false, detail: expect.stringMatching(/^HTTP 429.*wait until 2026-12-01 12:10 UTC/) },
    ]);
    expect(ok).toBe(false);
    expect(message).toContain("failed on deleted, down, refusing, limited");
  });

  it("reaches only the channel named, whatever its route", async () => {
    const stack = await deployment({ narrow: { ...hook, route: { minSeverity: "critical" } }, other: hook });

    const result = await stack.monitor({ action: "test", channel: "narrow" });
    await stack.tick(1);

    expect(result).toMatchObject({ ok: true, channels: [{ name: "narrow" }] });
    expect(stack.heard("narrow")).toHaveLength(1);
    expect(stack.heard("other")).toEqual([]);
  });

  it("has a fixed channel catch up at once, and not at its next probe", async () => {
    const stack = await deployment({ hook });
    stack.services.hook.failNext({ status: 401 });
    await stack.fail("Block7");
    await stack.tick(1);

    const { ok } = await stack.monitor({ action: "test" });

    expect(ok).toBe(true);
    expect(stack.heard("hook")).toEqual(["firing Block7", "resolved Blockwatch test"]);
  });

  it("leaves no incident open at PagerDuty", async () => {
    const stack = await deployment({ pager: { type: "pagerduty" } });

    await stack.monitor({ action: "test" });

    expect(stack.services.pager.incidents).toMatchObject([{ severity: "info", state: "resolved" }]);
  });

  it("names the channels when given an unknown one", async () => {
    const stack = await deployment({ hook });

    await expect(stack.monitor({ action: "test", channel: "hok" })).rejects.toThrow("The channels are hook.");
  });
});

it("blockwatch test exits 0 when every channel works, and 1 when one does not", async () => {
  const [good, bad] = await Promise.all([started(startReceiver()), started(startReceiver())]);
  bad.failNext({ status: 404 });
  const folder = mkdtempSync(join(tmpdir(), "blockwatch-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const config = join(folder, "blockwatch.json");
  const channels = { good: { ...hook, url: { env: "GOOD" } }, bad: { ...hook, url: { env: "BAD" } } };
  writeFileSync(config, JSON.stringify({ channels }));
  const env = { ...process.env, GOOD: good.url, BAD: bad.url };
  const run = () => promisify(execFile)(process.execPath, ["dist/cli.js", "test", "--config", config], { env });

  await expect(run()).rejects.toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/bad +webhook +FAILED +HTTP 404/),
  });
  expect((await run()).stdout).toContain("The test reached 2 channels.");
});
