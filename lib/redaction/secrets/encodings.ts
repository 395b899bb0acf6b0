import { eachMatch } from "../../text/scan.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal escapes begin with one
const TERMINAL_ESCAPES = /\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))/g;
const LINE_BREAKS = /\r\n?|[\v\f\u0085\u2028\u2029]/g;
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Cf}\uFFFE\uFFFF]/gu;
/** No script needs more, and normalising sorts them in quadratic time. */
const PILED_MARKS = /(\p{M}{30})\p{M}+/gu;
const LONE_SURROGATES = /\p{Cs}/gu;

/** Well-formed text without control, bidi or zero-width characters, which could hide a secret or disguise a message. */
export function visibleText(text: string): string {
  if (!/[^\n\t -~]/.test(text)) return text;
  return text
    .replace(LONE_SURROGATES, "\uFFFD")
    .replace(TERMINAL_ESCAPES, "")
    .replace(LINE_BREAKS, "\n")
    .replace(INVISIBLE, "")
    .replace(/\p{Zs}/gu, " ")
    .replace(PILED_MARKS, "$1")
    .normalize();
}

const ESCAPES =
  /%(?:25){0,3}([\da-f]{2})|\\{1,8}(?:u00([\da-f]{2})|x([\da-f]{2})|([nrt/]))|&(?:amp;){0,3}(?:#x([\da-f]{2})|#(\d{2,3})|(quot|apos|lt|gt|amp));/gi;
const NAMED: Readonly<Record<string, string>> = {
  n: "\n",
  r: "\n",
  t: "\t",
  "/": "/",
  quot: '"',
  apos: "'",
  lt: "<",
  gt: ">",
  amp: "&",
};

export interface Decoded {
  text: string;
  /** For each place in the decoded text, and for its end, the place in the original. */
  origins: Uint32Array;
}

/** The text with its URL, string and HTML escapes undone, or nothing if it has none. */
export function decodeEscapes(original: string): Decoded | undefined {
  if (original.search(ESCAPES) < 0) return undefined;
  const origins = new Uint32Array(original.length + 1);
  let text = "";
  let done = 0;
  const copyUpTo = (end: number): void => {
    for (let at = done; at <= end; at++) origins[text.length + at - done] = at;
    text += original.slice(done, end);
  };
  eachMatch(ESCAPES, original, (match) => {
    const [whole, percent, unicode, byte, letter, entity, decimal, name] = match;
    const hex = percent ?? unicode ?? byte ?? entity;
    const code = hex ? Number.parseInt(hex, 16) : Number(decimal);
    const character = Number.isNaN(code) ? NAMED[letter ?? name ?? ""] : String.fromCharCode(code);
    if (character === undefined) return;
    copyUpTo(match.index);
    text += character;
    done = match.index + whole.length;
  });
  copyUpTo(original.length);
  return { text, origins };
}
