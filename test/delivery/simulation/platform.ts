/** What goes wrong in one schedule: blocks that fail for a while, and a model chain that reports its runs. */
import { ownWords } from "../../../lib/redaction/redacted.js";
import { FULL_MINUTES, HOURS, RECENT_MINUTES, type Source } from "../../../lib/source/source.js";
import { MINUTE } from "../../../lib/text/duration.js";
import { NOON } from "../../support/ingest.js";
import type { Invocation } from "./scheduler.js";

/** In minutes after noon. Every execution that finishes in `(from, to]` fails. */
export interface Outage {
  block: string;
  from: number;
  to: number;
}

const PER_MINUTE = 40;
const BEGAN = -5;

export const minutesAt = (time: number) => Math.floor((time - NOON) / MINUTE);

export function sourceOf(outages: readonly Outage[], { io }: Invocation): Source {
  const counts = (block: string, after: number, until: number) => {
    const { from, to } = outages.find((outage) => outage.block === block);
    const total = PER_MINUTE * Math.max(0, until - Math.max(after, BEGAN));
    const failed = PER_MINUTE * Math.max(0, Math.min(until, to) - Math.max(after, from));
    return { total, finished: total, succeeded: total - failed, failed, overdue: 0, slow: 0 };
  };
  const stats = (now: number, minutes: number, hours: number) =>
    outages.map(({ block }) => {
      const cells = (count: number, size: number) => {
        const last = minutesAt(now);
        const result = [];
        for (let index = 0; index < count; index++) {
          result.push(counts(block, last - (index + 1) * size, last - index * size));
        }
        return result;
      };
      const byHour = hours > 0 ? cells(hours, 60) : undefined;
      return { id: block, name: ownWords(block), overdue: 0, minutes: cells(minutes, 1), hours: byHour };
    });

  return {
    recent: ({ now }) => io(() => stats(now, RECENT_MINUTES, 0)),
    day: ({ now }) => io(() => stats(now, FULL_MINUTES, HOURS)),
    async *failures({ window: { span }, blocks }) {
      const sample = { message: ownWords("ReadTimeout"), addedAt: span.to, finishedAt: span.to };
      yield await io(() => [...blocks.keys()].map((block) => ({ block, ...sample })));
    },
    countSince: (since, _by, now) =>
      io(() => new Map([...since].map(([block, from]) => [block, counts(block, minutesAt(from), minutesAt(now))]))),
    async *history() {},
    examine: async () => [],
  };
}
