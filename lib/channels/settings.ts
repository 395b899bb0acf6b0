import * as z from "zod";
import { type SecretReference, secretReference } from "../input/values.js";
import { desktopSchema } from "./desktop/settings.js";
import { dingtalkSchema } from "./dingtalk/settings.js";
import { discordSchema } from "./discord/settings.js";
import { emailSchema } from "./email/settings.js";
import { eventbridgeSchema } from "./eventbridge/settings.js";
import { ntfySchema } from "./ntfy/settings.js";
import { pagerdutySchema } from "./pagerduty/settings.js";
import { sentrySchema } from "./sentry/settings.js";
import { slackSchema } from "./slack/settings.js";
import { teamsSchema } from "./teams/settings.js";
import { telegramSchema } from "./telegram/settings.js";
import { webhookSchema } from "./webhook/settings.js";

/** The list of channel types. Each has a folder here, and a handler in functions/notify-TYPE.ts if it can be deployed. */
export const channelSchema = z.discriminatedUnion("type", [
  discordSchema,
  emailSchema,
  slackSchema,
  teamsSchema,
  telegramSchema,
  dingtalkSchema,
  ntfySchema,
  pagerdutySchema,
  webhookSchema,
  sentrySchema,
  eventbridgeSchema,
  desktopSchema,
]);
export type ChannelSettings = z.output<typeof channelSchema>;

/** Whether the channel wakes a person up. */
export function pages(settings: ChannelSettings): boolean {
  return settings.type === "pagerduty";
}

/** Every secret that the channel's notifier reads. */
export function secretsOf(settings: ChannelSettings): SecretReference[] {
  // A webhook's labels are the user's own keys, and `env: production` is a likely one.
  return referencesIn({ ...settings, labels: undefined });
}

function referencesIn(value: unknown): SecretReference[] {
  const reference = secretReference.safeParse(value).data;
  if (reference) return [reference];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(referencesIn) : [];
}
