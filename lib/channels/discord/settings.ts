import * as z from "zod";
import { routeSchema } from "../../delivery/route.js";
import { secretReference } from "../../input/values.js";
import { mentionIds, mentionKinds } from "../mention.js";

const MAX_TAGS = 5;

// Unquoted, YAML reads an id as a number and rounds it.
const ids = mentionIds(/^\d{1,20}$/, 'a Discord id in quotes, such as "80351110224678912"');

export const discordSchema = z
  .strictObject({
    type: z.literal("discord"),
    url: secretReference.describe("The webhook's URL"),
    forum: z.boolean().default(false).describe("The webhook is a forum channel's: each message starts a thread"),
    tags: ids
      .refine((tags) => tags.length <= MAX_TAGS, `expected at most ${MAX_TAGS} tags`)
      .optional()
      .describe("In a forum, the ids of the tags that each thread gets"),
    mention: z
      .strictObject({
        users: ids.optional().describe("User ids"),
        roles: ids.optional().describe("Role ids"),
        kinds: mentionKinds,
      })
      .optional()
      .describe("Who is pinged when something needs a person"),
    route: routeSchema.prefault({}),
  })
  .refine(({ forum, tags }) => forum || !tags, { path: ["tags"], error: "expected only with forum: true" });
export type DiscordSettings = z.output<typeof discordSchema>;
