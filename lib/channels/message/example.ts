import type { Cause } from "../../causes/cause.js";

/** The start of JSON, of a Python dict, or of an HTML or XML page. */
const RAW_RESPONSE = /\{\s*\\?["'][\w.$@-]+\\?["']\s*:|<(?:!doctype|html|\?xml)\b/i;
const LIBRARY_FRAME = /\n[ \t]*at [^\n]*(?:node_modules|node:internal)[^\n]*/g;
const PLACEHOLDER = /<\w+>/g;
const FILLER = ["error", "code", "status", "http", "body", "response"];

/** The cause's example up to any raw response, which would fill a phone's screen, unless that only repeats the cause. */
export function exampleOf({ pattern, example }: Cause): string | undefined {
  const [prose = "", ...raw] = example.replace(LIBRARY_FRAME, "").split(RAW_RESPONSE);
  const known = new Set([...FILLER, ...wordsOf(pattern.replace(PLACEHOLDER, " "))]);
  if (wordsOf(prose).every((word) => known.has(word))) return undefined;
  return raw.length > 0 ? `${prose.trimEnd()} …` : prose;
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}
