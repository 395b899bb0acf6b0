import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { listen } from "../../../lib/local/server.js";
import { onPath } from "../../../lib/repair/code/program.js";
import { readCoverage } from "../../../lib/repair/jobs/coverage.js";
import { jobBench } from "../../support/jobs.js";
import {
  hasPytest,
  hasSandbox,
  javascriptRepository,
  pythonRepository,
  typescriptRepository,
} from "../../support/repositories.js";

const { keep, folder, run, attempt } = jobBench();

async function opened(repository) {
  const { path, bug, goodFix, settings } = keep(repository);
  const { base } = await run("checkout", { repository: { path }, bug });
  const withTest = (content: string) => ({ ...goodFix, test: { ...goodFix.test, content } });
  return { ...repository, withTest, request: { base, proposal: goodFix, settings, dependenciesFrom: path } };
}
const { request, goodFix, withTest } = await opened(javascriptRepository());
const withEdit = (replace: string) => ({ ...goodFix, edits: [{ ...goodFix.edits[0], replace }] });
const fix = goodFix.edits[0].replace;

describe.skipIf(!hasSandbox)("the test job", () => {
  it.each([
    ["does_not_reproduce", withTest('import { test } from "node:test"; test("t", () => {});')],
    ["broken_reproduction", withTest("this is not JavaScript")],
    ["still_fails", withEdit("return 1;")],
    ["does_not_apply", { ...goodFix, edits: [{ path: "src/stats.js", search: "nowhere", replace: "" }] }],
  ])("gives the verdict %s", async (verdict, proposal) => {
    const output = await run("test", { ...request, proposal });

    expect([output.verdict, output.tree]).toEqual([verdict, undefined]);
  });

  it("applies the guard itself, and runs nothing that it refuses", async () => {
    const proposal = { ...goodFix, edits: [{ path: "test/stats.test.js", search: "2", replace: "0" }] };

    const { verdict, runs, activity } = await run("test", { ...request, proposal });

    expect([verdict, runs]).toEqual(["forbidden", []]);
    expect(activity).toContainEqual(expect.objectContaining({ type: "security", severity: "high" }));
  });

  it("refuses an edit to the script that runs the suite", async () => {
    const settings = { command: "node src/blocks.js" };
    const proposal = { ...goodFix, edits: [{ path: "src/blocks.js", search: "export", replace: "" }] };

    expect((await run("test", { ...request, settings, proposal })).verdict).toBe("forbidden");
  });

  it("refuses a patch that rewrites an existing test as it runs", async () => {
    const proposal = withTest(
      `${goodFix.test.content}\n(await import("node:fs")).writeFileSync("test/stats.test.js", "");`,
    );

    expect((await run("test", { ...request, proposal })).verdict).toBe("forbidden");
  });

  it("kills a test that hangs", async () => {
    await run("setup", { ...request, file: "src/stats.js" });

    const output = await run("test", {
      ...request,
      proposal: withTest("setInterval(() => {}, 1000);"),
      timeoutMs: 4000,
    });

    expect(output).toMatchObject({ verdict: "timed_out", runs: [{ stage: "before", exitCode: null }] });
  });

  it("hides the job's variables, its home folder, the user's untracked files and the network", async () => {
    const home = folder();
    const own = await opened(javascriptRepository());
    writeFileSync(join(home, "key"), "private");
    own.write({ ".env": "private", "node_modules/lent/index.js": "original" });
    let calls = 0;
    const server = keep(await listen(createServer((_, response) => response.end(String(++calls)))));
    const probe = `const fs = await import("node:fs");
      const can = async (act) => { try { return Boolean(await act()); } catch { return false; } };
      console.log("SEEN", [process.env.JOB_SECRET !== undefined, fs.existsSync("${home}/key"), fs.existsSync(".env"),
        await can(() => fetch("${server.endpoint}")), await can(() => !fs.writeFileSync("node_modules/lent/index.js", "")),
        fs.existsSync("node_modules/lent/index.js")].join());`;

    const { runs } = await run(
      "test",
      { ...own.request, proposal: withTest(probe) },
      { HOME: home, JOB_SECRET: "private" },
    );

    expect(runs[0].output).toContain("SEEN false,false,false,false,false,true");
    expect([calls, own.read("node_modules/lent/index.js")]).toEqual([0, "original"]);
  });

  it("installs with a network before the model's code is there, and lends what it made", async () => {
    const server = keep(await listen(createServer((_, response) => response.end("module.exports = 0"))));
    const download = `node -e 'fetch("${server.endpoint}").then((r) => r.text()).then(console.log)'`;
    const install = `test ! -e ${goodFix.test.path} && mkdir -p node_modules/zero && ${download} > node_modules/zero/index.js`;
    const proposal = withTest(`import "zero";\n${goodFix.test.content}`);

    const output = await run("test", { base: request.base, proposal, settings: { install } });

    expect(output).toMatchObject({ verdict: "passed", runs: [{}, {}, { command: "npm test" }] });
  });

  it("holds a patch to the coverage floor", async () => {
    const proposal = withEdit(`${fix}\n}\nexport function unused() {\n${"  average([]);\n".repeat(20)}`);
    const command =
      "node --test --experimental-test-coverage --test-reporter=tap --test-reporter-destination=stdout --test-reporter=lcov --test-reporter-destination=lcov.info";
    const settings = { command, coverage: { floor: 0.9, report: "lcov.info" } };

    expect(await run("test", { ...request, settings })).toMatchObject({ verdict: "passed", coverage: 1 });
    expect((await run("test", { ...request, settings, proposal })).verdict).toBe("low_coverage");
  });

  it("blames a missing runner on the setup, not on the model", async () => {
    const result = await attempt("test", { ...request, settings: { reproduce: "no-such-runner {file}" } });

    expect(result).toMatchObject({ ok: false, retryable: false, error: expect.stringContaining("install command") });
  });

  it("takes a Vitest file that cannot load for no reproduction", async () => {
    const vitest = await opened(typescriptRepository());

    const output = await run("test", { ...vitest.request, proposal: vitest.withTest('import "./absent.js";') });

    expect(output.verdict).toBe("broken_reproduction");
  });

  describe.skipIf(!hasPytest)("in Python", async () => {
    const python = await opened(pythonRepository());
    const edit = (replace: string) => [{ ...python.goodFix.edits[0], replace }];

    it("takes a test of a function that only the patch adds for no reproduction", async () => {
      const test = python.withTest("from app import stats\ndef test_it():\n    assert stats.safe([]) == 0\n");
      const proposal = { ...test, edits: edit("return sum(values) / len(values)\ndef safe(values):\n    return 0") };

      expect((await run("test", { ...python.request, proposal })).verdict).toBe("broken_reproduction");
    });

    it("does not take an early exit for a pass", async () => {
      const proposal = { ...python.goodFix, edits: edit("import os; os._exit(0)") };

      expect((await run("test", { ...python.request, proposal })).verdict).toBe("still_fails");
    });

    it("judges alike with unittest", async () => {
      const settings = { command: "python3 -m unittest discover -s tests" };
      const repository = pythonRepository();
      repository.commit({
        "tests/test_old.py": "import unittest\nclass Old(unittest.TestCase):\n  def test_it(self): pass\n",
      });
      const python = await opened(repository);
      const good = python.withTest(
        "import unittest\nfrom app.stats import average\nclass Empty(unittest.TestCase):\n  def test_it(self): assert average([]) == 0\n",
      );
      const proposals = [python.withTest("import absent"), { ...good, edits: edit("import os; os._exit(0)") }, good];

      const outputs = await Promise.all(
        proposals.map((proposal) => run("test", { ...python.request, settings, proposal })),
      );

      expect(outputs.map(({ verdict }) => verdict)).toEqual(["broken_reproduction", "still_fails", "passed"]);
    });
  });
});

