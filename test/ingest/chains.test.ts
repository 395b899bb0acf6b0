import { describe, expect, it } from "vitest";
import { silenceStore } from "../../lib/episodes/store.js";
import { ingestEvents } from "../../lib/ingest/ingest.js";
import { ownWords } from "../../lib/redaction/redacted.js";
import { failed, ingestRig, minute, succeeded } from "../support/ingest.js";

const streak = (length) => `every model failed in ${length} runs in a row`;
const three = (from) => [failed(from), failed(from + 1), failed(from + 2)];

describe("a streak of exhausted runs", () => {
  it("opens one episode at the threshold, and wakes the channels once", async () => {
    const rig = ingestRig();
    await rig.send(failed(1), failed(2));
    expect(await rig.story()).toEqual([]);

    await rig.send(failed(3));
    await rig.send(failed(4));

    expect(await rig.episodes()).toMatchObject([{ seq: 1, startedAt: minute(1), evidence: { summary: streak(4) } }]);
    expect(rig.wakes).toBe(1);
  });

  it("counts only runs that have attempts and no good one", async () => {
    const rig = ingestRig({ chains: { threshold: 1 } });
    const bad = { provider: "a", model: "m", ok: false };

    const result = await rig.send(
      failed(1, { attempts: [] }),
      failed(2, { attempts: undefined }),
      failed(3, { attempts: [...Array(30).fill(bad), { ...bad, ok: true }] }),
    );

    expect(result).toMatchObject({ accepted: 0, ignored: 3, setAside: [] });
    expect(await rig.story()).toEqual([]);
  });

  it("counts a run once, whatever time its repeats carry, even after a success", async () => {
    const rig = ingestRig();
    await rig.send(failed(1, { runId: "a" }), failed(2, { runId: "a" }), failed(3, { runId: "b" }), succeeded(4));
    await rig.send(failed(5, { runId: "a" }), failed(6, { runId: "b" }), failed(7), failed(8));

    expect(await rig.story()).toEqual([]);
  });

  it("keeps apart run ids that redaction would make equal", async () => {
    const rig = ingestRig({ redact: { patterns: ["job-\\d+"] } });

    await rig.send(...[1, 2, 3].map((at) => failed(at, { runId: `job-${at}` })));

    expect(await rig.story()).toEqual([`told open: ${streak(3)}`]);
  });

  it("is per role, which is 'default' when absent", async () => {
    const rig = ingestRig();

    await rig.send(failed(1), failed(2), ...[3, 4, 5].map((at) => failed(at, { role: null })));

    expect((await rig.items()).map(({ scope }) => scope)).toEqual([{ kind: "chain", id: "default", name: "default" }]);
  });

  it("is one for a role however its accents are encoded", async () => {
    const rig = ingestRig();

    await rig.send(failed(1, { role: "caf\u00e9" }), ...[2, 3].map((at) => failed(at, { role: "cafe\u0301" })));

    expect(await rig.story()).toEqual([`told open: ${streak(3)}`]);
  });

  it("is ended by a success, which says how many runs failed", async () => {
    const rig = ingestRig();
    await rig.send(...three(1));

    await rig.send(failed(4), succeeded(5));

    expect(await rig.episodes()).toMatchObject([
      { seq: 2, end: { outcome: "recovered", stoppedAt: minute(5), failed: 4 } },
    ]);
  });

  it("is told even when its end comes in the same batch", async () => {
    const rig = ingestRig();

    await rig.send(succeeded(4), ...three(1));

    expect(await rig.story()).toEqual([`told recovered: ${streak(3)}`]);
  });

  it("stays exact beyond what is remembered, also when everything is reported again", async () => {
    const rig = ingestRig();
    const runs = Array.from({ length: 2_500 }, (_, index) => failed(index / 100));
    await rig.send(...runs);

    await rig.send(...runs, failed(26));

    expect(await rig.episodes()).toMatchObject([{ startedAt: minute(0), evidence: { summary: streak("2,501") } }]);
  });

  it("describes the newest run: its id, its task, and each candidate's class with what to check", async () => {
    const rig = ingestRig();
    const attempts = [
      { provider: "openai", model: "gpt", ok: false, error: "503 Service Unavailable" },
      { provider: "anthropic", model: "claude", ok: false, error: "Your credit balance is too low" },
    ];
    await rig.send(failed(2), failed(3, { task: "plan-trip", attempts, prompt: "my diary" }));

    await rig.send(failed(1));

    const [{ evidence }] = await rig.episodes();
    expect(evidence.facts).toEqual([
      { label: "Run", value: "run-3" },
      { label: "Task", value: "plan-trip" },
      { label: "openai/gpt", value: expect.stringMatching(/^upstream\b.{20}/) },
      { label: "anthropic/claude", value: "quota" },
    ]);
    expect(evidence.causes.map((cause) => cause.class)).toEqual(["quota", "upstream"]);
    expect(evidence.causes[0].hint).toContain("credit");
    expect(JSON.stringify(await rig.table.list("ingest#chains"))).not.toContain("diary");
  });
});

