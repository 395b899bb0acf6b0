import type { PresetType } from "../settings.js";
import { autogpt } from "./autogpt.js";
import { pgBoss } from "./pg-boss.js";
import type { Preset } from "./preset.js";

export const PRESETS: Readonly<Record<PresetType, Preset>> = {
  autogpt,
  "pg-boss": pgBoss,
};
