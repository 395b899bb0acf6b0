import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { deployRepair, startWorld, statesOf, type World } from "../../support/repair.js";
import { hasSandbox } from "../../support/repositories.js";

let world: World;
beforeAll(async () => {
  world = await startWorld();
});
afterAll(() => world.close());

describe("from a bug to a pull request", () => {
  it("gives a failed patch back to the model, and ends at one pull request", async () => {
    const { badFix, goodFix } = world.repository;
    const repair = await deployRepair(world, { replies: [badFix, goodFix], pipeline: { channels: "eng" } });

    const run = await repair.execute();

    expect(statesOf(run).join(" ")).toBe("triaged locating located fixing fixed testing fixing fixed testing tested");
    expect(run).toMatchObject({ finished: true, pipeline: { versionId: expect.stringMatching(/^[0-9a-f]{12}$/) } });
    expect(repair.model.prompts[1]).toContain("averages [1, 3]");
    expect(world.github.pulls).toHaveLength(1);
    expect(await repair.notices()).toMatchObject([
      { severity: "info", audience: ["eng"], links: [{ url: world.github.pulls[0].html_url }] },
    ]);
    expect(run.messages.map(({ sender, type, receiver }) => `${sender} ${type} ${receiver}`)).toEqual([
      "collector bug locator",
      "locator location fixer",
      "fixer patch tester",
      "tester rejection fixer",
      "fixer patch tester",
      "tester evidence deployer",
      "deployer pull_request auditor",
    ]);
    expect([...new Set(run.timeline.map(({ type }) => type))]).toEqual(
      expect.arrayContaining(["command", "file", "model"]),
    );
    expect(JSON.stringify(run)).not.toContain(world.github.writeToken);
  });

  it("lets the model search, read and run a test first, and records each step", async () => {
    const { goodFix } = world.repository;
    const replies = [
      { tool: "search", text: "ScoreBlock" },
      { tool: "read", path: "test/stats.test.js" },
      { tool: "test", ...goodFix.test },
      { tool: "test", path: "test/stats.test.js", edits: goodFix.edits },
      goodFix,
    ];
    const repair = await deployRepair(world, { replies });

    const run = await repair.execute();

    expect(repair.model.prompts[4]).toMatch(
      /src.blocks.js:3: export class[\s\S]*lines 1 to[\s\S]*Reduce of empty array[\s\S]*Exit code 1[\s\S]*Exit code 0[\s\S]*8 replies and 1 test run left/,
    );
    expect(run).toMatchObject({ state: "tested", reflection: { bottlenecks: [] } });
    expect(run.timeline.filter(({ type }) => type === "model")).toHaveLength(5);
    expect(run.timeline.map(({ command, message }) => command ?? message)).toEqual(
      expect.arrayContaining([
        "On the untouched commit, 1 test passed.",
        "search ScoreBlock",
        "node --test test/stats.test.js",
      ]),
    );
  });

  it("ends an attempt that never proposes, and runs no test past a gate", async () => {
    const steps = { fix: { config: { attempts: 1, turns: 3 } }, test: { approval: { groups: "lead" } } };
    const repair = await deployRepair(world, { replies: [{ tool: "test", ...world.repository.goodFix.test }], steps });

    const run = await repair.execute();

    expect(run.reason).toContain("used all its turns");
    expect(repair.model.prompts).toHaveLength(3);
    expect([...repair.requests.values()].map(({ job }) => job)).toEqual(["checkout", "setup"]);
  });

  it.each([{ install: "exit 1" }, { command: "true" }])(
    "spends no token and blames no patch with %j",
    async (config) => {
      const repair = await deployRepair(world, { steps: { test: { config } } });

      const run = await repair.execute();

      expect(run).toMatchObject({ state: "failed", reason: expect.stringMatching(/^Set-up error/) });
      expect([repair.model.prompts, run.reflection.lessons, run.reflection.lastGoodStep]).toEqual([[], [], "locate"]);
    },
  );

  it("retries a run that was located before briefings held the sources", async () => {
    const { badFix, goodFix } = world.repository;
    const repair = await deployRepair(world, {
      replies: [badFix, goodFix],
      steps: { fix: { config: { attempts: 1 } } },
    });
    await repair.execute();
    const { artifacts } = repair.services;
    const { get } = artifacts;
    artifacts.get = async (key) =>
      key.endsWith("briefing.json") ? JSON.stringify({ ...JSON.parse(await get(key)), sources: undefined }) : get(key);

    expect((await repair.retry()).state).toBe("tested");
  });

  it("names the write token to the publish job alone", async () => {
    const repair = await deployRepair(world);

    await repair.execute();

    const tokens = [...repair.requests.values()].map(({ job, ...request }) => [
      job,
      JSON.stringify(request).match(/READ|WRITE/g),
    ]);
    expect(tokens).toEqual([
      ["checkout", ["READ"]],
      ["setup", null],
      ["test", null],
      ["publish", ["WRITE"]],
    ]);
  });

  it("stops when the attempts are used up, and a retry learns from them without locating again", async () => {
    const { badFix, goodFix } = world.repository;
    const repair = await deployRepair(world, {
      replies: [badFix, goodFix],
      steps: { fix: { config: { attempts: 1 } } },
    });

    const failed = await repair.execute();
    expect(failed).toMatchObject({ state: "failed", reason: expect.stringContaining("No patch passed in 1 attempt") });
    expect(failed.reflection).toMatchObject({
      lastGoodStep: "locate",
      lessons: [expect.stringContaining("was rejected")],
    });
    expect(world.github.pulls).toEqual([]);
    const retried = await repair.retry();

    expect(retried.state).toBe("tested");
    expect(repair.model.prompts[1]).toContain("return 0;");
    expect([...repair.requests.values()].map(({ job }) => job)).toEqual([
      "checkout",
      "setup",
      "test",
      "setup",
      "test",
      "publish",
    ]);
    await expect(repair.retry()).rejects.toThrow("did not fail");
  });

  it("alerts at once, and once, when the model edits a forbidden path", async () => {
    const forbidden = {
      ...world.repository.goodFix,
      edits: [{ path: ".github/workflows/ci.yml", search: "", replace: "on: push" }],
    };
    const repair = await deployRepair(world, {
      replies: [forbidden],
      pipeline: { onFailure: "record", channels: "eng" },
    });

    const run = await repair.execute();

    expect(run.state).toBe("failed");
    expect(run.timeline.filter(({ type }) => type === "security").map(({ message }) => message)).toEqual([
      ...(hasSandbox ? [] : [expect.stringContaining("runs without a sandbox")]),
      ...Array(3).fill(expect.stringContaining("Refused a forbidden edit")),
    ]);
    expect(await repair.notices()).toMatchObject([{ kind: "security", severity: "warning", audience: undefined }]);
    expect([...repair.requests.values()].map(({ job }) => job)).toEqual(["checkout", "setup"]);
  });

  it("stops asking the model when the run's tokens are spent", async () => {
    const config = { attempts: 10, maxTokens: 3000, maxOutputTokens: 256 };
    const repair = await deployRepair(world, { replies: ["no JSON here ".repeat(50)], steps: { fix: { config } } });

    const run = await repair.execute();

    expect(run.reason).toMatch(/tokens/);
    expect(repair.model.prompts.length).toBeGreaterThan(0);
    expect(run.reflection.tokens).toBeLessThanOrEqual(3000);
  });

  it("tries a failing job again after the delay, as often as allowed, and calls that a bottleneck", async () => {
    const repair = await deployRepair(world, { steps: { locate: { retries: 3, delay: "10s" } } });
    repair.services.jobs.result = async () => ({ ok: false, error: "GitHub is down.", retryable: true, activity: [] });

    const run = await repair.execute();

    expect(run).toMatchObject({ state: "failed", reason: "GitHub is down.", elapsedMilliseconds: 30_000 });
    expect(run.reflection).toMatchObject({ bottlenecks: [{ step: "locate", retries: 3 }], lastGoodStep: "collect" });
  });

  it("gives up on a job that never answers, and suggests a longer timeout", async () => {
    const repair = await deployRepair(world);
    repair.services.jobs.result = async () => undefined;

    const run = await repair.execute();

    expect(run.reason).toContain("gave no result");
    expect(run.reflection.suggestions).toMatchObject([{ step: "locate", timeout: 30 * 60_000 }]);
  });

  it("finds the same pull request when a retry follows a publish whose answer was lost", async () => {
    const repair = await deployRepair(world, { pipeline: { retries: 0 } });
    const { result } = repair.services.jobs;
    repair.services.jobs.result = async (started) =>
      started.job === "publish"
        ? { ok: false, error: "The build died.", retryable: true, activity: [] }
        : result(started);
    expect((await repair.execute()).reflection.lastGoodStep).toBe("test");
    repair.services.jobs.result = result;

    expect((await repair.retry()).state).toBe("tested");

    expect(world.github.pulls).toHaveLength(1);
    expect(repair.model.prompts).toHaveLength(1);
  });

  it("passes mapped values on", async () => {
    const steps = {
      fix: { output: { why: "$.summary" } },
      test: { input: { WHY: "$.why", FILES: "$.patch.edits[*].path" } },
    };
    const repair = await deployRepair(world, { steps });

    await repair.execute();

    const { env } = [...repair.requests.values()].find(({ job }) => job === "test").settings;
    expect(env).toEqual({ WHY: world.repository.goodFix.summary, FILES: '["src/stats.js"]' });
  });

  it("leaves a run alone that another execution has", async () => {
    const repair = await deployRepair(world);
    const first = await repair.execute();

    expect(await repair.execute("second")).toEqual(first);
  });
});
