import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { branchHead } from "../../../lib/repair/jobs/branch-head.js";
import { startGitHub } from "../../support/github.js";
import { jobBench } from "../../support/jobs.js";
import { javascriptRepository } from "../../support/repositories.js";

const { keep, folder, run, attempt, store, environment } = jobBench();
const local = keep(javascriptRepository());
const { bug, goodFix, badFix, settings, git } = local;
const ranges = [{ start_line: 1, end_line: 3 }];
const conversations = [{ contributor: { type: "ai", model_id: "some/model" }, ranges }];
git("notes", "--ref=agent-traces", "add", "-m", JSON.stringify({ files: [{ path: "src/stats.js", conversations }] }));
local.commit({ ".gitattributes": "*.js filter=spy diff=spy\n" });
const github = keep(await startGitHub(local.path));
const tokens = { READ: github.readToken, WRITE: github.writeToken, WRONG: "wrong" };

const checkout = await run("checkout", { repository: github.repository, token: { env: "READ" }, bug }, tokens);
const test = await run("test", { base: checkout.base, proposal: goodFix, settings, allowUnsandboxed: true });
const request = { bug, checkout, proposal: goodFix, test, at: Date.UTC(2026, 11, 1) };
const remote = { ...request, repository: github.repository, token: { env: "WRITE" } };
const pullsOf = (runId: string) => github.pulls.filter(({ head }) => head === `blockwatch/${runId}`);

