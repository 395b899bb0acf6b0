import * as z from "zod";
import { routeSchema } from "../../delivery/route.js";
import { secretReference } from "../../input/values.js";

const labelName = z.string().regex(/^[A-Za-z_]\w{0,99}$/, "expected a label name of letters, digits and underscores");

export const webhookSchema = z.strictObject({
  type: z.literal("webhook"),
  url: secretReference.describe("The receiver's URL"),
  secret: secretReference.optional().describe("Sign as Standard Webhooks with this secret, whsec_…"),
  token: secretReference.optional().describe("A bearer token, or user:password, for the Authorization header"),
  labels: z.record(labelName, z.string().max(200)).default({}).describe("Labels to add to every alert"),
  route: routeSchema.prefault({}),
});
export type WebhookSettings = z.output<typeof webhookSchema>;
