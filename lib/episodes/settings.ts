import * as z from "zod";
import { duration } from "../input/values.js";
import { MINUTE } from "../text/duration.js";
import type { Scope } from "./episode.js";
import type { Policy } from "./reduce.js";
import { isSilenced, type Silence } from "./silence.js";

export const episodeSettingsSchema = z.strictObject({
  remindEvery: duration().prefault("4h").describe("Tell an open episode again until it is acknowledged; 0s: never"),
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
    silenced: isSilenced(scope, silences, now),
  };
}
