import { execFile, execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { startScriptedModel } from "../../lib/local/repair/scripted-model.js";
import { built } from "../../lib/stack/assets.js";
import { hasSandbox, javascriptRepository, temporaryFolder } from "../support/repositories.js";

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

function repair(...args: string[]) {
  return new Promise((resolve) => {
    execFile(process.execPath, [built("cli.js"), "repair", ...args], { cwd: folder }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr, json: () => JSON.parse(stdout) }),
    );
  });
}

describe("repair demo", () => {
  it.each([
    [[], "tested", /tested fix is in the branch/],
    [["--scenario", "good-fix"], "verified", /0% \(0\/9\d\) in the canary, 57%/],
    [["--scenario", "bad-canary"], "rolled_back", /verdict is fail.*toUpperCase/],
    [["--scenario", "denied"], "failed", /Denied by demo-security/],
  ])("%j ends as %s, and says that the model is scripted", async (args, state, reason) => {
    const { code, json, stderr } = await repair("demo", "--json", ...args);

    expect([code, stderr]).toEqual([0, expect.stringContaining("scripted")]);
    const { repository, published } = json();
    expect(json()).toMatchObject({ state, reason: expect.stringMatching(reason) });
    execFileSync("git", ["switch", "--quiet", published.branch], { cwd: repository });
    expect(String(execFileSync(process.execPath, ["--test"], { cwd: repository }))).toMatch(/pass 2/);
    rmSync(dirname(repository), { recursive: true });
  });
});

describe("repair locate", () => {
  it("ranks the files of a repository, or of a plain folder, with no config", async () => {
    const repository = javascriptRepository();
    writeFileSync(join(folder, "report.txt"), `\uFEFF\r\n${repository.bug.text.replaceAll("\n", "\r\n")}`);
    const locate = (...more) => repair("locate", "--repo", repository.path, "--error-file", "report.txt", ...more);

    const inRepository = await locate("--json");
    rmSync(join(repository.path, ".git"), { recursive: true });
    const inFolder = await locate();
    repository.remove();

    expect(inRepository.json()).toEqual({ files: ["src/stats.js", "src/blocks.js"] });
    expect(inFolder.stdout).toMatch(/src.stats.js:2 +the stack trace/);
    expect(await locate()).toMatchObject({ code: 2, stderr: expect.stringContaining("There is no folder") });
  });
});

describe("repair run", () => {
  it("fails, is listed and exported, and leaves a branch when it is retried", async () => {
    const repository = javascriptRepository();
    const model = await startScriptedModel(["I would rather not.", repository.goodFix]);
    const steps = [
      "collect",
      "locate",
      "fix\n    config: { attempts: 1, turns: 1 }",
      "test\n    config: { command: node --test }",
      "publish",
    ];
    writeFileSync(
      join(folder, "pipeline.yaml"),
      `name: mine\nversion: 2\nsteps:\n${steps.map((step) => `  - skill: ${step}\n`).join("")}`,
    );
    writeFileSync(
      join(folder, "config.json"),
      JSON.stringify({ repair: { models: model.settings, pipeline: "pipeline.yaml" } }),
    );
    const local = [
      "--config",
      "config.json",
      "--state",
      "state",
      "--repo",
      repository.path,
      "--json",
      ...(hasSandbox ? [] : ["--allow-unsandboxed"]),
    ];

    const failed = await repair("run", ...local, "--error", repository.bug.text);
    const { id, pipeline } = failed.json();
    const retried = await repair("retry", id, ...local);
    const [listed, bulk, graph] = await Promise.all([
      repair("list", "--state", "state"),
      repair("show", id, "--state", "state", "--bulk", "audit"),
      repair("graph", "--config", "config.json", "--json"),
    ]);

    expect([failed.code, retried.code]).toEqual([1, 0]);
    expect(retried.stderr).toMatch(/on the untouched commit, for up to 20.*\n.*Testing the model's patch/);
    expect(repository.git("show", `${retried.json().published.branch}:src/stats.js`)).toContain("values.length === 0");
    expect(repository.git("status", "--porcelain")).toBe("");
    expect(listed.stdout).toMatch(/-2 +tested, published.*\n.*-1 +failed/);
    expect(bulk.stdout.split("\n", 2).map((line) => JSON.parse(line))).toMatchObject([
      { create: { _index: "audit" } },
      { "@timestamp": expect.stringMatching(/Z$/), run: id, role: "collector", type: "transition", to: "triaged" },
    ]);
    expect(graph.json().versionId).toBe(pipeline.versionId);

    const gated = readFileSync(join(folder, "pipeline.yaml"), "utf8").replace(
      "publish",
      "publish\n    approval: { groups: lead }",
    );
    writeFileSync(join(folder, "pipeline.yaml"), gated);
    expect(await repair("run", ...local, "--error", "Boom")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("needs approval"),
    });
    await model.close();
    repository.remove();
  });
});
