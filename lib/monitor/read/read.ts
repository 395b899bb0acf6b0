/** The first stage of a check, and the only one that touches the database. */
import type { EpisodeRecorder } from "../../episodes/recorder.js";
import type { History, Progress } from "../../history/history.js";
import type { Position } from "../../history/position.js";
import type { Loaded } from "../../history/store.js";
import { SourceError } from "../../source/diagnose.js";
import type { Source } from "../../source/source.js";
import { DAY, HOUR, MINUTE, SECOND } from "../../text/duration.js";
import type { Monitor } from "../monitor.js";
import { type DayCount, recountDay } from "../recount.js";
import { successesDeletedUntil } from "./deleted-successes.js";
import { newlyEndedEpisodes } from "./ended-episodes.js";
import { readOlderUnfinished } from "./older-unfinished.js";
import { MAX_ROWS, type Period, readSlice, type SliceRead, type SliceReader } from "./slice.js";
import { ROWS_AT_ONCE, sourceHash, startHistory } from "./start.js";

export interface ReadOptions {
  /** A new history with more rows than this begins with the last day, and learns the older ones later. */
  rowsAtOnce: number;
  /** After this long, it begins no further step. The next check goes on from there. */
  time: number;
  /** After this many rows of the older days, it leaves the rest to the next check. */
  learningRows: number;
  /** When to count the last 24 hours as well. `first`: for a new history, unless the table is large. */
  recount: "always" | "first";
  /** The recount is also by hour. */
  hours?: boolean | undefined;
}

/** Done before the next tick begins. */
export const TICK: ReadOptions = {
  rowsAtOnce: ROWS_AT_ONCE,
  time: 40 * SECOND,
  learningRows: 100_000,
  recount: "first",
};
export const MANUAL: ReadOptions = { rowsAtOnce: ROWS_AT_ONCE, time: 3 * MINUTE, learningRows: 0, recount: "always" };
export const REPLAY: ReadOptions = { rowsAtOnce: Infinity, time: Infinity, learningRows: 0, recount: "first" };

/** The rows of one step that is summed in SQL: a few seconds of work. */
const SUMMARY_ROWS = 500_000;
/** After a longer pause, the successes of its beginning may have been deleted. */
const LONG_PAUSE = HOUR + MINUTE;

export interface Step extends SliceRead {
  /** What the slice continues: the history itself, or its `learning`. */
  progress: Progress;
  /** With this step, the older days have been read. */
  endsLearning?: boolean;
}

export interface PendingRead {
  /** As it was before these steps. */
  history: History;
  save: Loaded["save"];
  /** Usually one. Each is read when the one before it has been applied, so that memory stays flat. */
  steps: AsyncIterable<Step>;
  /** The last 24 hours as the database has them now. `daily` then judges these, and not the remembered counts. */
  recount: DayCount | undefined;
}

export async function read(
  monitor: Monitor,
  source: Source,
  episodes: EpisodeRecorder,
  options: ReadOptions,
): Promise<PendingRead> {
  const { settings, policies, clock, telemetry } = monitor;
  const { now } = episodes;
  const deadline = clock.now() + options.time;
  const { history: stored, save } = await monitor.history.load();
  const history =
    stored?.source === sourceHash(settings)
      ? stored
      : await startHistory({ source, settings, episodes, replaced: stored, rowsAtOnce: options.rowsAtOnce });
  const lookback = "lookback" in settings.source ? settings.source.lookback : HOUR;
  const reader: SliceReader = { source, policyOf: policies.policyOf, lookback };

  async function readStep(progress: Progress, to: number, period: Period): Promise<Step> {
    const step = await readSlice(reader, progress, to, period);
    if (step.givenUp > 0) telemetry.log("info", "Stopped following rows that do not finish", { rows: step.givenUp });
    return { ...step, progress };
  }

  async function* newRows(): AsyncGenerator<Step> {
    const { position } = history;
    const isResuming = !history.isNew && now - position.readTo > LONG_PAUSE;
    let skipTo = isResuming ? await findDeletedSuccesses(source, position.readTo, now) : undefined;
    do {
      const to = skipTo ?? Math.min(now, position.readTo + stepWidth(position));
      const step = await readStep(history, to, to === now ? "present" : skipTo ? "unrated" : "past");
      if (step.slice.move.readTo === now) step.slice.endedEpisodes = newlyEndedEpisodes(history, episodes);
      yield step;
      skipTo = undefined;
    } while (position.readTo < now && clock.now() < deadline);
  }

  async function* olderRows(learning: NonNullable<History["learning"]>): AsyncGenerator<Step> {
    const { position } = learning;
    for (let rows = 0; rows < options.learningRows && position.readTo < learning.to && clock.now() < deadline; ) {
      const step = await readStep(learning, Math.min(learning.to, position.readTo + stepWidth(position)), "past");
      rows += step.slice.move.addedRows;
      yield step;
    }
    if (position.readTo < learning.to) return;
    const step = await readOlderUnfinished(reader, learning, history);
    if (step.givenUp > 0)
      telemetry.log("warn", "The older days have too many unfinished rows. The totals will lack some", {
        rows: step.givenUp,
      });
    yield { ...step, progress: history, endsLearning: true };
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

  const hasJustStarted = history !== stored;
  const isSmallAndNew = hasJustStarted && history.position.perDay <= ROWS_AT_ONCE;
  const recount =
    options.recount === "always" || isSmallAndNew
      ? await recountDay(source, now, { hours: options.hours, ignores: policies.ignores })
      : undefined;
  return { history, save, steps: steps(), recount };
}

/** As much time as holds the rows that are read one by one or, on a busy table, summed in one go. */
function stepWidth({ perDay }: Position): number {
  const rows = perDay <= 4 * MAX_ROWS ? MAX_ROWS / 2 : SUMMARY_ROWS;
  return Math.max(1, Math.min(24, Math.floor((rows / perDay) * (DAY / HOUR)))) * HOUR + MINUTE;
}

async function findDeletedSuccesses(source: Source, from: number, to: number): Promise<number | undefined> {
  return successesDeletedUntil(source, { from, to }, await source.extent({ from, to }, 1));
}