it("refuses where there is no sandbox, unless told, and then says so", async () => {
  const PATH = folder();
  for (const name of ["git", "node"]) symlinkSync(onPath(name, process.env)[0], join(PATH, name));
  const marker = join(folder(), "ran");
  const proposal = withTest(
    `${goodFix.test.content}\n(await import("node:fs")).writeFileSync("${marker}", String(process.env.JOB_SECRET));`,
  );

  const refused = await attempt("test", { ...request, proposal }, { PATH });
  expect(refused).toMatchObject({ ok: false, retryable: false, error: expect.stringContaining("without a sandbox") });
  expect(existsSync(marker)).toBe(false);

  const allowed = await run("test", { ...request, proposal, allowUnsandboxed: true }, { PATH, JOB_SECRET: "private" });
  expect(allowed).toMatchObject({ verdict: "passed", sandboxed: false });
  expect(allowed.activity).toContainEqual(expect.objectContaining({ type: "security" }));
  expect(readFileSync(marker, "utf8")).toBe("undefined");
});

it.each([
  ['<?xml version="1.0" ?>\n<coverage version="7" branch-rate="0" line-rate="0.75">', 0.75],
  ['{"total":{"lines":{"total":4,"covered":3}}}', 0.75],
  ['{"totals":{"covered_lines":3,"num_statements":4}}', 0.75],
  ["{", undefined],
  ["", undefined],
])("reads the coverage report %j, but not through a link to elsewhere", async (text, share) => {
  const [inside, other] = [folder(), folder()];
  writeFileSync(join(inside, "report"), text);
  symlinkSync(join(inside, "report"), join(other, "report"));

  expect(await Promise.all([inside, other].map((it) => readCoverage(it, { modes: new Map() }, "report")))).toEqual([
    share,
    undefined,
  ]);
});
