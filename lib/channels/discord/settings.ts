import * as z from "zod";
import { routeSchema } from "../../delivery/route.js";
import { secretReference } from "../../input/values.js";
import { mentionIds, mentionKinds } from "../mention.js";

// Unquoted, YAML reads an id as a number and rounds it.
const ids = mentionIds(/^\d{1,20}$/, 'a Discord id in quotes, such as "80351110224678912"');

export const discordSchema = z.strictObject({
  type: z.literal("discord"),
  url: secretReference.describe("The webhook's URL"),
  forum: z.boolean().default(false).describe("The webhook is a forum channel's: each message starts a thread"),
  mention: z
    .strictObject({
      users: ids.optional().describe("User ids"),
      roles: ids.optional().describe("Role ids"),
      kinds: mentionKinds,
    })
    .optional()
    .describe("Who is pinged when something needs a person"),
  route: routeSchema.prefault({}),
});
export type DiscordSettings = z.output<typeof discordSchema>;
