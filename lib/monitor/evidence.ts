import type { Cause } from "../causes/cause.js";
import type { Evidence } from "../episodes/episode.js";
import { ownWords, type Redacted } from "../redaction/redacted.js";
import type { Usual } from "../rules/baseline.js";
import { type Firing, reliable } from "../rules/firing.js";
import { rateOf, type Sample } from "../rules/statistics.js";
import type { BlockStats } from "../source/source.js";
import { formatDuration, SECOND } from "../text/duration.js";
import { formatCount, formatRate, plural } from "../text/numbers.js";
import type { MonitorSettings } from "./settings.js";
import type { Survey } from "./survey.js";

const CAUSES_SHOWN = 5;

export interface Findings {
  block: BlockStats;
  firings: readonly [Firing, ...Firing[]];
  usual: Usual | undefined;
  /** Of the leading rule's window. */
  survey: Survey | undefined;
  /** The failure rate by hour, newest first. */
  hourly: readonly (number | null)[];
}

/** Words what the rules found in a block. */
export function blockEvidence(findings: Findings, settings: MonitorSettings): Evidence {
  const { firings, survey, hourly } = findings;
  const [lead, ...others] = firings;
  const { stuckAfter } = settings.rules;
  const usual = reliable(findings.usual);
  const causes = survey?.causes ?? [];

  const facts: [label: string, value: string | false | undefined][] = [
    ["Rule", firings.map(({ rule }) => rule).join(", ")],
    ...others
      .filter(({ rule }) => rule !== "regression" || lead.rule !== "burst")
      .slice(0, 2)
      .map((firing): [string, string] => ["Also", summarize(firing, stuckAfter)]),
    [
      "Usually",
      usual && lead.rule !== "stuck" && lead.rule !== "daily" && `${formatRate(rateOf(usual.failures))} fail`,
    ],
    ["Users hit", survey?.users !== undefined && `${survey.estimated ? "at least " : ""}${formatCount(survey.users)}`],
    ["Ignored", !!survey?.ignored && `${survey.estimated ? "about " : ""}${plural(survey.ignored, "failure")}`],
    ["Last 24 h", hourly.some((rate) => (lead.rule === "stuck" ? rate : rate !== null)) && sparkline(hourly)],
  ];
  const otherFailures = causes.slice(CAUSES_SHOWN).reduce((sum, { count }) => sum + count, 0);

  return {
    summary: summarize(lead, stuckAfter),
    causes: causes.slice(0, CAUSES_SHOWN),
    ...(otherFailures > 0 && { otherFailures }),
    ...(survey?.estimated && { estimated: true }),
    ...(lead.rule === "stuck"
      ? { advice: ownWords("Check that the workers are running, and what this block's executions wait for.") }
      : { measure: { failed: lead.hits, total: lead.trials, windowSeconds: Math.round(lead.window / SECOND) } }),
    facts: facts.flatMap(([label, value]) => (value ? [{ label: ownWords(label), value: ownWords(value) }] : [])),
    links: links(findings, causes[0], settings.links),
  };
}

/** For an open episode that no rule fires on any more. Left as it was, its "in the last 5 min" would be hours old. */
export function lingeringEvidence(evidence: Evidence, lastHour: Sample): Evidence {
  if (!evidence.measure) return evidence;
  const { failed, total } = evidence.measure;
  const value = lastHour.trials > 0 ? describeFailures(lastHour) : "no execution finished";
  return {
    ...evidence,
    summary: ownWords(`${describeFailures({ hits: failed, trials: total })} while firing; not yet seen to recover`),
    facts: [{ label: ownWords("Last hour"), value: ownWords(value) }],
  };
}

/** "70% failed (700/1,000)" */
export function describeFailures(sample: Sample): string {
  return `${formatRate(rateOf(sample))} failed (${formatCount(sample.hits)}/${formatCount(sample.trials)})`;
}

function summarize(firing: Firing, stuckAfter: number): Redacted {
  return ownWords(
    firing.rule === "stuck"
      ? `${plural(firing.hits, "execution")} queued or running for over ${formatDuration(stuckAfter)}`
      : `${describeFailures(firing)} in the last ${formatDuration(firing.window)}`,
  );
}

const BARS = "▁▂▃▄▅▆▇█";

/** Oldest on the left, scaled to the peak. A dot is an hour in which nothing finished. */
function sparkline(hourly: readonly (number | null)[]): string {
  const peak = Math.max(...hourly.map((rate) => rate ?? 0));
  const bar = (rate: number | null): string =>
    rate === null ? "·" : BARS.charAt(Math.round((rate / Math.max(peak, 0.1)) * (BARS.length - 1)));
  return `${hourly.toReversed().map(bar).join("")} (peak ${formatRate(peak)})`;
}

function links(
  { block, firings, survey }: Findings,
  cause: Cause | undefined,
  templates: MonitorSettings["links"],
): Evidence["links"] {
  const values = new Map([
    ["block", block.name],
    ["blockId", block.id],
    ["rule", firings[0].rule],
    ["class", cause?.class ?? "unknown"],
    ["executionId", survey?.example?.execution],
    ["runId", survey?.example?.run],
  ]);
  const link = (label: string, template: string | undefined): Evidence["links"] => {
    const names = [...(template ?? "").matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
    if (!template || names.some((name) => values.get(name) === undefined)) return [];
    return [{ label, url: template.replace(PLACEHOLDER, (_, name: string) => encodePart(values.get(name) ?? "")) }];
  };
  return [...link("Runbook", templates.runbook), ...link("Example execution", templates.execution)];
}

const PLACEHOLDER = /\{(\w+)\}/g;

/** Also the characters that `encodeURIComponent` leaves, since they would end a Markdown link. */
function encodePart(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*~]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}
