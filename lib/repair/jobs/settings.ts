import { posix } from "node:path";
import * as z from "zod";
import { share } from "../../input/values.js";
import { branchName, gitHubRepositorySchema } from "../github/settings.js";

// No schema here changes the type of its input, so parsed settings can travel in a request and be parsed again.

export const localRepositorySchema = z.strictObject({ path: z.string().min(1), branch: branchName.optional() });
export const repositorySchema = z.union([gitHubRepositorySchema, localRepositorySchema]);
export type Repository = z.output<typeof repositorySchema>;

const shellCommand = z.string().trim().min(1).max(4000);
const variables = z.record(z.string().regex(/^[A-Za-z_]\w*$/, "expected a variable's name"), z.string()).default({});

export const testSettingsSchema = z.strictObject({
  directory: z
    .string()
    .min(1)
    .max(400)
    .overwrite((path) => posix.normalize(path).replace(/(?<=.)\/$/, ""))
    .refine((path) => !/^(\/|\.\.(\/|$))|\\/.test(path), "expected a folder in the repository, such as apps/backend")
    .optional()
    .describe("Where the commands run, in a monorepo; the repository's top folder if absent"),
  command: shellCommand.optional().describe("The repository's whole suite; npm test or pytest if absent"),
  reproduce: shellCommand
    .includes("{file}", "expected a command with {file} where the test file goes")
    .optional()
    .describe("Runs one test file; found from the repository if absent"),
  install: shellCommand.optional().describe("Fetches dependencies, with a network, before the model's code is there"),
  coverage: z
    .strictObject({
      floor: share.describe("The least share of lines covered"),
      report: z.string().min(1).describe("The file that the command writes: LCOV, Cobertura XML or a JSON summary"),
    })
    .optional(),
  env: variables.describe("Variables for the tests; never secrets"),
  toolchains: z
    .array(z.string().startsWith("/", "expected an absolute path"))
    .max(50)
    .default([])
    .describe("More folders that the tests may read"),
});
export type TestSettings = z.output<typeof testSettingsSchema>;

export const publishSettingsSchema = z.strictObject({
  branchPrefix: branchName.default("blockwatch"),
  draft: z.boolean().default(false),
  author: z
    .strictObject({ name: z.string().min(1).max(100), email: z.string().min(3).max(200) })
    .default({ name: "Blockwatch", email: "blockwatch@noreply.invalid" }),
});

const kubernetesName = z.string().regex(/^[a-z0-9]([a-z0-9.-]{0,200}[a-z0-9])?$/, "expected a Kubernetes name");
const WEIGHT = "expected a share above 0 and below 1, such as 0.1 for 10%";
const weight = z.number(WEIGHT).gt(0, WEIGHT).lt(1, WEIGHT).default(0.1).describe("The canary's share of traffic");

export const kubernetesSettingsSchema = z.strictObject({
  namespace: kubernetesName.default("default"),
  deployment: kubernetesName,
  image: z
    .string()
    .regex(/^\S*\{commit\}\S*$/, "expected an image with {commit} in it, such as registry.example/app:{commit}")
    .describe("The image that your CI builds from the fix's commit"),
  container: kubernetesName.optional().describe("Needed when the pod has several"),
  weight,
  context: z.string().min(1).optional().describe("A kubeconfig context"),
  login: shellCommand.optional().describe("Runs before kubectl, such as aws eks update-kubeconfig --name prod"),
});
export type KubernetesSettings = z.output<typeof kubernetesSettingsSchema>;

export const commandSettingsSchema = z.strictObject({
  canary: shellCommand,
  promote: shellCommand,
  rollback: shellCommand,
  weight,
  env: variables,
});
export type CommandSettings = z.output<typeof commandSettingsSchema>;

export const deployTargetSchema = z.discriminatedUnion("skill", [
  z.object({ skill: z.literal("k8s-deploy"), config: kubernetesSettingsSchema }),
  z.object({ skill: z.literal("command"), config: commandSettingsSchema }),
]);
export type DeployTarget = z.output<typeof deployTargetSchema>;
