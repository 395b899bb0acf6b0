import * as z from "zod";
import { routeSchema } from "../../delivery/route.js";
import { secretReference, wholeNumber } from "../../input/values.js";
import { SAFE_URL, safeUrl } from "../address.js";
import { mentionIds, mentionKinds } from "../mention.js";

const CHAT = 'expected a chat id, such as -1001234567890, or a public channel in quotes, such as "@my_alerts"';

export const telegramSchema = z.strictObject({
  type: z.literal("telegram"),
  token: secretReference.describe("The bot's token, from @BotFather"),
  chat: z
    .union([z.int(CHAT), z.string().regex(/^(-?\d{1,20}|@\w{4,32})$/, CHAT)], CHAT)
    .describe("The chat's id, or a public channel's @name"),
  topic: wholeNumber(1, 2 ** 31 - 1)
    .optional()
    .describe("In a group with topics, the topic's id"),
  mention: z
    .strictObject({
      users: mentionIds(/^@\w{4,32}$/, 'a username in quotes, such as "@sam_oncall"').describe("Usernames, with the @"),
      kinds: mentionKinds,
    })
    .optional()
    .describe("Who is pinged when something needs a person"),
  endpoint: z
    .string()
    .refine(safeUrl, `expected ${SAFE_URL}`)
    .default("https://api.telegram.org")
    .describe("The Bot API server, if you run your own"),
  route: routeSchema.prefault({}),
});
export type TelegramSettings = z.output<typeof telegramSchema>;
