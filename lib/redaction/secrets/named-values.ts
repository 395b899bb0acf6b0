import { before, eachMatch, matchAt } from "../../text/scan.js";
import { NAME_HINTS, secrecyOf } from "./key-names.js";
import { endOfPassphrase } from "./passphrases.js";
import { isSecretValue, looksRandom, type Name, type Tie } from "./plausibility.js";
import { type Finder, type Span, secret } from "./span.js";
import { endOfBare, endOfBrackets, readQuoted } from "./values.js";

const CLOSE = String.raw`(?:\\{0,15}["'\`])?`;
const TIES: readonly [Tie, RegExp][] = [
  // {"name": "password", "value": …}, <add key="password" value=…>, and a multipart field
  [
    "assigned",
    new RegExp(
      String.raw`${CLOSE}[,\s]{1,40}${CLOSE}(?:parameter)?value${CLOSE} ?[:=] ?|\\{0,15}"(?:\r?\n){2,4}`,
      "iy",
    ),
  ],
  [
    "assigned",
    new RegExp(
      String.raw`${CLOSE}(?:\]|\)(?==\())?(?:: ?str)?(?:[ \t]{1,40}(?:=>|:=|={1,3}|->)[ \t]{0,40}|=>[ \t]?|=(?: (?![\w-]{1,40}=))?)`,
      "y",
    ),
  ],
  ["assigned", /\\{0,15}["']\]?\s{0,40}:\s{0,80}/y],
  // <input type="password" … value=…>, a property list, and a row of a table
  ["assigned", /" [^<>\n]{1,200}? value=(?=")|(?:<\/\w{1,20}>|>)\s{0,40}<(?:string|[Vv]alue)>| \| (?=\S{1,200} \|)/y],
  // pydantic names the field, and quotes its value on the next line.
  ["assigned", /\n {2}[^\n[]{1,200}\[type=(?!missing)\w{1,40}, input_value=/y],
  [
    "labelled",
    /\*{0,2}[ \t]{0,40}[:：](?!:)\*{0,2}[ \t]{0,40}(?:[|>]-?\n[ \t]{1,40}|\n[ \t]{1,40}(?!at |File |[\w-]{1,40}:)|\n(?=[^\s:]{1,200}(?:\n|$)))?|\t/y,
  ],
  [
    "stated",
    /(?: (?:provided|given|supplied|used|received|value|for (?:user |account )?\S{1,60}))?(?: (?:is|was|set to):? |: )/y,
  ],
  ["adjacent", / {1,40}|\((?=\\{0,15}["'])|\\{0,15}["'], ?/y],
];

const JUDGED_LENGTH = 64;
const SCHEME = /(?:Bearer|Basic|Token|Bot|Digest|Negotiate|NTLM|ApiKey|Key) (?=\S)/iy;
const WRAPPER = /(?:SecretStr|Some|Optional|String)[([]|<!\[CDATA\[/y;
const REST_OF_NAME = /[\w-]{0,60}/y;
const REST_OF_HEADER = /(?:[^\n"'\\]|(?<==)\\*"[^\n"]{0,500}"|\\(?![\\nr"']))*/y;
const COOKIES = /[^\s"';]+(?:; ?[\w.-]{1,80}(?:=(?:"[^\n"]{0,500}"|[^\s"';]*))?)*/y;
/** The word before a name can be part of it: "API key", "fs.secret.key". */
const QUALIFIER = /(?:api|access|secret|private|license|subscription|verification|unexpected)[ .]$/i;

/** Values whose name gives them away, in any syntax that ties a value to a name. */
export const findNamedValues: Finder = (text, spans) => {
  eachMatch(NAME_HINTS, text, ({ 0: hint, index }) => {
    let start = index;
    while (index - start < 60 && /[\w-]/.test(text.charAt(start - 1))) start--;
    let end = index + hint.length;
    end += matchAt(REST_OF_NAME, text, end)?.[0].length ?? 0;
    NAME_HINTS.lastIndex = end;

    const name = text.slice(start, end);
    const lead = before(text, start, 24);
    const qualifier = QUALIFIER.exec(lead)?.[0] ?? "";
    const secrecy = secrecyOf(qualifier + name);
    // In an ARN, "secret:" is followed by the secret's name.
    if (!secrecy || /\d{12}:$|secretsmanager:$/.test(lead)) return;
    const named = { name, lead, end, secrecy };
    const content = elementValue(text, named);
    const value = content ?? tiedValue(text, named);
    if (!value) return;
    spans.push(value);
    // An element's attributes stand before its content, and may hold secrets of their own.
    if (!content || text[end] !== " ") NAME_HINTS.lastIndex = Math.max(end, value.end);
  });
};

const ELEMENT =
  /(?:"|(?: [^<>\n]{0,200})?)(?<!\/)>(?:\s{0,40}<!\[CDATA\[([\s\S]{0,2000}?)\]\]>|([^<]{1,10000})(?=<\/|$))/dy;

function elementValue(text: string, { name, lead, end, secrecy }: Name): Span | undefined {
  const isNamedByAttribute = text[end] === '"' && / (?:name|key)="[\w.-]*$/.test(before(text, end, name.length + 100));
  if (!isNamedByAttribute && !/<(?:\w{1,20}[:.])?$/.test(lead)) return undefined;
  const { indices } = matchAt(ELEMENT, text, end) ?? {};
  const [from, to] = indices?.[1] ?? indices?.[2] ?? [0, 0];
  return text.slice(from, to).trim() !== "" && (secrecy !== "doubtful" || looksRandom(text.slice(from, to)))
    ? secret(from, to)
    : undefined;
}

function tiedValue(text: string, named: Name): Span | undefined {
  for (const [tie, pattern] of TIES) {
    const match = matchAt(pattern, text, named.end);
    if (!match) continue;
    const isOption = tie === "adjacent" && /^--?[a-z]/.test(named.name);
    return readValue(text, named.end + match[0].length, named, isOption ? "labelled" : tie);
  }
  return undefined;
}

function readValue(text: string, index: number, named: Name, tie: Tie): Span | undefined {
  const { secrecy } = named;
  const isTight = tie === "assigned" || tie === "labelled";
  let start = index + (matchAt(WRAPPER, text, index)?.[0].length ?? 0);
  if (text.startsWith("[redacted]", start)) return undefined;
  if (isTight && secrecy !== "doubtful" && /[[{(]/.test(text.charAt(start))) return bracketed(text, start, named);

  // A value is judged by its first characters, so that rejecting it takes constant time.
  const view = text.slice(0, start + JUDGED_LENGTH);
  const quoted = readQuoted(view, start);
  if (quoted) {
    // In `"Enter password: ", …` the quote closes the text around the name.
    if (tie !== "assigned" && /^[,)\]}]?(?:\s|$)|^[,)\]}]["'\\}]/.test(text.slice(quoted.start, quoted.start + 2)))
      return undefined;
    const value = text.slice(quoted.start, quoted.end);
    return isSecretValue({ value, isQuoted: true, next: text.slice(quoted.end, quoted.end + 20) }, named, tie)
      ? secret(quoted.start, readQuoted(text, start)?.end ?? quoted.end)
      : undefined;
  }

  const scheme = secrecy === "password" ? undefined : matchAt(SCHEME, text, start)?.[0];
  start += scheme?.length ?? 0;
  let end = endOfBare(view, start);
  if (!isSecretValue({ value: text.slice(start, end), isQuoted: false, next: text.slice(end, end + 20) }, named, tie))
    return undefined;
  end = endOfBare(text, start);
  const extend = (pattern: RegExp): void => {
    end = Math.max(end, start + (matchAt(pattern, text, start)?.[0].trimEnd().length ?? 0));
  };
  if (secrecy === "header" && isTight) {
    if (/cookie/i.test(named.name)) extend(COOKIES);
    else if (!scheme || /digest/i.test(scheme)) extend(REST_OF_HEADER);
  } else if (secrecy === "password" && tie !== "adjacent") end = endOfPassphrase(text, { start, end }, named, tie);
  return secret(start, end);
}

/** A list or object under a secret's name goes whole, unless it only lists what was wrong with the field. */
function bracketed(text: string, start: number, named: Name): Span | undefined {
  const opening = text.slice(start, start + 80);
  if (/^.[\]})]|^\[\\*["'](?:This|The|Must|Required|is|can't) /.test(opening)) return undefined;
  const end = endOfBrackets(text, start);
  const isPartOfValue = named.secrecy === "password" && /[^\s,;.)\]}"'\\]/.test(text.charAt(end));
  return secret(start, isPartOfValue ? endOfBare(text, end) : end);
}
