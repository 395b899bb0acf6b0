import { type JobName, type JobRequest, type JobResult, projectOf } from "../jobs/contract.js";

export interface StartedJob<Name extends JobName = JobName> {
  id: string;
  job: Name;
  /** The runner's own name for it. */
  handle: string;
}

/** The port to wherever git, tests and deploys run: CodeBuild, or this process. */
export interface JobRunner {
  /** Returns the job's handle. However often an id is given, its job runs once. */
  start(id: string, request: JobRequest): Promise<string>;
  /** Undefined while it runs. A job that dies without a result gives a failure. */
  result<Name extends JobName>(started: StartedJob<Name>): Promise<JobResult<Name> | undefined>;
}

/** How long past its own timeout a job may take: to queue, to start, and to report that it timed out. */
export const QUEUE_MINUTES = 30;
export const GRACE_MINUTES = 10;

/** The variable in which a project's build spec finds its job. */
export const JOB_ID = "BLOCKWATCH_JOB_ID";

/** Each project's role can read only its own requests, and write only its own results. */
export function jobKey(folder: "requests" | "results", job: JobName, id: string): string {
  return `${folder}/${projectOf(job)}/${id}.json`;
}
