/** Puts what the rules found into words, for someone who reads them on a phone. */
import type { Evidence } from "../episodes/episode.js";
import { ownWords, redactedSchema } from "../redaction/redacted.js";
import type { ActivityCause } from "../rules/activity.js";
import { hasSeveralValues } from "../rules/audience.js";
import { hoursOf } from "../rules/daily.js";
import { type Expectation, type Finding, isAboutFailures } from "../rules/finding.js";
import type { Trouble } from "../rules/judge.js";
import { type Profile, usualOf } from "../rules/profile.js";
import type { BlockRules } from "../rules/settings.js";
import { rateOf, type Sample } from "../rules/statistics.js";
import { MAX_USERS, type SharedLabel, sharedLabels } from "../rules/tally.js";
import { DAY, formatDuration, SECOND } from "../text/duration.js";
import { formatCount, formatRate, plural } from "../text/numbers.js";
import { formatTime } from "../text/time.js";
import type { BlockVerdict } from "./evaluate.js";
import { alertLinks } from "./links.js";
import type { MonitorSettings } from "./settings.js";

type Fact = [label: string, value: string | false | undefined];

const CAUSES_SHOWN = 5;
/** A cause has replaced the earlier ones when it has this share of the last minutes' failures. */
const TAKEN_OVER = 2 / 3;

const ADVICE: Partial<Record<Finding["kind"], string>> = {
  stuck: "Check that the workers are running, and what this block's executions wait for.",
  missed: "Check what starts this block: its scheduler, trigger or caller. If it was retired, acknowledge this alert.",
  slow: "Check the services that this block calls, the workers' load, and the last release.",
};

export function blockEvidence(
  block: BlockVerdict,
  trouble: Trouble,
  templates: MonitorSettings["links"],
  now: number,
): Evidence {
  const { profile, rules, backlog } = block;
  const [lead] = trouble.findings;
  const { causes, otherFailures, estimated, earlier } = causesOf(trouble);
  const labels = labelsOf(trouble, profile);
  const window = windowOf(lead, now);
  const advice = ADVICE[lead.kind];
  const ignored = Math.round(trouble.recount?.ignored ?? trouble.tally?.ignored ?? 0);
  const { failureRate } = usualOf(profile);

  const facts: Fact[] = [
    ...alsoFound(trouble.findings).map((finding): Fact => ["Also", summarizeFurther(finding, rules)]),
    ["Earlier cause", earlier && `${formatCount(earlier.count)}× ${earlier.pattern}`],
    ["Usually", isAboutFailures(lead) && failureRate !== undefined && `${formatRate(failureRate)} fail`],
    ["Users hit", usersHit(trouble)],
    ["Retries", !!backlog?.retrying && `${formatCount(backlog.retrying)} pending`],
    ["Ignored", ignored > 0 && `${trouble.recount?.estimated ? "about " : ""}${plural(ignored, "failure")}`],
    ["Last 24 h", isAboutFailures(lead) && !rules.failuresOnly && sparkline(profile, now)],
  ];
  const who = [
    ...(trouble.isOneUser ? ["all from one user"] : []),
    ...labels
      .filter(({ label }) => lead.kind !== "label" && hasSeveralValues(profile.audience, label))
      .map(describeLabel),
  ];

  return {
    summary: ownWords([summarize(lead, rules), ...who.slice(0, 3)].join(", ")),
    causes: causes.map(({ fingerprint, pattern, example, count, class: kind, transient, hint }) => {
      return { fingerprint, pattern, example, count, class: kind, transient, hint };
    }),
    ...(otherFailures > 0 && { otherFailures }),
    ...(estimated && { estimated }),
    ...(window && { window }),
    ...(window && "failed" in lead && { measure: measureOf(lead, window) }),
    ...(labels.length > 0 && { labels: Object.fromEntries(labels.map(({ label, value }) => [label, value])) }),
    ...(rules.owner && { owner: rules.owner }),
    ...(advice && { advice: ownWords(advice) }),
    facts: factsOf(facts),
    links: alertLinks({ ...templates, runbook: rules.runbook ?? templates.runbook }, block, lead.rule, causes[0]),
  };
}

