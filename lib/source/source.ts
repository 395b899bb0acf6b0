import type { Redacted } from "../redaction/redacted.js";

/** Executions added after `from`, up to and including `to`. Epoch milliseconds. */
export interface Span {
  from: number;
  to: number;
}

/** An ordinary check sees this many minutes of finished executions; a full check sees the hour. */
export const RECENT_MINUTES = 15;
export const FULL_MINUTES = 60;
export const HOURS = 24;

/** Not a block: it counts towards the platform's totals, and no rule should judge it. See `StatsRequest.focus`. */
export const OTHER_BLOCKS = "(other blocks)";
/** Gets the executions whose own block cannot be found. */
export const UNKNOWN_BLOCK = "(unknown)";

export interface Outcomes {
  /** Succeeded, failed or cancelled. */
  finished: number;
  succeeded: number;
  failed: number;
}

export interface HourCounts extends Outcomes {
  total: number;
  /** Still queued or running, and older than `stuckAfter`. */
  overdue: number;
  /** Finished, but took longer than `stuckAfter` from being added. */
  slow: number;
}

export interface BlockStats {
  id: string;
  /** The id, for a block that has no name. */
  name: Redacted;
  /** By the minute in which they finished: index 0 is (now - 1 min, now]. Dense; treat it as read-only. */
  minutes: Outcomes[];
  /** Queued or running, older than `stuckAfter`, and added within the last hour. */
  overdue: number;
  /** Only from a full check. By the hour in which they were added: index 0 is (now - 1 h, now]. Dense. */
  hours?: HourCounts[] | undefined;
}

export interface StatsRequest {
  now: number;
  stuckAfter: number;
  /** The rows a day that the last full check saw, to size the first slice. */
  expectedPerDay?: number | undefined;
  /**
   * Lets `recent` spare the database most of its work: it need tell apart only these blocks, and those with at least
   * `minTrouble` failed and overdue executions. It may sum the rest into one, whose id is `OTHER_BLOCKS`.
   */
  focus?: { blocks: readonly string[]; minTrouble: number } | undefined;
  /** Blocks for which `recent` must count whatever finished, however early in the day it was added. */
  wholeDay?: readonly string[] | undefined;
}

export interface FailureRequest {
  /** The executions to read: those added in the last 24 hours, or those that finished in the last few minutes. */
  window: { by: "added"; span: Span } | { by: "finished"; span: Span; reach: "lookback" | "day" };
  /** Per block: how many failures to expect, the share of them to sample (1 is all), and whether to look up users. */
  blocks: ReadonlyMap<string, { expected: number; share: number; users: boolean }>;
}

export interface Failure {
  block: string;
  /** "no message" when the execution recorded none. */
  message: Redacted;
  addedAt: number;
  finishedAt: number;
  /** A hash, only to tell users apart. */
  user?: string | undefined;
  /**
   * For the link to an example. `run` is the graph execution, where the source has one.
   * When thousands of failures are read, only the blocks that ask for `users` get it.
   */
  ids?: { execution: string; run?: string | undefined } | undefined;
  /** The release that ran it, where the source has a `cohort` column. A label to compare: it is not redacted. */
  cohort?: string | undefined;
}

/** Counts for one block, minute of adding, minute of finishing and outcome: enough to replay any past check. */
export interface HistoryCell {
  block: string;
  name: Redacted;
  /** Both rounded up to the minute. */
  addedAt: number;
  finishedAt?: number | undefined;
  outcome: "succeeded" | "failed" | "cancelled" | "pending" | "waiting";
  count: number;
}

/** One line of `blockwatch doctor`. */
export interface Finding {
  check: string;
  status: "ok" | "warning" | "failed";
  detail: string;
  mend?: string | undefined;
}

/** The port to the monitored database. It only reads, and redacts all text on its way in. */
export interface Source {
  /** The cheap look of an ordinary minute: `RECENT_MINUTES` minutes, and no `hours`. */
  recent(request: StatsRequest): Promise<BlockStats[]>;
  /** Every block with an execution added in the last 24 hours: `FULL_MINUTES` minutes, and `hours`. */
  day(request: StatsRequest): Promise<BlockStats[]>;
  /** A page at a time, so that memory stays flat. A sample is uniform, and the same each time. */
  failures(request: FailureRequest): AsyncIterable<Failure[]>;
  /** Exact counts for some blocks, each from its own moment until `now`, by the time added or finished. */
  countSince(
    since: ReadonlyMap<string, number>,
    by: "added" | "finished",
    now: number,
  ): Promise<Map<string, { total: number; failed: number }>>;
  /** One block's executions that finished in the span, per cohort. Undefined when the source has no `cohort` column. */
  cohorts?(block: string, span: Span): Promise<Map<string, { total: number; failed: number }> | undefined>;
  /** In slices, oldest first. */
  history(span: Span): AsyncIterable<{ span: Span; cells: HistoryCell[] }>;
  /** Checks the connection, the tables and columns, the index on the time filter, and that the user is read-only. */
  examine(now: number): Promise<Finding[]>;
}

/** Not a block: a platform's whole runs. They are judged like one, and stay out of the blocks' totals. */
export const RUNS = "(runs)";
