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
    span: { from, to },
    where(column, unit = "timestamp") {
      if (unit === "timestamp") return `${column} > ${timeLiteral(from)} AND ${column} <= ${timeLiteral(to)}`;
      // An integer column's index serves only whole numbers. The second pair makes the bounds exact.
      const size = unit === "seconds" ? 1000 : 1;
      return `${column} >= ${Math.floor(from / size)} AND ${column} <= ${Math.ceil(to / size)}
        AND ${toTimestamp(column, unit)} > ${timeLiteral(from)} AND ${toTimestamp(column, unit)} <= ${timeLiteral(to)}`;
    },
  };
}

/** Exact times, in order, with their microseconds as a fraction. */
export function addedAtAny(times: readonly number[]): Added {
  return {
    since: Math.floor(times[0] ?? 0) - 1,
    where(column, unit = "timestamp") {
      const values =
        unit === "timestamp"
          ? times.map((time) => timeLiteral(time).slice(1, -1))
          : times.map((time) => time / (unit === "seconds" ? 1000 : 1));
      if (values.every((value) => typeof value === "string" || Number.isInteger(value))) {
        return `${column} = ANY ('{${values.join(",")}}')`;
      }
      // A floating-point column holds more digits than were read, so equality would miss it.
      const margin = unit === "seconds" ? 1e-5 : 1e-2;
      const near = (value: number): string => `${column} BETWEEN ${value - margin} AND ${value + margin}`;
      return `(${values.map((value) => near(Number(value))).join(" OR ")})`;
    },
  };
}

export function addedEither(a: Added, b: Added): Added {
  return {
    since: Math.min(a.since, b.since),
    span: a.span ?? b.span,
    where: (column, unit) => `(${a.where(column, unit)} OR ${b.where(column, unit)})`,
  };
}
