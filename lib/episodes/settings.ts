import * as z from "zod";
import { duration } from "../input/values.js";
import { MINUTE } from "../text/duration.js";
import type { Policy } from "./announce.js";
import type { Scope } from "./episode.js";
import { type Silence, silencedUntil } from "./silence.js";

export const episodeSettingsSchema = z.strictObject({
  remindEvery: duration()
    .optional()
    .describe("Remind of an open episode at this fixed interval; 0s: never. By default reminders back off"),
  quietAfter: duration(15 * MINUTE)
    .prefault("12h")
    .describe("Close an episode as 'no traffic' when its scope has been idle this long"),
});

export interface PolicySettings {
  episodes: z.output<typeof episodeSettingsSchema>;
  chains: { cooldown: number };
}

export function policyFor(scope: Scope, settings: PolicySettings, silences: readonly Silence[], now: number): Policy {
  return {
    ...settings.episodes,
    cooldown: scope.kind === "chain" ? settings.chains.cooldown : 0,
    silencedUntil: silencedUntil(scope, silences, now),
  };
}
