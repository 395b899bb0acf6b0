import { matchAt } from "../../text/scan.js";
import { isProse, type Name, type Tie } from "./plausibility.js";

const REST_OF_LINE = /[^\n]*/y;
const REST_OF_SETTING = /[^\n=]{1,200}(?=\n|$)/y;
const SPACED_FIELD = /[^\n;="']{1,200}(?=;\w)/y;

/** Words up to the next field or punctuation, or to where the message gives its verdict. A seed phrase has 24. */
const MORE_WORDS =
  /(?: (?!(?:was|failed|rejected|refused|denied|invalid|incorrect|expired|locked|cannot|error|for)\b|[45]\d\d\b|E[A-Z]{4}|[A-Z]\w{1,40}(?:Error|Exception))[\p{L}\d][\p{L}\d!?-]{0,40}(?=[\s,;&)\]}"'\\<]|\.(?!\w)|$)){1,30}/uy;

/** Where a password without quotes ends, given its first word. It may have spaces, and only its context says so. */
export function endOfPassphrase(text: string, first: { start: number; end: number }, named: Name, tie: Tie): number {
  const field = fieldPattern(named, tie);
  const fieldEnd = first.start + ((field && matchAt(field, text, first.start)?.[0].trimEnd().length) ?? 0);
  const more = matchAt(MORE_WORDS, text, first.end)?.[0] ?? "";
  const goesOn = more !== "" && continuesPhrase(text.slice(first.start, first.end), more, named, tie);
  return Math.max(fieldEnd, first.end + (goesOn ? more.length : 0));
}

/** In a config file a value runs to the line's end, and in a connection string to the semicolon. */
function fieldPattern(named: Name, tie: Tie): RegExp | undefined {
  if (tie === "stated") return undefined;
  if (/\n[ \t]*$/.test(named.lead)) return tie === "labelled" ? REST_OF_LINE : REST_OF_SETTING;
  if (namesPhrase(named)) return REST_OF_SETTING;
  return tie === "assigned" ? SPACED_FIELD : undefined;
}

function continuesPhrase(firstWord: string, more: string, named: Name, tie: Tie): boolean {
  if (namesPhrase(named)) return true;
  // After "could not read the secret:" or "the password is stored" comes a sentence.
  if (tie !== "assigned" && (/^secrets?$/i.test(named.name) || /(?:ed|ing)$/.test(firstWord))) return false;
  const [second = "", third] = more.trimStart().split(" ");
  // "Tr0ub4dor" is a whole password, and in "PGPASSWORD=x psql -h db" a command follows.
  if (!/^\p{L}+$/u.test(firstWord) || (third === undefined && /^[A-Z\d_]+$/.test(named.name))) return false;
  return !isProse(second, named);
}

function namesPhrase({ name }: Name): boolean {
  return /phrase|mnemonic/i.test(name);
}
