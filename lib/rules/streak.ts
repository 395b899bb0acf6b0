/** `streak`: failures in a row. What a block has learned can make this rule fire sooner, and never later. */
import { DAY, HOUR, MINUTE } from "../text/duration.js";
import { scheduledPeriod } from "./cadence.js";
import type { Finding } from "./finding.js";
import type { Profile } from "./profile.js";
import { type BlockRules, DEFAULT_MIN_EXECUTIONS } from "./settings.js";

/** The time matters, as a moment's trouble fails many executions of a busy block at once. */
const BACKSTOPS = [
  { failed: 20, lasting: 4 * MINUTE, severity: "critical" },
  { failed: 8, lasting: HOUR, severity: "critical" },
  { failed: 8, lasting: 30 * MINUTE, severity: "warning" },
] as const;

/** How often chance alone may give a scheduled job a streak that fires. */
const FALSE_STREAKS_A_MONTH = 0.02;
/** Fewer runs do not show that a job hardly ever fails. */
const FEWEST_RUNS = 5;

/** The severity of the block's present streak, if it is long enough to fire. */
export function streak(profile: Profile, rules: BlockRules): Finding["severity"] | undefined {
  const { streak: failed, streakSince, lastFailureAt } = profile.failures;
  if (rules.anyFailure && failed > 0) return "critical";
  if (failed < 2) return undefined;

  const lasting = lastFailureAt - streakSince;
  if (isFailingJob(profile, rules, lasting)) return "critical";
  if (rules.minExecutions > DEFAULT_MIN_EXECUTIONS && failed < rules.minExecutions) return undefined;
  return BACKSTOPS.find((backstop) => failed >= backstop.failed && lasting >= backstop.lasting)?.severity;
}

/** A scheduled job has few runs, so two failed ones can be beyond chance. The retries of one run count as one. */
function isFailingJob(profile: Profile, rules: BlockRules, lasting: number): boolean {
  const { usual, streak: failed } = profile.failures;
  const period = scheduledPeriod(profile, rules);
  if (period === undefined || (usual.total < FEWEST_RUNS && !rules.schedule)) return false;

  const runs = Math.min(failed, Math.round(lasting / period) + 1);
  // A job that has never failed may just have been lucky so far.
  const rate = (usual.failed + 0.2) / Math.max(10, usual.total);
  const again = Math.max(rate, usual.failedAgain / Math.max(1, usual.afterFailure));
  return runs >= 2 && ((30 * DAY) / period) * rate * again ** (runs - 1) <= FALSE_STREAKS_A_MONTH;
}
