import type { Redacted } from "../redaction/redacted.js";
import { shortHash } from "../text/hash.js";
import {
  type Episode,
  type Evidence,
  type Item,
  isAtLeast,
  openEpisode,
  type Scope,
  type Severity,
  scopeKey,
} from "./episode.js";

export type Observation =
  | Failing
  /** Evidence of health, not the mere absence of failures. */
  | { state: "healthy"; stoppedAt?: number | undefined; failed?: number | undefined }
  | Unclear
  /** Nothing could be seen. Only time passes: reminders come due and holds end. */
  | { state: "unseen" }
  | { state: "unwatched" }
  | { state: "acknowledged"; by?: Redacted | undefined };

export interface Failing {
  state: "failing";
  severity: Severity;
  rules: readonly string[];
  evidence: Evidence;
  startedAt?: number | undefined;
  /** The scope's last activity, where that is not now. */
  activeAt?: number | undefined;
  incident?: string | undefined;
  /** It was judged as a part of the open episode. If another check has closed that meanwhile, it opens none. */
  continues?: boolean | undefined;
}

/** Neither failing nor shown to be healthy. */
interface Unclear {
  state: "unclear";
  /** The scope's last activity, if any was seen. */
  activeAt?: number | undefined;
  failed?: number | undefined;
  /** Replaces the episode's, where that has gone stale. */
  evidence?: Evidence | undefined;
}

export interface Policy {
  /** 0 turns reminders off. */
  remindEvery: number;
  /** How long a scope may be idle before its episode closes as "no traffic". */
  quietAfter: number;
  /** A new episode is held back until this long after the last one was announced. */
  cooldown: number;
  silenced: boolean;
}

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
  const observed = current ? observe(current, observation, policy, now) : begin(scope, earlier, observation, now);
  if (!observed) return item;

  const episode = observed.end || isAck ? observed : announce(observed, earlier.at(-1), policy, now);
  if (episode === current) return item;
  return {
    scope,
    episodes: [...(current ? earlier : remember(earlier)), episode],
    observedAt: isVerdict || episode.end ? now : (item?.observedAt ?? now),
  };
}

function begin(scope: Scope, earlier: readonly Episode[], observation: Observation, now: number): Episode | undefined {
  if (observation.state !== "failing" || observation.continues) return undefined;
  const last = earlier.at(-1);
  const number = last ? last.number + (last.seq > 0 ? 1 : 0) : 1;
  const id = shortHash(scopeKey(scope), now, number);
  return {
    id,
    number,
    incident: observation.incident ?? id,
    seq: 0,
    change: "opened",
    changedAt: now,
    startedAt: Math.min(now, observation.startedAt ?? now),
    openedAt: now,
    activeAt: observation.activeAt ?? now,
    severity: observation.severity,
    rules: [...observation.rules],
    evidence: observation.evidence,
  };
}

function observe(episode: Episode, observation: Observation, policy: Policy, now: number): Episode {
  switch (observation.state) {
    case "failing": {
      const worse = !isAtLeast(episode.heldSeverity ?? episode.severity, observation.severity);
      return {
        ...episode,
        ...(worse && { heldSeverity: observation.severity }),
        activeAt: Math.max(episode.activeAt, observation.activeAt ?? now),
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
      if (now - Math.max(activeAt, episode.openedAt) >= policy.quietAfter) {
        return close(episode, { at: now, outcome: "no_traffic", stoppedAt: activeAt, failed: observation.failed });
      }
      const { evidence = episode.evidence } = observation;
      const isSame = activeAt === episode.activeAt && evidence === episode.evidence;
      return isSame ? episode : { ...episode, activeAt, evidence };
    }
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

/** The end of an episode is told even under a silence, but only if its beginning was. */
function close(episode: Episode, end: NonNullable<Episode["end"]>): Episode {
  const closed = { ...episode, end };
  return episode.seq > 0 ? raise(closed, "closed", end.at) : closed;
}

/** Decides whether an open episode has something worth telling now. */
function announce(episode: Episode, last: Episode | undefined, policy: Policy, now: number): Episode {
  if (policy.silenced) return episode;
  const { heldSeverity, ...rest } = episode;
  if (episode.seq === 0) {
    if (last?.announcedAt !== undefined && now < last.announcedAt + policy.cooldown) return episode;
    return raise({ ...rest, severity: heldSeverity ?? episode.severity, announcedAt: now }, "opened", now);
  }
  // Whoever acknowledged it has not seen it this bad.
  if (heldSeverity) return raise({ ...rest, severity: heldSeverity, acknowledged: undefined }, "escalated", now);
  const reminderDue = policy.remindEvery > 0 && now - episode.changedAt >= policy.remindEvery;
  return reminderDue && !episode.acknowledged ? raise(episode, "reminder", now) : episode;
}

function raise(episode: Episode, change: Episode["change"], now: number): Episode {
  return { ...episode, seq: episode.seq + 1, change, changedAt: now };
}

/** Past episodes keep what their one line needs. One that nobody was told of is forgotten. */
function remember(episodes: readonly Episode[]): Episode[] {
  return episodes
    .filter(({ seq }) => seq > 0)
    .slice(1 - KEPT_EPISODES)
    .map((episode) => {
      const { summary, causes, measure } = episode.evidence;
      const topCause = causes.slice(0, 1).map((cause) => ({ ...cause, example: cause.pattern }));
      return { ...episode, evidence: { summary, measure, causes: topCause, facts: [], links: [] } };
    });
}
