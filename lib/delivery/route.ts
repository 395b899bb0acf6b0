import * as z from "zod";
import {
  type Episode,
  type Evidence,
  isAtLeast,
  type Kind,
  kindSchema,
  type Scope,
  severitySchema,
} from "../episodes/episode.js";
import { glob, oneOrMany } from "../input/values.js";
import { ownWords } from "../redaction/redacted.js";
import { isNamedBy, matchesGlob } from "../text/glob.js";

const ruleSchema = z.enum(["burst", "regression", "streak", "daily", "stuck", "missed", "slow", "no_data"]);

export const routeSchema = z.strictObject({
  minSeverity: severitySchema.optional().describe("Leave out alerts below this severity"),
  kinds: oneOrMany(kindSchema).optional().describe("Only these kinds of alert"),
  blocks: oneOrMany(glob).optional().describe("Of the blocks, only these, by name, id or glob"),
  roles: oneOrMany(glob).optional().describe("Of the model chains, only these roles"),
  services: oneOrMany(glob).optional().describe("Of the failed replies, only these services'"),
  rules: oneOrMany(ruleSchema).optional().describe("Of the block and platform alerts, only those of these rules"),
  labels: z
    .record(z.string().min(1).max(100), oneOrMany(z.preprocess(numberAsText, glob)))
    .optional()
    .describe("Only alerts that have each of these labels, with a value that matches a glob"),
  fallback: z.boolean().optional().describe("Only alerts that no other channel's route takes"),
});
export type Route = z.output<typeof routeSchema>;

/** YAML reads `cohort: 41` as a number. One with a fraction is refused: `4.10` would have become 4.1. */
function numberAsText(value: string | number): string | number {
  return Number.isSafeInteger(value) ? String(value) : value;
}

const routedSchema = z.object({
  name: z.string(),
  route: routeSchema,
  /** It wakes a person up, so it gets no digest and no other merely informative notice. */
  pages: z.boolean(),
});

/** What delivery knows of a channel, without knowing how it sends. */
export const recipientSchema = routedSchema.extend({
  /** For a fallback channel: the channels that come before it. */
  fallbackFor: z.array(routedSchema).optional(),
});
export type Recipient = z.output<typeof recipientSchema>;

/** What a route looks at. */
export type Routable = Pick<Episode, "severity" | "rules" | "audience"> & { evidence: Pick<Evidence, "labels"> };

/** Gives each fallback channel the other routes, so that its notifier can decide alone. */
export function withFallbacks<Channel extends Recipient>(channels: readonly Channel[]): Channel[] {
  const fallbackFor = channels.filter(({ route }) => !route.fallback);
  return channels.map((channel) => (channel.route.fallback ? { ...channel, fallbackFor } : channel));
}

export function isRouted(recipient: Recipient, scope: Scope, episode: Routable): boolean {
  const { name, route, pages, fallbackFor = [] } = recipient;
  if (scope.kind === "channel" && scope.id === name) return false;
  if (pages && episode.severity === "info" && scope.kind !== "test") return false;
  if (episode.audience) return episode.audience.includes(name);
  return matches(route, scope, episode) && !fallbackFor.some((other) => isRouted(other, scope, episode));
}

function matches(route: Route, scope: Scope, { severity, rules, evidence: { labels = {} } }: Routable): boolean {
  const names: { [K in Kind]?: string[] } = { block: route.blocks, chain: route.roles, reply: route.services };
  const wantedRules = scope.kind === "block" || scope.kind === "platform" ? route.rules : undefined;
  return (
    isAtLeast(severity, route.minSeverity ?? "info") &&
    (route.kinds?.includes(scope.kind) ?? true) &&
    (names[scope.kind]?.some((pattern) => isNamedBy(pattern, scope)) ?? true) &&
    (wantedRules?.some((rule) => rules.includes(rule)) ?? true) &&
    Object.entries(route.labels ?? {}).every(([wanted, patterns]) =>
      Object.entries(labels).some(
        ([label, value]) => label === wanted && patterns.some((pattern) => matchesGlob(pattern, value)),
      ),
    )
  );
}

/** The names of the channels that get this episode's alerts. If there are none, nobody hears of it. */
export function channelsFor(recipients: readonly Recipient[], scope: Scope, episode: Routable): string[] {
  return recipients.filter((recipient) => isRouted(recipient, scope, episode)).map(({ name }) => name);
}

/** The kinds of alert that can reach no channel under these routes, in words: "block warnings". */
export function routingGaps(recipients: readonly Recipient[]): string[] {
  return (["block", "platform", "chain", "reply", "monitor", "channel"] as const).flatMap((kind) => {
    // Only a route that takes every name and needs no label takes an alert that has neither.
    const scope = { kind, id: "", name: ownWords("") };
    const hasGap = (severity: "warning" | "critical"): boolean =>
      ruleSchema.options
        .filter((rule) => (rule === "no_data") === (kind === "platform"))
        .some((rule) => channelsFor(recipients, scope, { severity, rules: [rule], evidence: {} }).length === 0);
    // A route that takes a warning also takes it when it is critical.
    if (!hasGap("warning")) return [];
    return `${kind} ${hasGap("critical") ? "alerts" : "warnings"}`;
  });
}
