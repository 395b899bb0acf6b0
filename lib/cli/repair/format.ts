import { shorten } from "../../redaction/shorten.js";
import type { AuditRecord } from "../../repair/audit/record.js";
import type { Detail, Summary } from "../../repair/desk/actions.js";
import { nameOf, type Reflection } from "../../repair/runs/reflection.js";
import { hasFailed } from "../../repair/runs/run.js";
import { formatDuration, SECOND } from "../../text/duration.js";
import { formatCount, plural } from "../../text/numbers.js";
import { formatTime, isoTime } from "../../text/time.js";
import { formatTable } from "../output.js";

export function formatRuns({ runs }: { runs: Summary[] }): string {
  if (runs.length === 0) return "There are no repair runs.";
  const rows = runs.map((run) => [
    run.id,
    stateOf(run),
    String(run.priority),
    formatDuration(run.elapsedMilliseconds),
    shorten(run.title, 70),
  ]);
  return printable(formatTable(["Run", "State", ">Priority", ">Elapsed", "Bug"], rows));
}

export interface View {
  /** With it, the timeline has the files and the commands too. */
  all?: boolean | undefined;
  /** Where the run is kept, for the commands that are suggested. A local run without a state is kept nowhere. */
  stack?: string | undefined;
  state?: string | undefined;
  repo?: string | undefined;
}

export function formatRun(run: Detail, view: View): string {
  const { pipeline, published, gate, reflection } = run;
  const facts = {
    Bug: run.title,
    Outcome: run.reason,
    Pipeline: pipeline && `${pipeline.name}, version ${pipeline.version} (${pipeline.versionId})`,
    Branch: published && `${published.branch} at ${published.commit.slice(0, 12)}`,
    "Pull request": published?.url,
    "Waiting for":
      gate &&
      `${gate.groups.join(" and ")} to approve ${gate.commit.slice(0, 12)}, until ${formatTime(gate.expiresAt)}`,
    ...(reflection && reflectionFacts(reflection, run, view)),
  };
  const timeline = run.timeline
    .filter(({ type }) => view.all || (type !== "file" && type !== "command"))
    .map((record) => [isoTime(record.at).slice(11, 19), record.role, shorten(describe(record), 220)]);
  const lines = Object.entries(facts).flatMap(([label, value]) =>
    value ? [`${label.padEnd(14)}${value.replaceAll("\n", `\n${" ".repeat(14)}`)}`] : [],
  );
  const heading = `${run.id}: ${stateOf(run)}, ${formatDuration(run.elapsedMilliseconds)} from ${formatTime(run.createdAt)}`;
  return printable([heading, "", ...lines, "", formatTable(["Time", "Role", "Event"], timeline)].join("\n"));
}

/** One document a line. With an index, each follows its action line, as Elasticsearch's _bulk API wants. */
export function jsonLines(documents: readonly { id: string; at: number }[], index?: string): string[] {
  return documents.flatMap(({ at, ...document }) => [
    ...(index ? [JSON.stringify({ create: { _index: index, _id: document.id } })] : []),
    JSON.stringify({ "@timestamp": isoTime(at), ...document }),
  ]);
}

function stateOf({ state, finished, doing }: Summary): string {
  if (!finished) return `${state}, ${doing === "queued" ? doing : `at ${doing}`}`;
  return state === "tested" ? "tested, published" : state;
}

function reflectionFacts(reflection: Reflection, run: Detail, view: View): Record<string, string | undefined> {
  const { totalMilliseconds, meanMilliseconds, longest, bottlenecks, lastGoodStep, suggestions } = reflection;
  const timing = ({ step, milliseconds, retries }: Reflection["bottlenecks"][number]): string =>
    `${step}, ${took(milliseconds)}${retries > 0 ? ` with ${plural(retries, "retry", "retries")}` : ""}`;
  const where = view.stack ? `--stack ${view.stack}` : view.state && `--state ${view.state}`;
  const hint = (lead: string, verb: string, more = ""): string =>
    where ? `; ${lead}: blockwatch repair ${verb} ${run.id} ${where}${more}` : "";
  const retry = hint("go on from there with", "retry", view.stack ? "" : ` --repo ${view.repo ?? "DIR"}`);
  return {
    Steps:
      longest &&
      `${took(totalMilliseconds)} in all, ${took(meanMilliseconds)} on average; the longest: ${timing(longest)}`,
    Bottlenecks: bottlenecks.map(timing).join("; "),
    Tokens: formatCount(reflection.tokens),
    Lessons: reflection.lessons.join("\n"),
    "Last good": hasFailed(run) && lastGoodStep ? lastGoodStep + retry : undefined,
    Suggestion: suggestions.map(({ why }) => why + hint("see", "suggest")).join("\n"),
  };
}

function describe(record: AuditRecord): string {
  switch (record.type) {
    case "transition":
      return `${record.from} -> ${record.to}`;
    case "step":
      return `${nameOf(record)} ${record.error ? `failed after ${took(record.milliseconds)}: ${record.error}` : `took ${took(record.milliseconds)}`}`;
    case "command":
      return `$ ${record.command} (${record.exitCode === null ? "killed" : `exit ${record.exitCode}`})`;
    case "file":
      return `${record.access === "read" ? "read" : "wrote"} ${record.path}`;
    case "model": {
      const tokens = `${formatCount(record.inputTokens)} tokens in, ${formatCount(record.outputTokens)} out`;
      return `asked ${record.provider} ${record.model}: ${record.error ? `failed, counted as ${tokens}: ${record.error}` : tokens}`;
    }
    case "approval": {
      const { action, commit, groups, caller, message } = record;
      const what = caller ? `${caller} ${action}` : `approval ${action}:`;
      return `${what} ${commit.slice(0, 12)} (${groups.join(", ")})${message ? `. ${message}` : ""}`;
    }
    case "security":
      return `SECURITY, ${record.severity}: ${record.message}`;
    case "omitted":
      return `${plural(record.count, "more event")} did not fit in the job's record`;
    case "note":
      return record.message;
  }
}

function took(milliseconds: number): string {
  return milliseconds < 10 * SECOND ? `${(milliseconds / SECOND).toFixed(1)} s` : formatDuration(milliseconds);
}

/** An error, an issue or a commit could hold a terminal's escape codes. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, "");
}
