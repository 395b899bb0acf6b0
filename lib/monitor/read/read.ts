/** The first stage of a check, and the only one that touches the database. */
import type { EpisodeRecorder } from "../../episodes/recorder.js";
import type { History, Progress } from "../../history/history.js";
import type { Position } from "../../history/position.js";
import { SourceError } from "../../source/diagnose.js";
import type { Source } from "../../source/source.js";
import { DAY, HOUR, MINUTE, SECOND } from "../../text/duration.js";
import type { Monitor } from "../monitor.js";
import { successesDeletedUntil } from "./deleted-successes.js";
import { newlyEndedEpisodes } from "./ended-episodes.js";
import { MAX_ROWS, readSlice, type SliceRead, type SliceReader } from "./slice.js";
import { ROWS_AT_ONCE, sourceHash, startHistory } from "./start.js";

/** How much one check may read. */
export interface Effort {
  /** A new history with more rows than this begins with the last day, and learns the older ones later. */
  rowsAtOnce: number;
  /** After this long, it begins no further step. The next check goes on from there. */
  time: number;
  /** Of the older days. */
  learningRows: number;
}

export const EFFORT = {
  /** Done before the next tick begins. */
  tick: { rowsAtOnce: ROWS_AT_ONCE, time: 40 * SECOND, learningRows: 100_000 },
  manual: { rowsAtOnce: ROWS_AT_ONCE, time: 3 * MINUTE, learningRows: 0 },
  replay: { rowsAtOnce: Infinity, time: Infinity, learningRows: 0 },
} satisfies Record<string, Effort>;

/** The rows of one step that is summed in SQL: a few seconds of work. */
const SUMMARY_ROWS = 500_000;
/** After a longer pause, the successes of its beginning may have been deleted. */
const LONG_PAUSE = HOUR + MINUTE;

export interface Step extends SliceRead {
  /** What the slice continues: the history itself, or its `learning`. */
  progress: Progress;
}

export interface News {
  history: History;
  /** Usually one. Each is read when the one before it has been applied, so that memory stays flat. */
  steps: AsyncIterable<Step>;
}

export async function read(
  monitor: Monitor,
  source: Source,
  stored: History | undefined,
  episodes: EpisodeRecorder,
  effort: Effort,
): Promise<News> {
  const { settings, policies, clock, telemetry } = monitor;
  const { now } = episodes;
  const deadline = clock.now() + effort.time;
  const history =
    stored?.source === sourceHash(settings)
      ? stored
      : await startHistory({ source, settings, episodes, replaced: stored, rowsAtOnce: effort.rowsAtOnce });
  const lookback = "lookback" in settings.source ? settings.source.lookback : HOUR;
  const reader: SliceReader = { source, policyOf: policies.policyOf, lookback };

  async function* newRows(): AsyncGenerator<Step> {
    const { position } = history;
    const isResuming = !history.isNew && now - position.readTo > LONG_PAUSE;
    let skipTo = isResuming ? await findDeletedSuccesses(source, position.readTo, now) : undefined;
    do {
      const to = skipTo ?? Math.min(now, position.readTo + stepWidth(position));
      const step = await readSlice(reader, history, to, to === now ? "present" : skipTo ? "unrated" : "past");
      if (step.slice.move.readTo === now) step.slice.endedEpisodes = newlyEndedEpisodes(history, episodes);
      yield { ...step, progress: history };
      skipTo = undefined;
    } while (position.readTo < now && clock.now() < deadline);
  }

  async function* olderRows(learning: NonNullable<History["learning"]>): AsyncGenerator<Step> {
    const { position } = learning;
    for (let rows = 0; rows < effort.learningRows && position.readTo < learning.to && clock.now() < deadline; ) {
      const step = await readSlice(reader, learning, Math.min(learning.to, position.readTo + stepWidth(position)), "past");
      rows += step.slice.move.addedRows;
      yield { ...step, progress: learning };
    }
  }

  async function* steps(): AsyncGenerator<Step> {
    const { learning, isNew } = history;
    // A check that comes late must not undo a newer one.
    if (now < history.position.readTo) return;
    yield* newRows();
    try {
      if (learning && !isNew) yield* olderRows(learning);
    } catch (error) {
      // The present has been read, and must be judged all the same.
      if (!(error instanceof SourceError)) throw error;
      telemetry.log("warn", "Reading the older days failed. The next check tries again", { reason: error.message });
    }
  }

  return { history, steps: steps() };
}

/** As much time as holds the rows that are read one by one or, on a busy table, summed in one go. */
function stepWidth({ perDay }: Position): number {
  const rows = perDay <= 4 * MAX_ROWS ? MAX_ROWS / 2 : SUMMARY_ROWS;
  return Math.max(1, Math.min(24, Math.floor((rows / perDay) * (DAY / HOUR)))) * HOUR + MINUTE;
}

async function findDeletedSuccesses(source: Source, from: number, to: number): Promise<number | undefined> {
  return successesDeletedUntil(source, { from, to }, await source.extent({ from, to }, 1));
}
