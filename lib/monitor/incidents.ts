/** Gives episodes that have one cause one incident id, so that a pager rings once for them. */
import { type Evidence, openEpisode, type Scope } from "../episodes/episode.js";
import type { Observed } from "../episodes/observation.js";
import type { EpisodeRecorder } from "../episodes/recorder.js";
import { MINUTE } from "../text/duration.js";
import { shortHash } from "../text/hash.js";

/** Troubles that begin, or are noticed, within this time of each other may be one incident. */
const TOGETHER = 30 * MINUTE;
/** This many stalled blocks are the platform's trouble. A quiet block can take hours to show it. */
const WIDESPREAD = 3;
const STALLED = new Set(["stuck", "missed", "slow", "no_data"]);
/** A shorter pattern can be a part of another by chance. */
const TELLING_PATTERN = 12;

interface Member {
  scope: Scope;
  incident: string;
  rules: readonly string[];
  evidence: Evidence;
  startedAt: number;
  openedAt: number;
}

/** Sets `incident` on the observations that open an episode. Each can join an open episode, or an earlier one here. */
export function assignIncidents(
  observed: readonly Observed[],
  episodes: Pick<EpisodeRecorder, "item" | "open">,
  now: number,
): Observed[] {
  let members: Member[] | undefined;
  return observed.map(({ scope, observation }) => {
    const opens = observation.state === "failing" || observation.state === "over";
    if (!opens || openEpisode(episodes.item(scope))) return { scope, observation };

    members ??= episodes
      .open()
      .filter((open) => open.scope.kind === "block" || open.scope.kind === "platform")
      .map((open) => ({ ...open.episode, scope: open.scope }));
    const { rules, evidence, startedAt = now } = observation;
    const own = { scope, incident: shortHash(scope.kind, scope.id, now), rules, evidence, startedAt, openedAt: now };
    const sibling = isStalled(own) ? stalledWith(own, members) : members.find((other) => shareCause(own, other));
    const incident = sibling?.incident ?? own.incident;
    members.push({ ...own, incident });
    return { scope, observation: { ...observation, incident } };
  });
}

function isStalled({ rules }: Member): boolean {
  return rules.every((rule) => STALLED.has(rule));
}

function areTogether(a: Member, b: Member): boolean {
  return Math.abs(a.openedAt - b.openedAt) <= TOGETHER || Math.abs(a.startedAt - b.startedAt) <= TOGETHER;
}

function stalledWith(own: Member, members: readonly Member[]): Member | undefined {
  const stalled = members.filter(isStalled);
  const isWidespread = ({ incident }: Member): boolean =>
    stalled.filter((other) => other.incident === incident && other.rules.includes("stuck")).length >= WIDESPREAD;
  return (
    stalled.find(({ rules }) => rules.includes("no_data")) ??
    stalled.find((other) => areTogether(own, other)) ??
    stalled.find(isWidespread)
  );
}

function shareCause(own: Member, other: Member): boolean {
  const [a, b] = [mainCause(own.evidence), mainCause(other.evidence)];
  if (!a || !b || !areTogether(own, other)) return false;
  if (a.fingerprint === b.fingerprint) return true;
  // A run's error often quotes that of the block that failed it.
  const [run, block] = own.scope.kind === "platform" ? [a, b] : [b, a];
  return (
    own.scope.kind !== other.scope.kind &&
    block.pattern.length >= TELLING_PATTERN &&
    run.pattern.includes(block.pattern)
  );
}

function mainCause({ causes, otherFailures = 0 }: Evidence): Evidence["causes"][number] | undefined {
  const [first] = causes;
  const failed = causes.reduce((sum, { count }) => sum + count, otherFailures);
  return first && first.count >= failed / 2 && first.pattern !== "no message" ? first : undefined;
}
