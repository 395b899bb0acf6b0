import type { SecretReference } from "../input/values.js";
import type { Repository } from "./jobs/settings.js";
import type { Services } from "./services.js";
import type { RepairShare } from "./share.js";

/** The repository and one of its tokens, so that no job is even told where the other is kept. */
export function access(
  { repository }: RepairShare,
  right: "read" | "write",
): { repository: Repository; token?: SecretReference | undefined } {
  if ("path" in repository) return { repository };
  const { readToken, writeToken, ...remote } = repository;
  return { repository: remote, token: right === "read" ? readToken : writeToken };
}

export async function readAccess(services: Services): Promise<{ repository: Repository; token: string | undefined }> {
  const { repository, token } = access(services.settings, "read");
  return { repository, token: token && (await services.readSecret(token)) };
}
