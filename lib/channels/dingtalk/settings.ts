import * as z from "zod";
import { routeSchema } from "../../delivery/route.js";
import { secretReference } from "../../input/values.js";
import { mentionIds, mentionKinds } from "../mention.js";

export const dingtalkSchema = z.strictObject({
  type: z.literal("dingtalk"),
  url: secretReference.describe("The robot's URL, with its access_token"),
  secret: secretReference.optional().describe("The robot's signing secret, SEC…"),
  mention: z
    .strictObject({
      users: mentionIds(/^[\w-]{1,64}$/, "a DingTalk user id in quotes")
        .optional()
        .describe("User ids"),
      mobiles: mentionIds(/^\+?[\d-]{5,20}$/, "a mobile number in quotes")
        .optional()
        .describe("Mobile numbers"),
      kinds: mentionKinds,
    })
    .optional()
    .describe("Who is pinged when something needs a person"),
  route: routeSchema.prefault({}),
});
export type DingtalkSettings = z.output<typeof dingtalkSchema>;
