import * as z from "zod";
import { redactedSchema } from "../redaction/redacted.js";
import { type Baseline, baselineSchema } from "../rules/baseline.js";
import { collection, type Table } from "../runtime/table.js";

/** One value that the monitor keeps between invocations. */
export interface Slot<Value> {
  get(): Promise<Value | undefined>;
  update(change: (current: Value | undefined) => Value | undefined): Promise<Value | undefined>;
}

const tickSchema = z.object({
  /** When the schedule last invoked the monitor. */
  at: z.number(),
});

export function tickSlot(table: Table): Slot<z.output<typeof tickSchema>> {
  return slot(table, "tick", tickSchema);
}

const failuresSchema = z.object({ count: z.number(), since: z.number(), reason: redactedSchema.optional() });
export type CheckFailures = z.output<typeof failuresSchema>;

/** The checks that have begun since one last succeeded. One that is killed writes nothing more, and so stays counted. */
export function checkFailuresSlot(table: Table): Slot<CheckFailures> {
  return slot(table, "failures", failuresSchema);
}

/** What a release before the history learned. It is only read, and a rollback finds it as it was. */
export function baselineSlot(table: Table): Slot<Baseline> {
  return slot(table, "baseline", baselineSchema);
}

function slot<Value>(table: Table, id: string, schema: z.ZodType<Value>): Slot<Value> {
  const values = collection(table, "monitor", schema);
  return { get: () => values.get(id), update: (change) => values.update(id, change) };
}
