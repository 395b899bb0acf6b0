/** `streak`, for one label value: all executions of one customer or model fail, while the others succeed. */
import * as z from "zod";
import { redactedSchema } from "../redaction/redacted.js";
import { DAY, MINUTE } from "../text/duration.js";
import { type Activity, MAX_LABEL_VALUES } from "./activity.js";
import type { Finding } from "./finding.js";
import type { Profile } from "./profile.js";
import { CALM_TIME } from "./recovery.js";
import type { BlockRules } from "./settings.js";
import { addToTally, newTally, type Tally, tallySchema } from "./tally.js";
import { usualRate } from "./usual.js";

export const labelStreakSchema = z.object({
  label: z.string(),
  value: redactedSchema,
  since: z.number(),
  lastFailureAt: z.number(),
  failed: z.number(),
  /** The successes of other values meanwhile. Without them it is the block's streak, and not this value's. */
  othersSucceeded: z.number(),
  /** Its own successes since its last failure. Only a streak that has fired outlives one. */
  succeeded: z.number(),
  /** The block's failures since it fired. */
  fired: tallySchema.optional(),
});
type LabelStreak = z.output<typeof labelStreakSchema>;

const MAX_STREAKS = 20;
/** A shorter streak is one batch with one bad input. */
const SHORTEST = 4 * MINUTE;
/** A streak must be this unlikely at the block's usual rate: every failure of every value starts one. */
const CHANCE = 1e-7;
const SUCCESSES_TO_RECOVER = 3;

export function addLabels(profile: Profile, activity: Activity, rules: BlockRules): void {
  const { labels } = activity;
  if (!labels || (activity.failed === 0 && profile.labelStreaks.length === 0)) return;

  // In an outage every value fails. The rare ones would then keep the episode open long after it.
  const isOutage = profile.failures.streak >= rules.minExecutions;
  const streaks = profile.labelStreaks;
  for (const [label, values] of activity.failed > 0 ? Object.entries(labels) : []) {
    for (const [text, [succeeded, failed]] of Object.entries(values)) {
      if (succeeded > 0 || failed === 0 || streaks.some((one) => one.label === label && one.value === text)) continue;
      const [value, since] = [redactedSchema.parse(text), activity.from];
      streaks.push({ label, value, since, lastFailureAt: since, failed: 0, othersSucceeded: 0, succeeded: 0 });
    }
  }
  profile.labelStreaks = streaks
    .filter((streak) => (streak.fired || !isOutage) && extend(streak, activity, profile, rules))
    .sort((a, b) => Number(!a.fired) - Number(!b.fired) || b.failed - a.failed || b.lastFailureAt - a.lastFailureAt)
    .slice(0, MAX_STREAKS);
}

/** Returns whether the streak goes on. */
function extend(streak: LabelStreak, activity: Activity, profile: Profile, rules: BlockRules): boolean {
  const values = activity.labels?.[streak.label] ?? {};
  const isListed = Object.hasOwn(values, streak.value);
  const [succeeded, failed] = (isListed && values[streak.value]) || [0, 0];
  streak.othersSucceeded += activity.succeeded - succeeded;
  streak.succeeded = failed > 0 ? 0 : streak.succeeded + succeeded;
  streak.failed += failed;
  if (failed > 0) streak.lastFailureAt = activity.at;

  const idle = activity.at - streak.lastFailureAt;
  if (!streak.fired) {
    const mayHaveSucceeded = !isListed && Object.keys(values).length >= MAX_LABEL_VALUES;
    if (succeeded > 0 || mayHaveSucceeded || idle > DAY) return false;
    if (failed > 0 && isBeyondChance(streak, profile, rules)) streak.fired = newTally();
  }
  if (streak.fired && failed > 0) addToTally(streak.fired, activity, rules);
  return idle < 7 * DAY && (streak.succeeded < SUCCESSES_TO_RECOVER || idle < CALM_TIME);
}

function isBeyondChance(streak: LabelStreak, { failures }: Profile, { minExecutions }: BlockRules): boolean {
  return (
    Math.min(streak.failed, streak.othersSucceeded) >= minExecutions &&
    streak.lastFailureAt - streak.since >= SHORTEST &&
    usualRate(failures.usual) ** streak.failed < CHANCE
  );
}

/** The longest streak that fires and has a failure later than `after`. */
export function labelStreak(profile: Profile, after: number): { finding: Finding; tally: Tally } | undefined {
  const streak = profile.labelStreaks.find(({ fired, lastFailureAt }) => fired && lastFailureAt > after);
  if (!streak?.fired) return undefined;
  const { label, value, failed, since, lastFailureAt: at, fired: tally } = streak;
  return { finding: { kind: "label", rule: "streak", severity: "warning", label, value, failed, since, at }, tally };
}
