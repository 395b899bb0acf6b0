import type { Episode, Item, Scope } from "../episodes/episode.js";
import { KEPT_EPISODES } from "../episodes/reduce.js";
import { RETENTION } from "../episodes/store.js";
import type { RuleSettings } from "../rules/settings.js";
import { formatDuration, HOUR, SECOND } from "../text/duration.js";
import { formatTime, isoTime } from "../text/time.js";
import { findNoisiest } from "./noisiest.js";
import type { Counts, NewCause, Summary, SummaryBlock, SummaryEpisode } from "./summary.js";

interface BlockTotals extends Counts {
  id: string;
  name: string;
  causes: readonly { fingerprint: string; pattern: string; class: string; count: number; firstAt: number }[];
}

export interface Period {
  from: number;
  to: number;
  blocks: readonly BlockTotals[];
}

export interface SummaryInput {
  current: Period;
  previous: Period;
  /** Absent while there is no history. */
  historyStartsAt: number | undefined;
  historyEndsAt?: number | undefined;
  /** One for each scope. */
  items: readonly Item[];
  rules: RuleSettings;
}

/** A block is worse when its failure rate rose by half and by a tenth of a point, with more failures than chance. */
const WORSE = { factor: 1.5, rise: 0.001, extraFailures: 2, standardDeviations: 3 };

export function summarize(input: SummaryInput): Summary {
  const { current, previous, historyStartsAt, items, rules } = input;
  const hasPrevious = historyStartsAt !== undefined && historyStartsAt < current.from;
  const blocks = compareBlocks(current, previous);
  const alerted = items.map(({ scope, episodes }) => ({
    scope,
    episodes: episodes.filter((one) => isIn(current, one)),
  }));
  const episodes = alerted
    .flatMap(({ scope, episodes }) => episodes.map((episode) => describeEpisode(scope, episode, current.to)))
    .sort((a, b) => b.startedAt.localeCompare(a.startedAt));

  return {
    from: isoTime(current.from),
    to: isoTime(current.to),
    historyStartsAt: historyStartsAt === undefined ? undefined : isoTime(historyStartsAt),
    notes: [...historyNotes(input), ...stoppedNotes(input), ...episodeNotes(input)],
    ...addUp(current.blocks),
    before: hasPrevious
      ? { from: isoTime(previous.from), complete: historyStartsAt <= previous.from, ...addUp(previous.blocks) }
      : undefined,
    blocks,
    worse: blocks.filter(isWorse).sort((a, b) => riseOf(b) - riseOf(a)),
    newCauses: hasPrevious ? newCauses(current, previous) : [],
    episodes,
    medianSecondsToAcknowledge: median(episodes.flatMap(({ secondsToAcknowledge }) => secondsToAcknowledge ?? [])),
    medianSecondsToRecover: median(episodes.flatMap(({ secondsToRecover }) => secondsToRecover ?? [])),
    noisiest: findNoisiest(alerted, rules),
  };
}

function historyNotes({ current, previous, historyStartsAt }: SummaryInput): string[] {
  if (historyStartsAt === undefined) return ["There is no history yet. The first check of a database starts it."];
  const starts = `The history starts at ${formatTime(historyStartsAt)}`;
  if (historyStartsAt > current.from) return [`${starts}, later than asked. Executions before then are not counted.`];
  if (historyStartsAt === current.from) return [`${starts}, so there is no earlier period to compare with.`];
  return historyStartsAt > previous.from ? [`${starts}, so it has only a part of the period before.`] : [];
}

/** Checks can be an hour apart. A longer gap means that they have stopped, or are still catching up. */
function stoppedNotes({ current, historyEndsAt }: SummaryInput): string[] {
  if (historyEndsAt === undefined || current.to - historyEndsAt <= HOUR) return [];
  return [`The history ends at ${formatTime(historyEndsAt)}. Executions after that are not counted.`];
}

