import type { Redacted } from "../redaction/redacted.js";
import type { BlockRule, Schedule } from "./settings.js";

interface Common {
  rule: BlockRule;
  severity: "warning" | "critical";
  /** When the trouble began. */
  since: number;
  /** When it was last seen. */
  at: number;
}

/** What a rule found in a block, in numbers. `lib/monitor/explain.ts` puts it into words. */
export type Finding = Common &
  (
    | { kind: "rate"; failed: number; total: number }
    | { kind: "streak"; failed: number }
    | { kind: "label"; failed: number; label: string; value: Redacted }
    | { kind: "count"; failed: number; usualPerHour: number }
    | { kind: "stuck"; overdue: number }
    | { kind: "missed"; lastRunAt: number | undefined; expected: Expectation }
    | { kind: "slow"; slow: number; total: number; typical: number; usual: number | undefined }
  );

/** Why a block should have run. */
export type Expectation =
  { by: "config"; schedule: Schedule } | { by: "cadence"; period: number } | { by: "traffic"; minutesPerHour: number };

export function isAboutFailures({ rule }: { rule: string }): boolean {
  return rule !== "stuck" && rule !== "missed" && rule !== "slow";
}
