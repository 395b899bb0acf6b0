import * as z from "zod";
import { routeSchema } from "../../delivery/route.js";
import { secretReference } from "../../input/values.js";

export const ntfySchema = z.strictObject({
  type: z.literal("ntfy"),
  url: secretReference.describe("The topic's URL, such as https://ntfy.sh/TOPIC"),
  token: secretReference.optional().describe("An access token, or user:password"),
  route: routeSchema.prefault({}),
});
export type NtfySettings = z.output<typeof ntfySchema>;
