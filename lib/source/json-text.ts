/** NUL, and a half of a surrogate pair that stands alone. */
const UNREADABLE = String.raw`\\u0000|\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]..`;

/** A regular expression for a JSON string, with its quotes. */
export const JSON_STRING = String.raw`"(?:[^"\\]|\\.)*"`;

/**
 * SQL for the value of some JSON text: a string's content, or else the JSON itself. JSON may hold escapes that
 * PostgreSQL refuses to turn into text. One such error must not stop the check, so they become U+FFFD.
 */
export function jsonValueText(json: string): string {
  // Once no backslash is written as two, each one that is left starts an escape.
  const escapes = String.raw`replace(${json}, '\\', '\u005c')`;
  const readable = String.raw`replace(regexp_replace(${escapes}, '${UNREADABLE}', '\\ufffd', 'gi'), '\u005c', '\\')`;
  return `(${readable}::json #>> '{}')`;
}
