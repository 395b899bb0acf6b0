import type { Cause } from "../../causes/cause.js";

/** JSON, or a Python dict: an opening brace and then a key. */
const RAW_RESPONSE = /\{\s*\\?["'][\w.$@-]+\\?["']\s*:/;
const PLACEHOLDER = /<\w+>/g;
const FILLER = ["error", "code", "status", "http", "body", "response"];

/** The cause's example up to any raw response, which would fill a phone's screen, unless that only repeats the cause. */
export function exampleOf({ pattern, example }: Cause): string | undefined {
  const [prose = "", ...raw] = example.split(RAW_RESPONSE);
  const known = new Set([...FILLER, ...wordsOf(pattern.replace(PLACEHOLDER, " "))]);
  if (wordsOf(prose).every((word) => known.has(word))) return undefined;
  return raw.length > 0 ? `${prose.trimEnd()} …` : prose;
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}