export function noDataEvidence(since: number, expected: Expectation, now: number): Evidence {
  return {
    summary: ownWords(`no data: no execution has finished for at least ${formatDuration(now - since)}`),
    causes: [],
    facts: factsOf([["Usually", `it runs ${describeExpectation(expected)}`]]),
    advice: ownWords("Check the platform's scheduler, queue and workers, and that it still writes to this database."),
    links: [],
  };
}

/** "70% failed (700/1,000)" */
export function describeFailures(sample: Sample): string {
  return `${formatRate(rateOf(sample))} failed (${formatCount(sample.hits)}/${formatCount(sample.trials)})`;
}

function summarize(finding: Finding, rules: BlockRules): string {
  switch (finding.kind) {
    case "rate":
      return describeFailures({ hits: finding.failed, trials: finding.total });
    case "streak":
      return finding.failed === 1 ? "an execution failed" : `${formatCount(finding.failed)} executions failed in a row`;
    case "label":
      return `${plural(finding.failed, "execution")} failed, ${describeLabel({ ...finding, isAll: true })}`;
    case "count": {
      const usual = finding.usualPerHour < 1 ? "under 1" : `up to about ${formatCount(finding.usualPerHour)}`;
      return `${plural(finding.failed, "failure")} (usually ${usual} an hour)`;
    }
    case "stuck":
      return `${plural(finding.overdue, "execution")} queued or running for over ${formatDuration(rules.stuckAfter)}`;
    case "missed": {
      const last = finding.lastRunAt === undefined ? "no run seen" : `no run since ${formatTime(finding.lastRunAt)}`;
      const runs = finding.expected.by === "config" ? "should run" : "usually runs";
      return `${last}; it ${runs} ${describeExpectation(finding.expected)}`;
    }
    case "slow": {
      const limit = rules.slowAfter && `the limit is ${formatShort(rules.slowAfter)}`;
      const against = limit || `usually ${formatShort(finding.usual ?? 0)}`;
      const share = `${formatCount(finding.slow)} of ${plural(finding.total, "execution")}`;
      return `slow: ${share} took about ${formatShort(finding.typical)} (${against})`;
    }
  }
}

/** The title has said already where the failures are from. */
function summarizeFurther(finding: Finding, rules: BlockRules): string {
  if (finding.kind !== "label") return summarize(finding, rules);
  return `${finding.label} ${finding.value} has failed ${formatCount(finding.failed)} times in a row`;
}

function describeExpectation(expected: Expectation): string {
  if (expected.by === "cadence") return `every ${formatDuration(roundPeriod(expected.period))}`;
  if (expected.by === "traffic") {
    const { minutesPerHour } = expected;
    return `${minutesPerHour > 45 ? "every minute" : `${plural(minutesPerHour, "time")} an hour or more`} at this time`;
  }
  const { schedule } = expected;
  return "every" in schedule ? `every ${formatDuration(schedule.every)}` : `at ${schedule.cron} (${schedule.timeZone})`;
}

/** A learned period is a little off, and "every 23 h 58 min" would puzzle. */
function roundPeriod(period: number): number {
  const unit = (period > DAY / 8 ? 3600 : period > DAY / 72 ? 300 : 60) * SECOND;
  return Math.round(period / unit) * unit;
}

function formatShort(duration: number): string {
  return duration < SECOND ? `${Number(duration.toPrecision(2))} ms` : formatDuration(duration);
}

function describeLabel({ label, value, isAll }: SharedLabel): string {
  if (label === "cohort") return `${isAll ? "only" : "mostly"} on release ${value}`;
  return `${isAll ? "all" : "mostly"} from ${label} ${value}`;
}

/** The findings that say something which the leading one does not. */
function alsoFound([lead, ...others]: Trouble["findings"]): Finding[] {
  return others.filter((other) => (other.kind === "label" ? lead.kind !== "label" : !isAboutFailures(other)));
}

function windowOf(lead: Finding, now: number): Evidence["window"] {
  if (lead.kind === "stuck" || lead.kind === "missed") return undefined;
  return lead.rule === "daily" ? { from: now - DAY, to: now } : { from: lead.since, to: lead.at };
}

