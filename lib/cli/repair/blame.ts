import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { UsageError } from "../../input/problems.js";
import { blame, isUncommitted } from "../../repair/code/blame.js";
import { describeBlame, describeImpact } from "../../repair/code/describe.js";
import { type Git, GitError, gitLine, openGit, type Run, resolveCommit } from "../../repair/code/git.js";
import { impactOf } from "../../repair/code/impact.js";
import type { Blame, Impact } from "../../repair/code/location.js";
import { outlinesOf } from "../../repair/code/outline.js";
import { runProgram } from "../../repair/code/program.js";
import { openTree } from "../../repair/code/tree.js";
import { MINUTE } from "../../text/duration.js";
import type { CommonOptions } from "../options.js";
import { printResult } from "../output.js";
import { printable } from "./format.js";

type Result = Blame & { file: string; line: number; impact?: Impact };

export async function showBlame(place: string, options: CommonOptions & { repo: string }): Promise<void> {
  printResult(options, await inspect(place, options.repo), format);
}

async function inspect(place: string, folder: string): Promise<Result> {
  const [, given, number] = /^(.+?):(\d{1,9})(?::\d+)?$/s.exec(place) ?? [];
  const line = Number(number);
  if (!given || line < 1) throw new UsageError(`Expected FILE:LINE, such as src/app.py:42, with lines counted from 1.`);

  const run: Run = (invocation) => runProgram({ ...invocation, timeoutMs: 5 * MINUTE });
  const asUsageError = (error: unknown): never => {
    if (!(error instanceof GitError)) throw error;
    throw new UsageError(`Cannot blame ${place} in ${folder}: ${error.message.replace(/^.*?fatal: /, "")}`);
  };
  const top = await gitLine(openGit(folder, run, process.env), ["rev-parse", "--show-cdup"]).catch(asUsageError);
  const here = realpathSync(folder);
  const root = resolve(here, top);
  const file = relative(root, isAbsolute(given) && existsSync(given) ? realpathSync(given) : resolve(here, given));
  const git = openGit(root, run, process.env);

  // Like git, it numbers lines as the working tree has them. A bare repository has only HEAD.
  const lastChange = await blame(git, file, line, existsSync(join(root, file)) ? undefined : "HEAD").catch(
    asUsageError,
  );
  const head = await resolveCommit(git, "HEAD");
  if (!head || isUncommitted(lastChange.commit)) return { file, line, ...lastChange };

  const tree = await openTree(git, head);
  const impact = await impactOf(tree, outlinesOf(tree), file, await lineInHead(git, file, line));
  return { file, line, ...lastChange, impact };
}

/** Callers are read from HEAD, where uncommitted changes above a line put it elsewhere. */
async function lineInHead(git: Git, file: string, line: number): Promise<number> {
  const args = ["diff-index", "--unified=0", "--no-textconv", "HEAD", "--", `:(literal)${file}`];
  const hunks = (await gitLine(git, args, { tolerate: [128] })).matchAll(/^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm);
  return [...hunks].reduce(
    (moved, [, removed = 1, start, added = 1]) => moved + (Number(start) < line ? Number(removed) - Number(added) : 0),
    line,
  );
}

function format(result: Result): string {
  const impact = result.impact ? ["", ...describeImpact(result.impact)] : [];
  return printable([`${result.file}:${result.line}`, ...describeBlame(result), ...impact].join("\n"));
}
