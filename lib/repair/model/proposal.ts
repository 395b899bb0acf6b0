import * as z from "zod";
import { redactedSchema } from "../../redaction/redacted.js";

/** With this limit, a proposal and the evidence about it fit in one step of a durable function. */
export const MAX_PROPOSAL_BYTES = 48_000;

export const pathSchema = z
  .string()
  .min(1)
  .max(400)
  .overwrite((path) => path.replace(/^\.\/(?=[^/])/, ""));

/** Each `search` occurs exactly once in its file. An empty one creates the file. */
const edits = z.array(z.object({ path: pathSchema, search: z.string(), replace: z.string() })).max(20);

export const proposalSchema = z.object({
  summary: z.string().min(1).max(2000),
  /** A new file, whose test fails until the edits are made. */
  test: z.object({ path: pathSchema, content: z.string().min(1) }),
  edits: edits.min(1),
});
export type Proposal = z.output<typeof proposalSchema>;

/** A test file that the model wants to run before it proposes: an existing one, or a new one with its content. */
export const trialSchema = z.object({
  path: pathSchema,
  content: z.string().min(1).optional(),
  edits: edits.default([]),
});
export type Trial = z.output<typeof trialSchema>;

/** The files that a proposal or a trial writes. */
export type Draft = Pick<Proposal, "edits"> & Partial<Pick<Proposal, "test">>;

export function draftOf({ path, content, edits }: Trial): Draft {
  return content === undefined ? { edits } : { edits, test: { path, content } };
}

/** An earlier try at the same bug, in this run or another. A reply that could not be read has no proposal. */
export const rejectionSchema = z.object({ proposal: proposalSchema.optional(), reason: redactedSchema });
export type Rejection = z.output<typeof rejectionSchema>;