function episodeNotes({ current, items }: SummaryInput): string[] {
  const hasDropped = ({ episodes }: Item): boolean =>
    episodes.length >= KEPT_EPISODES && episodes.every(({ number, openedAt }) => number > 1 && openedAt > current.from);
  const limit = `Only the last ${KEPT_EPISODES} of a block are kept, for ${formatDuration(RETENTION)}.`;
  return current.to - current.from > RETENTION || items.some(hasDropped)
    ? [`Some episodes may be missing. ${limit}`]
    : [];
}

function compareBlocks(current: Period, previous: Period): SummaryBlock[] {
  const before = new Map(previous.blocks.map(({ id, total, failed }) => [id, { total, failed }]));
  return current.blocks
    .map(({ id, name, total, failed, causes }) => {
      const topCause = causes.toSorted((a, b) => b.count - a.count)[0]?.pattern;
      return { id, name, total, failed, before: before.get(id), topCause };
    })
    .sort((a, b) => b.failed - a.failed || b.total - a.total || a.name.localeCompare(b.name));
}

function isWorse(block: SummaryBlock): boolean {
  const { total, failed, before } = block;
  if (!before?.total) return false;
  const expected = (total * before.failed) / before.total;
  // Both periods are samples, so the earlier one's uncertainty counts too.
  const deviation = Math.sqrt(expected * (1 + total / before.total));
  const isBeyondChance = failed - expected >= Math.max(WORSE.extraFailures, WORSE.standardDeviations * deviation);
  return isBeyondChance && failed >= WORSE.factor * expected && riseOf(block) >= WORSE.rise;
}

function riseOf({ total, failed, before }: SummaryBlock): number {
  return before ? failed / total - before.failed / before.total : 0;
}

/** The causes that no block had in the period before. */
function newCauses(current: Period, previous: Period): NewCause[] {
  const known = new Set(previous.blocks.flatMap(({ causes }) => causes.map(({ fingerprint }) => fingerprint)));
  const found = new Map<string, NewCause>();
  const fresh = current.blocks
    .flatMap(({ name, causes }) => causes.map((cause) => ({ ...cause, name })))
    .filter(({ fingerprint }) => !known.has(fingerprint))
    .sort((a, b) => a.firstAt - b.firstAt);
  for (const { fingerprint, pattern, class: kind, count, firstAt, name } of fresh) {
    const cause = found.get(fingerprint) ?? { pattern, class: kind, count: 0, firstAt: isoTime(firstAt), blocks: [] };
    cause.count += count;
    cause.blocks.push(name);
    found.set(fingerprint, cause);
  }
  return [...found.values()].sort((a, b) => b.count - a.count);
}

/** It was alerted, and was open at some time in the period. */
function isIn({ from, to }: Period, { seq, openedAt, announcedAt = openedAt, end }: Episode): boolean {
  return seq > 0 && end?.outcome !== "notice" && announcedAt <= to && (end?.at ?? to) >= from;
}

function describeEpisode(scope: Scope, episode: Episode, to: number): SummaryEpisode {
  const { id, severity, startedAt, openedAt, announcedAt = openedAt, evidence } = episode;
  const acknowledged = episode.acknowledgedBefore ?? episode.acknowledged;
  const end = episode.end && episode.end.at <= to ? episode.end : undefined;
  const seconds = (milliseconds: number): number => Math.max(0, Math.round(milliseconds / SECOND));
  return {
    id,
    kind: scope.kind,
    name: scope.name,
    severity,
    startedAt: isoTime(startedAt),
    outcome: end?.outcome ?? "open",
    cause: evidence.causes[0]?.pattern,
    acknowledgedBy: acknowledged?.by,
    secondsToAcknowledge: acknowledged && seconds(acknowledged.at - announcedAt),
    secondsToRecover: end?.outcome === "recovered" ? seconds(end.stoppedAt - startedAt) : undefined,
  };
}

function addUp(blocks: readonly Counts[]): Counts {
  const sum = (field: keyof Counts): number => blocks.reduce((all, block) => all + block[field], 0);
  return { total: sum("total"), failed: sum("failed") };
}

function median(values: readonly number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[Math.floor((sorted.length - 1) / 2)], sorted[Math.floor(sorted.length / 2)]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}
