import { shortHash } from "../text/hash.js";
import { announce, mainClass, type Policy, raise } from "./announce.js";
import { type Episode, type Item, isAtLeast, openEpisode, type Past, pastOf, type Scope, scopeKey } from "./episode.js";
import type { Failing, Observation, Over } from "./observation.js";

export type { Failing, Observation, Policy };

/** Older episodes are only counted, so that an item stays far below DynamoDB's 400 KB. */
export const KEPT_EPISODES = 30;

/**
 * The one reducer, for every kind of scope. It returns the very item it was given when nothing changes,
 * and applying an observation twice is the same as applying it once.
 */
export function reduce(
  item: Item | undefined,
  scope: Scope,
  observation: Observation,
  policy: Policy,
  now: number,
): Item | undefined {
  const isVerdict = observation.state === "failing" || observation.state === "healthy";
  const isAck = observation.state === "acknowledged";
  if (item && now < item.observedAt && !isAck) return item;

  const current = openEpisode(item);
  const earlier = (current ? item?.episodes.slice(0, -1) : item?.episodes) ?? [];
  const past = pastOf(item);
  const observed = current ? observe(current, observation, policy, now) : begin(scope, past, observation, policy, now);
  if (!observed) return item;

  const episode = observed.end || isAck ? observed : announce(observed, observation, past.announcedAt, policy, now);
  if (episode === current) return item;
  return {
    ...item,
    scope,
    episodes: [...(current ? earlier : condense(earlier)), episode],
    observedAt: isVerdict || episode.end ? now : (item?.observedAt ?? now),
  };
}

/** Only these observations can start an episode. */
export function canBegin(observation: Observation): observation is Failing | Over {
  return observation.state === "over" || (observation.state === "failing" && !observation.continues);
}

function begin(scope: Scope, past: Past, observation: Observation, policy: Policy, now: number): Episode | undefined {
  if (!canBegin(observation)) return undefined;
  const newest = observation.state === "over" ? observation.stoppedAt : observation.lastFailureAt;
  if (newest !== undefined && newest <= (past.coveredUntil ?? -Infinity)) return undefined;

  const number = past.number + 1;
  const id = shortHash(scopeKey(scope), now, number);
  const episode: Episode = {
    id,
    number,
    incident: observation.incident ?? id,
    seq: 0,
    change: "opened",
    changedAt: now,
    startedAt: Math.min(now, observation.startedAt ?? now),
    openedAt: now,
    activeAt: observation.activeAt ?? now,
    lastFailureAt: observation.lastFailureAt,
    severity: observation.severity,
    rules: [...observation.rules],
    evidence: observation.evidence,
  };
  if (observation.state === "failing") return episode;

  const { stoppedAt, failed } = observation;
  const startedAt = Math.min(stoppedAt, episode.startedAt);
  const over: Episode = { ...episode, startedAt, end: { at: now, outcome: "recovered", stoppedAt, failed } };
  return policy.silencedUntil === undefined ? raise({ ...over, announcedAt: now }, "closed", now) : over;
}

function observe(episode: Episode, observation: Observation, policy: Policy, now: number): Episode {
  switch (observation.state) {
    case "failing": {
      const worse = !isAtLeast(episode.heldSeverity ?? episode.severity, observation.severity);
      const stored = mainClass(episode.evidence);
      return {
        ...episode,
        // Format 1 did not list the classes that were sent. The stored one is the best guess.
        ...(episode.seq > 0 && !episode.sentClasses?.length && stored && { sentClasses: [stored] }),
        ...(worse && { heldSeverity: observation.severity }),
        activeAt: Math.max(episode.activeAt, observation.activeAt ?? now),
        lastFailureAt: observation.lastFailureAt,
        rules: [...new Set([...episode.rules, ...observation.rules])],
        evidence: observation.evidence,
      };
    }
    case "healthy": {
      const stoppedAt = Math.max(episode.startedAt, observation.stoppedAt ?? now);
      return close(episode, { at: now, outcome: "recovered", stoppedAt, failed: observation.failed });
    }
    case "unclear": {
      const activeAt = Math.max(episode.activeAt, observation.activeAt ?? 0);
      if (!observation.keepOpen && now - Math.max(activeAt, episode.openedAt) >= policy.quietAfter) {
        return close(episode, { at: now, outcome: "no_traffic", stoppedAt: activeAt, failed: observation.failed });
      }
      const { evidence = episode.evidence } = observation;
      const isSame = activeAt === episode.activeAt && evidence === episode.evidence;
      return isSame ? episode : { ...episode, activeAt, evidence };
    }
    case "over":
    case "unseen":
      return episode;
    case "unwatched":
      return close(episode, { at: now, outcome: "unwatched", stoppedAt: now });
    case "acknowledged": {
      if (episode.acknowledged) return episode;
      const acknowledged = { ...episode, acknowledged: { at: now, by: observation.by } };
      return episode.seq > 0 ? raise(acknowledged, "acknowledged", now) : acknowledged;
    }
  }
}

/** The end of an episode is sent even under a silence, but only if its beginning was. */
function close(episode: Episode, end: NonNullable<Episode["end"]>): Episode {
  const closed = { ...episode, end };
  return episode.seq > 0 ? raise(closed, "closed", end.at) : closed;
}

/** Past episodes keep what their one line needs. One that was never announced is dropped. */
export function condense(episodes: readonly Episode[]): Episode[] {
  return episodes
    .filter(({ seq }) => seq > 0)
    .slice(1 - KEPT_EPISODES)
    .map((episode) => {
      const { summary, causes, measure, window, labels } = episode.evidence;
      const topCause = causes.slice(0, 1).map((cause) => ({ ...cause, example: cause.pattern }));
      return { ...episode, evidence: { summary, measure, window, labels, causes: topCause, facts: [], links: [] } };
    });
}