function measureOf(
  lead: { failed: number; total?: number },
  { from, to }: { from: number; to: number },
): Evidence["measure"] {
  const { failed, total = failed } = lead;
  return { failed, total, windowSeconds: Math.max(1, Math.ceil((to - from) / (60 * SECOND))) * 60 };
}

interface Causes {
  causes: ActivityCause[];
  otherFailures: number;
  estimated: boolean;
  /** The cause that led until another took over. */
  earlier?: ActivityCause | undefined;
}

function causesOf({ findings: [lead], tally, recount }: Trouble): Causes {
  const failed = "failed" in lead ? lead.failed : 0;
  const byCount = (recount?.causes ?? tally?.causes ?? []).toSorted((a, b) => b.count - a.count);
  const latest = recount || lead.rule === "daily" ? undefined : tally?.causes[0];
  const hasTakenOver = latest && tally && latest.recent >= TAKEN_OVER * tally.recent.failed;
  const current = hasTakenOver ? byCount.slice(byCount.indexOf(latest)) : byCount;

  // A tally is made of whole minutes, and of the whole trouble, so it can hold more failures than the finding does.
  const counted = current.reduce((sum, { count }) => sum + count, 0);
  const scale = lead.kind === "label" && counted > 0 ? failed / counted : Math.min(1, failed / counted);
  const causes = current
    .slice(0, CAUSES_SHOWN)
    .map((cause) => ({ ...cause, count: Math.round(cause.count * scale) }))
    .filter(({ count }, index) => count > 0 || index === 0);
  const isReplaced = current.length < byCount.length;
  return {
    causes,
    otherFailures: isReplaced || causes.length === 0 ? 0 : causes.reduce((left, { count }) => left - count, failed),
    estimated: recount?.estimated ?? (current.length > 1 && (scale !== 1 || current.some((cause) => cause.estimated))),
    earlier: isReplaced ? byCount[0] : undefined,
  };
}

/** What the failures share. Trouble without failures has the labels for which the block has only one value. */
function labelsOf({ findings, tally }: Trouble, { audience }: Profile): SharedLabel[] {
  const failing = findings.flatMap((finding) => (finding.kind === "label" ? [{ ...finding, isAll: true }] : []));
  const shared = tally
    ? sharedLabels(tally)
    : audience.labels.flatMap(({ label, values: [only, another] }) =>
        only && !another ? [{ label, value: redactedSchema.parse(only.key), isAll: true }] : [],
      );
  const own = findings[0].kind === "label" ? failing : [];
  return [...own, ...shared.filter(({ label }) => !own.some((one) => one.label === label))];
}

function usersHit({ tally, recount, isOneUser }: Trouble): string | undefined {
  if (isOneUser) return "1 of many, so check that user's key, balance and input";
  const users = recount?.users ?? tally?.users.length;
  const isLowerBound = recount ? recount.estimated : users !== undefined && users >= MAX_USERS;
  return users ? `${isLowerBound ? "at least " : ""}${formatCount(users)}` : undefined;
}

function factsOf(facts: readonly Fact[]): Evidence["facts"] {
  return facts.flatMap(([label, value]) => (value ? [{ label: ownWords(label), value: ownWords(value) }] : []));
}

const BARS = "▁▂▃▄▅▆▇█";

/** The failure rate by hour: oldest on the left, scaled to the peak. A dot is an hour in which nothing finished. */
function sparkline({ day }: Profile, now: number): string | undefined {
  const rates = hoursOf(day, now)
    .slice(0, 24)
    .map(({ failed, total }) => (total > 0 ? failed / total : null));
  const peak = Math.max(...rates.map((rate) => rate ?? 0));
  const bar = (rate: number | null): string =>
    rate === null ? "·" : BARS.charAt(Math.round((rate / Math.max(peak, 0.1)) * (BARS.length - 1)));
  return peak > 0 ? `${rates.toReversed().map(bar).join("")} (peak ${formatRate(peak)})` : undefined;
}
