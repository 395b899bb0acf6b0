/** Finds the rows that were inserted after the watermark had passed their added time. */
import { rowsIn, trackedRow } from "../../history/position.js";
import { type Execution, isFinished } from "../../source/source.js";
import { HOUR } from "../../text/duration.js";
import { groupBy } from "../../text/maps.js";
import { latestOutcomes, likelyFinish, rowCountsOf, subtract } from "./outcomes.js";
import { addOutcomes, collect, type Reading, recordNewOutcomes } from "./reading.js";

/** An hour is recounted when the watermark is this far past its end. */
const WAIT = HOUR;
/** With more rows than this, an hour is summed in SQL. Its late rows that are unfinished then stay uncounted. */
const MAX_ROWS_ONE_BY_ONE = 60_000;

/** Recounts one earlier hour, if one is due. Returns where the next begins. */
export async function readLateRows(reading: Reading): Promise<number> {
  const { source, position, now } = reading;
  const hour = { from: position.recountFrom, to: position.recountFrom + HOUR };
  if (hour.to + WAIT > position.watermark) return hour.from;
  // Hours that were first read long after they ended had no rows still to come.
  if (hour.to + WAIT + 2 * HOUR < position.watermark) return Math.floor((position.watermark - WAIT) / HOUR) * HOUR;

  const sealed = position.sealed.get(hour.from) ?? new Map();
  const followed = [...position.followed.values()].filter(({ addedAt }) => addedAt > hour.from && addedAt <= hour.to);
  const { rows } = await source.count(hour);
  if (rows <= followed.reduce((sum, row) => sum + row.rows, rowsIn({ blocks: sealed }))) return hour.to;

  const isFew = rows <= MAX_ROWS_ONE_BY_ONE;
  const executions = await collect(reading, isFew ? source.read(hour) : source.summarize(hour, { now }));
  const isTracked = ({ key }: Execution): boolean => key !== undefined && trackedRow(position, key) !== undefined;
  const isApart = (one: Execution): boolean => isTracked(one) || !isFinished(one);
  if (isFew) recordNewOutcomes(reading, executions.filter(isApart));

  // These rows were later than the watermark allowed for.
  reading.lateness = Math.max(position.lag, reading.lateness);
  for (const [id, own] of groupBy(
    executions.filter((one) => !isApart(one)),
    ({ block }) => block.id,
  )) {
    const counts = rowCountsOf(own);
    if (counts.rows <= (sealed.get(id)?.rows ?? 0)) continue;
    addOutcomes(reading, latestOutcomes(own, subtract(counts.counted, sealed.get(id)?.counted), likelyFinish), false);
    // Rows are late mostly because they are inserted when the job ends.
    for (const one of own)
      if (!one.summed) reading.lateness = Math.max(reading.lateness, likelyFinish(one) - one.addedAt);
  }
  return hour.to;
}
