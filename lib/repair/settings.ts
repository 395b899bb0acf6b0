import * as z from "zod";
import { duration, oneOrMany, secretReference, wholeNumber } from "../input/values.js";
import { DAY } from "../text/duration.js";
import { memberProblem } from "./approval/identity.js";
import { gitHubRepositorySchema } from "./github/settings.js";
import { modelsSchema } from "./model/settings.js";

export const groupName = z.string().regex(/^[A-Za-z][\w-]{0,39}$/, "expected a group's name, such as tech-lead");

const member = z.string().superRefine((arn, context) => {
  const problem = memberProblem(arn);
  if (problem) context.addIssue(problem);
});

export const remoteSchema = gitHubRepositorySchema.extend({
  readToken: secretReference.optional().describe("Reads the code and the issues; a public repository needs none"),
  writeToken: secretReference.describe("Pushes a branch and opens a pull request; only the publish job reads it"),
});

/** Repair is off unless the config has this key. */
export const repairSettingsSchema = z.strictObject({
  repository: remoteSchema.optional().describe("For deploying; a local run takes --repo"),
  models: modelsSchema.describe("Tried in order, until one answers"),
  pipeline: z.string().min(1).optional().describe("The pipeline file; the default ends at the pull request"),
  concurrency: wholeNumber(1, 10).default(1).describe("Runs at once"),
  runsPerDay: wholeNumber(1, 100).default(3).describe("Runs started in any 24 hours, retries included"),
  approvers: z.record(groupName, oneOrMany(member)).default({}).describe("The ARNs of each group's members"),
  audit: z.strictObject({ retention: duration(DAY, 3650 * DAY).prefault("90d") }).prefault({}),
  image: z
    .string()
    .min(1)
    .optional()
    .describe("The container image that jobs run in; CodeBuild's standard image if absent"),
});
export type RepairSettings = z.output<typeof repairSettingsSchema>;
