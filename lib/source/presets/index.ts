import type { PresetType } from "../settings.js";
import { autogpt } from "./autogpt.js";
import { dbos } from "./dbos.js";
import { dify } from "./dify.js";
import { graphileWorker } from "./graphile-worker.js";
import { litellm } from "./litellm.js";
import { n8n } from "./n8n.js";
import { oban } from "./oban.js";
import { pgBoss } from "./pg-boss.js";
import type { Preset } from "./preset.js";

/** Applications come before queues: where a database has both, `init` takes the first. */
export const PRESETS: Readonly<Record<PresetType, Preset>> = {
  autogpt,
  n8n,
  dify,
  litellm,
  dbos,
  "pg-boss": pgBoss,
  oban,
  "graphile-worker": graphileWorker,
};
