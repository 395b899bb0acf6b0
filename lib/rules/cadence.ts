/** Learns that a block runs on a schedule, from the times between the starts of its runs. */
import * as z from "zod";
import { DAY, HOUR, MINUTE } from "../text/duration.js";
import type { Activity } from "./activity.js";
import type { Profile } from "./profile.js";
import { declaredPeriod } from "./schedule.js";
import type { BlockRules } from "./settings.js";
import { median } from "./statistics.js";

/** A run can be a batch of executions. Each of these pauses, tried in turn, is a guess at what separates two runs. */
const PAUSES = [1.5 * MINUTE, 20 * MINUTE, 4 * HOUR];

export const cadenceSchema = z.object({
  firstAddedAt: z.number(),
  lastAddedAt: z.number(),
  /** For each of `PAUSES`: when the last run started, and the latest gaps between runs, in whole seconds. */
  runs: z.array(z.object({ startedAt: z.number(), gaps: z.array(z.number()) })),
});
export type Cadence = z.output<typeof cadenceSchema>;

const KEPT_GAPS = 12;
/** The share of the gaps that must be on time. The others are missed runs, manual runs and nights. */
const REGULAR = 0.75;
/** A job that runs more often has enough executions for the rules that count them. */
const RARE = 30 * MINUTE;

export function newCadence(): Cadence {
  return { firstAddedAt: 0, lastAddedAt: 0, runs: PAUSES.map(() => ({ startedAt: 0, gaps: [] })) };
}

export function addStart(cadence: Cadence, { from, at, addedAt }: Activity): void {
  if (addedAt <= cadence.lastAddedAt) return;
  noteStart(cadence, addedAt - (at - from));
  cadence.lastAddedAt = addedAt;
}

function noteStart(cadence: Cadence, start: number): void {
  cadence.firstAddedAt ||= start;
  for (let index = 0; start - cadence.lastAddedAt > (PAUSES[index] ?? Infinity); index++) {
    const run = cadence.runs[index];
    if (!run) return;
    if (run.startedAt > 0 && run.gaps.push(Math.round((start - run.startedAt) / 1000)) > KEPT_GAPS) run.gaps.shift();
    run.startedAt = start;
  }
}

/** Puts the runs of `older` before those of `cadence`. */
export function prependCadence(cadence: Cadence, older: Cadence): void {
  const joined = structuredClone(older);
  if (cadence.firstAddedAt > 0) noteStart(joined, cadence.firstAddedAt);
  cadence.runs = joined.runs.map((before, index) => {
    const own = cadence.runs[index];
    return own?.gaps.length ? { ...own, gaps: [...before.gaps, ...own.gaps].slice(-KEPT_GAPS) } : before;
  });
  cadence.firstAddedAt = joined.firstAddedAt;
  cadence.lastAddedAt ||= older.lastAddedAt;
}

export interface Rhythm {
  period: number;
  lastStartedAt: number;
}

export function rhythmOf({ runs, lastAddedAt }: Cadence): Rhythm | undefined {
  for (const { startedAt, gaps } of runs) {
    const period = median(gaps) * 1000;
    // Short gaps are more often equal by chance, and cost less to wait for.
    const fewest = period > 2 * DAY ? 3 : period > 11 * HOUR ? 5 : 8;
    if (gaps.length < fewest || lastAddedAt - startedAt > period) continue;
    const onTime = gaps.filter((gap) => isOnTime(gap * 1000, period));
    if (onTime.length >= REGULAR * gaps.length) return { period, lastStartedAt: startedAt };
  }
  return undefined;
}

/** A daily job may skip days, such as the weekend. */
function isOnTime(gap: number, period: number): boolean {
  const periods = period > 11 * HOUR ? Math.max(1, Math.round(gap / period)) : 1;
  return Math.abs(gap - periods * period) <= Math.min(0.15 * period, 30 * MINUTE);
}

/** The time between the runs of a job that runs rarely, on a schedule, and a few executions at a time. */
export function scheduledPeriod({ cadence, day }: Profile, { schedule }: BlockRules): number | undefined {
  if (day.executions > (2 * DAY) / RARE) return undefined;
  const period = schedule ? declaredPeriod(schedule, cadence.lastAddedAt) : rhythmOf(cadence)?.period;
  return period !== undefined && period >= 0.9 * RARE ? period : undefined;
}
