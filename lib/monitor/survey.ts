import type { Cause } from "../causes/cause.js";
import { causeCollector } from "../causes/group.js";
import type { Redacted } from "../redaction/redacted.js";
import { pool, rateOf, type Sample } from "../rules/statistics.js";
import type { Failure, FailureRequest, Source } from "../source/source.js";
import { HOUR, MINUTE } from "../text/duration.js";

/** Up to this many of a block's failures are all read. Past it, a uniform sample is. */
export const MAX_PER_BLOCK = 5_000;
/** Bounds the time and memory of one survey. The blocks with the most failures give way first. */
export const MAX_PER_SURVEY = 40_000;
const URGENT_SHARE = 0.75;

export interface SurveyTarget {
  id: string;
  /** Its failures in the whole window. */
  failed: number;
  /** Likely to be in an alert: it has first call on the sample, and its users are counted. */
  urgent?: boolean | undefined;
  /** Only failures after this, where that is later than the window's start. */
  from?: number | undefined;
  isIgnored?: ((message: Redacted) => boolean) | undefined;
}

export interface Survey {
  causes: Cause[];
  estimated: boolean;
  ignored: number;
  /** Of one cell's failures. Cells are newest first: the hours of adding, or the minutes of finishing. */
  ignoredShare(cell: number): number;
  /** Unknown where the source has no users. From a sample it is a lower bound. */
  users: number | undefined;
  firstAt: number | undefined;
  /** The latest failure with the most common cause. */
  example: Failure["ids"];
}

/** Reads the failures of some blocks, and boils each block's down to causes as they stream past. */
export async function surveyFailures(
  source: Source,
  window: FailureRequest["window"],
  targets: readonly SurveyTarget[],
): Promise<Map<string, Survey>> {
  const wanted = targets.filter(({ failed }) => failed > 0);
  if (wanted.length === 0) return new Map();

  const urgentCap = fairCap(
    wanted.filter(({ urgent }) => urgent),
    MAX_PER_SURVEY * URGENT_SHARE,
  );
  const spent = wanted.reduce((sum, { urgent, failed }) => sum + (urgent ? Math.min(failed, urgentCap) : 0), 0);
  const otherCap = fairCap(
    wanted.filter(({ urgent }) => !urgent),
    MAX_PER_SURVEY - spent,
  );

  const plans = wanted.map((target) => {
    const share = Math.min(1, (target.urgent ? urgentCap : otherCap) / target.failed);
    return { target, share, tally: tally(target, share, window) };
  });
  const tallies = new Map(plans.map(({ target, tally }) => [target.id, tally]));
  const blocks = new Map(
    plans.map(({ target, share }) => [target.id, { expected: target.failed, share, users: target.urgent ?? false }]),
  );
  for await (const page of source.failures({ window, blocks })) {
    for (const failure of page) tallies.get(failure.block)?.add(failure);
  }
  return new Map([...tallies].map(([id, { finish }]) => [id, finish()]));
}

/** The highest cap at which the blocks together stay within the budget. */
function fairCap(targets: readonly SurveyTarget[], budget: number): number {
  let left = budget;
  const sizes = targets.map(({ failed }) => Math.min(failed, MAX_PER_BLOCK)).sort((a, b) => a - b);
  for (const [index, size] of sizes.entries()) {
    const even = left / (sizes.length - index);
    if (size > even) return Math.max(1, Math.floor(even));
    left -= size;
  }
  return MAX_PER_BLOCK;
}

function tally(
  target: SurveyTarget,
  share: number,
  { by, span }: FailureRequest["window"],
): { add(failure: Failure): void; finish(): Survey } {
  const collector = causeCollector();
  const users = new Set<string>();
  const latest = new Map<string, { at: number; ids: Failure["ids"] }>();
  const cells = new Map<number, Sample>();
  let [seen, firstAt] = [0, Infinity];

  return {
    add(failure) {
      seen++;
      const time = by === "added" ? failure.addedAt : failure.finishedAt;
      if (time <= (target.from ?? -Infinity)) return;
      const cell = Math.max(0, Math.floor((span.to - time) / (by === "added" ? HOUR : MINUTE)));
      const isIgnored = target.isIgnored?.(failure.message) ?? false;
      const { hits = 0, trials = 0 } = cells.get(cell) ?? {};
      cells.set(cell, { hits: hits + Number(isIgnored), trials: trials + 1 });
      if (isIgnored) return;
      firstAt = Math.min(firstAt, failure.finishedAt);
      if (failure.user !== undefined) users.add(failure.user);
      const fingerprint = collector.add(failure.message);
      if (failure.ids && time >= (latest.get(fingerprint)?.at ?? 0)) {
        latest.set(fingerprint, { at: time, ids: failure.ids });
      }
    },

    finish() {
      const weight = share < 1 && seen > 0 ? target.failed / seen : 1;
      const { causes, causeOf } = collector.finish();
      const all = pool([...cells.values()]);
      const examples = [...latest].filter(([key]) => causeOf.get(key)?.fingerprint === causes[0]?.fingerprint);
      return {
        causes: causes.map((cause) => ({ ...cause, count: Math.round(cause.count * weight) })),
        estimated: share < 1,
        ignored: Math.round(all.hits * weight),
        ignoredShare: sharesOf(cells, all),
        users: users.size > 0 ? users.size : undefined,
        firstAt: all.trials > all.hits && share === 1 ? firstAt : undefined,
        example: examples.sort(([, a], [, b]) => b.at - a.at)[0]?.[1].ids,
      };
    },
  };
}

/** A cell that the sample missed is taken to be like the rest. Made out here, so that it keeps no tally alive. */
function sharesOf(cells: ReadonlyMap<number, Sample>, all: Sample): Survey["ignoredShare"] {
  return (cell) => rateOf(cells.get(cell) ?? all);
}
