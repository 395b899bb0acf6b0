import { ownWords, type Redacted } from "../../redaction/redacted.js";
import { formatDuration, MINUTE, SECOND } from "../../text/duration.js";
import type { AuditEvent } from "../audit/record.js";
import type { JobName, JobOutputs, JobRequest } from "../jobs/contract.js";
import { SKILLS } from "../pipeline/skills.js";
import type { Step } from "../pipeline/steps.js";
import { GRACE_MINUTES, QUEUE_MINUTES } from "../runners/runner.js";
import { nameOf } from "../runs/reflection.js";
import { executionName } from "../runs/run.js";
import { type Flow, Halt, reasonFor } from "./flow.js";

type Part = Extract<AuditEvent, { type: "step" }>["part"];

const JOB_SLACK = (QUEUE_MINUTES + GRACE_MINUTES) * MINUTE;
const MIN_POLL = 10 * SECOND;
/** Polls slow down, since an execution has a limited number of operations: each waits this share of the time so far. */
const POLL_SHARE = 1 / 8;

export interface Task<Result> {
  step: Step;
  part?: Part;
  purpose?: string;
  timeout?: number;
  work(startedAt: number): Promise<Result>;
  /** Why a result that is no error still counts as a failed try. */
  flaw?(result: Result): Redacted | undefined;
}

/** One try, on the record whether it succeeds or not. */
export async function timed<Result>(flow: Flow, task: Task<Result>): Promise<Result> {
  const { step, part, purpose, timeout = step.timeout } = task;
  const { role } = SKILLS[step.skill];
  const name = nameOf({ step: step.skill, part, purpose });
  const startedAt = await flow.act(role, `${name} begins`, async ({ now }) => {
    // The last poll and the wait before a retry are allowed for, so that only a run that has really stopped is reported.
    const { delay = flow.services.settings.pipeline.delay } = step;
    await expectBy(flow, name, now + Math.ceil(timeout * (1 + POLL_SHARE)) + delay);
    return now;
  });
  const end = (error: Redacted | undefined): Promise<void> =>
    flow.act(role, `${name} ends`, async ({ now, record }) => {
      record({ type: "step", step: step.skill, part, purpose, milliseconds: now - startedAt, timeout, error });
    });
  const result = await task.work(startedAt).catch(async (error: unknown) => {
    await end(reasonFor(flow, error));
    throw error;
  });
  await end(task.flaw?.(result));
  return result;
}

/** Tells the collector when to count the run as stalled: some slack after this time. */
export async function expectBy({ services, run }: Flow, step: string, time: number): Promise<void> {
  const doing = { step, dueAt: time + JOB_SLACK * (1 + POLL_SHARE) };
  await services.store.change(run.id, (current) => ({ ...current, doing }));
}

/** Tries again after a failure that may pass, as often as the pipeline allows. */
export async function retried<Result>(flow: Flow, task: Task<Result>): Promise<Result> {
  const { pipeline } = flow.services.settings;
  const { retries = pipeline.retries, delay = pipeline.delay } = task.step;
  for (let left = retries; ; left--) {
    try {
      return await timed(flow, task);
    } catch (error) {
      if (left === 0 || !(error instanceof Halt && error.retryable)) throw error;
      await flow.wait(delay);
    }
  }
}

export async function runJob<Name extends JobName>(
  flow: Flow,
  step: Step,
  request: JobRequest<Name>,
): Promise<JobOutputs[Name]> {
  const { role } = SKILLS[step.skill];
  const { jobs } = flow.services;
  const job: Name = request.job;
  const started = await flow.act(role, `start ${job}`, async ({ key }) => {
    const id = `${executionName(flow.run)}-${key}`;
    return { id, job, handle: await jobs.start(id, request) };
  });
  for (let waited = 0; waited < step.timeout + JOB_SLACK; ) {
    const result = await flow.act(role, `await ${job}`, async ({ record }) => {
      const result = await jobs.result(started);
      record(...(result?.activity ?? []));
      return result && { ...result, activity: [] };
    });
    if (result?.ok) return result.output;
    if (result) throw new Halt(result.error, result.retryable);
    const pause = Math.max(MIN_POLL, waited * POLL_SHARE);
    await flow.wait(pause);
    waited += pause;
  }
  throw new Halt(ownWords(`The ${job} job gave no result within ${formatDuration(step.timeout + JOB_SLACK)}.`));
}

/** What every job's request holds. */
export function jobBasics({ run, services }: Flow, step: Step): { runId: string; timeoutMs: number; redact: string[] } {
  return { runId: run.id, timeoutMs: step.timeout, redact: services.settings.redact.patterns };
}
