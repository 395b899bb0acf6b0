import { classify } from "../causes/classify.js";
import type { Redacted } from "../redaction/redacted.js";
import type { BlockStats, Outcomes } from "../source/source.js";
import { isNamedBy } from "../text/glob.js";
import type { IgnoreRule } from "./settings.js";

/** Which of a block's failures are ignored. Only for "some" must its messages be read. */
export type Ignoring = { of: "none" } | { of: "all" } | { of: "some"; matches(message: Redacted): boolean };

export function ignoring(rules: readonly IgnoreRule[], block: { id: string; name: string }): Ignoring {
  const applicable = rules.filter((rule) => rule.block?.some((glob) => isNamedBy(glob, block)) ?? true);
  if (applicable.length === 0) return { of: "none" };
  if (applicable.some((rule) => !rule.class && !rule.pattern)) return { of: "all" };

  const tests = applicable.map((rule) => ({ classes: rule.class, pattern: new RegExp(rule.pattern ?? "", "i") }));
  return {
    of: "some",
    matches: (message) =>
      tests.some(
        ({ classes, pattern }) => pattern.test(message) && (classes?.includes(classify(message).class) ?? true),
      ),
  };
}

/** The failures that count, by the same cells as a block's statistics. */
export interface Counted {
  minutes: readonly number[];
  hours: readonly number[];
}

/** The statistics as if the ignored failures had never run. */
export function withoutIgnored(block: BlockStats, counted: Counted): BlockStats {
  const ignoredIn = (cell: Outcomes, kept = 0): number => Math.max(0, cell.failed - Math.round(kept));
  const less = (cell: Outcomes, ignored: number): Outcomes => ({
    succeeded: cell.succeeded,
    failed: cell.failed - ignored,
    finished: cell.finished - ignored,
  });
  return {
    ...block,
    minutes: block.minutes.map((cell, minute) => less(cell, ignoredIn(cell, counted.minutes[minute]))),
    hours: block.hours?.map((cell, hour) => {
      const ignored = ignoredIn(cell, counted.hours[hour]);
      const total = cell.total - ignored;
      return { ...cell, ...less(cell, ignored), total, slow: Math.min(cell.slow, total - cell.overdue) };
    }),
  };
}
