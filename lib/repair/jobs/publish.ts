import { changesBetween } from "../code/changes.js";
import { type Git, gitLine, resolveCommit } from "../code/git.js";
import { PermanentError } from "../code/program.js";
import { commitMessage, type Evidence, fixTitle, pullRequestBody } from "../github/description.js";
import { ensurePullRequest } from "../github/pulls.js";
import type { JobContext } from "./context.js";
import type { ParsedRequest, PublishOutput } from "./contract.js";
import { applyProposal } from "./patch.js";
import { connect, openLocal, type Remote } from "./remote.js";
import { readTree, restoreSnapshots, saveSnapshot } from "./snapshot.js";

/** Makes one commit, one branch and one pull request. It holds the write token, so it checks out no file at all. */
export async function publish(request: ParsedRequest<"publish">, context: JobContext): Promise<PublishOutput> {
  const { runId, repository, checkout, proposal, test, settings } = request;
  if (test.verdict !== "passed") throw new PermanentError(`The patch did not pass its tests (${test.verdict}).`);

  const git = await restoreSnapshots(context, checkout.base);
  const base = await readTree(git, checkout.base.commit, context);
  const patch = await applyProposal(base, proposal, request.protect, context);
  if ("reason" in patch) throw new PermanentError(patch.reason);
  if (patch.after !== test.tree) {
    const message = "Refused to publish a patch other than the one that was tested.";
    context.journal.record({ type: "security", severity: "critical", message });
    throw new PermanentError(message);
  }

  const summary = context.redact(proposal.summary);
  const changes = await changesBetween(
    await readTree(git, patch.before, context),
    await readTree(git, patch.after, context),
  );
  const evidence = {
    runId,
    bug: request.bug,
    location: checkout.location,
    changes,
    summary,
    testFile: proposal.test.path,
    test,
  };
  const commit = await commitPatch(git, patch.after, evidence, request);
  const fix = await saveSnapshot(git, commit, `publish/${runId}/${commit}.pack`, context);
  const branch = `${settings.branchPrefix}/${runId}`;

  if ("path" in repository) {
    await leaveBranch(git, await openLocal(repository.path, context), branch, commit, base.commit);
    return { branch, commit, fix, changes };
  }
  const remote = await connect(git, repository, request.token, context);
  await pushBranch(remote, branch, commit);
  const pullRequest = await ensurePullRequest(repository, remote.token, {
    head: branch,
    base: checkout.baseBranch,
    title: fixTitle(evidence),
    body: pullRequestBody(evidence),
    draft: settings.draft,
  });
  return { branch, commit, fix, changes, pullRequest };
}

/** Nothing in the commit comes from the clock or the machine, so a replay makes the very same one. */
function commitPatch(
  git: Git,
  tree: string,
  evidence: Evidence,
  { checkout, settings, at }: ParsedRequest<"publish">,
): Promise<string> {
  const identity = {
    NAME: settings.author.name,
    EMAIL: settings.author.email,
    DATE: `@${Math.floor(at / 1000)} +0000`,
  };
  const env = Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((role) => Object.entries(identity).map(([key, it]) => [`GIT_${role}_${key}`, it])),
  );
  return gitLine(git, ["commit-tree", tree, "-p", checkout.base.commit], { input: commitMessage(evidence), env });
}

async function leaveBranch(from: Git, to: Git, branch: string, commit: string, base: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if (isPublished(branch, await resolveCommit(to, ref), commit)) return;
  const pack = await from(["pack-objects", "--quiet", "--revs", "--stdout"], { input: `${commit}\n^${base}\n` });
  await to(["unpack-objects", "-q"], { input: pack });
  await to(["update-ref", ref, commit, ""]);
}

async function pushBranch({ git, url }: Remote, branch: string, commit: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const rows = (await gitLine(git, ["ls-remote", url, ref])).split("\n").map((row) => row.split("\t"));
  if (isPublished(branch, rows.find(([, name]) => name === ref)?.[0], commit)) return;
  // An empty lease means "only if there is no such branch".
  await git(["push", "--quiet", `--force-with-lease=${ref}:`, url, `${commit}:${ref}`]);
}

function isPublished(branch: string, head: string | undefined, commit: string): boolean {
  if (head === undefined || head === commit) return head === commit;
  throw new PermanentError(`The branch ${branch} already exists with another commit, and was left as it is.`);
}
