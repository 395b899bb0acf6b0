import * as z from "zod";
import { routeSchema } from "../../delivery/route.js";
import { secretReference } from "../../input/values.js";

export const sentrySchema = z.strictObject({
  type: z.literal("sentry"),
  dsn: secretReference.describe("The project's DSN"),
  environment: z
    .string()
    .regex(/^[^\s/]{1,64}$/, "expected up to 64 characters, without spaces or slashes")
    .optional()
    .describe("The events' environment; Sentry's default is production"),
  route: routeSchema.prefault({}),
});
export type SentrySettings = z.output<typeof sentrySchema>;
