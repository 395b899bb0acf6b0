import { existsSync, statSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { UsageError } from "../../input/problems.js";
import { gitLine, openGit, type Run, resolveCommit } from "../../repair/code/git.js";
import { type Candidate, locate } from "../../repair/code/locate.js";
import { reportFromText } from "../../repair/code/location.js";
import { outlinesOf } from "../../repair/code/outline.js";
import { runProgram } from "../../repair/code/program.js";
import { openTree, type Tree } from "../../repair/code/tree.js";
import { MINUTE } from "../../text/duration.js";
import type { CommonOptions } from "../options.js";
import { formatTable, printResult } from "../output.js";
import { type BugOptions, errorIn } from "./bug-options.js";
import { printable } from "./format.js";

const EVIDENCE: Record<Candidate["foundBy"], string> = {
  stack: "the stack trace",
  block: "the block's id or name",
  message: "the report's text",
};

const run: Run = (invocation) => runProgram({ ...invocation, timeoutMs: 5 * MINUTE });

export async function showLocations(options: CommonOptions & BugOptions & { repo: string }): Promise<void> {
  const { repo, block } = options;
  const error = errorIn(options);
  if (!error?.trim()) throw new UsageError("Say what to locate: give --error or --error-file, with some text.");
  if (!statSync(repo, { throwIfNoEntry: false })?.isDirectory()) throw new UsageError(`There is no folder ${repo}.`);

  const bug = { ...reportFromText(error), block: block ? { id: block, name: block } : undefined };
  const candidates = await withTree(repo, (tree) => locate(tree, outlinesOf(tree), bug));
  const rows = candidates.map(({ file, line, foundBy }) => [`${file}:${line}`, EVIDENCE[foundBy]]);
  printResult(options, { files: candidates.map(({ file }) => file) }, () =>
    rows.length > 0
      ? printable(formatTable(["File", "Found from"], rows))
      : `${repo} has no source code, apart from tests.`,
  );
}

/** A repository is read at HEAD, as a run reads it. Any other folder is read as it is, through a temporary one. */
async function withTree<Result>(folder: string, use: (tree: Tree) => Promise<Result>): Promise<Result> {
  const own = openGit(folder, run, process.env);
  const isRepository = [".git", "objects/pack"].some((name) => existsSync(join(folder, name)));
  const head = isRepository && (await resolveCommit(own, "HEAD"));
  if (head) return use(await openTree(own, head));

  const scratch = await mkdtemp(join(tmpdir(), "blockwatch-locate-"));
  try {
    const git = openGit(scratch, run, process.env);
    await git(["init", "--quiet", "--bare", "--template="]);
    await own(["add", "--all", "--", ".", ":!*node_modules/*"], {
      env: { GIT_DIR: scratch, GIT_WORK_TREE: resolve(folder) },
    });
    return await use(await openTree(git, await gitLine(git, ["write-tree"])));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
