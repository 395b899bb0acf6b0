import type { Redactor } from "../../redaction/redact.js";
import { blame } from "../code/blame.js";
import { brief } from "../code/briefing.js";
import { type Git, gitLine, resolveCommit } from "../code/git.js";
import { impactOf } from "../code/impact.js";
import { locate } from "../code/locate.js";
import type { Blame } from "../code/location.js";
import { outlinesOf } from "../code/outline.js";
import { PermanentError } from "../code/program.js";
import type { JobContext } from "./context.js";
import type { CheckoutOutput, ParsedRequest } from "./contract.js";
import { connect, openLocal } from "./remote.js";
import { readTree, saveSnapshot, scratchRepository } from "./snapshot.js";

const MAX_LABEL = 200;

/** Finds the bug in the repository, and stores what the later steps need. It runs none of the repository's code. */
export async function checkout(request: ParsedRequest<"checkout">, context: JobContext): Promise<CheckoutOutput> {
  const { git, baseBranch } = await openSource(request, context);
  const commit = await resolveCommit(git, baseBranch === "HEAD" ? baseBranch : `refs/heads/${baseBranch}`);
  if (!commit) throw new PermanentError(`The repository has no commit on ${baseBranch}.`);

  const tree = await readTree(git, commit, context);
  const outlines = outlinesOf(tree);
  const candidates = await locate(tree, outlines, request.bug, request.directory);
  if (!candidates[0]) throw new PermanentError(`The repository has no source code on ${baseBranch}, apart from tests.`);
  const { file, line, foundBy } = candidates[0];
  const lastChange = redactBlame(await blame(git, file, line, commit), context.redact);
  const impact = await impactOf(tree, outlines, file, line);
  const location = { file, line, foundBy, blame: lastChange, impact };

  // A replay may find that the branch has moved, and must not overwrite what the first try handed on.
  const folder = `checkout/${request.runId}/${commit}`;
  const briefing = `${folder}/briefing.json`;
  await context.artifacts.put(briefing, JSON.stringify(await brief(tree, location, candidates, context.redact)));
  const base = await saveSnapshot(git, commit, `${folder}/base.pack`, context);
  return { base, baseBranch, location, files: candidates.map(({ file }) => file), briefing };
}

/** Anyone who commits can write these, and they go into the pull request. */
function redactBlame({ author, summary, ai, ...rest }: Blame, redact: Redactor): Blame {
  const label = (text: string | undefined): string | undefined => text && redact(text, MAX_LABEL);
  return {
    ...rest,
    author: redact(author, MAX_LABEL),
    summary: redact(summary, MAX_LABEL),
    ai: ai && { ...ai, tool: label(ai.tool), model: label(ai.model), conversation: label(ai.conversation) },
  };
}

async function openSource(
  { repository, token }: ParsedRequest<"checkout">,
  context: JobContext,
): Promise<{ git: Git; baseBranch: string }> {
  if ("path" in repository) {
    const git = await openLocal(repository.path, context);
    return { git, baseBranch: repository.branch ?? ((await gitLine(git, ["branch", "--show-current"])) || "HEAD") };
  }

  const git = await scratchRepository(context);
  const remote = await connect(git, repository, token, context);
  const baseBranch =
    repository.branch ??
    /^ref: refs\/heads\/(\S+)/.exec(await gitLine(remote.git, ["ls-remote", "--symref", remote.url, "HEAD"]))?.[1];
  if (!baseBranch) throw new PermanentError(`${repository.github} has no default branch. Is it empty?`);
  // Blame needs the whole history, and notes come only when asked for.
  const refspecs = [`refs/heads/${baseBranch}`, "refs/notes/*"].map((ref) => `+${ref}:${ref}`);
  await remote.git(["fetch", "--quiet", "--no-tags", remote.url, ...refspecs]);
  return { git, baseBranch };
}
