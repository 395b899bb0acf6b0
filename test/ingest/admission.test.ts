import { describe, expect, it } from "vitest";
import { MAX_LIVE, RESERVED } from "../../lib/ingest/limits.js";
import { failed, ingestRig, replyFailed, replySucceeded, succeeded } from "../support/ingest.js";

const ALERT = "told open: every model failed in 3 runs in a row";
const junk = (count, make, prefix = "job") => Array.from({ length: count }, (_, index) => make(`${prefix}-${index}`));
const storyOf = async (rig, name) =>
  (await rig.items()).filter(({ scope }) => scope.name === name).map(({ episodes }) => episodes.at(-1));

describe("roles that are really ids", () => {
  it("get a bounded number of counters when they only succeed, and raise no alert", async () => {
    const rig = ingestRig();

    const result = await rig.send(...junk(300, (role) => succeeded(1, { role })));

    expect(await rig.table.list("ingest#chains")).toHaveLength(MAX_LIVE.chain);
    expect([result.setAside, await rig.story()]).toEqual([[], []]);
  });

  it("keep no real role from failing and recovering, when they only succeed", async () => {
    const rig = ingestRig();
    await rig.send(failed(1), failed(2), failed(3));
    rig.now += 25 * 60;
    await rig.send(...junk(300, (role) => succeeded(1, { role })));

    await rig.send(succeeded(4));

    expect(await rig.story()).toEqual(["told recovered: every model failed in 3 runs in a row"]);
  });

  it("give way to a real role when each fails once, within the bound and with a warning", async () => {
    const rig = ingestRig();
    await rig.send(...junk(250, (role) => failed(1, { role })));

    for (const at of [2, 3, 4]) await rig.send(failed(at), ...junk(20, (role) => failed(at, { role }), `later-${at}`));

    expect(await rig.story()).toEqual([ALERT, expect.stringMatching(/^told open: .*limit of 200 roles/)]);
    expect(await rig.table.list("ingest#chains")).toHaveLength(MAX_LIVE.chain);
  });

  it("leave places for a role that was seen before, when each fails again and again", async () => {
    const rig = ingestRig();
    await rig.send(succeeded(0));
    await rig.send(...junk(250, (role) => [failed(1, { role }), failed(2, { role })]).flat());

    const unknown = await rig.send(failed(3, { role: "job-new" }));
    for (const at of [3, 4, 5]) await rig.send(failed(at));

    expect(unknown).toMatchObject({ accepted: 0, setAside: [{ limit: "chain" }] });
    expect(await rig.story()).toContain(ALERT);
  });
});

describe("services that are really ids", () => {
  it("open a bounded number of episodes, however often they fail, until their day has passed", async () => {
    const rig = ingestRig();
    for (const at of [1, 2]) await rig.send(...junk(120, (service) => replyFailed(at, { service })));

    expect(await rig.table.list("ingest#replies")).toHaveLength(MAX_LIVE.reply + RESERVED.reply);
    rig.now += 24 * 60;
    expect(await rig.send(replyFailed(3))).toMatchObject({ accepted: 1, setAside: [] });
  });

  it("do not hide the first failure of a service that has been working", async () => {
    const rig = ingestRig();
    await rig.send(replySucceeded(0));
    await rig.send(...junk(120, (service) => replyFailed(1, { service })));

    await rig.send(replyFailed(2));

    expect(await storyOf(rig, "bot")).toMatchObject([{ seq: 1 }]);
  });
});
