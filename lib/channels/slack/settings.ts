import * as z from "zod";
import { routeSchema } from "../../delivery/route.js";
import { secretReference } from "../../input/values.js";
import { mentionIds, mentionKinds } from "../mention.js";

export const slackSchema = z.strictObject({
  type: z.literal("slack"),
  url: secretReference.describe("The incoming webhook's URL"),
  mention: z
    .strictObject({
      users: mentionIds(/^[UW][A-Z0-9]{2,20}$/, "a member id, such as U024BE7LH")
        .optional()
        .describe("Member ids"),
      groups: mentionIds(/^(S[A-Z0-9]{2,20}|here|channel)$/, "a user group id, such as SAZ94GDB8, or here or channel")
        .optional()
        .describe("User group ids, or 'here' or 'channel'"),
      kinds: mentionKinds,
    })
    .optional()
    .describe("Who is pinged when something needs a person"),
  route: routeSchema.prefault({}),
});
export type SlackSettings = z.output<typeof slackSchema>;
