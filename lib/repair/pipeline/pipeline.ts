import * as z from "zod";
import { oneOrMany } from "../../input/values.js";
import { shortHash } from "../../text/hash.js";
import { typeAt } from "./mapping.js";
import { SKILLS, type Skill, type SkillName } from "./skills.js";
import { delay, retries, type Step, stepSchema } from "./steps.js";

/** What mappings can read before any step has run, as `$.run`. */
const runFacts = z.object({ id: z.string(), priority: z.number() });
export type RunFacts = z.output<typeof runFacts>;

const ORDER = /^collect locate fix test publish( (k8s-deploy|command) verify)?$/;
const VARIABLE = /^[A-Z][A-Z0-9_]*$/;

type Problem = [path: (string | number)[], message: string];

export const pipelineSchema = z
  .strictObject({
    name: z
      .string()
      .normalize()
      .regex(/^\P{Cc}{1,100}$/u, "expected one line of up to 100 characters"),
    version: z.union([z.string().min(1).max(40), z.number()], "expected a version, such as 1").transform(String),
    retries: retries.default(2),
    delay: delay.prefault("30s"),
    onFailure: z.enum(["notify", "record"]).default("notify").describe("A rollback is always sent"),
    channels: oneOrMany(z.string()).optional().describe("The channels to notify; by their routes if absent"),
    steps: z.array(stepSchema).max(20),
  })
  .transform((pipeline, context) => {
    const steps = pipeline.steps.map(withDefaultMappings);
    for (const [path, message] of problemsOf(steps)) {
      context.addIssue({ code: "custom", path: ["steps", ...path], message });
    }
    return { ...pipeline, steps };
  });
export type Pipeline = z.output<typeof pipelineSchema>;

function findStep<Name extends SkillName>(pipeline: Pipeline, ...skills: Name[]): Step<Name> | undefined {
  return pipeline.steps.find((step): step is Step<Name> => skills.some((skill) => skill === step.skill));
}

export function stepOf<Name extends SkillName>(pipeline: Pipeline, skill: Name): Step<Name> {
  const step = findStep(pipeline, skill);
  if (!step) throw new Error(`The pipeline has no ${skill} step.`);
  return step;
}

export function deployStep(pipeline: Pipeline): Step<"k8s-deploy" | "command"> | undefined {
  return findStep(pipeline, "k8s-deploy", "command");
}

/** A digest of what the pipeline means: key order, comments, spelled-out defaults and "60m" for "1h" don't change it. */
export function versionId(pipeline: Pipeline): string {
  return shortHash(
    JSON.stringify(pipeline, (_key, value: unknown) =>
      typeof value === "object" && value !== null && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value,
    ),
  );
}

function withDefaultMappings(step: Step): Step {
  const { from, as } = SKILLS[step.skill];
  return { ...step, input: { ...from, ...step.input }, output: { [as]: "$", ...step.output } };
}

function* problemsOf(steps: readonly Step[]): Iterable<Problem> {
  if (!ORDER.test(steps.map(({ skill }) => skill).join(" "))) {
    yield [[], "expected collect, locate, fix, test and publish; then, to deploy, k8s-deploy or command, and verify"];
    return;
  }
  const produced: Record<string, z.core.$ZodType> = { run: runFacts };
  for (const [index, step] of steps.entries()) {
    const skill: Skill = SKILLS[step.skill];
    if (skill.as === "canary" && !step.approval) {
      yield [[index, "approval"], "is required before a deploy, such as { groups: [tech-lead] }"];
    }
    if (step.skill === "verify" && step.config.every > step.timeout) {
      yield [[index, "config", "every"], "expected at most the step's timeout"];
    }
    for (const [name, path] of Object.entries(step.input)) {
      const problem = inputProblem(skill, name, typeAt(z.object(produced), path));
      if (problem) yield [[index, "input", name], problem];
    }
    for (const [name, path] of Object.entries(step.output)) {
      const type = Object.hasOwn(produced, name) ? "an earlier step produces this name" : typeAt(skill.result, path);
      if (typeof type === "string") yield [[index, "output", name], type];
      else produced[name] = type;
    }
  }
}

function inputProblem(skill: Skill, name: string, given: z.core.$ZodType | string): string | undefined {
  if (typeof given === "string") return given;
  if (!Object.hasOwn(skill.inputs.shape, name)) {
    const known = [...Object.keys(skill.from), ...(skill.takesVariables ? ["VARIABLES in capitals"] : [])];
    return skill.takesVariables && VARIABLE.test(name)
      ? undefined
      : `this skill takes ${known.join(", ") || "no input"}`;
  }
  return given === skill.inputs.shape[name] ? undefined : `expected a value like ${skill.from[name]}`;
}
