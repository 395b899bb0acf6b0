import * as z from "zod";
import { secretReference } from "../input/values.js";
import { monitorSettingsSchema } from "../monitor/settings.js";

/** The part of the config that the page's function reads. */
export const ackPageShareSchema = monitorSettingsSchema
  .pick({ name: true, episodes: true, maintenance: true, chains: true, redact: true, recipients: true })
  .extend({ secret: secretReference, installation: z.string().optional() });
export type AckPageShare = z.output<typeof ackPageShareSchema>;
