import * as z from "zod";
import { SAFE_URL, safeUrl } from "../../channels/address.js";

/** A token is sent there, so plain http is only for loopback. */
export const serviceUrl = z.string().refine((text) => {
  const url = safeUrl(text);
  return url !== undefined && !url.username && !url.password;
}, `expected ${SAFE_URL}, with no user name or password`);

/** Stricter than git's own rule, so that a name is safe in a refspec, a URL and an argument. */
export const branchName = z
  .string()
  .max(200)
  .refine(
    (name) => /^\w[\w.+@/-]*$/.test(name) && !/\.\.|\/[./]|[./]$|\.lock(\/|$)/.test(name),
    "expected a branch name, such as main",
  );

export const gitHubRepositorySchema = z.strictObject({
  github: z.string().regex(/^[\w-]+\/(?!\.\.?$)[\w.-]+$/, "expected owner/name"),
  branch: branchName.optional().describe("The branch to fix; the repository's default if absent"),
  url: serviceUrl.default("https://github.com"),
  apiUrl: serviceUrl.default("https://api.github.com"),
});
export type GitHubRepository = z.output<typeof gitHubRepositorySchema>;
