// Beside a cut, a secret has lost the name or the shape that would give it away. So what stands there goes unread.

const MARGIN = 200;

/** Where the part of a head begins that may be the start of a secret: its last word, and a number cut in its groups. */
export function unsafeEndOf(head: string, margin: number): number {
  let start = Math.max(head.lastIndexOf("\n") + 1, head.length - margin);
  while (start > 0 && /\S/.test(head.charAt(start - 1))) start--;
  while (start > 0 && /[\d ()+-]/.test(head.charAt(start - 1))) start--;
  return start;
}

/** The rest of a key's body, and the rest of a list of cookies. */
const CONTINUATION = /^(?:\s*[A-Za-z\d+/=]{16,}(?=\s|$)(?<!Error|Exception|Interrupt)| [\w.-]{1,80}=\S*)*/;
/** A value may stand on a line below its name: indented, or alone. A stack frame and an exception are neither. */
const VALUE_LINES = /^(?:\n(?:(?![ \t]*(?:File "|at ))[ \t][^\n]*|\S*(?=\n|$)(?<!Error|Exception|Interrupt))){0,3}/;

/** Where the part of a tail ends that may be the rest of a secret: its first line, or the start of its only line. */
export function unsafeStartOf(tail: string): number {
  let end = tail.trimEnd().indexOf("\n");
  if (end < 0) {
    // The cut may have fallen inside a quoted phrase.
    const closingQuote = tail.slice(0, MARGIN).search(/["'](?![A-Za-z\d])/);
    end = Math.max(closingQuote, Math.min(MARGIN, Math.floor(tail.length / 2)));
    while (end < tail.length && /\S/.test(tail.charAt(end))) end++;
  }
  for (const pattern of [CONTINUATION, VALUE_LINES])
    end += pattern.exec(tail.slice(end, end + 20_000))?.[0].length ?? 0;
  return end;
}
