import type { Span } from "./source.js";
import { timeLiteral } from "./sql-text.js";
import type { Added, TimeUnit } from "./tables.js";

/** A time without a zone is read as UTC, so `timestamp` columns need no conversion. */
export function toTimestamp(column: string, unit: TimeUnit): string {
  if (unit === "timestamp") return column;
  return `to_timestamp(${column}::float8${unit === "milliseconds" ? " / 1000" : ""})`;
}

export function addedIn({ from, to }: Span): Added {
  return {
    since: from,
    until: to,
    where(column, unit = "timestamp") {
      if (unit === "timestamp") return `${column} > ${timeLiteral(from)} AND ${column} <= ${timeLiteral(to)}`;
      // An integer column's index serves only whole numbers. The second pair makes the bounds exact.
      const size = unit === "seconds" ? 1000 : 1;
      return `${column} >= ${Math.floor(from / size)} AND ${column} <= ${Math.ceil(to / size)}
        AND ${toTimestamp(column, unit)} > ${timeLiteral(from)} AND ${toTimestamp(column, unit)} <= ${timeLiteral(to)}`;
    },
  };
}
