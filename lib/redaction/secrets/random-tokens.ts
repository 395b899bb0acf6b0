import { before, eachMatch } from "../../text/scan.js";
import { type Finder, secret } from "./span.js";

/** For each letter, those that commonly follow it. These 270 pairs make up 97% of the pairs in technical English. */
const FOLLOWERS = `a:bcdfgiklmnprstuvwy b:aeilorsu c:acehiklorstuy d:adeilorsu e:abcdefgilmnopqrstuvwxy f:aefilortuy
  g:aeghilnorsu h:aeiortu i:abcdefglmnoprstvxz j:e k:eis l:adeilostuy m:abeimopsu n:acdefgiklnostuv
  o:abcdfgiklmnoprstuvwx p:aehiloprstu q:u r:acdefgiklmnoprstuvy s:acefhiklmopstuy t:acehiloprstuy u:abcdegilmnprst
  v:aeio w:aehinors x:ceipt y:enps z:ae`;

const pairIndex = (first: number, second: number): number => ((first & 31) << 5) | (second & 31);
const COMMON_PAIRS = new Uint8Array(1024);
for (const row of FOLLOWERS.split(/\s+/)) {
  for (let at = 2; at < row.length; at++) COMMON_PAIRS[pairIndex(row.charCodeAt(0), row.charCodeAt(at))] = 1;
}

const isDigit = (code: number): boolean => code <= 57;
const isLower = (code: number): boolean => code >= 97;

/**
 * Above zero when letters and digits follow each other as in a random draw, below when they do as in words.
 * Shannon entropy cannot tell the two apart at these lengths: "InvokeModelWithResponseStream" has as much as a key.
 */
export function randomness(piece: string): number {
  let score = 0;
  for (let at = 1; at < piece.length; at++) {
    const [first, second] = [piece.charCodeAt(at - 1), piece.charCodeAt(at)];
    if (isDigit(first) || isDigit(second)) score += isDigit(first) === isDigit(second) ? 0 : 1.5;
    else if (isLower(first) && !isLower(second)) score += 0.75;
    else if (COMMON_PAIRS[pairIndex(first, second)]) score -= isLower(second) ? 1 : 0.5;
    else score += isLower(first) || isLower(second) ? 2 : 1.25;
  }
  return score;
}

const TOKEN = /(?<![\w+/-])[\w+/-]{16,}={0,2}/g;
const PIECE = /[A-Za-z\d]+/g;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;

/** Ids that name a thing and open nothing: typed ids as APIs issue them, ULIDs, cuids, ObjectIds and X-Ray trace ids. */
const PUBLIC_ID =
  /^(?:(?:req|request|msg|resp|chatcmpl|cmpl|gen|call|toolu|tooluse|run|step|thread|asst|file|batch|vs|org|proj|user|usr|acct|cus|ch|pi|pm|sub|evt|price|prod|job|task|exec|trace|span)[_-][\w-]{1,50}|0[\dA-HJKMNP-TV-Z]{25}|c[k-p][a-z\d]{23}|[\da-f]{24}|1-[\da-f]{8}-[\da-f]{24})$/;
const ID_LABEL =
  /(?:(?:request|req|trace|span|correlation|run|execution|job|event|message|user|ray|operation|invocation)[ _-]?id|traceparent|commit|revision|sha-?\d*|md5|digest|checksum|etag|cf-ray|x-amz-(?:cf-)?id(?:-2)?)\b[\\"' :=#(]{1,8}$/i;
const INSIDE_ARN = /\barn:aws[\w-]*:[\w:/.+=@*-]*$/;

/** Tokens of no known shape that look drawn at random. Of a path or a name, only the random stretch goes. */
export const findRandomTokens: Finder = (text, spans) => {
  eachMatch(TOKEN, text, ({ 0: token, index }) => {
    if (!/[\dA-Z]|[a-z]{20}/.test(token)) return;
    const stretches = randomStretches(token.replace(UUID, (uuid) => "-".repeat(uuid.length - 4).concat("item")));
    if (stretches.length === 0 || PUBLIC_ID.test(token)) return;
    if (ID_LABEL.test(before(text, index, 30)) || INSIDE_ARN.test(before(text, index, 200))) return;
    for (const [start, end] of stretches) spans.push(secret(index + start, index + end));
  });
};

/** Words cut a token into stretches. A stretch is a secret if it is long enough and one piece of it is surely random. */
function randomStretches(token: string): [start: number, end: number][] {
  const stretches: [number, number][] = [];
  // A long base64 token spells a short word now and then by chance.
  const isBase64 = (token.match(/[a-z][A-Z](?![a-z]{2})/g)?.length ?? 0) >= 3;
  if (isRandomThroughout(token, isBase64)) return [[0, token.length]];
  let start = -1;
  let end = 0;
  let evidence = 0;
  const close = (at: number): void => {
    if (evidence >= 1 && at - start >= 16) stretches.push([start, at]);
    [start, evidence] = [-1, 0];
  };
  eachMatch(PIECE, token, ({ 0: piece, index }) => {
    const score = randomness(piece);
    if (isWord(piece, score, isBase64)) return close(end);
    if (start < 0) start = index === 1 && token[0] !== "/" ? 0 : index;
    end = index + piece.length;
    evidence += weigh(piece, score);
  });
  close(token.endsWith("/") ? end : token.length);
  return stretches;
}

/** Base64 is cut by its own punctuation into pieces too short to judge, so it is first judged whole. */
function isRandomThroughout(token: string, isBase64: boolean): boolean {
  if (/[a-z]{8}|^\/[a-z]+\//.test(token) || !/[a-z]/.test(token) || !/[A-Z]/.test(token)) return false;
  const bare = token.replace(/[\W_]/g, "");
  const score = randomness(bare) / token.length;
  if (isBase64 && token.length >= 20 && !/[a-z]{6}|--/.test(token) && score > 1 / 3) return true;
  // A name, such as "Qwen/QwQ-32B-AWQ", has more punctuation than a draw, or a word between two marks.
  const hasWord = (token.match(PIECE) ?? []).some(
    (piece) => isWord(piece, randomness(piece), true) || /^(?:[A-Z][a-z]{2,}){2,}$/.test(piece),
  );
  const marks = token.length - bare.length;
  return !hasWord && marks > 0 && marks < token.length / 6.5 && score > 1 / 6;
}

function isWord(piece: string, score: number, isBase64: boolean): boolean {
  if (/^(?:v\d|api|com)$/.test(piece)) return true;
  if (piece.length < 4) return false;
  if (/^[A-Z]?[a-z]{1,15}$/.test(piece)) return score <= (isBase64 ? -3 : 0);
  return score <= -piece.length / 3 && (!isBase64 || piece.length >= 10);
}

/** One is proof. A base64 token that its own punctuation cuts into short pieces gets there in several steps. */
function weigh(piece: string, score: number): number {
  const { length } = piece;
  if (length >= 20 && /^[\da-f]+$/i.test(piece)) return /\D/.test(piece) ? 1 : 0;
  const hasMixedCase = /[a-z]/.test(piece) && /.[A-Z]/.test(piece);
  if (length >= 20) return score > (hasMixedCase && !/\d/.test(piece) ? 2 : 0) ? 1 : 0;
  if (length >= 16) return score >= 4 && !/^[\da-f]+$/i.test(piece) ? 1 : 0;
  return hasMixedCase && length >= 3 && score > 1 ? Math.min(length, 2 * score) / 13 : 0;
}
