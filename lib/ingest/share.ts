import * as z from "zod";
import { maintenanceSchema } from "../episodes/maintenance.js";
import { episodeSettingsSchema } from "../episodes/settings.js";
import { redactSettingsSchema } from "../redaction/settings.js";
import { chainSettingsSchema, ingestSettingsSchema } from "./settings.js";

/** The share of the config that both ingest functions get. */
export const ingestShareSchema = z.object({
  chains: chainSettingsSchema.prefault({}),
  episodes: episodeSettingsSchema.prefault({}),
  maintenance: maintenanceSchema,
  redact: redactSettingsSchema.prefault({}),
  ingest: ingestSettingsSchema.prefault({}),
  channels: z.array(z.string()),
});
export type IngestSettings = z.output<typeof ingestShareSchema>;
