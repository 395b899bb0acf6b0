import * as z from "zod";
import { MAX_PROPOSAL_BYTES, pathSchema, proposalSchema, trialSchema } from "./proposal.js";

const actionSchema = z.discriminatedUnion("tool", [
  z.object({ tool: z.literal("search"), text: z.string().min(1).max(200), path: pathSchema.optional() }),
  z.object({ tool: z.literal("read"), path: pathSchema, line: z.int().min(1).optional() }),
  trialSchema.extend({ tool: z.literal("test") }),
  proposalSchema.extend({ tool: z.literal("propose") }),
]);
export type Action = z.output<typeof actionSchema>;

/** Models wrap their JSON in prose and code fences. The last action counts, and one that names no tool is a proposal. */
export function readAction(reply: string): Action | { problem: string } {
  const value = [...jsonObjects(reply)].findLast((it) => "tool" in it || "edits" in it);
  if (value === undefined) return { problem: "The reply held no JSON object with a tool." };

  const { data, error } = actionSchema.safeParse({ tool: "propose", ...value });
  if (!data) {
    const problems = error.issues.slice(0, 3).map(({ path, message }) => `${path.join(".")}: ${message}`);
    return { problem: `The reply had the wrong shape. ${problems.join("; ")}` };
  }
  if (Buffer.byteLength(JSON.stringify(data)) > MAX_PROPOSAL_BYTES)
    return { problem: `The reply was larger than ${MAX_PROPOSAL_BYTES} bytes. Make a smaller change.` };
  return data;
}

function* jsonObjects(text: string): Generator<object> {
  for (const { index: start } of text.matchAll(/\{(?=\s*"(tool|summary|test|edits|path|text)"\s*:)/g)) {
    let depth = 0;
    for (const { 0: token, index } of text.slice(start).matchAll(/"(?:[^"\\]|\\.)*"|[{}]/g)) {
      if (token === "{") depth++;
      if (token !== "}" || --depth > 0) continue;
      try {
        yield JSON.parse(text.slice(start, start + index + 1));
      } catch {
        // Prose that only looked like JSON.
      }
      break;
    }
  }
}
