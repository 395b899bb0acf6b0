import type { SecretReference } from "../../input/values.js";
import { type Git, GitError, openGit } from "../code/git.js";
import { PermanentError } from "../code/program.js";
import type { GitHubRepository } from "../github/settings.js";
import type { JobContext } from "./context.js";

export interface Remote {
  url: string;
  token: string | undefined;
  /** Git with the token. */
  git: Git;
}

const REFUSED =
  /could not read Username|Authentication failed|not found|error: 40[134]|denied|remote rejected|couldn't find remote ref/i;

export async function connect(
  git: Git,
  repository: GitHubRepository,
  reference: SecretReference | undefined,
  { readSecret }: JobContext,
): Promise<Remote> {
  const url = `${repository.url.replace(/\/+$/, "")}/${repository.github}.git`;
  const token = reference && (await readSecret(reference));
  // In the environment and for this URL alone, the token is in no argument, file or error message.
  const env = token && {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `http.${url}.extraHeader`,
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`,
  };
  return {
    url,
    token,
    git: (args, options) =>
      git(args, { ...options, env: { ...env, GIT_ASKPASS: "true" } }).catch((error: unknown) => {
        if (!(error instanceof GitError && REFUSED.test(error.message))) throw error;
        throw new PermanentError(`${error.message}\nCheck the repository, the branch and the token's permissions.`);
      }),
  };
}

/** The user's own repository. Only its objects and refs are touched, never its working tree or index. */
export async function openLocal(path: string, { run, env }: JobContext): Promise<Git> {
  try {
    const prefix = String(await openGit(path, run, env)(["rev-parse", "--show-cdup"])).trim();
    return openGit(`${path}/${prefix}`, run, env);
  } catch (error) {
    throw error instanceof GitError
      ? new PermanentError(`Cannot use ${path} as a repository. ${error.message}`)
      : error;
  }
}
