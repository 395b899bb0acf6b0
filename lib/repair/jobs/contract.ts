import * as z from "zod";
import { secretReference } from "../../input/values.js";
import { redactedSchema } from "../../redaction/redacted.js";
import { bugReportSchema, changeSchema, locationSchema, objectId } from "../code/location.js";
import { proposalSchema, trialSchema } from "../model/proposal.js";
import { protectedPaths } from "../model/settings.js";
import { activitySchema } from "./activity.js";
import { type Baseline, baselineSchema } from "./baseline.js";
import { deployTargetSchema, publishSettingsSchema, repositorySchema, testSettingsSchema } from "./settings.js";

/** One commit's files, stored as an artifact. Git checks them against the hash when it unpacks them. */
const snapshotSchema = z.object({ key: z.string(), commit: objectId });
export type Snapshot = z.output<typeof snapshotSchema>;

export const checkoutOutputSchema = z.object({
  base: snapshotSchema,
  baseBranch: z.string(),
  location: locationSchema,
  /** The likeliest files, best first. */
  files: z.array(z.string()).optional(),
  /** The artifact that holds the code to show the model. */
  briefing: z.string(),
});
export type CheckoutOutput = z.output<typeof checkoutOutputSchema>;

const trialOutputSchema = z.object({ result: redactedSchema });
export type TrialOutput = z.output<typeof trialOutputSchema>;

const testRunSchema = z.object({
  stage: z.enum(["before", "after", "suite"]),
  command: redactedSchema,
  exitCode: z.number().nullable(),
  milliseconds: z.number(),
  output: redactedSchema,
});
export type TestRun = z.output<typeof testRunSchema>;

export const testOutputSchema = z.object({
  verdict: z.enum([
    "passed",
    "forbidden",
    "does_not_apply",
    "does_not_reproduce",
    "broken_reproduction",
    "still_fails",
    "suite_fails",
    "low_coverage",
    "timed_out",
  ]),
  /** What happened, with the output that shows it: this goes back to the model. */
  reason: redactedSchema,
  /** The git tree that was tested. No other is published. */
  tree: objectId.optional(),
  runs: z.array(testRunSchema),
  baseline: baselineSchema.optional(),
  /** By count when the runner does not print its tests' names. */
  comparedBy: z.enum(["name", "count"]).optional(),
  coverage: z.number().optional(),
  sandboxed: z.boolean(),
});
export type TestOutput = z.output<typeof testOutputSchema>;

export const publishOutputSchema = z.object({
  branch: z.string(),
  commit: objectId,
  fix: snapshotSchema,
  /** From the diff, without the new test. */
  changes: z.array(changeSchema).optional(),
  /** Absent for a local repository. */
  pullRequest: z.object({ number: z.number(), url: z.string() }).optional(),
});
export type PublishOutput = z.output<typeof publishOutputSchema>;

export const deployOutputSchema = z.object({
  summary: redactedSchema,
  /** The share of traffic that the canary really has. */
  weight: z.number().optional(),
  /** Something that the channels should hear, such as a weight that the replica count can't give. */
  warning: redactedSchema.optional(),
});
export type DeployOutput = z.output<typeof deployOutputSchema>;

/** What is deployed, and where. */
export const rolloutSchema = z.object({ target: deployTargetSchema, base: snapshotSchema, fix: snapshotSchema });
export type Rollout = z.output<typeof rolloutSchema>;

const common = {
  /** Names the run's artifacts and its branch. */
  runId: z.string().regex(/^\w[\w-]{0,99}$/, "expected letters, digits, _ and -"),
  /** The whole job's limit. Whatever still runs then is killed. */
  timeoutMs: z.number().int().positive(),
  /** The operator's own patterns to redact. */
  redact: z.array(z.string()).default([]),
};

/** For the jobs that run the repository's code. */
const sandboxed = {
  ...common,
  base: snapshotSchema,
  protect: protectedPaths,
  settings: testSettingsSchema.prefault({}),
  /** A local repository, whose installed node_modules and virtual environments are mounted read-only. */
  dependenciesFrom: z.string().optional(),
  /** Where there is no sandbox, run the model's code anyway. */
  allowUnsandboxed: z.boolean().default(false),
};

export const jobRequestSchema = z.discriminatedUnion("job", [
  z.object({
    job: z.literal("checkout"),
    ...common,
    repository: repositorySchema,
    token: secretReference.optional(),
    bug: bugReportSchema,
    directory: z.string().optional(),
  }),
  // The file is the likeliest one. Its language decides the default test command.
  z.object({ job: z.literal("setup"), ...sandboxed, file: z.string() }),
  z.object({ job: z.literal("trial"), ...sandboxed, trial: trialSchema }),
  z.object({ job: z.literal("test"), ...sandboxed, proposal: proposalSchema }),
  z.object({
    job: z.literal("publish"),
    ...common,
    repository: repositorySchema,
    token: secretReference.optional(),
    bug: bugReportSchema,
    checkout: checkoutOutputSchema,
    proposal: proposalSchema,
    protect: protectedPaths,
    test: testOutputSchema,
    settings: publishSettingsSchema.prefault({}),
    /** The commit's date. The same time gives the same commit. */
    at: z.number(),
  }),
  z.object({
    job: z.literal("deploy"),
    ...common,
    action: z.enum(["canary", "promote", "rollback"]),
    ...rolloutSchema.shape,
  }),
]);
export type JobName = z.output<typeof jobRequestSchema>["job"];
export type JobRequest<Name extends JobName = JobName> = z.input<typeof jobRequestSchema> & { job: Name };
export type ParsedRequest<Name extends JobName = JobName> = Extract<z.output<typeof jobRequestSchema>, { job: Name }>;

/** Jobs of one project share a CodeBuild project, and so a role. */
export type ProjectName = Exclude<JobName, "setup" | "trial">;

export function projectOf(job: JobName): ProjectName {
  return job === "setup" || job === "trial" ? "test" : job;
}

export interface JobOutputs {
  checkout: CheckoutOutput;
  setup: Baseline;
  trial: TrialOutput;
  test: TestOutput;
  publish: PublishOutput;
  deploy: DeployOutput;
}

const outputSchemas: { [Name in JobName]: z.ZodType<JobOutputs[Name]> } = {
  checkout: checkoutOutputSchema,
  setup: baselineSchema,
  trial: trialOutputSchema,
  test: testOutputSchema,
  publish: publishOutputSchema,
  deploy: deployOutputSchema,
};

const activity = z.array(activitySchema);
const failureSchema = z.object({ ok: z.literal(false), error: redactedSchema, retryable: z.boolean(), activity });

/** `ok` says that the job did its work. A patch that fails its tests is an `ok` result with that verdict. */
export type JobResult<Name extends JobName = JobName> =
  { ok: true; output: JobOutputs[Name]; activity: z.output<typeof activity> } | z.output<typeof failureSchema>;

export function jobResultSchema<Name extends JobName>(job: Name): z.ZodType<JobResult<Name>> {
  const output: z.ZodType<JobOutputs[Name]> = outputSchemas[job];
  return z.union([z.object({ ok: z.literal(true), output, activity }), failureSchema]);
}
