/** The `executions` action. The replay itself runs in the CLI, so no invocation is long or large. */
import * as z from "zod";
import { UsageError } from "../input/problems.js";
import type { Execution, Source, Span } from "../source/source.js";
import { DAY, MINUTE } from "../text/duration.js";
import { formatTime } from "../text/time.js";
import { type ExecutionsEvent, type PageAnswer, packExecutions } from "./executions-wire.js";
import type { Monitor, Result } from "./monitor.js";

/** Lambda returns 6 MB at most. */
const MAX_ANSWER_BYTES = 5_000_000;
const PAGE_ROWS = 20_000;
/** More rows than this, added in one millisecond, are summed. */
const MAX_ROWS = 40_000;
const FIRST_WINDOW = 5 * MINUTE;
/** A little less than a page of the source. */
const WINDOW_ROWS = 6_000;

export async function executions(monitor: Monitor, { from, to, query }: ExecutionsEvent): Promise<Result> {
  const source = requireSource(monitor);
  const span = { from, to };
  const done = { ok: true, message: `From ${formatTime(from)} to ${formatTime(to)}.` };
  switch (query.type) {
    case "count":
      return { ...done, ...(await source.count(span, { from: query.earlierFrom, to: from })) };
    case "extent":
      return Object.assign(done, await source.extent(span, query.limit), { config: pagingConfig(monitor) });
    case "read": {
      const rows = await readFirstRows(source, span);
      return fitAnswer({ from, to: rows.to }, (part) =>
        pageOf(
          part,
          rows.executions.filter(({ addedAt }) => addedAt <= part.to),
        ),
      );
    }
    case "summarize":
      return fitAnswer(span, async (part) => pageOf(part, await allOf(source.summarize(part, query))));
  }
}

function pageOf({ from, to }: Span, executions: readonly Execution[]): PageAnswer {
  return { ok: true, message: `From ${formatTime(from)} to ${formatTime(to)}.`, to, ...packExecutions(executions) };
}

/** Halves the span until its answer is small enough. */
export async function fitAnswer<Answer>(
  { from, to: end }: Span,
  answerFor: (part: Span) => Answer | Promise<Answer>,
): Promise<Answer> {
  for (let to = end; to > from; to = Math.floor((from + to) / 2)) {
    const answer = await answerFor({ from, to });
    if (Buffer.byteLength(JSON.stringify(answer)) <= MAX_ANSWER_BYTES) return answer;
  }
  throw new UsageError(
    `Invalid event: to: expected a time after from, and no more rows at ${formatTime(from)} than fit in an answer`,
  );
}

export function requireSource({ source }: Monitor): Source {
  if (!source) throw new UsageError("No database is configured, so there is no history to replay.");
  return source;
}

export interface FirstRows {
  to: number;
  executions: Execution[];
}

/** All the rows from the start of the span up to some time. */
export async function readFirstRows(source: Source, span: Span): Promise<FirstRows> {
  const executions: Execution[] = [];
  for await (const page of readInWindows(source, span)) {
    executions.push(...page);
    if (executions.length < PAGE_ROWS) continue;
    const last = Math.ceil(page.reduce((latest, { addedAt }) => Math.max(latest, addedAt), span.from));
    if (last - 1 > span.from)
      return { to: last - 1, executions: executions.filter(({ addedAt }) => addedAt <= last - 1) };
    if (executions.length > MAX_ROWS)
      return { to: last, executions: await summed(source, { from: span.from, to: last }) };
  }
  return { to: span.to, executions };
}

/** Where a source joins several tables, each page sorts all that is left of its span. So a long one is read in parts. */
async function* readInWindows(source: Source, span: Span): AsyncGenerator<Execution[]> {
  for (let { from } = span, width = FIRST_WINDOW; from < span.to; ) {
    const to = Math.min(span.to, from + width);
    let rows = 0;
    for await (const page of source.read({ from, to })) {
      rows += page.length;
      yield page;
    }
    [from, width] = [to, Math.ceil(width * Math.min(16, WINDOW_ROWS / rows))];
  }
}

async function summed(source: Source, span: Span): Promise<Execution[]> {
  const sums = await allOf(source.summarize(span, { now: span.to + 365 * DAY }));
  return sums.map((execution, index) => ({ ...execution, key: span.to + index }));
}

async function allOf(pages: AsyncIterable<Execution[]>): Promise<Execution[]> {
  const all: Execution[][] = [];
  for await (const page of pages) all.push(page);
  return all.flat();
}

/** The part of the config that decides when the monitor pages, as it is written. */
export function pagingConfig({ written }: Monitor): unknown {
  const { source, rules, episodes, maintenance, schedule } = z.looseObject({}).parse(written);
  return { source, rules, episodes, maintenance, schedule };
}
