/** Decides where a new history begins. */
import type { EpisodeRecorder } from "../../episodes/recorder.js";
import { type History, newProgress } from "../../history/history.js";
import type { Source, Span } from "../../source/source.js";
import { DAY } from "../../text/duration.js";
import { shortHash } from "../../text/hash.js";
import { getOrCreate } from "../../text/maps.js";
import type { MonitorSettings } from "../settings.js";
import { successesDeletedUntil } from "./deleted-successes.js";
import { blockIdOf } from "./ended-episodes.js";

/** The last day, and the 28 before it. */
export const LONGEST_MEMORY = 29 * DAY;
/** A table with up to this many rows in that time is learned in the first check. */
export const ROWS_AT_ONCE = 300_000;

const hashes = new WeakMap<MonitorSettings["source"], string>();

/** `lookback` is left out: changing it does not change what the rows are. */
export function sourceHash({ source }: MonitorSettings): string {
  const hash = hashes.get(source) ?? shortHash(JSON.stringify({ ...source, lookback: undefined }));
  hashes.set(source, hash);
  return hash;
}

export interface Start {
  source: Source;
  settings: MonitorSettings;
  episodes: EpisodeRecorder;
  /** The history of another source query. Its totals go on. */
  replaced: History | undefined;
  rowsAtOnce: number;
}

export async function startHistory({ source, settings, episodes, replaced, rowsAtOnce }: Start): Promise<History> {
  const { now } = episodes;
  const whole = { from: now - LONGEST_MEMORY, to: now };
  const extent = await source.extent(whole, Math.min(rowsAtOnce, ROWS_AT_ONCE) + 1);
  const dayAgo = now - DAY;
  const from =
    (await successesDeletedUntil(source, whole, extent)) ?? Math.min(dayAgo, Math.floor(extent.firstAt ?? now) - 1);
  const isLarge = extent.rows > ROWS_AT_ONCE;
  const perDay = isLarge ? (await source.count({ from: dayAgo, to: now })).rows : (extent.rows * DAY) / (now - from);
  const learnsLater = extent.rows > rowsAtOnce && from < dayAgo;
  const start = learnsLater ? dayAgo : from;

  return {
    ...newProgress(start, perDay),
    source: sourceHash(settings),
    isNew: true,
    learning: learnsLater ? { ...newProgress(from, perDay), from, to: dayAgo } : undefined,
    pastEpisodes: await pastEpisodes(episodes),
    hourly: replaced
      ? { ...replaced.hourly, countedTo: replaced.position.readTo }
      : { startsAt: start, countedTo: 0, open: new Map(), closed: new Map() },
    checkpointAt: 0,
  };
}

async function pastEpisodes(episodes: EpisodeRecorder): Promise<Map<string, Span[]>> {
  const spans = new Map<string, Span[]>();
  for (const item of await episodes.allItems()) {
    const block = blockIdOf(item.scope);
    for (const { startedAt, end } of item.episodes) {
      if (block === undefined || !end || end.at > episodes.now) continue;
      getOrCreate(spans, block, (): Span[] => []).push({ from: startedAt, to: end.at });
    }
  }
  return spans;
}
