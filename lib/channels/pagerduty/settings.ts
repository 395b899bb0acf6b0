import * as z from "zod";
import { routeSchema } from "../../delivery/route.js";
import { secretReference } from "../../input/values.js";
import { SAFE_URL, safeUrl } from "../address.js";

export const pagerdutySchema = z.strictObject({
  type: z.literal("pagerduty"),
  routingKey: secretReference.describe("The integration key of an Events API v2 integration"),
  apiKey: secretReference
    .optional()
    .describe("A read-only REST API key. With it, acknowledging in PagerDuty also acknowledges here"),
  endpoint: z
    .string()
    .refine(safeUrl, `expected ${SAFE_URL}`)
    .default("https://events.pagerduty.com/v2/enqueue")
    .describe("In the EU service region, https://events.eu.pagerduty.com/v2/enqueue"),
  route: routeSchema.prefault({}),
});
export type PagerdutySettings = z.output<typeof pagerdutySchema>;
