import { writeFileSync } from "node:fs";
import { loadConfig } from "../../config/load.js";
import { checkPipeline, DEFAULT_PIPELINE, loadPipeline } from "../../config/load-pipeline.js";
import { readTextFile } from "../../input/files.js";
import { UsageError } from "../../input/problems.js";
import type { Scenario } from "../../local/repair/demo.js";
import { stsIn } from "../../repair/approval/proof.js";
import { type Detail, detailSchema, listSchema, retrySchema } from "../../repair/desk/actions.js";
import { ask, type Desk, vote } from "../../repair/desk/client.js";
import { pipelineGraph, toMermaid } from "../../repair/pipeline/graph.js";
import { withSuggestions } from "../../repair/pipeline/suggest.js";
import type { KeptStep } from "../../repair/runs/messages.js";
import { hasFailed } from "../../repair/runs/run.js";
import type { CommonOptions, TargetOptions } from "../options.js";
import { print, printResult, warn } from "../output.js";
import { withTarget } from "../target.js";
import type { BugOptions } from "./bug-options.js";
import { formatRun, formatRuns, jsonLines, type View } from "./format.js";
import type { LocalOptions } from "./local.js";

type PipelineOptions = CommonOptions & { pipeline?: string };

const local = (): Promise<typeof import("./local.js")> => import("./local.js");

export async function demo(options: CommonOptions & { scenario?: Scenario }): Promise<void> {
  const { runRepairDemo } = await import("../../local/repair/demo.js");
  const say = options.json ? warn : print;
  say(
    `The model${options.scenario ? " and the approvers are" : " is"} scripted, so this shows the pipeline and not how well a model fixes bugs.`,
  );
  say("Git, the tests, the patched code and the monitor's SQL really run. Waits are skipped.\n");
  const result = await runRepairDemo({
    scenario: options.scenario,
    at: options.at ?? Date.now(),
    say,
    onMessage: (text) => options.json || print(`\nTo the channel ops:\n${text.replace(/^/gm, "  | ")}\n`),
  });
  if (result.timeline.some((record) => record.type === "security" && record.message.includes("without a sandbox"))) {
    say("There is no working bubblewrap here, so the demo's own patches were tested without a sandbox.\n");
  }
  const look = [
    `git -C ${result.repository} show ${result.published?.branch ?? ""}`,
    `blockwatch repair show ${result.id} --all --state ${result.stateDir}`,
  ];
  printResult(options, result, () => `${formatRun(result, {})}\n\nLook around:\n  ${look.join("\n  ")}`);
  if (!result.published) process.exitCode = 1;
}

export async function run(options: LocalOptions & BugOptions): Promise<void> {
  printOutcome(options, await (await local()).runLocally(options));
}

export function graph(options: PipelineOptions & { format: "mermaid" | "json" }): void {
  const config = loadConfig(options.config);
  const { pipeline } = loadPipeline(options.pipeline ?? config.repair?.pipeline);
  if (options.pipeline === undefined) checkPipeline(pipeline, config);
  printResult({ json: options.json || options.format === "json" }, pipelineGraph(pipeline), toMermaid);
}

export async function list(options: TargetOptions & { jsonl?: boolean }): Promise<void> {
  const result = await ask(await reader(options), { action: "list" }, listSchema);
  if (options.jsonl) jsonLines(result.runs.map((run) => ({ ...run, at: run.createdAt }))).forEach(print);
  else printResult(options, result, formatRuns);
}

export async function show(
  run: string,
  options: TargetOptions & { all?: boolean; jsonl?: boolean; bulk?: string },
): Promise<void> {
  const detail = await ask(await reader(options), { action: "show", run }, detailSchema);
  if (options.jsonl || options.bulk) jsonLines(detail.timeline, options.bulk).forEach(print);
  else printResult(options, detail, () => formatRun(detail, options));
}

export async function decide(
  decision: "approve" | "deny",
  run: string,
  options: CommonOptions & { stack: string; commit?: string; comment?: string },
): Promise<void> {
  const desk = await deployedDesk(options);
  const { config } = new (await import("@aws-sdk/client-lambda")).LambdaClient();
  const sts = stsIn(await config.region(), process.env);
  const receipt = await vote(
    desk,
    { run, decision, commit: options.commit, comment: options.comment },
    await config.credentials(),
    sts,
  );
  printResult(options, receipt, ({ caller, commit, missing }) => {
    const what = `${commit.slice(0, 12)} as ${caller}.`;
    if (decision === "deny") return `Denied ${what} The run stops.`;
    return `Approved ${what} ${missing.length > 0 ? `Someone else must still approve for ${missing.join(" and ")}.` : "The run goes on."}`;
  });
}

export async function retry(
  run: string,
  options: TargetOptions & Partial<LocalOptions> & { from?: KeptStep },
): Promise<void> {
  const { stack, state, repo, from } = options;
  if (stack) {
    const queued = await ask(await deployedDesk(options), { action: "retry", run, from }, retrySchema);
    printResult(
      options,
      queued,
      ({ run, keeps }) => `Queued ${run}, which ${keeps ? `goes on after ${keeps}` : "starts afresh"}.`,
    );
  } else if (state && repo) {
    printOutcome(options, await (await local()).retryLocally({ ...options, repo }, run, from));
  } else {
    throw new UsageError("Give either --stack, or both --state and --repo.");
  }
}

export async function suggest(
  run: string,
  options: TargetOptions & PipelineOptions & { apply?: boolean },
): Promise<void> {
  const file = options.pipeline ?? loadConfig(options.config).repair?.pipeline;
  if (options.apply && !file) throw new UsageError("There is no pipeline file to change. Name one with --pipeline.");
  const { reflection } = await ask(await reader(options), { action: "show", run }, detailSchema);
  const suggestions = reflection?.suggestions ?? [];
  const { pipeline } = loadPipeline(file);
  const written = file ? { file, text: readTextFile(file, 2 ** 20) } : { file: "default", text: DEFAULT_PIPELINE };
  const { text, diff } = withSuggestions({ ...written, pipeline }, suggestions);
  const applied = Boolean(options.apply && diff);
  if (file && applied) writeFileSync(file, text);
  printResult(options, { suggestions, diff, applied }, () => {
    if (!diff) return `${run} suggests no change to the pipeline.`;
    const next = applied
      ? `Changed ${file}. Deploy to use it.`
      : "Nothing was changed. --apply writes this to the pipeline file.";
    return [...suggestions.map(({ why }) => `${why}.`), "", diff, next].join("\n");
  });
}

function printOutcome(options: CommonOptions & View, detail: Detail): void {
  printResult(options, detail, () => formatRun(detail, options));
  if (hasFailed(detail)) process.exitCode = 1;
}

async function reader(options: TargetOptions): Promise<Desk> {
  const { stack, state } = options;
  if (stack) return deployedDesk(options);
  if (state) return (await local()).localReader({ ...options, state });
  throw new UsageError("Give either --stack, for a deployment's runs, or --state, for local ones.");
}

function deployedDesk(options: TargetOptions): Promise<Desk> {
  return withTarget(options, async (target): Promise<Desk> => {
    if (target.kind !== "stack") throw new UsageError("Give --stack.");
    return (request) => target.invoke("RepairDeskFunctionName", request);
  });
}
