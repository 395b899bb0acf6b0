import type { Evidence, Severity } from "../episodes/episode.js";
import type { Notice } from "../episodes/notice.js";
import { ownWords, type Redacted } from "../redaction/redacted.js";
import { plural } from "../text/numbers.js";
import { formatTime } from "../text/time.js";
import type { Gate } from "./approval/tally.js";
import { describeChange } from "./code/describe.js";
import type { Impact } from "./code/location.js";
import { deployStep } from "./pipeline/pipeline.js";
import type { Progress } from "./runs/messages.js";
import { executionName, type Run } from "./runs/run.js";
import type { Services } from "./services.js";

export interface News {
  kind?: "repair" | "approval" | "security";
  /** Names the occasion within the run. */
  occasion: string;
  severity: Severity;
  summary: Redacted;
  facts?: Evidence["facts"];
  advice?: string;
  command?: string;
}

export function noticeOf(services: Services, run: Run, news: News): Notice {
  const { settings, redact } = services;
  const { kind = "repair", occasion, severity, summary, facts = [], advice, command } = news;
  const url = run.published?.url;
  return {
    kind,
    id: `${executionName(run)}/${occasion}`,
    name: ownWords(`Repair ${run.id}`),
    severity,
    // What is urgent goes by the routes, so that it reaches a pager that the pipeline does not name.
    audience: kind === "security" || severity === "critical" ? undefined : settings.pipeline.channels,
    evidence: {
      summary,
      causes: [],
      facts: [fact("Bug", redact(run.bug.report.title, 200)), ...facts],
      advice: advice === undefined ? undefined : ownWords(advice),
      code: ownWords(command ?? commandLine(services, `show ${run.id}`)),
      links: url ? [{ label: "Pull request", url }] : [],
    },
  };
}

/** It carries no token and no link that approves: a vote needs the voter's own AWS credentials. */
export function approvalRequest(services: Services, run: Run, gate: Gate, progress: Progress): News {
  const commit = gate.commit.slice(0, 12);
  const purpose = gate.step === deployStep(services.settings.pipeline)?.skill ? "to deploy" : `to ${gate.step}`;
  return {
    kind: "approval",
    occasion: gate.id,
    severity: "info",
    summary: ownWords(`needs approval from ${gate.groups.join(" and ")} ${purpose}`),
    facts: evidenceOf(services, progress),
    advice: `Without ${gate.groups.length > 1 ? "every group's approval" : "an approval"} by ${formatTime(gate.expiresAt)}, it is denied.`,
    command: ["approve", "deny"]
      .map((verb) => commandLine(services, `${verb} ${run.id} --commit ${commit}`))
      .join("\n"),
  };
}

export function evidenceOf({ redact }: Services, { locate, fix, test, publish }: Progress): Evidence["facts"] {
  const facts: Evidence["facts"] = [];
  if (publish?.changes) {
    facts.push(fact("Location", redact(publish.changes.map(describeChange).join("; "), 300)));
    const callers = ({ directCount, indirectCount }: Impact): number => directCount + indirectCount;
    const [widest] = publish.changes.flatMap(({ impacts }) => impacts).sort((a, b) => callers(b) - callers(a));
    if (widest) {
      const counts = `${plural(widest.directCount, "direct caller")}, ${widest.indirectCount} indirect`;
      facts.push(fact("Impact", ownWords(`${widest.risk} risk: ${counts}`)));
    }
  } else if (fix) {
    facts.push(fact("Location", redact([...new Set(fix.proposal.edits.map(({ path }) => path))].join("; "), 300)));
  } else if (locate) {
    facts.push(fact("Location", redact(`probably ${locate.location.file}:${locate.location.line}`, 300)));
  }
  if (fix) facts.push(fact("Fix, in the model's words", redact(fix.proposal.summary, 300)));
  if (test) {
    const note = test.sandboxed ? "" : " (run without a sandbox)";
    facts.push(
      fact("Tests", ownWords(`the new test fails before the fix and passes after it; no other test broke${note}`)),
    );
  }
  if (publish) facts.push(fact("Branch", ownWords(`${publish.branch} at ${publish.commit.slice(0, 12)}`)));
  return facts;
}

function commandLine({ host }: Services, words: string): string {
  return `blockwatch repair ${words}${host.env.STACK_NAME ? ` --stack ${host.env.STACK_NAME}` : ""}`;
}

function fact(label: string, value: Redacted): Evidence["facts"][number] {
  return { label: ownWords(label), value };
}
