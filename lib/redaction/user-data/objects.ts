import { before, matchAt } from "../../text/scan.js";
import { type Finder, type Span, secret } from "../secrets/span.js";
import { endOfBrackets, readQuoted } from "../secrets/values.js";
import { type FieldKind, kindOfField } from "./field-names.js";
import { isComplaint, isErrorText, isFreeText, isPlaceholder, mentionsFailure } from "./judge.js";

const KEY = String.raw`(?:\\{0,7}["']|[:@])?([A-Za-z_][\w-]{0,40})(?:\\{0,7}["'])? ?(?:=>|=|:(?![:/])) ?`;
/** `{a: `, `User(a=`, `#<User a: `, or a field on its own whose value is quoted or in brackets. */
const START = new RegExp(
  String.raw`\{(?=\s{0,40}${KEY})|(?<=[A-Z]\w{0,40})[([](?=\w{1,40}=)|<(?=[A-Z][\w:]{1,60} @?\w{1,40}(?:=|: ))|[:=] ?(?=[[({]|b?\\{0,7}["'])`,
  "g",
);
const TOKEN = new RegExp(String.raw`(?<![\w-])${KEY}|[[\]{}()<>,]|(?<!\w)[bu]?\\{0,7}["']`, "g");
const BARE_VALUE = /(?![[({]|\w+\()(?:(?!,? \w+[=:]|, ?["'])[^\n)\]}>]){1,200}/y;

/** A string may hold JSON that holds a string, and so on. */
const MAX_ESCAPING = 3;
/** Here the content is a tool's error. */
const TOOL_ERROR = /is_?error\\*["']? ?[:=] ?true/i;

/**
 * Finds users' data in objects printed as JSON, as a repr or by an ORM. Field names, ids and settings stay, and so does
 * an error body, apart from the fields in which it quotes the request.
 */
export const findInObjects: Finder = (text, spans) => search(text, 0, spans, 0);

function search(text: string, offset: number, spans: Span[], escaping: number): void {
  let start = matchAt(START, text, 0);
  if (!start) return;
  const scan: Scan = { text, offset, spans, escaping, isToolError: TOOL_ERROR.test(text) };
  while (start) {
    const { 0: mark, index } = start;
    const end = /[:=]/.test(mark) ? readLoneField(scan, index, index + mark.length) : readObject(scan, index);
    start = matchAt(START, text, Math.max(end, index + 1));
  }
}

interface Scan {
  text: string;
  /** Where `text` stands in the whole message. */
  offset: number;
  spans: Span[];
  escaping: number;
  isToolError: boolean;
}

/** A field outside any object, as in `prompt="…"` or `payload: {…}`. Returns how far it read. */
function readLoneField(scan: Scan, tie: number, value: number): number {
  const { text, offset, spans } = scan;
  const [, name = "", quote] = /(\w*)(\\*["'])?$/.exec(before(text, tie, 40)) ?? [];
  const kind = kindOfField(name);
  const isAssigned = text[tie] === "=" || quote !== undefined;
  if (/[[({]/.test(text.charAt(value))) {
    const isData = kind === "data" || kind === "text";
    // "Missing inputs: ['a b']" lists names.
    return isData && (isAssigned || text[value] === "{" || /args$/.test(name)) ? readObject(scan, value, kind) : value;
  }
  if (!isAssigned || !(kind === "text" || kind === "personal" || name === "query")) return value;
  const { start, end } = readQuoted(text, value) ?? { start: value, end: value };
  const string = text.slice(start, end);
  if (isNamedData(scan, kind ?? "text", string) && (kind === "personal" || isFreeText(string)) && !SQL.test(string))
    spans.push(secret(offset + start, offset + end));
  return end;
}

const SQL = /^\s*(?:SELECT|INSERT|UPDATE|DELETE|WITH|query|mutation)\b/;

/** An object or list that has been opened and not yet closed. */
interface Open {
  /** The kind of the field that it is the value of. */
  kind: FieldKind | undefined;
  /** How many doubtful values there were when it was opened. */
  doubtfulBefore: number;
  hasError: boolean;
}

/**
 * A value whose field's name says nothing is doubtful until its object closes. It is data unless the object turns out
 * to be an error body. Returns where the object ends.
 */
function readObject(scan: Scan, from: number, outerKind?: FieldKind): number {
  const { text, offset, spans } = scan;
  const lead = before(text, from, 60);
  const open: Open[] = [];
  const doubtful: Span[] = [];
  const close = (): void => {
    const { kind, doubtfulBefore = 0, hasError } = open.pop() ?? {};
    const parent = open.at(-1);
    if (hasError) doubtful.length = doubtfulBefore;
    else if (kind === "data" || kind === "text") for (const span of doubtful.splice(doubtfulBefore)) spans.push(span);
    if (hasError && parent && parent.kind !== "data") parent.hasError = true;
  };

  let [at, kind] = [from, outerKind];
  do {
    const token = matchAt(TOKEN, text, at);
    if (!token) break;
    const { 0: mark, 1: key, index } = token;
    const inner = open.at(-1);
    at = index + mark.length;
    if (key !== undefined) {
      kind = kindOfField(key);
      if (kind === "error" && inner) inner.hasError ||= !/^(?:None|null|nil)/.test(text.slice(at, at + 4));
      const bare = /["']/.test(text.slice(at, at + 9).replace(/^[bu]?\\*(.?).*/s, "$1"))
        ? null
        : matchAt(BARE_VALUE, text, at);
      const value = bare?.[0].replace(/[\s,]+$/, "") ?? "";
      if (
        kind === "personal"
          ? isNamedData(scan, kind, value)
          : kind === "text" && isFreeText(value) && isNamedData(scan, kind, value)
      )
        spans.push(secret(offset + at, offset + at + value.length));
      else if (!kind && isFreeText(value) && looksLikeData(value))
        doubtful.push(secret(offset + at, offset + at + value.length));
      else continue;
      at += value.length;
    } else if (mark === ",") kind = undefined;
    else if ("[{(<".includes(mark)) {
      const end = kind === "text" && open.length > 0 && !scan.isToolError ? endOfBrackets(text, index) : undefined;
      if (end === undefined) open.push({ kind, doubtfulBefore: doubtful.length, hasError: kind === "error" });
      else if (isNamedData(scan, "text", text.slice(index, end))) spans.push(secret(offset + index, offset + end));
      at = end ?? at;
      kind = undefined;
    } else if ("]})>".includes(mark)) close();
    else {
      const { start, end } = readQuoted(text, index) ?? { start: at, end: at };
      const [value, span] = [text.slice(start, end), secret(offset + start, offset + end)];
      const field = kind ?? (inner?.kind === "technical" ? "technical" : undefined);
      const isKey = /^\\*["'] ?(?::|=>)/.test(text.slice(end, end + 12));
      if (isNamedData(scan, field, value)) spans.push(span);
      else {
        if (!isKey && (!field || field === "data") && looksLikeData(value)) doubtful.push(span);
        if (scan.escaping < MAX_ESCAPING) search(value, span.start, spans, scan.escaping + 1);
      }
      at = end + (matchAt(/\\*["']/y, text, end)?.[0].length ?? 0);
    }
  } while (open.length > 0);

  while (open.length > 0) close();
  // A text that is only an object may be a name, and an object after these words is a server's answer.
  const isAlone = /^[\w.]*$/.test(lead) && at >= text.length && scan.escaping === 0;
  if (!isAlone && !INTRODUCES_A_RESPONSE.test(lead)) for (const span of doubtful) spans.push(span);
  return at;
}

const INTRODUCES_A_RESPONSE = /(?:\b[45]\d\d\b[\w ]{0,25}|Error|Exception|[Rr]espon(?:se|ded with)|[Hh]eaders)\W{0,5}$/;

function isNamedData({ isToolError }: Scan, kind: FieldKind | undefined, value: string): boolean {
  if (kind !== "personal" && (kind !== "text" || isToolError)) return false;
  return !/^\w$/.test(value) && !isPlaceholder(value) && !isComplaint(value) && !isErrorText(value);
}

/** Words, or one word that is written as a name. */
function looksLikeData(value: string): boolean {
  if (!isFreeText(value) && !/^\p{Lu}\p{Ll}{2,30}$/u.test(value)) return false;
  return !/^[[{]/.test(value) && !SQL.test(value) && !mentionsFailure(value) && !isComplaint(value);
}
