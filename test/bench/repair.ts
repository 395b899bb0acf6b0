/**
 * Takes real bugs from their report to a branch with `repair run`: npx tsx test/bench/repair.ts BUGS.jsonl CASES.jsonl
 * A scripted model searches, reads, runs its test, and then replays the real fix. This measures the harness, not a model.
 *
 * BUGS has {id, report, changed} on each line. CASES has {id, checkout, fix, test, config}: a git repository at the
 * bug's commit, the commit that fixed it, a new test file as {path, content}, and the test step's config.
 */
import { execFile, execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { structuredPatch } from "diff";
import { startScriptedModel } from "../../lib/local/repair/scripted-model.js";

const TARGET = 0.8;
const CLI = ["--import", import.meta.resolve("tsx"), join(import.meta.dirname, "../../bin/cli.ts")];
const [bugs, cases] = process.argv.slice(2).map((file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line)),
);
if (!cases) throw new Error("Usage: repair.ts BUGS.jsonl CASES.jsonl");

/** Other commits may lie between the bug's and the fix, so the fix is merged into the file as the bug has it. */
function editsOf(checkout, fix, path, cwd) {
  const versions = { bug: "HEAD", parent: `${fix}^`, fix };
  for (const [name, commit] of Object.entries(versions))
    writeFileSync(join(cwd, name), execFileSync("git", ["-C", checkout, "show", `${commit}:${path}`]));
  const fixed = execFileSync("git", ["merge-file", "--stdout", ...Object.keys(versions)], { cwd, encoding: "utf8" });
  const original = readFileSync(join(cwd, "bug"), "utf8");
  return structuredPatch(path, path, original, fixed, "", "", { context: 6 }).hunks.map(({ lines }) => {
    const side = (sign) => lines.flatMap((line) => ([" ", sign].includes(line[0]) ? line.slice(1) : [])).join("\n");
    return { path, search: side("-"), replace: side("+") };
  });
}

async function repair({ id, checkout, fix, test, config }) {
  const { report, changed } = bugs.find((bug) => bug.id === id);
  const cwd = mkdtempSync(join(tmpdir(), "blockwatch-bench-"));
  const edits = changed.flatMap((path) => editsOf(checkout, fix, path, cwd));
  const model = await startScriptedModel([
    { tool: "search", text: edits[0].search.trim().split("\n")[0].slice(0, 100) },
    { tool: "read", path: changed[0] },
    { tool: "test", ...test },
    { tool: "propose", summary: "Replays the real fix.", test, edits },
  ]);
  const configs = { fix: { attempts: 1 }, test: config };
  const steps = ["collect", "locate", "fix", "test", "publish"].map((skill) => ({ skill, config: configs[skill] }));
  writeFileSync(join(cwd, "pipeline.yaml"), JSON.stringify({ name: "bench", version: 1, steps }));
  writeFileSync(join(cwd, "blockwatch.yaml"), JSON.stringify({ repair: { models: model.settings } }));
  writeFileSync(join(cwd, "report.txt"), report);

  const args = ["repair", "run", "--repo", checkout, "--error-file", "report.txt", "--pipeline", "pipeline.yaml"];
  const run = await new Promise((resolve, reject) =>
    execFile(process.execPath, [...CLI, ...args, "--json"], { cwd, maxBuffer: 2 ** 26 }, (error, stdout) =>
      stdout ? resolve(JSON.parse(stdout)) : reject(error),
    ),
  );
  await model.close();
  rmSync(cwd, { recursive: true });

  const baseline = run.timeline.find(({ type }) => type === "note").message.split("\n")[0];
  console.log(`${id}: ${run.reason}\n  ${baseline} ${run.reflection.tokens} tokens.`);
  if (!run.published) return false;
  const diff = ["-C", checkout, "diff", "--name-only", "HEAD", run.published.branch];
  const files = execFileSync("git", diff, { encoding: "utf8" }).trim().split("\n");
  return String(files.sort()) === String([...changed, test.path].sort());
}

let published = 0;
for (const one of cases) published += Number(await repair(one));
console.log(`${published} of ${cases.length} reached a branch with the real fix.`);
if (published < TARGET * cases.length) process.exitCode = 1;
