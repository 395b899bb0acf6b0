/** Counts the last 24 hours in the database itself, for a manual check, the digest and repair. */
import { type CauseCollector, causeCollector } from "../causes/group.js";
import type { ActivityCause } from "../rules/activity.js";
import { asOf, type Block, type Execution, HOURS, RUNS, type Source } from "../source/source.js";
import { DAY, HOUR } from "../text/duration.js";
import { getOrCreate } from "../text/maps.js";
import { successesDeletedUntil } from "./read/deleted-successes.js";
import { namePool } from "./read/name-pool.js";
import { likelyFinish } from "./read/outcomes.js";

/** Past this many names, the rare ones are pooled. */
const MAX_NAMES = 30_000;

/** Of the executions that were added in the day. Each failed attempt is one. */
export interface BlockCount extends Block {
  /** The unfinished too, but not the ignored failures. */
  total: number;
  succeeded: number;
  failed: number;
  ignored: number;
  causes: ActivityCause[];
  /** The counts of the causes come from a sample. */
  estimated: boolean;
  /** How many users the failures hit, where the source has users. From a sample it is a lower bound. */
  users?: number | undefined;
  firstFailureAt?: number | undefined;
  /** By the hour added, newest first. */
  hours?: { total: number; failed: number }[] | undefined;
}

export interface DayCount {
  /** A day ago, or later where the older successes have been deleted. */
  from: number;
  blocks: BlockCount[];
  /** A platform's whole runs, where the source has them. */
  runs: BlockCount | undefined;
  oddRows: number;
}

export interface RecountOptions {
  ignores?(failure: Execution): boolean;
  hours?: boolean | undefined;
}

/** Made only for a block that has failures. */
interface Failures {
  collector: CauseCollector;
  users: Set<string>;
  examples: Map<string, { at: number; ids: ActivityCause["ids"] }>;
}

export async function recountDay(source: Source, now: number, options: RecountOptions = {}): Promise<DayCount> {
  const day = { from: now - DAY, to: now };
  const from = (await successesDeletedUntil(source, day, await source.extent(day, 1))) ?? day.from;
  const pool = namePool(new Map(), MAX_NAMES);
  const [blocks, failures] = [new Map<string, BlockCount>(), new Map<string, Failures>()];
  let oddRows = 0;

  for await (const page of source.summarize({ from, to: now }, { now, withoutDurations: true })) {
    for (const execution of pool.limitNames(page).map((stored) => asOf(stored, now))) {
      const { block, state, count, addedAt } = execution;
      if (state === "excluded") continue;
      const counts = getOrCreate(blocks, block.id, () => emptyCount(block, options.hours ?? false));
      const failed = execution.failures > 0 && options.ignores?.(execution) ? 0 : execution.failures;
      const total = failed + (state === "failed" || state === "retrying" ? 0 : count);
      counts.total += total;
      counts.failed += failed;
      counts.ignored += execution.failures - failed;
      if (state === "succeeded") counts.succeeded += count;
      counts.estimated ||= execution.error?.estimated ?? false;
      if (execution.hasOddTime) oddRows += count;
      const hour = counts.hours?.[Math.floor((now - addedAt) / HOUR)];
      if (hour) Object.assign(hour, { total: hour.total + total, failed: hour.failed + failed });
      if (failed > 0) addFailure(counts, getOrCreate(failures, block.id, noFailures), execution);
    }
  }

  for (const [id, found] of failures) Object.assign(blocks.get(id) ?? {}, describeFailures(found));
  const runs = blocks.get(RUNS);
  blocks.delete(RUNS);
  return { from, blocks: [...blocks.values()], runs, oddRows };
}

export function emptyCount({ id, name }: Block, withHours = false): BlockCount {
  const hours = withHours ? Array.from({ length: HOURS }, () => ({ total: 0, failed: 0 })) : undefined;
  return { id, name, total: 0, succeeded: 0, failed: 0, ignored: 0, causes: [], estimated: false, hours };
}

function noFailures(): Failures {
  return { collector: causeCollector(), users: new Set(), examples: new Map() };
}

function addFailure(counts: BlockCount, { collector, users, examples }: Failures, execution: Execution): void {
  const { error, user, failures, addedAt, summed } = execution;
  counts.firstFailureAt = Math.min(
    counts.firstFailureAt ?? Infinity,
    summed?.firstFinishedAt ?? likelyFinish(execution),
  );
  if (user !== undefined) users.add(user);
  if (!error) return;
  const fingerprint = collector.add(error.message, failures);
  if (error.ids && addedAt >= (examples.get(fingerprint)?.at ?? 0))
    examples.set(fingerprint, { at: addedAt, ids: error.ids });
}

function describeFailures({ collector, users, examples }: Failures): Pick<BlockCount, "causes" | "users"> {
  const { causes } = collector.finish();
  return {
    causes: causes.map((cause) => ({ ...cause, ids: examples.get(cause.fingerprint)?.ids })),
    users: users.size > 0 ? users.size : undefined,
  };
}
