import { describe, expect, it } from "vitest";
import { archiveDelivered, MAX_ARCHIVED_PER_TICK } from "../../lib/episodes/archive.js";
import { postNotice } from "../../lib/episodes/notice.js";
import { itemStore } from "../../lib/episodes/store.js";
import { memoryTable } from "../../lib/runtime/memory-table.js";
import { evidence, failing, healthy, recorderRig } from "../support/episodes.js";
import { minute } from "../support/ingest.js";

async function ended(table = memoryTable()) {
  const rig = recorderRig({}, table);
  await rig.record(0, failing());
  await rig.record(5, healthy);
  return rig;
}
const archive = async (table, at, { undelivered = [], items = undefined } = {}) =>
  archiveDelivered(table, items ?? (await itemStore(table).all()), new Set(undelivered), minute(at));
const live = async (table) => (await table.list("episodes")).map(({ id }) => id);

describe("archiving", () => {
  it("waits for 20 minutes after the end, and for every channel", async () => {
    const { table } = await ended();

    await archive(table, 24);
    await archive(table, 25, { undelivered: ["block:Writer"] });
    expect(await live(table)).toEqual(["block:Writer"]);

    await archive(table, 25);
    expect(await live(table)).toEqual([]);
  });

  it("takes a bounded number of items in one tick", async () => {
    const table = memoryTable();
    for (let id = 0; id < MAX_ARCHIVED_PER_TICK + 3; id++) {
      await postNotice(table, { kind: "test", id: `${id}`, name: "Test", severity: "info", evidence: evidence() }, 0);
    }

    await archive(table, 30);

    expect(await live(table)).toHaveLength(3);
  });

  it("leaves an item that opens again between the copy and the delete", async () => {
    const memory = memoryTable();
    const rig = await ended(memory);
    const put = async (rows) => {
      await memory.put(rows);
      await rig.record(30, failing());
    };

    await archive({ ...memory, put }, 30);

    expect((await rig.episodes(30)).map(({ number, end }) => [number, end?.outcome])).toEqual([
      [1, "recovered"],
      [2, undefined],
    ]);
  });

  it("leaves a later episode alone when a slow tick comes to delete the earlier one", async () => {
    const memory = memoryTable();
    const rig = await ended(memory);
    const slowDelete = async (row) => {
      await archive(memory, 30);
      await rig.record(30, failing());
      await rig.record(31, { state: "acknowledged" });
      return memory.delete(row);
    };

    await archive({ ...memory, delete: slowDelete }, 30);

    expect(await live(memory)).toEqual(["block:Writer"]);
  });
});

describe("after an item was archived", () => {
  it("the next episode numbers on, and the history has both", async () => {
    const rig = await ended();
    await archive(rig.table, 30);

    await rig.record(40, failing());
    expect((await itemStore(rig.table).get("block:Writer")).episodes).toMatchObject([{ number: 2 }]);
    await rig.record(45, healthy);
    await archive(rig.table, 70);

    expect((await rig.episodes(70)).map(({ number }) => number)).toEqual([1, 2]);
  });

  it.each([
    ["old failures", failing({ lastFailureAt: minute(4) })],
    ["trouble that its episode covers", { ...failing(), state: "over", startedAt: minute(0), stoppedAt: minute(4) }],
  ])("%s open nothing", async (_name, observation) => {
    const rig = await ended();
    await archive(rig.table, 30);

    await rig.record(40, observation);

    expect(await live(rig.table)).toEqual([]);
  });

  it("a notice is not posted again", async () => {
    const table = memoryTable();
    const notice = { kind: "repair", id: "run/stalled", name: "Repair", severity: "info", evidence: evidence() };
    await postNotice(table, notice, minute(0));
    await archive(table, 30);

    await postNotice(table, notice, minute(31));

    expect(await live(table)).toEqual([]);
  });
});
