import { formatRate, plural } from "../../text/numbers.js";
import { describeBlame, describeChange, describeImpact } from "../code/describe.js";
import type { BugReport, Change, Location } from "../code/location.js";
import { describeBaseline } from "../jobs/baseline.js";
import type { TestOutput, TestRun } from "../jobs/contract.js";

export interface Evidence {
  runId: string;
  bug: BugReport;
  /** Where locating looked first, which may not be where the fix is. */
  location: Location;
  changes: Change[];
  /** The model's own account of its change, redacted. */
  summary: string;
  testFile: string;
  test: TestOutput;
}

/** Even with the longest fences, the quotes together stay under GitHub's limit of 65,536 characters. */
const MAX_QUOTE = 4000;

const STAGES: Record<TestRun["stage"], string> = {
  before: "Without the fix, the new test fails",
  after: "With the fix, it passes",
  suite: "With the fix, every test that passed before still passes",
};

/** A title can mention people and, once merged, close issues. So it has only names, and none of the report's prose. */
export function fixTitle({ bug, changes }: Pick<Evidence, "bug" | "changes">): string {
  const error = `${bug.title}\n${bug.text}`.match(/\b[A-Z][A-Za-z]{1,40}(?:Error|Exception)\b/)?.[0] ?? "a failure";
  const place = changes.flatMap(({ functions }) => functions)[0] ?? changes[0]?.file ?? "the code";
  return `Fix ${error} in ${place.replace(/[^\p{L}\p{N}_./-]/gu, "").slice(-80)}`;
}

export function commitMessage(evidence: Evidence): string {
  // In a commit message, these characters close issues, mention people and skip CI.
  const summary = evidence.summary.replace(/[#@[\]\p{C}\s]+|:\/\/|(?<=\bGH)-/giu, " ").trim();
  const wrapped = `The model's summary: ${summary}`.replace(/(.{1,72})(?: |$)/g, "$1\n").trim();
  return `${fixTitle(evidence)}\n\n${wrapped}\n\nBlockwatch-Run: ${evidence.runId}\n`;
}

export function pullRequestBody({ runId, bug, location, changes, summary, testFile, test }: Evidence): string {
  const impacts = changes.flatMap(({ file, impacts }) => impacts.map((it) => [file, ...describeImpact(it)].join("\n")));
  const isLocationChanged = changes.some(
    ({ file, functions }) =>
      file === location.file && functions.some((name) => name === location.impact?.function.name),
  );
  const blamed = location.foundBy === "stack" ? "The line in the stack trace:" : "A guess at the faulty line:";
  const blame = [`${location.file}:${location.line}`, ...describeBlame(location.blame)];
  const seen = bug.count === undefined ? undefined : `Seen ${plural(bug.count, "time")}.`;
  const report = [bug.block && `Block: ${bug.block.name}`, !bug.text.includes(bug.title) && bug.title, bug.text];
  const paragraphs = [
    "A model wrote this change and its test, from a report that anyone may have influenced. Review both as you would a stranger's.",
    bug.issue !== undefined && `Fixes #${bug.issue}.`,
    "## Cause",
    seen,
    quote(report.filter(Boolean).join("\n")),
    "## Change",
    quote(summary.replace(/(.{1,100})(?:\s+|$)/g, "$1\n")),
    "## Files and functions",
    quote(changes.map(describeChange).join("\n")),
    ...(isLocationChanged ? ["## Blame", blamed, quote(blame.join("\n"))] : []),
    "## Impact",
    impacts.length > 0 ? quote(impacts.join("\n\n")) : "Not known: the changed lines are in no parsed function.",
    "## Tests",
    quote([`New: ${testFile}`, test.baseline && describeBaseline(test.baseline)].filter(Boolean).join("\n")),
    test.comparedBy === "count" && "The runner does not name the tests that pass, so they were compared by count.",
    ...test.runs.flatMap(({ stage, command, exitCode, output }) => [
      `<details><summary>${STAGES[stage]} (exit code ${exitCode})</summary>`,
      quote(`$ ${command}\n${output}`),
      "</details>",
    ]),
    test.coverage !== undefined && `Line coverage is ${formatRate(test.coverage)}.`,
    test.sandboxed ? "The tests ran in a sandbox, with no network." : "**The tests ran without a sandbox.**",
    `Blockwatch run \`${runId}\``,
  ];
  return paragraphs.filter(Boolean).join("\n\n");
}

/** Inside a code block nothing mentions, links, loads an image or closes an issue. No run of backticks can end it. */
function quote(text: string): string {
  const cut = text.length > MAX_QUOTE ? `${text.slice(0, MAX_QUOTE / 4)}\n…\n${text.slice(-MAX_QUOTE * 0.75)}` : text;
  const safe = cut.replace(/[^\P{C}\n\t]/gu, "").replace(/`{4,}/g, "```");
  return `\`\`\`\`text\n${safe.trim()}\n\`\`\`\``;
}
