import * as z from "zod";
import { duration, secretReference, wholeNumber } from "../input/values.js";

export const chainSettingsSchema = z.strictObject({
  threshold: wholeNumber(1, 20).default(3).describe("Exhausted runs in a row that open an episode"),
  cooldown: duration().prefault("1h").describe("The least time between two alerts for one role"),
});

export const ingestSettingsSchema = z.strictObject({
  endpoint: z
    .strictObject({ secret: secretReference.describe("The Standard Webhooks key that senders sign with: whsec_…") })
    .optional()
    .describe("An HTTPS endpoint, for applications that cannot send to the queue"),
});
