import type * as z from "zod";
import { parseInput, UsageError } from "../../input/problems.js";
import { type Ballot, type Credentials, type Sts, signBallot } from "../approval/proof.js";
import {
  type DeskRequest,
  deskRequestSchema,
  detailSchema,
  type Receipt,
  receiptSchema,
  refusalSchema,
} from "./actions.js";

/** Invokes the desk's function, wherever it runs. */
export type Desk = (request: DeskRequest) => Promise<unknown>;

export async function ask<Answer>(desk: Desk, request: DeskRequest, schema: z.ZodType<Answer>): Promise<Answer> {
  const answer = await desk(parseInput(deskRequestSchema, request, "request"));
  const refusal = refusalSchema.safeParse(answer).data;
  if (refusal) throw refusal.usage ? new UsageError(refusal.refused) : new Error(refusal.refused);
  return schema.parse(answer);
}

export interface Choice {
  run: string;
  decision: Ballot["decision"];
  /** The commit that the voter reviewed. A denial needs none. */
  commit?: string | undefined;
  comment?: string | undefined;
}

export async function vote(desk: Desk, choice: Choice, credentials: Credentials, sts: Sts): Promise<Receipt> {
  const { run, decision, comment } = choice;
  const { gate, state, reason } = await ask(desk, { action: "show", run }, detailSchema);
  if (!gate) throw new Error(`${run} is not waiting for approval. It is ${state}${reason ? `: ${reason}` : "."}`);
  const commit = choice.commit?.toLowerCase() ?? (decision === "deny" ? gate.commit : undefined);
  if (!commit) throw new UsageError(`Name what you reviewed. The request is for --commit ${gate.commit.slice(0, 12)}.`);
  const proof = await signBallot({ gate: gate.id, commit: gate.commit, decision }, credentials, sts);
  return ask(desk, { action: decision, run, commit, comment, proof }, receiptSchema);
}
