/** The real monitor and notifier, on the embedded DynamoDB. */
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { describe, expect, it, vi } from "vitest";
import { deployment } from "../delivery/deployment.js";

/** DynamoDB bills a consistent read by the 4 KB, and at least one unit. */
async function readUnits(work) {
  const send = vi.spyOn(DynamoDBClient.prototype, "send");
  await work();
  const answers = await Promise.all(send.mock.results.map(({ value }) => value));
  const reads = answers.filter((_, call) => /^(Query|GetItem)/.test(send.mock.calls[call][0].constructor.name));
  send.mockRestore();
  const bytes = ({ Item, Items }) => JSON.stringify(Items ?? Item ?? "").length;
  return reads.reduce((units, answer) => units + Math.ceil(bytes(answer) / 4096), 0);
}

describe("an hour after a storm of 400 episodes ended", () => {
  it("a tick reads no more than without it, status has the history, and nothing is sent again", async () => {
    const rig = await deployment({ ops: { type: "webhook" } });
    const blocks = Array.from({ length: 400 }, (_, index) => `Block${index}`);
    await rig.tick(0);
    const without = await readUnits(() => rig.tick(1));
    await rig.fail(blocks);
    await rig.tick(2);
    await rig.recover(blocks);
    await rig.tick(3);
    const rightAfter = await readUnits(() => rig.tick(4));

    await rig.tick(22, 23, 24, 25);
    const anHourAfter = await readUnits(() => rig.tick(62));

    expect(rightAfter).toBeGreaterThan(10 * without);
    expect(anHourAfter).toBeLessThanOrEqual(1.25 * without);
    expect(rig.heard("ops")).toHaveLength(800);
    expect((await rig.monitor({ action: "status" })).history).toHaveLength(20);
  }, 240_000);
});

describe("an episode that is over", () => {
  it("stays out of the archive until a broken channel has sent it", async () => {
    const rig = await deployment({ ops: { type: "webhook" } });
    await rig.tick(0);
    await rig.rotate("ops", "");
    await rig.fail("Writer");
    await rig.recover("Writer");
    await rig.tick(1, 30, 60);

    await rig.rotate("ops", rig.services.ops.url);
    await rig.tick(90);

    expect(rig.heard("ops")).toEqual(["resolved Writer"]);
  });
});

describe("an alert that no route takes", () => {
  it("is named by status and fails doctor, until there is a fallback", async () => {
    const billing = { type: "webhook", route: { blocks: "Billing*" } };
    const rig = await deployment({ billing });
    const routes = async () =>
      (await rig.monitor({ action: "doctor" })).findings.find(({ check }) => check === "Routes");
    expect(await routes()).toMatchObject({ status: "warning", detail: expect.stringContaining("block alerts") });

    await rig.fail(["Writer", "BillingRun"]);
    expect((await rig.monitor({ action: "status" })).message).toContain("No channel gets the alerts of Writer.");
    expect(await routes()).toMatchObject({ status: "failed", detail: expect.stringContaining("Writer") });

    await rig.deploy({ billing, rest: { type: "webhook", route: { fallback: true } } });
    expect(await routes()).toMatchObject({ status: "ok" });
  });
});
