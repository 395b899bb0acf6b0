import * as z from "zod";

/** A Map, which JSON holds as its entries. */
export function storedMap<Key, Value>(key: z.ZodType<Key>, value: z.ZodType<Value>): z.ZodType<Map<Key, Value>> {
  return z.array(z.tuple([key, value])).transform((entries) => new Map(entries as [Key, Value][]));
}

/** The replacer for `JSON.stringify` that goes with `storedMap`. */
export function mapsAsEntries(_key: string, value: unknown): unknown {
  return value instanceof Map ? [...value] : value;
}
