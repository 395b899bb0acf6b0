import type { ChannelSettings } from "../channels/settings.js";
import type { ChannelType } from "../delivery/channel.js";

type AnyChannelType = ChannelType<unknown, unknown>;

/** The compiler holds this to the list in lib/channels/settings.ts. */
const LOADERS: Record<ChannelSettings["type"], () => Promise<AnyChannelType>> = {
  discord: async () => (await import("../channels/discord/index.js")).discord,
  email: async () => (await import("../channels/email/index.js")).email,
  slack: async () => (await import("../channels/slack/index.js")).slack,
  teams: async () => (await import("../channels/teams/index.js")).teams,
  telegram: async () => (await import("../channels/telegram/index.js")).telegram,
  dingtalk: async () => (await import("../channels/dingtalk/index.js")).dingtalk,
  ntfy: async () => (await import("../channels/ntfy/index.js")).ntfy,
  pagerduty: async () => (await import("../channels/pagerduty/index.js")).pagerduty,
  webhook: async () => (await import("../channels/webhook/index.js")).webhook,
  sentry: async () => (await import("../channels/sentry/index.js")).sentry,
  eventbridge: async () => (await import("../channels/eventbridge/index.js")).eventbridge,
  desktop: async () => (await import("../channels/desktop/index.js")).desktop,
};

/** For local runs, which load only the channels that are configured. */
export function loadChannelType(type: ChannelSettings["type"]): Promise<AnyChannelType> {
  return LOADERS[type]();
}
