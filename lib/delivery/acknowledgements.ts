/**
 * Acknowledgements made at a service. A notifier may write only its own partition, so it notes them in its channel's
 * health, and the monitor's next check applies them.
 */
import type { Episode } from "../episodes/episode.js";
import type { Observation } from "../episodes/observation.js";
import type { TrackedEpisode } from "./alert.js";
import { waitForTurn } from "./backoff.js";
import type { Origin } from "./channel.js";
import type { Health } from "./channel-store.js";
import { MAX_REASON, type Sender } from "./send-posts.js";

const LOOKUP_FAILED = "acknowledgements cannot be read";
const MAX_NAME = 100;
/** Keeps the item small. The rest of a larger incident follows at the next check. */
const MAX_NOTED = 500;

/** Whether an acknowledgement at the service would be about this episode as it stands. */
export function awaitsAcknowledgement({ episode, lastSent }: TrackedEpisode): boolean {
  return !episode.acknowledged && lastSent?.severity === episode.severity;
}

/** Returns the very health it was given when the service has nothing new to say. */
export async function noteAcknowledgements(
  health: Health,
  episodes: readonly TrackedEpisode[],
  sender: Sender & Origin,
): Promise<Health> {
  const { channel, redact, deployment } = sender;
  if (!(await waitForTurn(0, sender))) return health;
  const { found = [], problem } =
    (episodes.length > 0 && (await channel.findAcknowledged(episodes, { deployment }))) || {};

  const acknowledged = found
    .slice(0, MAX_NOTED)
    .map(({ episode: { id, severity }, by }) => ({ id, severity, by: redact(by, MAX_NAME) }));
  const warning = problem
    ? redact(`${LOOKUP_FAILED}: ${problem}`, MAX_REASON)
    : episodes.length > 0 && health.warning?.startsWith(LOOKUP_FAILED)
      ? undefined
      : health.warning;
  const isSame =
    warning === health.warning && JSON.stringify(acknowledged) === JSON.stringify(health.acknowledged ?? []);
  return isSame ? health : { ...health, acknowledged, warning };
}

/** The acknowledgement that a channel has noted for this episode. One from before an escalation does not count. */
export function notedAcknowledgement(health: Health | undefined, episode: Episode): Observation | undefined {
  const noted = health?.acknowledged?.find(({ id, severity }) => id === episode.id && severity === episode.severity);
  return noted && { state: "acknowledged", by: noted.by };
}
