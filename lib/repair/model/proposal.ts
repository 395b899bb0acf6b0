import * as z from "zod";
import { redactedSchema } from "../../redaction/redacted.js";

/** With this limit, a proposal and the evidence about it fit in one step of a durable function. */
export const MAX_PROPOSAL_BYTES = 48_000;

const path = z.string().min(1).max(400);

export const proposalSchema = z.object({
  summary: z.string().min(1).max(2000),
  /** A new file, whose test fails until the edits are made. */
  test: z.object({ path, content: z.string().min(1) }),
  /** Each `search` occurs exactly once in its file. An empty one creates the file. */
  edits: z
    .array(z.object({ path, search: z.string(), replace: z.string() }))
    .min(1)
    .max(20),
});
export type Proposal = z.output<typeof proposalSchema>;

/** An earlier try at the same bug, in this run or another. A reply that could not be read has no proposal. */
export const rejectionSchema = z.object({ proposal: proposalSchema.optional(), reason: redactedSchema });
export type Rejection = z.output<typeof rejectionSchema>;
