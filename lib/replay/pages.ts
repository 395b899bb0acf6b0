import type { CauseClass } from "../causes/cause.js";
import type { Episode, Kind, Scope, Severity } from "../episodes/episode.js";
import { SECOND } from "../text/duration.js";
import { isoTime } from "../text/time.js";

/** An episode that would have been sent. Its numbers and cause are those of its first message. */
export interface Page {
  at: string;
  kind: Kind;
  id: string;
  name: string;
  severity: Severity;
  rules: string[];
  summary: string;
  failed?: number | undefined;
  total?: number | undefined;
  cause?: { pattern: string; class: CauseClass; count: number } | undefined;
  /** Shared by blocks that began to fail together of one cause. */
  incident: string;
  startedAt: string;
  escalatedAt?: string | undefined;
  reminders: number;
  outcome: NonNullable<Episode["end"]>["outcome"] | "open";
  /** When its end would have been sent. */
  closedAt?: string | undefined;
  /** From the start of the trouble to its end, or to the end of the replay. */
  durationSeconds: number;
  failedInAll?: number | undefined;
}

/** The page, once the episode's latest change has been sent. `end` is the end of the replay. */
export function updatePage(page: Page | undefined, scope: Scope, episode: Episode, end: number): Page {
  const known = page ?? newPage(scope, episode, end);
  if (episode.end) {
    const { at, outcome, stoppedAt, failed } = episode.end;
    const durationSeconds = (stoppedAt - episode.startedAt) / SECOND;
    return { ...known, outcome, closedAt: isoTime(at), durationSeconds, failedInAll: failed };
  }
  if (episode.change === "escalated") return { ...known, escalatedAt: isoTime(episode.changedAt) };
  return episode.change === "reminder" ? { ...known, reminders: known.reminders + 1 } : known;
}

function newPage(scope: Scope, episode: Episode, end: number): Page {
  const { summary, measure, causes } = episode.evidence;
  const [cause] = causes;
  return {
    at: isoTime(episode.changedAt),
    ...scope,
    severity: episode.severity,
    rules: episode.rules,
    summary,
    failed: measure?.failed,
    total: measure?.total,
    cause: cause && { pattern: cause.pattern, class: cause.class, count: cause.count },
    incident: episode.incident,
    startedAt: isoTime(episode.startedAt),
    reminders: 0,
    outcome: "open",
    durationSeconds: (end - episode.startedAt) / SECOND,
  };
}
