import * as z from "zod";
import { type Episode, isAtLeast, type Kind, kindSchema, type Scope, severitySchema } from "../episodes/episode.js";
import { glob, oneOrMany } from "../input/values.js";
import { isNamedBy } from "../text/glob.js";

export const routeSchema = z.strictObject({
  minSeverity: severitySchema.optional().describe("Leave out alerts below this severity"),
  kinds: oneOrMany(kindSchema).optional().describe("Only these kinds of alert"),
  blocks: oneOrMany(glob).optional().describe("Of the blocks, only these, by name, id or glob"),
  roles: oneOrMany(glob).optional().describe("Of the model chains, only these roles"),
  services: oneOrMany(glob).optional().describe("Of the failed replies, only these services'"),
});
export type Route = z.output<typeof routeSchema>;

/** What delivery knows of a channel, without knowing how it sends. */
export interface Recipient {
  name: string;
  route: Route;
  /** It wakes a person up, so it gets no digest and no other merely informative notice. */
  pages: boolean;
}

export function isRouted({ name, route, pages }: Recipient, scope: Scope, episode: Episode): boolean {
  if (scope.kind === "channel" && scope.id === name) return false;
  if (pages && episode.severity === "info" && scope.kind !== "test") return false;
  if (episode.audience) return episode.audience.includes(name);
  if (route.minSeverity && !isAtLeast(episode.severity, route.minSeverity)) return false;
  if (route.kinds && !route.kinds.includes(scope.kind)) return false;
  const globs: { [K in Kind]?: string[] } = { block: route.blocks, chain: route.roles, reply: route.services };
  return globs[scope.kind]?.some((pattern) => isNamedBy(pattern, scope)) ?? true;
}
