/** Sums outcomes up into what the rules are given: one activity for each block and minute. */
import type { Cause } from "../../causes/cause.js";
import { describeMessage } from "../../causes/fingerprint.js";
import type { Redacted } from "../../redaction/redacted.js";
import {
  type Activity,
  type ActivityCause,
  durationBucket,
  MAX_LABEL_VALUES,
  type Outcomes,
} from "../../rules/activity.js";
import { getOrCreate, groupBy } from "../../text/maps.js";
import type { BlockPolicy, PolicyOf } from "../block-policy.js";
import type { Outcome } from "./outcomes.js";

/** These bound the size of a slice. */
const MOST = { runs: 100, causes: 5, failingUsers: 10, otherUsers: 3 };

/**
 * `width` is a minute or, where the outcomes come from a summary and have no order, an hour. `withUsers` says which
 * blocks' activities list their users even if nothing failed.
 */
export function toActivities(
  outcomes: Outcome[],
  width: number,
  policyOf: PolicyOf,
  withUsers: (block: string) => boolean,
): Map<string, Activity[]> {
  outcomes.sort((a, b) => a.at - b.at);
  const activities = new Map<string, Activity[]>();
  for (const [id, own] of groupBy(outcomes, ({ execution }) => execution.block.id)) {
    const [first] = own;
    if (!first) continue;
    const policy = policyOf(first.execution.block);
    const listsUsers = withUsers(id);
    activities.set(
      id,
      splitByPeriod(own, width).map((period) => toActivity(period, policy, listsUsers)),
    );
  }
  return activities;
}

/** The outcomes are in order, and in an ordinary tick all of one period. */
function splitByPeriod(outcomes: Outcome[], width: number): Outcome[][] {
  const periodOf = (outcome?: Outcome): number => Math.ceil((outcome?.at ?? 0) / width);
  return periodOf(outcomes[0]) === periodOf(outcomes.at(-1)) ? [outcomes] : [...groupBy(outcomes, periodOf).values()];
}

function toActivity(outcomes: readonly Outcome[], { rules, ignores }: BlockPolicy, withUsers: boolean): Activity {
  const activity: Activity = {
    from: Infinity,
    at: 0,
    succeeded: 0,
    failed: 0,
    other: 0,
    addedAt: 0,
    durations: {},
    overdue: 0,
  };
  const rated: Outcome[] = [];
  for (const outcome of outcomes) {
    const { execution, kind, count, at } = outcome;
    const { summed, finishedAt, startedAt, dueAt } = execution;
    activity.from = Math.min(activity.from, Math.ceil(summed?.firstFinishedAt ?? at));
    activity.at = Math.ceil(at);
    activity.addedAt = Math.max(activity.addedAt, Math.ceil(execution.addedAt));

    if (kind === "cancelled") {
      activity.other += count;
    } else if (kind === "failed" && ignores(execution)) {
      activity.other += count;
      activity.ignored = (activity.ignored ?? 0) + count;
    } else {
      activity[kind] += count;
      rated.push(outcome);
    }

    if (finishedAt === undefined) continue;
    // Of summed rows, perhaps only some are new.
    const share = summed ? Math.min(1, count / execution.count) : 1;
    for (const [rows, ran, took] of summed?.times ?? [[1, finishedAt - (startedAt ?? dueAt), finishedAt - dueAt]]) {
      const bucket = durationBucket(ran);
      if (kind === "succeeded")
        activity.durations[bucket] = (activity.durations[bucket] ?? 0) + Math.round(rows * share);
      if (took > rules.stuckAfter) activity.overdue += Math.round(rows * share);
    }
  }
  activity.order = orderOf(rated);
  if (activity.failed > 0) activity.causes = causesOf(rated);
  // A summary has users and labels for its failures alone, which would make each seem always to fail.
  const isWhole = rated.every(({ execution }) => !execution.summed || execution.failures > 0);
  activity.users = withUsers || activity.failed > 0 ? usersOf(rated) : undefined;
  activity.labels = isWhole ? labelsOf(rated) : undefined;
  return activity;
}

function orderOf(outcomes: readonly Outcome[]): number[] | undefined {
  const runs: number[] = [];
  let [current, length] = ["succeeded", 0];
  for (const { execution, kind, count } of outcomes) {
    if (execution.summed && count > 1) return undefined;
    if (kind !== current) {
      runs.push(length);
      [current, length] = [kind, 0];
    }
    length += count;
  }
  runs.push(length);
  return runs.length <= MOST.runs ? runs : undefined;
}

/** An outage repeats a few messages word for word. */
const described = new Map<Redacted, Omit<Cause, "count">>();
const MAX_DESCRIBED = 2_000;

function causesOf(outcomes: readonly Outcome[]): ActivityCause[] {
  const causes = new Map<string, ActivityCause>();
  for (const { execution, kind, count } of outcomes) {
    if (kind !== "failed" || !execution.error) continue;
    const { message, estimated, ids } = execution.error;
    if (described.size >= MAX_DESCRIBED) described.clear();
    const description = getOrCreate(described, message, describeMessage);
    const cause = getOrCreate(causes, description.fingerprint, (): ActivityCause => ({ ...description, count: 0 }));
    cause.count += count;
    cause.estimated ||= estimated;
    cause.ids = ids ?? cause.ids;
  }
  return [...causes.values()].sort((a, b) => b.count - a.count).slice(0, MOST.causes);
}

function usersOf(outcomes: readonly Outcome[]): Activity["users"] {
  const users = new Map<string, Outcomes>();
  for (const outcome of outcomes) if (outcome.execution.user) addTo(users, outcome.execution.user, outcome);
  if (users.size === 0) return undefined;
  if (users.size <= MOST.otherUsers) return Object.fromEntries(users);
  const ranked = mostFailing(users);
  const failing = ranked.filter(([, [, failed]]) => failed > 0);
  const others = ranked.slice(failing.length, failing.length + MOST.otherUsers);
  return Object.fromEntries([...failing.slice(0, MOST.failingUsers), ...others]);
}

function labelsOf(outcomes: readonly Outcome[]): Activity["labels"] {
  let labels: Map<string, Map<string, Outcomes>> | undefined;
  for (const outcome of outcomes) {
    if (!outcome.execution.labels) continue;
    labels ??= new Map();
    for (const [name, value] of Object.entries(outcome.execution.labels)) {
      addTo(
        getOrCreate(labels, name, () => new Map<string, Outcomes>()),
        value,
        outcome,
      );
    }
  }
  if (!labels) return undefined;
  const kept = [...labels].map(([name, values]) => [
    name,
    Object.fromEntries(mostFailing(values).slice(0, MAX_LABEL_VALUES)),
  ]);
  return Object.fromEntries(kept);
}

function addTo(counts: Map<string, Outcomes>, key: string, { kind, count }: Outcome): void {
  getOrCreate(counts, key, (): Outcomes => [0, 0])[kind === "failed" ? 1 : 0] += count;
}

function mostFailing(counts: ReadonlyMap<string, Outcomes>): [string, Outcomes][] {
  return [...counts].sort(([, a], [, b]) => b[1] - a[1] || b[0] - a[0]);
}
