import { join } from "node:path";
import { gitLine } from "../code/git.js";
import type { Tree } from "../code/tree.js";
import { applyEdits } from "../model/edits.js";
import { forbiddenEdit, type Refusal, refusalOf } from "../model/guard.js";
import type { Draft } from "../model/proposal.js";
import type { JobContext } from "./context.js";

/** Git trees: the base with the reproduction alone, and with the edits too. */
export interface Patch {
  before: string;
  after: string;
}

/** Edits become git objects without touching a file system, so no path in them can lead anywhere. */
export async function applyProposal(
  base: Tree,
  proposal: Draft,
  protect: readonly string[],
  { scratch, journal }: JobContext,
): Promise<Patch | Refusal> {
  const refusal = refusalOf(proposal, base.modes, protect);
  if (refusal?.isForbidden) journal.record(forbiddenEdit(refusal));
  if (refusal) return refusal;

  const originals = new Map<string, string>();
  for (const { path } of proposal.edits.filter(({ path }) => base.modes.has(path))) {
    const text = await base.read(path);
    if (text === undefined) return { isForbidden: false, reason: `${path} is not UTF-8 text of at most 2 MiB.` };
    originals.set(path, text);
  }
  const edited = applyEdits(proposal.edits, originals);
  if ("problem" in edited) return { isForbidden: false, reason: edited.problem };

  const { git } = base;
  const env = { GIT_INDEX_FILE: join(scratch, "patch.index") };
  const add = async (files: Iterable<[string, string]>): Promise<string> => {
    for (const [path, input] of files) {
      const blob = await gitLine(git, ["hash-object", "-w", "--no-filters", "--stdin"], { input });
      await git(["update-index", "--add", "--cacheinfo", `${base.modes.get(path) ?? "100644"},${blob},${path}`], {
        env,
      });
      journal.record({ type: "file", access: "write", path });
    }
    return gitLine(git, ["write-tree"], { env });
  };
  await git(["read-tree", base.commit], { env });
  const { test } = proposal;
  return { before: await add(test ? [[test.path, test.content]] : []), after: await add(edited.files) };
}