describe("events count by their own time", () => {
  it("lets no late success erase newer failures", async () => {
    const rig = ingestRig();
    await rig.send(failed(2), failed(3));
    await rig.send(succeeded(1));
    await rig.send(failed(4));

    await rig.send(succeeded(1.5));

    expect(await rig.story()).toEqual([`told open: ${streak(3)}`]);
  });

  it("opens nothing for failures that a known success has already ended", async () => {
    const rig = ingestRig();
    await rig.send(succeeded(10));

    await rig.send(...three(1));

    expect(await rig.story()).toEqual([]);
  });

  it("keeps the episode open when a late success only shortens its streak", async () => {
    const rig = ingestRig();
    await rig.send(...three(1), ...three(5));

    await rig.send(succeeded(4));

    expect(await rig.story()).toEqual([`told open: ${streak(3)}`]);
  });

  it("is not wedged by a success or by failures from the far future", async () => {
    const rig = ingestRig();
    const future = { at: "2099-01-01T00:00:00Z" };
    await rig.send(succeeded(0, future));
    rig.now = 40;
    await rig.send(failed(31), failed(32), failed(33, future), succeeded(0, future));
    expect(await rig.story()).toEqual([`told open: ${streak(3)}`]);

    rig.now = 50;
    await rig.send(succeeded(45));

    expect(await rig.story()).toEqual([`told recovered: ${streak(3)}`]);
  });

  it("takes events without a time or an id in the order given, and once for each delivery", async () => {
    const rig = ingestRig();
    const [bad, good] = [failed(0, { at: undefined, runId: undefined }), succeeded(0, { at: undefined })];
    const first = rig.message([bad, bad, good, bad, bad]);
    await ingestEvents(rig.deps, [first]);
    await ingestEvents(rig.deps, [first]);
    expect(await rig.story()).toEqual([]);

    await rig.send(bad);
    await ingestEvents(rig.deps, [first]);
    expect(await rig.story()).toEqual([`told open: ${streak(3)}`]);

    await rig.send(good);
    expect(await rig.story()).toEqual([`told recovered: ${streak(3)}`]);
  });
});

describe("the cooldown", () => {
  it("holds a new episode back, and the tick tells it when the hour is over", async () => {
    const rig = ingestRig();
    rig.now = 3;
    await rig.send(...three(1));
    rig.now = 13;
    await rig.send(succeeded(4), ...three(11));
    await rig.tick(62);
    expect((await rig.story())[1]).toBe(`held open: ${streak(3)}`);

    await rig.tick(63);

    expect((await rig.story())[1]).toBe(`told open: ${streak(3)}`);
  });

  it("holds although the last episode was archived, which a redelivery does not bring back", async () => {
    const rig = ingestRig();
    rig.now = 5;
    await rig.send(...three(1), succeeded(4));
    await rig.tick(30);
    await rig.send(...three(1), succeeded(4));
    expect(await rig.table.list("episodes")).toEqual([]);

    await rig.send(...three(26));
    expect(await rig.story()).toEqual([`told recovered: ${streak(3)}`, `held open: ${streak(3)}`]);

    await rig.tick(65);
    expect((await rig.episodes()).map(({ number, seq }) => [number, seq > 0])).toEqual([
      [1, true],
      [2, true],
    ]);
  });

  it("goes by the events' times for a backlog that is days old", async () => {
    const rig = ingestRig();
    rig.now = 10_000;

    await rig.send(...three(1), succeeded(4), ...three(11), succeeded(14), ...three(61), succeeded(64), ...three(71));

    expect((await rig.episodes()).map(({ seq, startedAt }) => [startedAt, seq > 0])).toEqual([
      [minute(1), true],
      [minute(61), true],
      [minute(71), false],
    ]);
  });
});

describe("with the rest of the system", () => {
  it("holds an episode under a silence", async () => {
    const rig = ingestRig();
    const silence = { id: "s", scope: "chain:plan*", reason: ownWords("work"), from: 0, until: minute(60) };
    await silenceStore(rig.table).put(new Map([["s", silence]]));

    await rig.send(...three(1));

    expect([await rig.story(), rig.wakes]).toEqual([[`held open: ${streak(3)}`], 0]);
  });

  it("reopens an episode that went quiet for a new failure, but not for a repeat", async () => {
    const rig = ingestRig();
    await rig.send(...three(1));
    await rig.tick(800);
    await rig.send(...three(1));
    expect(await rig.story()).toEqual([`told no_traffic: ${streak(3)}`]);

    await rig.send(failed(799));

    expect((await rig.story())[1]).toBe(`told open: ${streak(4)}`);
  });

  it("says nothing of a success after the episode went quiet", async () => {
    const rig = ingestRig();
    await rig.send(...three(1));
    await rig.tick(800);

    await rig.send(succeeded(799));

    expect(await rig.story()).toEqual([`told no_traffic: ${streak(3)}`]);
  });
});
