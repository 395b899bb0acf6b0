import { ownWords } from "../redaction/redacted.js";
import type { Table } from "../runtime/table.js";
import { RUNS, type Span } from "../source/source.js";
import { DAY, HOUR } from "../text/duration.js";
import { getOrCreate } from "../text/maps.js";
import {
  addToHours,
  addTotals,
  type BlockTotals,
  type HourTotals,
  hourId,
  hourOf,
  hourTotalsSchema,
} from "./hourly.js";
import { readLog, TOTALS_RETENTION, totalsItems } from "./log.js";
import { unpack } from "./packed.js";

export interface Totals {
  /** When the remembered history begins. Absent before the first check. */
  startsAt: number | undefined;
  blocks: (BlockTotals & { id: string })[];
}

const MAX_CAUSES = 50;

/** Each block's counts in the hours that begin in the span, from `from` and before `to`. The newest minutes are included. */
export async function readTotals(table: Table, span: Span): Promise<Totals> {
  const { checkpoint, slices } = await readLog(table);
  const blocks = new Map<string, BlockTotals>();
  const add = (hour: number, totals: HourTotals | undefined): void => {
    if (hour < span.from || hour >= span.to) return;
    for (const [id, more] of totals ?? []) {
      const sum = getOrCreate(blocks, id, () => ({ name: more.name, total: 0, failed: 0, causes: [] }));
      addTotals(sum, more, MAX_CAUSES);
      sum.name = more.name;
    }
  };

  // A checkpoint's closed hours may or may not have been stored yet, and a check may be storing newer ones now.
  const unstored = checkpoint?.hourly.closed ?? new Map<string, HourTotals>();
  for (let from = span.from; from < span.to; from += 7 * DAY) {
    const range = { after: hourId(from), before: hourId(Math.min(span.to, from + 7 * DAY)) };
    for (const [id, packed] of await totalsItems(table).all(range)) {
      if (!unstored.has(id)) add(hourOf(id), await unpack(table, packed, hourTotalsSchema));
    }
  }
  if (checkpoint) {
    const names = new Map([...checkpoint.blocks].map(([id, { name }]) => [id, name]));
    for (const slice of slices) {
      for (const [id, name] of slice.names) names.set(id, name);
      addToHours(checkpoint.hourly, slice, (id) => names.get(id) ?? ownWords(id));
    }
    for (const [id, totals] of unstored) add(hourOf(id), totals);
    for (const [hour, totals] of checkpoint.hourly.open) add(hour, totals);
  }

  const oldestKept = Math.ceil(((checkpoint?.position.readTo ?? 0) - TOTALS_RETENTION) / HOUR) * HOUR;
  return {
    startsAt: checkpoint && Math.max(checkpoint.hourly.startsAt, oldestKept),
    blocks: [...blocks].flatMap(([id, totals]) => (id === RUNS ? [] : [{ id, ...totals }])),
  };
}
