/** What stored format 1 knew of the usual. After an upgrade it serves until the older days have been learned. */
import * as z from "zod";
import { HOUR } from "../text/duration.js";
import { shortHash } from "../text/hash.js";
import type { Profile } from "./profile.js";
import { activeMinutes, encodeHours } from "./traffic.js";
import { hasPast } from "./usual.js";

const sampleSchema = z.object({ hits: z.number(), trials: z.number() });
const usualSchema = z.object({ failures: sampleSchema, delays: sampleSchema, dispersion: z.number() });
export type StoredUsual = z.output<typeof usualSchema>;

export const baselineSchema = z.object({
  at: z.number(),
  traffic: z.object({ perHour: z.number(), pause: z.number() }),
  /** By a hash of the block's id. */
  blocks: z.record(z.string(), usualSchema),
});
export type Baseline = z.output<typeof baselineSchema>;

export function storedUsual(baseline: Baseline | undefined, blockId: string): StoredUsual | undefined {
  return baseline?.blocks[shortHash(blockId)];
}

/** Call it on a new profile, before its first activity. */
export function seedFromBaseline(profile: Profile, { failures, delays, dispersion }: StoredUsual): void {
  if (hasPast(profile.failures.usual)) return;
  const rate = failures.hits / Math.max(1, failures.trials);
  // For failures that depend only on the execution before, this is the correlation that gives the dispersion.
  const correlation = (dispersion - 1) / (dispersion + 1);
  const failedAgain = failures.hits * (rate + correlation * (1 - rate));
  profile.failures.usual = { failed: failures.hits, total: failures.trials, afterFailure: failures.hits, failedAgain };
  profile.delays = { ...delays };
}

/** For a platform that has had no execution since the upgrade's first read began. Call it after that read. */
export function seedPlatformFromBaseline(platform: Profile, { at, traffic }: Baseline): void {
  if (platform.lastAt > 0) return;
  const minutes = Math.min(activeMinutes(traffic.perHour, 60), 60 - Math.round(traffic.pause));
  platform.traffic = { hour: Math.floor(at / HOUR), minutes: 0, earlier: encodeHours(minutes, 2) };
  platform.lastAt = at;
}