describe("on GitHub", () => {
  it("a replay makes the same commit and no second pull request, even when the first was closed", async () => {
    const first = await run("publish", remote, tokens);
    pullsOf("run-1")[0].state = "closed";
    const second = await run("publish", remote, tokens);

    expect(second).toMatchObject({ commit: first.commit, pullRequest: first.pullRequest });
    expect(pullsOf("run-1")).toMatchObject([{ base: "main", title: "Fix TypeError in average" }]);
    expect(await branchHead(github.repository, first.branch, github.readToken)).toBe(first.commit);
    expect(await branchHead(github.repository, "gone", github.readToken)).toBeUndefined();
    expect(github.git("rev-parse", `${first.commit}^{tree}`)).toBe(test.tree);
    for (const part of [
      bug.title,
      "42 times",
      "The line in the stack trace:",
      "src/stats.js:2",
      "Test Author",
      "some/model",
      "ScoreBlock.run",
      "exit code 1",
    ])
      expect(pullsOf("run-1")[0].body).toContain(part);
    expect(JSON.stringify([checkout, first])).not.toMatch(/ghp_|Authorization/);
  });

  it("names the files and functions of the diff, and not the place where locating looked", async () => {
    const edits = [
      { path: "src/blocks.js", search: "return average", replace: "if (!scores.length) return 0;\n    return average" },
    ];
    const content = goodFix.test.content.replace("{ average }", "{ ScoreBlock }").replace("stats.js", "blocks.js");
    const proposal = {
      ...goodFix,
      edits,
      test: { ...goodFix.test, content: `${content}const average = new ScoreBlock().run;\n` },
    };
    const test = await run("test", { base: checkout.base, proposal, settings, allowUnsandboxed: true });

    await run("publish", { ...remote, runId: "elsewhere", proposal, test }, tokens);

    const [{ title, body }] = pullsOf("elsewhere");
    const account = body.slice(body.indexOf("## Change"), body.indexOf("## Tests"));
    expect([checkout.location.file, title]).toEqual(["src/stats.js", "Fix TypeError in ScoreBlock.run"]);
    expect(account).toContain("src/blocks.js (+1 -0): ScoreBlock.run");
    expect(account).toContain("Whether a test reaches it is not known");
    expect(account).not.toMatch(/stats\.js|Blame/);
  });

  it("a lost answer or a rate limit still ends in one pull request", async () => {
    github.faults.rateLimited = true;
    const limited = await attempt("publish", { ...remote, runId: "lost" }, tokens);
    Object.assign(github.faults, { rateLimited: false, lostAnswers: 1 });
    await run("publish", { ...remote, runId: "lost" }, tokens);

    expect(limited).toMatchObject({ ok: false, retryable: true });
    expect(pullsOf("lost")).toHaveLength(1);
  });

  it("strangers' text stays text, and the body stays within GitHub's limit", async () => {
    const hostile = "````\n@everyone closes #1 [skip ci] ![x](https://example.com/x)\r`````\n</details>";
    const report = { ...bug, issue: 7, title: hostile, text: hostile.repeat(2000) };

    const { commit } = await run(
      "publish",
      { ...remote, runId: "text", bug: report, proposal: { ...goodFix, summary: hostile } },
      tokens,
    );

    const [{ title, body }] = pullsOf("text");
    const live = [
      title,
      body.replace(/^````text\n[\s\S]*?^ {0,3}`{4,}$/gm, ""),
      github.git("log", "-1", "--format=%B", commit),
    ].join();
    expect(live).not.toMatch(/@everyone|#1\b|\[skip ci\]|https:/);
    expect(live).toContain("Fixes #7.");
  });

  it("a branch with someone else's commit is left alone", async () => {
    github.git("branch", "blockwatch/taken", "main~1");

    expect(await attempt("publish", { ...remote, runId: "taken" }, tokens)).toMatchObject({
      ok: false,
      retryable: false,
    });
    expect(github.git("rev-parse", "blockwatch/taken")).toBe(github.git("rev-parse", "main~1"));
  });

  it.each([
    ["the read token", { token: { env: "READ" } }, /403/],
    ["a wrong token", { token: { env: "WRONG" } }, /token's permissions/],
    ["a patch that was not the one tested", { proposal: badFix }, /other than the one/],
    ["a patch that failed", { test: { ...test, verdict: "suite_fails" } }, /did not pass/],
    ["a forbidden edit", { protect: ["src/*"] }, /protected/],
  ])("nothing is published with %s", async (_, fields, error) => {
    const result = await attempt("publish", { ...remote, runId: "never", ...fields }, tokens);

    expect(result).toMatchObject({ ok: false, retryable: false, error: expect.stringMatching(error) });
    expect(github.git("branch", "--list", "blockwatch/never")).toBe("");
  });
});

it("locally, leaves a branch, disturbs no work in progress, and runs no hook or filter", async () => {
  local.write({ "src/blocks.js": "staged" });
  git("add", "src/blocks.js");
  local.write({ "src/stats.js": "unsaved" });
  const marker = join(folder(), "ran");
  for (const hook of ["reference-transaction", "post-checkout", "pre-commit", "post-index-change"]) {
    local.write({ [`.git/hooks/${hook}`]: `#!/bin/sh\ntouch ${marker}\n` });
    chmodSync(join(local.path, ".git/hooks", hook), 0o755);
  }
  for (const key of ["filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv", "core.fsmonitor"])
    git("config", key, `touch ${marker}`);
  const state = () => [local.read(".git/HEAD"), local.read(".git/index"), local.read("src/stats.js")];
  const before = state();
  const repository = { path: local.path };

  const own = await run("checkout", { repository, bug });
  const first = await run("publish", { ...request, repository, checkout: own });
  const second = await run("publish", { ...request, repository, checkout: own });

  expect(existsSync(marker)).toBe(false);
  expect(state()).toEqual(before);
  expect([second.commit, await branchHead(repository, first.branch)]).toEqual([first.commit, first.commit]);
  expect(git("cat-file", "blob", `${first.branch}:src/stats.js`)).toContain("values.length === 0");
});

describe("deploying with commands", async () => {
  const { fix } = await run("publish", { ...remote, runId: "deploy" }, tokens);
  function deployer(runId: string, overrides = {}) {
    const log = join(folder(), "log");
    const count = (place: string) => `$(grep -c '=== 0' ${place}/src/stats.js || true)`;
    const script = `echo $BLOCKWATCH_ACTION $BLOCKWATCH_COMMIT $BLOCKWATCH_WEIGHT ${count(".")} ${count("$BLOCKWATCH_SOURCE")} >> $LOG`;
    const config = { canary: script, promote: script, rollback: script, env: { LOG: log }, ...overrides };
    const act = (action) =>
      attempt("deploy", { runId, action, target: { skill: "command", config }, base: checkout.base, fix });
    return { act, log: () => readFileSync(log, "utf8").trim().split("\n") };
  }

  it("runs each script once, from the base commit, with the patched files beside it", async () => {
    const { act, log } = deployer("once");

    for (const action of ["canary", "canary", "promote", "promote", "rollback", "rollback"]) await act(action);

    expect(log()).toEqual(["canary", "promote", "rollback"].map((action) => `${action} ${fix.commit} 0.1 0 1`));
  });

  it("reports a script that fails partway, and promotes nothing that was rolled back", async () => {
    const { act } = deployer("failing", { canary: "echo no capacity\nfalse\ntrue" });

    expect(await act("canary")).toMatchObject({ ok: false, error: expect.stringContaining("no capacity") });
    expect((await act("rollback")).ok).toBe(true);
    expect(await act("promote")).toMatchObject({ ok: false, retryable: false });
  });
});

it("the job's program reads a request and writes a result, for a failure too", async () => {
  const { artifacts } = environment();
  const repository = { path: local.path, branch: "absent" };
  await artifacts.put("in.json", JSON.stringify({ job: "checkout", runId: "r", timeoutMs: 60_000, repository, bug }));

  execFileSync(process.execPath, ["--import=tsx", "bin/repair-job.ts", store, "in.json", "out.json"]);

  const result = JSON.parse(String(await artifacts.get("out.json")));
  expect(result).toMatchObject({ ok: false, retryable: false, error: expect.stringContaining("no commit on absent") });
  expect(result.activity).not.toEqual([]);
});
