import { isCode, isTest } from "../code/paths.js";
import { draftOf } from "../model/proposal.js";
import { redactOutput } from "./activity.js";
import type { JobContext } from "./context.js";
import type { ParsedRequest, TrialOutput } from "./contract.js";
import { applyProposal } from "./patch.js";
import { withoutPasses } from "./test-results.js";
import { fileCommand, suiteCommand, suiteFiles } from "./test-runners.js";
import { openWorkspace } from "./workspace.js";

const MAX_OUTPUT = 6000;

/** Runs one test file for the model, under the same guard and sandbox as a patch. It decides nothing. */
export async function runTrial(request: ParsedRequest<"trial">, context: JobContext): Promise<TrialOutput> {
  const { trial, settings } = request;
  const { redact } = context;
  const { base, run } = await openWorkspace(request, context);
  if (trial.content === undefined && !(base.modes.has(trial.path) && isTest(trial.path) && isCode(trial.path)))
    return { result: redact(`${trial.path} is not an existing test file. To try a new one, give its content.`) };

  const protect = [...request.protect, ...(await suiteFiles(settings, base))];
  const patch = await applyProposal(base, draftOf(trial), protect, context);
  if ("reason" in patch) return { result: redact(patch.reason) };
  const command = (await fileCommand(settings, base, trial.path)) ?? (await suiteCommand(settings, base, trial.path));
  if (!command) return { result: redact(`There is no known way to run ${trial.path}.`) };

  const { exitCode, timedOut, output } = await run(patch.after, command);
  const ending = timedOut ? "It ran out of time." : `Exit code ${exitCode}.`;
  return { result: redactOutput(redact, `$ ${command}\n${withoutPasses(output).trim()}\n${ending}`, MAX_OUTPUT) };
}
