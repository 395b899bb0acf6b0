import { Octokit } from "@octokit/core";
import { type PaginateInterface, paginateRest } from "@octokit/plugin-paginate-rest";
import * as z from "zod";
import { SECOND } from "../../text/duration.js";
import { PermanentError } from "../code/program.js";
import type { GitHubRepository } from "./settings.js";

export type GitHub = Octokit & { paginate: PaginateInterface };

const TIMEOUT = 30 * SECOND;
const failureSchema = z.object({ status: z.number(), message: z.string() });

export class GitHubRefusal extends PermanentError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Calls GitHub's API. What only a person can fix is thrown as a `GitHubRefusal`. */
export async function withGitHub<Result>(
  { github, apiUrl }: GitHubRepository,
  token: string | undefined,
  work: (client: GitHub, repository: { owner: string; repo: string }) => Promise<Result>,
): Promise<Result> {
  const [owner = "", repo = ""] = github.split("/");
  const timed: typeof fetch = (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT) });
  const options = {
    auth: token,
    baseUrl: apiUrl.replace(/\/+$/, ""),
    userAgent: "blockwatch",
    request: { fetch: timed },
  };
  try {
    return await work(new (Octokit.plugin(paginateRest))(options), { owner, repo });
  } catch (error) {
    const { status = 500, message = "" } = failureSchema.safeParse(error).data ?? {};
    // GitHub says "slow down" with a 403 as well as with a 429.
    if (status >= 500 || status === 429 || /rate limit/i.test(message)) throw error;
    const advice = status <= 404 ? " Check the repository's name, and the token's permissions." : "";
    throw new GitHubRefusal(status, `GitHub answered ${status} for ${github}: ${message}.${advice}`);
  }
}
