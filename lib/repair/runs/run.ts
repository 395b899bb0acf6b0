import * as z from "zod";
import { redactedSchema } from "../../redaction/redacted.js";
import { MINUTE } from "../../text/duration.js";
import { shortHash } from "../../text/hash.js";
import { gateSchema } from "../approval/tally.js";
import { type Bug, bugSchema } from "./bug.js";
import { keptStepSchema } from "./messages.js";
import { reflectionSchema } from "./reflection.js";
import { type State, stateSchema, transition } from "./state.js";

const START_PATIENCE = 30 * MINUTE;

export const runSchema = z.object({
  id: z.string(),
  bug: bugSchema,
  /** Counts the bug's runs from 1. Only a person starts a later one. */
  number: z.number(),
  /** The steps of the run before that this one takes over. */
  keeps: keptStepSchema.optional(),
  createdAt: z.number(),
  state: stateSchema,
  /** `key` names the step that made the move, so that a replay does not make it again. */
  moves: z.array(z.object({ key: z.string(), from: stateSchema, to: stateSchema, at: z.number() })),
  /** The durable execution that owns the run, and the pipeline that it follows. */
  execution: z.string().optional(),
  pipeline: z.object({ name: z.string(), version: z.string(), versionId: z.string() }).optional(),
  /** What it is doing, and when it should be done at the latest. */
  doing: z.object({ step: z.string(), dueAt: z.number() }).optional(),
  /** When its execution was given up for dead with the canary live. The next execution only rolls back. */
  orphanedAt: z.number().optional(),
  gate: gateSchema.optional(),
  published: z.object({ branch: z.string(), commit: z.string(), url: z.string().optional() }).optional(),
  /** A run that ends at its pull request stays `tested`, so the state alone does not say that it is over. */
  end: z.object({ at: z.number(), reason: redactedSchema }).optional(),
  reflection: reflectionSchema.optional(),
});
export type Run = z.output<typeof runSchema>;

export function runId(bug: Pick<Bug, "id">, number: number): string {
  return `${bug.id}-${number}`;
}

export function newRun(bug: Bug, now: number, number = 1): Run {
  return { id: runId(bug, number), bug, number, createdAt: now, state: "collected", moves: [] };
}

/** Unlike the id, it is not used again by another deployment, or after the run has expired. */
export function executionName({ id, createdAt, orphanedAt = 0 }: Run): string {
  return `${id.slice(0, 50)}-${shortHash(id, createdAt, orphanedAt)}`;
}

export function starting(now: number): NonNullable<Run["doing"]> {
  return { step: "its start", dueAt: now + START_PATIENCE };
}

export function move(run: Run, key: string, to: State, now: number): Run {
  if (run.moves.some((made) => made.key === key)) return run;
  return { ...run, state: transition(run.state, to), moves: [...run.moves, { key, from: run.state, to, at: now }] };
}

export function hasFailed({ state }: Pick<Run, "state">): boolean {
  return state === "failed" || state === "rolled_back";
}
