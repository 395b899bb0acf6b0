/** Silences that come back by the calendar. They live in the config, and are never stored. */
import { Cron } from "croner";
import * as z from "zod";
import { cronExpression } from "../input/cron.js";
import { duration, glob, labelGlobs, timeZone } from "../input/values.js";
import { DAY, MINUTE } from "../text/duration.js";

const MAX_WINDOWS = 100;

const windowSchema = z.strictObject({
  scope: glob.default("*").describe("A name, id or glob, with or without its kind"),
  labels: labelGlobs.optional().describe("Only failures that share these label values"),
  cron: cronExpression.describe("When the window starts, such as 0 2 * * SUN"),
  for: duration(MINUTE, 31 * DAY).describe("How long it lasts"),
  timeZone: timeZone.prefault("UTC"),
  reason: z.string().max(500).optional().describe("Shown by `status`"),
});
export type MaintenanceWindow = z.output<typeof windowSchema>;

export const maintenanceSchema = z
  .array(windowSchema, "expected a list of windows, each with `cron` and `for`")
  .max(MAX_WINDOWS, `expected at most ${MAX_WINDOWS} windows`)
  .default([])
  .describe("Times at which alerts are silenced, by the calendar");

/** The occurrence that is in progress at `time`, or else the next one. */
export function occurrence(window: MaintenanceWindow, time: number): { from: number; until: number } | undefined {
  const from = new Cron(window.cron, { timezone: window.timeZone }).nextRun(new Date(time - window.for))?.getTime();
  return from === undefined ? undefined : { from, until: from + window.for };
}
