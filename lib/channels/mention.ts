import * as z from "zod";
import type { Alert } from "../delivery/alert.js";
import { type Kind, kindSchema } from "../episodes/episode.js";
import { oneOrMany } from "../input/values.js";

/** Few enough that they fit beside a headline in any service. */
const MAX_IDS = 20;

export function mentionIds(pattern: RegExp, expected: string): z.ZodType<string[], string | readonly string[]> {
  const error = `expected ${expected}`;
  return oneOrMany(z.string(error).regex(pattern, error)).refine(
    (ids) => ids.length <= MAX_IDS,
    `expected at most ${MAX_IDS} ids`,
  );
}

export const mentionKinds = oneOrMany(kindSchema).optional().describe("Mention them only for these kinds of alert");

/** Whether someone should look now. Good news and digests interrupt nobody. */
export function isUrgent({ transition, episode }: Alert): boolean {
  const callsForAction = ["opened", "escalated", "reminder", "notice"].includes(transition);
  return callsForAction && !episode.acknowledged && (transition !== "notice" || episode.severity !== "info");
}

/** Those of the alerts for which the configured people are mentioned. */
export function mentionWorthy(alerts: readonly Alert[], mention: { kinds?: Kind[] | undefined } | undefined): Alert[] {
  return mention
    ? alerts.filter((alert) => isUrgent(alert) && (mention.kinds?.includes(alert.scope.kind) ?? true))
    : [];
}
