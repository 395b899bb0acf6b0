import type { Alert } from "../../delivery/alert.js";
import { scopeKey } from "../../episodes/episode.js";

/** Groups in the order of their first members. */
export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => unknown): [Item, ...Item[]][] {
  const groups = new Map<unknown, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

/**
 * Splits alerts so that no round has two of one scope, and the last has each scope's latest. Within a round they can
 * be grouped and sorted freely: a scope's end is still sent before its next opening.
 */
export function inRounds(alerts: readonly Alert[]): Alert[][] {
  const scopes = groupBy(alerts, ({ scope }) => scopeKey(scope));
  const rounds = scopes.reduce((most, { length }) => Math.max(most, length), 0);
  return Array.from({ length: rounds }, (_, round) => scopes.flatMap((ofScope) => ofScope.at(round - rounds) ?? []));
}
