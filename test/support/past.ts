import { ownWords } from "../../lib/redaction/redacted.js";
import type { Past } from "../../lib/replay/past.js";
import { checksumOf, type Execution, type Span } from "../../lib/source/source.js";
import { DAY, HOUR } from "../../lib/text/duration.js";

export interface Row {
  block: string;
  added: number;
  started?: number;
  /** Absent for one that never finishes. */
  ended?: number;
  error?: string;
  user?: string;
  labels?: Record<string, string>;
}

let nextKey = 1;

export function executionOf({ block, added, started, ended, error, user, labels }: Row): Execution {
  return {
    key: nextKey++,
    count: 1,
    block: { id: block, name: ownWords(block) },
    state: ended === undefined ? "pending" : error ? "failed" : "succeeded",
    failures: error && ended !== undefined ? 1 : 0,
    addedAt: added,
    dueAt: added,
    startedAt: started,
    finishedAt: ended,
    error: error ? { message: ownWords(error) } : undefined,
    user,
    labels: labels as Execution["labels"],
  };
}

/** A table without a database. `rowsIn` must give the same executions, with the same keys, whenever it is asked. */
export function pastOf(rowsIn: (span: Span) => Execution[], firstAt: number, page = 6 * HOUR): Past {
  const read = async ({ from, to }: Span) => {
    const end = Math.min(to, from + page);
    return { to: end, executions: rowsIn({ from, to: end }) };
  };
  return {
    read,
    summarize: read,
    async count(span, earlier) {
      const rows = earlier ? rowsIn(earlier) : [];
      const sum = rows.reduce((all, { addedAt }) => all + checksumOf(addedAt), 0);
      return { rows: rowsIn(span).length, earlier: { rows: rows.length, sum } };
    },
    async extent({ from, to }) {
      const start = Math.max(from, firstAt - 1);
      const perHour = rowsIn({ from: start, to: Math.min(to, start + HOUR) }).length;
      return { rows: Math.ceil((perHour * Math.max(0, to - start)) / HOUR), firstAt: start + 1 };
    },
  };
}

export function pastOfRows(rows: readonly Row[]): Past {
  const all = rows.map(executionOf).sort((a, b) => a.addedAt - b.addedAt);
  const rowsIn = ({ from, to }: Span) => all.filter(({ addedAt }) => addedAt > from && addedAt <= to);
  return pastOf(rowsIn, all[0]?.addedAt ?? 0, DAY);
}
