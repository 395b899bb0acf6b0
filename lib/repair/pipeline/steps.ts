import * as z from "zod";
import { duration, oneOrMany, wholeNumber } from "../../input/values.js";
import { DAY, HOUR, MINUTE, SECOND } from "../../text/duration.js";
import {
  commandSettingsSchema,
  kubernetesSettingsSchema,
  publishSettingsSchema,
  testSettingsSchema,
} from "../jobs/settings.js";
import { fixSettingsSchema } from "../model/settings.js";
import { prioritySchema } from "../runs/bug.js";
import { groupName } from "../settings.js";
import type { SkillName } from "./skills.js";

const MAX_GROUPS = 5;
const MAX_MAPPINGS = 50;

export const MAX_APPROVAL_TIMEOUT = 7 * DAY;

/** A job is a CodeBuild build; the model is called within one Lambda invocation. */
export const MAX_TIMEOUTS: Readonly<Record<SkillName, number>> = {
  collect: 10 * MINUTE,
  locate: 4 * HOUR,
  fix: 10 * MINUTE,
  test: 4 * HOUR,
  publish: 4 * HOUR,
  "k8s-deploy": 4 * HOUR,
  command: 4 * HOUR,
  verify: 12 * HOUR,
};

export const retries = wholeNumber(0, 5).describe("More tries after a failure that may pass, such as an outage");
export const delay = duration(SECOND, HOUR).describe("The wait before each");

const mapping = z
  .record(z.string().regex(/^[A-Za-z]\w{0,63}$/, "expected a name of letters, digits and _"), z.string().max(300))
  .refine((paths) => Object.keys(paths).length <= MAX_MAPPINGS, `expected at most ${MAX_MAPPINGS} mappings`)
  .default({});

const approval = z.strictObject({
  groups: oneOrMany(groupName).refine(
    (groups) => groups.length <= MAX_GROUPS && new Set(groups).size === groups.length,
    `expected up to ${MAX_GROUPS} different groups`,
  ),
  timeout: duration(MINUTE, MAX_APPROVAL_TIMEOUT).prefault("1h").describe("Then the request counts as denied"),
});

const collectSettingsSchema = z.strictObject({
  minCount: wholeNumber(1, 1_000_000).default(10).describe("Failures with one cause, in a day, that start a run"),
  labels: oneOrMany(z.string().min(1).max(50)).optional().describe("GitHub issues with any of these start a run"),
  priorities: z.record(z.string(), prioritySchema).default({}).describe("An issue's priority by label; 4 without one"),
});

const TOLERANCE = "expected a share above 0 and at most 0.5, such as 0.1 for 10%";
const verifySettingsSchema = z.strictObject({
  every: duration(5 * MINUTE, 12 * HOUR)
    .prefault("15m")
    .describe("The time between looks at the data"),
  minSample: wholeNumber(10, 1_000_000).default(50).describe("Executions needed on each side"),
  tolerance: z.number(TOLERANCE).gt(0, TOLERANCE).max(0.5, TOLERANCE).default(0.1),
  cohort: z.string().min(1).default("canary").describe("The cohort column's value for the canary"),
});

const common = {
  input: mapping,
  output: mapping,
  retries: retries.optional(),
  delay: delay.optional(),
  approval: approval.optional(),
};

function named<Name extends SkillName>(
  skill: Name,
  timeout: string,
): typeof common & { skill: z.ZodLiteral<Name>; timeout: z.ZodType<number, string | undefined> } {
  return { skill: z.literal(skill), timeout: duration(SECOND, MAX_TIMEOUTS[skill]).prefault(timeout), ...common };
}

export const stepSchema = z.discriminatedUnion(
  "skill",
  [
    z.strictObject({ ...named("collect", "1m"), config: collectSettingsSchema.prefault({}) }),
    z.strictObject({ ...named("locate", "15m"), config: z.strictObject({}).prefault({}) }),
    z.strictObject({ ...named("fix", "5m"), config: fixSettingsSchema.prefault({}) }),
    z.strictObject({ ...named("test", "20m"), config: testSettingsSchema.prefault({}) }),
    z.strictObject({ ...named("publish", "10m"), config: publishSettingsSchema.prefault({}) }),
    z.strictObject({ ...named("k8s-deploy", "15m"), config: kubernetesSettingsSchema }),
    z.strictObject({ ...named("command", "15m"), config: commandSettingsSchema }),
    z.strictObject({ ...named("verify", "1h"), config: verifySettingsSchema.prefault({}) }),
  ],
  `expected one of these skills: ${Object.keys(MAX_TIMEOUTS).join(", ")}`,
);
export type Step<Name extends SkillName = SkillName> = Extract<z.output<typeof stepSchema>, { skill: Name }>;
