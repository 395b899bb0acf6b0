import * as z from "zod";

/** What is known of a bug before anyone has looked at the code. Its texts are redacted, and untrusted. */
export const bugReportSchema = z.object({
  title: z.string(),
  /** The error message with its stack trace, or the issue's body. */
  text: z.string(),
  block: z.object({ id: z.string(), name: z.string() }).optional(),
  count: z.number().optional(),
  /** The GitHub issue that reported it. */
  issue: z.number().int().optional(),
});
export type BugReport = z.output<typeof bugReportSchema>;

/** For a report that is one text, as in a file. Its first line serves as the title. */
export function reportFromText(text: string): BugReport {
  return { title: /\S.{0,300}/.exec(text)?.[0] ?? "", text };
}

export const objectId = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "expected a full git hash");

const aiAuthorshipSchema = z.object({
  source: z.enum(["agent-trace", "git-ai"]),
  contributor: z.enum(["ai", "mixed"]),
  tool: z.string().optional(),
  model: z.string().optional(),
  conversation: z.string().optional(),
});
export type AiAuthorship = z.output<typeof aiAuthorshipSchema>;

const blameSchema = z.object({
  commit: objectId,
  author: z.string(),
  time: z.number(),
  summary: z.string(),
  /** Where the line was in that commit. */
  originalFile: z.string(),
  originalLine: z.number(),
  ai: aiAuthorshipSchema.optional(),
});
export type Blame = z.output<typeof blameSchema>;

const callerSchema = z.object({ name: z.string(), file: z.string(), line: z.number() });
export type Caller = z.output<typeof callerSchema>;

const impactSchema = z.object({
  function: z.object({ name: z.string(), startLine: z.number(), endLine: z.number() }),
  /** Its callers, and their callers at any distance. The lists are cut; the counts are whole. */
  direct: z.array(callerSchema),
  indirect: z.array(callerSchema),
  directCount: z.number(),
  indirectCount: z.number(),
  /** Test files that reach it. They don't count as callers. */
  tests: z.array(z.string()),
  risk: z.enum(["low", "medium", "high"]),
});
export type Impact = z.output<typeof impactSchema>;

/** What a patch does to one file. */
export const changeSchema = z.object({
  file: z.string(),
  added: z.number(),
  removed: z.number(),
  functions: z.array(z.string()),
  /** Of the first few functions. */
  impacts: z.array(impactSchema),
});
export type Change = z.output<typeof changeSchema>;

export const locationSchema = z.object({
  file: z.string(),
  line: z.number(),
  foundBy: z.enum(["stack", "block", "message"]),
  blame: blameSchema,
  /** Absent outside a function, and in languages other than Python, TypeScript and JavaScript. */
  impact: impactSchema.optional(),
});
export type Location = z.output<typeof locationSchema>;
