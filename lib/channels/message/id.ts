import { createHash } from "node:crypto";
import type { Alert } from "../../delivery/alert.js";
import type { RenderContext } from "../../delivery/channel.js";

/** 32 hex digits that are the same whenever these alerts are sent again, so that a receiver can drop the repeat. */
export function messageId(alerts: readonly Alert[], { deployment, channel }: RenderContext, part = ""): string {
  const ids = alerts.map(({ id }) => id).sort();
  return createHash("sha256")
    .update(JSON.stringify([deployment, channel, part, ids]))
    .digest("hex")
    .slice(0, 32);
}
