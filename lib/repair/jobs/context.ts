import type { Redactor } from "../../redaction/redact.js";
import type { ReadSecret } from "../../runtime/secrets.js";
import type { Run } from "../code/git.js";
import type { Environment } from "../code/program.js";
import type { Journal } from "./activity.js";
import type { Artifacts } from "./artifacts.js";

/** All that a job takes from the place where it runs: this machine, or CodeBuild. */
export interface JobEnvironment {
  artifacts: Artifacts;
  readSecret: ReadSecret;
  /** For git, kubectl and deploy scripts. Tests never get it. */
  env: Environment;
}

export interface JobContext extends JobEnvironment {
  /** A private folder that is removed when the job ends. */
  scratch: string;
  /** Records the command, and kills it when the job's time is up. */
  run: Run;
  journal: Journal;
  redact: Redactor;
}
