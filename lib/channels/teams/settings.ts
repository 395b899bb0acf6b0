import * as z from "zod";
import { routeSchema } from "../../delivery/route.js";
import { secretReference } from "../../input/values.js";
import { mentionIds, mentionKinds } from "../mention.js";

export const teamsSchema = z.strictObject({
  type: z.literal("teams"),
  url: secretReference.describe("The URL of a workflow that posts webhook requests to a channel or chat"),
  mention: z
    .strictObject({
      users: mentionIds(/^[\w.'#+-]{1,64}@[A-Za-z0-9.-]{1,48}$/, "a sign-in name, such as sam@example.com").describe(
        "Sign-in names (user principal names)",
      ),
      kinds: mentionKinds,
    })
    .optional()
    .describe("Who is pinged when something needs a person"),
  route: routeSchema.prefault({}),
});
export type TeamsSettings = z.output<typeof teamsSchema>;
