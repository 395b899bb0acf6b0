import type { Secrecy } from "./key-names.js";
import { randomness } from "./random-tokens.js";

/** How a value is tied to its name: `token=x`, `token: x`, `token is x`, `token x`. */
export type Tie = "assigned" | "labelled" | "stated" | "adjacent";

export interface Name {
  name: string;
  /** The text just before the name. */
  lead: string;
  end: number;
  secrecy: Secrecy;
}

interface Value {
  value: string;
  isQuoted: boolean;
  /** The text just after the value. */
  next: string;
}

const ABSENT = /^(?:null|None|nil|<nil>|undefined|[Tt]rue|[Ff]alse|YES|NO|NAME)$/;

/** What follows a secret's name in a sentence about it. */
const PROSE_WORDS = new Set(
  `a access already also an and at bad blank can can't cannot case-sensitive changed connection could denied did disabled
  does either empty error expected expired failed failure field for forbidden from has have in incorrect input invalid is
  it jwt key longer malformed may mismatch missing must n/a needed no none not now null of on only or permission please
  provided rejected request required reset response revoked set shorter should signature status still string that the
  this timeout to token too unable unauthorized undefined unknown unset user using valid value was we weak will with
  wrong you your`.split(/\s+/),
);
const PROSE_FORM = /^(?:\w+(?:Error|Exception)|invalid_\w+|[45]\d\d|\W{1,3}|\*+)$/;
const PARAMETER_NAME =
  /^(?:[a-z]+(?:_[a-z]+)+|[A-Z]+(?:_[A-Z]+)+|model|e?mail|user(?:name)?|name|id|url|host|port|prompt|token)$/;
/** In "INVALID_SESSION_ID: Session expired", a sentence follows the code. */
const ERROR_CODE =
  /(?:^|_)(?:invalid|expired|missing|bad|wrong|incorrect|unknown|revoked|malformed|no|not|err|error|failed)_|^(?:Invalid|Expired|Missing|Bad|Unrecognized)[A-Z]/i;
const RESOURCE_NAME = /^arn:|^[a-z]+(?:[/_.-][a-z]+)+[/_.-]?v?\d{0,4}$/;
const ORDINARY_KEY =
  /(?:^|sort|cache|partition|foreign|primary|unique|object|s3|dedup|idempotency|input|output|memory|row|hash|range|public|group|issue|project|file|text|missing|parent|parameter|tag|setting)[_-]?key$/i;

/** The looser the tie, the more the value itself must look like a secret. */
export function isSecretValue(found: Value, named: Name, tie: Tie): boolean {
  const { value, isQuoted } = found;
  if (value === "" || (!isQuoted && ABSENT.test(value)) || isLocation(value, named)) return false;
  if (named.secrecy === "doubtful") return isDoubtfulSecret(value, named, tie);
  if (tie === "assigned") return true;
  if (!isQuoted && isProse(value, named)) return false;
  if (tie === "labelled" && !isQuoted && ERROR_CODE.test(named.name) && /^\p{L}+$/u.test(value))
    return !/^ \p{L}/u.test(found.next);
  // After "failed to refresh token:" comes the reason.
  if (tie === "labelled")
    return (
      /pass|pwd|cookie|authorization/i.test(named.name) ||
      !/(?:\bto [a-z]+|ing)(?: [a-z]+)? $/.test(named.lead) ||
      hasSecretTraits(value, 6)
    );
  if (isQuoted) return isQuotedSecret(found, named);
  return isBareSecret(found, named, tie);
}

/** `PWD=/app` is a folder, and `secret: prod/db` says where a secret is kept. */
function isLocation(value: string, { name }: Name): boolean {
  return (
    (name === "PWD" && value.startsWith("/")) ||
    (/^secret$/i.test(name) && /^arn:|^[a-z-]+(?:\/[a-z_-]+\d{0,4})+:?$/.test(value))
  );
}

export function isProse(value: string, { secrecy }: Name): boolean {
  const word = value.replace(/[:!?]$/, "");
  return (
    PROSE_WORDS.has(word.toLowerCase()) ||
    PROSE_FORM.test(word) ||
    (secrecy !== "password" && /^[A-Za-z][a-z]+(?:ed|ing)$/.test(word))
  );
}

function isDoubtfulSecret(value: string, { name, lead }: Name, tie: Tie): boolean {
  const isInQuery = tie === "assigned" && /[?&]$/.test(lead);
  if (/code$/i.test(name)) return isInQuery && value.length >= 8 && /\d/.test(value);
  if (isInQuery) return true;
  if (tie === "adjacent") return false;
  if (/auth$/i.test(name) && (/^x-/i.test(name) || /^\S+:\S/.test(value))) return true;
  if (tie === "assigned" && value.length >= 6 && !/token$|^authentication$/i.test(name)) {
    if (!ORDINARY_KEY.test(name)) return !/^(?:bearer|oauth2?|failed|required)$/i.test(value);
    if (/^key$/i.test(name) && /^(?=.*\d)(?=.*[a-z])[a-z\d!@#$%]{7,}$/i.test(value)) return true;
  }
  return looksRandom(value);
}

/** `PASSWORD 'x'` and `("x-api-key", "x")`, but neither `secret 'its-name'` nor `["password", "email"]`. */
function isQuotedSecret({ value, next }: Value, { name, lead, secrecy }: Name): boolean {
  if (/^secrets?$/i.test(name) && !/["']$/.test(lead)) return hasSecretTraits(value, 6) && !RESOURCE_NAME.test(value);
  if (hasSecretTraits(value, 6) || /^(?:Bearer|Basic) /.test(value)) return true;
  if (PARAMETER_NAME.test(value)) return false;
  if (/["']$/.test(lead)) return /[([]b?\\*["']$/.test(lead) && /^\\*["'][)\]]/.test(next);
  return secrecy === "password" || value.length >= 6;
}

function isBareSecret({ value, next }: Value, { name, lead, secrecy }: Name, tie: Tie): boolean {
  if (secrecy === "password") {
    if (tie === "stated" || /\b(?:set|with|(?:login|user(?:name)?) \S+(?: and)?) $/.test(lead))
      return !/^auth/.test(value);
    if (!/secret/i.test(name) && (hasSecretTraits(value, 4) || looksRandom(value))) return true;
  }
  // A line of settings, as in "ENV DB_PASSWORD x".
  if (/_|^requirepass$/.test(name) && /^(?:\n|$)/.test(next) && !PARAMETER_NAME.test(value) && value.length >= 6)
    return true;
  return hasSecretTraits(value, 7) && /\D/.test(value) && !RESOURCE_NAME.test(value);
}

function hasSecretTraits(value: string, minLength: number): boolean {
  return value.length >= minLength && !/\s|:\/\/|^[\w.]+=[^=]|^[([<]/.test(value) && /\d|[!@#$%^&*]./.test(value);
}

export function looksRandom(value: string): boolean {
  return (
    /^[\w+/=%-]{12,}$/.test(value) && value.split(/[\W_]/).some((piece) => piece.length >= 10 && randomness(piece) > 1)
  );
}
