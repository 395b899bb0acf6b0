/** The `history` action: counts by the minute, and the failures' messages. */
import { UsageError } from "../input/problems.js";
import type { Redacted } from "../redaction/redacted.js";
import { type Execution, isFinished, RUNS, type Span, type State } from "../source/source.js";
import { MINUTE } from "../text/duration.js";
import { groupBy } from "../text/maps.js";
import { formatTime } from "../text/time.js";
import { fitAnswer, pagingConfig, readFirstRows, requireSource } from "./executions.js";
import type { Monitor, Result } from "./monitor.js";
import { likelyFinish } from "./read/outcomes.js";

/** Minutes after the answer's start: when they were added, and when they finished, if they have. */
type Minutes = [added: number, finished: number | null];

interface BlockHistory {
  id: string;
  name: Redacted;
  cells: [...Minutes, outcome: Exclude<State, "retrying" | "excluded">, count: number][];
  failures: [...Minutes, message: Redacted, user: string | null][];
}

export interface HistoryResult extends Result, Span {
  config: unknown;
  /** Only a sample of the failures is listed. The cells are always exact. */
  sampled: boolean;
  blocks: BlockHistory[];
}

const MAX_FAILURES = 1_000;

/** Reads as much from the start of the span as makes one answer. The caller asks again from its `to`. */
export async function history(monitor: Monitor, wanted: Span): Promise<HistoryResult> {
  const source = requireSource(monitor);
  const [from, end] = [wholeMinute(wanted.from), wholeMinute(wanted.to)];
  if (end <= from) throw new UsageError("Invalid event: to: expected a time at least a minute after from");
  const pages: Execution[][] = [];
  let readTo = from;
  while (readTo < from + MINUTE) {
    const { to, executions } = await readFirstRows(source, { from: readTo, to: end });
    pages.push(executions);
    readTo = to;
  }
  const executions = pages.flat().filter(({ block, state }) => block.id !== RUNS && state !== "excluded");

  return fitAnswer({ from, to: readTo }, (part) => {
    const to = Math.max(from + MINUTE, wholeMinute(part.to));
    const rows = executions.filter(({ addedAt }) => addedAt <= to);
    const failed = rows.filter(({ state }) => state === "failed");
    const oneIn = part.to - from < MINUTE ? Math.ceil(failed.length / MAX_FAILURES) : 1;
    const listed = new Set(failed.filter((_, index) => index % oneIn === 0));
    const sampled = oneIn > 1 || failed.some(({ error }) => error?.estimated);
    const blocks = [...groupBy(rows, ({ block }) => block.id).values()].flatMap((own) =>
      blockHistory(own, from, listed),
    );
    const message = `From ${formatTime(from)} to ${formatTime(to)}.`;
    return { ok: true, message, from, to, config: pagingConfig(monitor), sampled, blocks };
  });
}

function blockHistory(rows: readonly Execution[], from: number, listed: ReadonlySet<Execution>): BlockHistory | [] {
  const minute = (time: number): number => Math.ceil((time - from) / MINUTE);
  const cells = new Map<string, BlockHistory["cells"][number]>();
  const failures: BlockHistory["failures"] = [];
  for (const row of rows) {
    const minutes: Minutes = [minute(row.addedAt), isFinished(row) ? minute(likelyFinish(row)) : null];
    const outcome = row.state === "retrying" || row.state === "excluded" ? "pending" : row.state;
    const place = `${minutes} ${outcome}`;
    cells.set(place, [...minutes, outcome, row.count + (cells.get(place)?.[3] ?? 0)]);
    if (row.error && listed.has(row)) failures.push([...minutes, row.error.message, row.user ?? null]);
  }
  return rows[0] ? { ...rows[0].block, cells: [...cells.values()], failures } : [];
}

export function wholeMinute(time: number): number {
  return Math.floor(time / MINUTE) * MINUTE;
}
