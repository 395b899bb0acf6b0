import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseInput, UsageError } from "../../input/problems.js";
import { createRedactor } from "../../redaction/redact.js";
import { describeError } from "../../runtime/errors.js";
import { SecretError } from "../../runtime/secrets.js";
import { MINUTE } from "../../text/duration.js";
import type { Run } from "../code/git.js";
import { PermanentError, runProgram } from "../code/program.js";
import { createJournal, type Journal, redactOutput } from "./activity.js";
import { checkout } from "./checkout.js";
import type { JobContext, JobEnvironment } from "./context.js";
import {
  type JobName,
  type JobOutputs,
  type JobRequest,
  type JobResult,
  jobRequestSchema,
  type ParsedRequest,
} from "./contract.js";
import { deploy } from "./deploy.js";
import { guardSecrets } from "./known-secrets.js";
import { publish } from "./publish.js";
import { checkSetup } from "./setup.js";
import { testProposal } from "./test.js";
import { runTrial } from "./trial.js";

const MAX_ERROR = 2000;

/** Runs one job, the same here as in CodeBuild. It never throws: a failure is a result, with its record. */
export function runJob<Name extends JobName>(
  request: JobRequest<Name>,
  environment: JobEnvironment,
): Promise<JobResult<Name>>;
export function runJob(request: unknown, environment: JobEnvironment): Promise<JobResult>;
export async function runJob(input: unknown, environment: JobEnvironment): Promise<JobResult> {
  let redact = createRedactor();
  let journal = createJournal(redact);
  let scratch: string | undefined;
  try {
    const request = parseInput(jobRequestSchema, input, "job request");
    const secrets = guardSecrets(environment.readSecret, request.redact);
    redact = secrets.redact;
    journal = createJournal(redact);
    scratch = await realpath(await mkdtemp(join(tmpdir(), "blockwatch-job-")));
    const run = recordedRun(journal, request.timeoutMs);
    const output = await perform(request, { ...environment, ...secrets, scratch, run, journal });
    return { ok: true, output, activity: journal.entries() };
  } catch (error) {
    const message = redactOutput(redact, describeError(error), MAX_ERROR);
    return { ok: false, error: message, retryable: isRetryable(error), activity: journal.entries() };
  } finally {
    if (scratch) await removeScratch(scratch, environment);
  }
}

function perform(request: ParsedRequest, context: JobContext): Promise<JobOutputs[JobName]> {
  switch (request.job) {
    case "checkout":
      return checkout(request, context);
    case "setup":
      return checkSetup(request, context);
    case "trial":
      return runTrial(request, context);
    case "test":
      return testProposal(request, context);
    case "publish":
      return publish(request, context);
    case "deploy":
      return deploy(request, context);
  }
}

function recordedRun(journal: Journal, timeoutMs: number): Run {
  const deadline = performance.now() + timeoutMs;
  return async (invocation, command) => {
    const exit = await runProgram({ ...invocation, timeoutMs: Math.max(1, deadline - performance.now()) });
    const { exitCode, milliseconds, output } = exit;
    journal.record({ type: "command", command, exitCode, milliseconds, output });
    return exit;
  };
}

function isRetryable(error: unknown): boolean {
  if (error instanceof SecretError) return error.transient;
  return !(error instanceof PermanentError || error instanceof UsageError);
}

async function removeScratch(folder: string, { env }: JobEnvironment): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  // Tests leave read-only folders behind. One that still can't be removed is no reason to lose the result.
  const unlock = { program: "chmod", args: ["-R", "u+rwX", folder], env, timeoutMs: MINUTE };
  await remove()
    .catch(() => runProgram(unlock).then(remove))
    .catch(() => {});
}
