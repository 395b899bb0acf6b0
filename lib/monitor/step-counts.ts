import { ownWords } from "../redaction/redacted.js";
import { RUNS } from "../source/source.js";
import { DAY, MINUTE } from "../text/duration.js";
import { getOrCreate } from "../text/maps.js";
import type { Step } from "./read/read.js";
import { type BlockCount, type DayCount, emptyCount } from "./recount.js";

export interface StepCounter {
  add(step: Step): void;
  counts(): DayCount;
  /** The unfinished rows that are followed no longer. */
  givenUp(): number;
  /** On average, since the last check. */
  perMinute(): { total: number; failed: number };
}

const MAX_CAUSES = 20;

/** Adds up the outcomes that one tick read, as far back as a day, for its answer and its metrics. */
export function stepCounter(now: number): StepCounter {
  const blocks = new Map<string, BlockCount>();
  let [from, oddRows, givenUp] = [now, 0, 0];
  return {
    add({ slice, progress, ...step }) {
      from = Math.max(now - DAY, Math.min(from, step.from));
      oddRows += step.oddRows;
      givenUp += step.givenUp;
      for (const [id, activities] of slice.activities) {
        for (const { at, succeeded, failed, other, ignored = 0, causes = [] } of activities) {
          if (id === RUNS || at <= now - DAY) continue;
          const counts = getOrCreate(blocks, id, () =>
            emptyCount(progress.blocks.get(id) ?? { id, name: ownWords(id) }),
          );
          counts.total += succeeded + failed + other - ignored;
          counts.succeeded += succeeded;
          counts.failed += failed;
          counts.ignored += ignored;
          for (const cause of causes) {
            const known = counts.causes.find(({ fingerprint }) => fingerprint === cause.fingerprint);
            if (known) known.count += cause.count;
            else if (counts.causes.length < MAX_CAUSES) counts.causes.push({ ...cause });
            counts.estimated ||= cause.estimated ?? false;
          }
        }
      }
    },
    counts() {
      for (const { causes } of blocks.values()) causes.sort((a, b) => b.count - a.count);
      return { from, blocks: [...blocks.values()], runs: undefined, oddRows };
    },
    givenUp: () => givenUp,
    perMinute() {
      const minutes = Math.max(1, Math.round((now - from) / MINUTE));
      const average = (key: "total" | "failed"): number =>
        [...blocks.values()].reduce((sum, block) => sum + block[key], 0) / minutes;
      return { total: average("total"), failed: average("failed") };
    },
  };
}
