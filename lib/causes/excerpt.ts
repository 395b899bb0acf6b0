import { ownWords } from "../redaction/own-words.js";
import type { Redacted } from "../redaction/redacted.js";
import { shorten, shortenMiddle } from "../redaction/shorten.js";
import { isLibraryFrame, stackFrames } from "./stack-trace.js";

const MAX_LENGTH = 1500;
const MAX_LINE_LENGTH = 600;
const GAP = "  …";

/** The message, or as much as fits. Of a stack trace that is the exceptions, then the application's innermost frames. */
export function excerpt(text: Redacted): Redacted {
  if (text.length <= MAX_LENGTH) return text;
  // In a Python trace, a frame's line of source stays with it.
  const parts = shortenMiddle(text, 100_000).split(/\n(?! {4}(?! *at ))/);
  const frames = parts.map((part) => stackFrames(part)[0]);
  if (!frames.some(Boolean)) return ownWords(shortenMiddle(text, MAX_LENGTH));

  const isPython = text.includes('File "');
  const lastFrame = frames.findLastIndex(Boolean);
  const rank = (at: number): number => {
    const frame = frames[at];
    if (frame) return isLibraryFrame(frame) ? 3 : 1;
    const isException = isPython ? at === lastFrame + 1 : /^Caused by|\[cause\]/.test(parts[at] ?? "");
    return at === 0 || isException ? 0 : 2;
  };
  const byWorth = parts
    .map((_, at) => ({ at, rank: rank(at) }))
    .sort((a, b) => a.rank - b.rank || (isPython ? b.at - a.at : a.at - b.at));

  const kept = new Map<number, string>();
  let room = MAX_LENGTH - GAP.length;
  for (const { at } of byWorth) {
    const part = shorten(parts[at] ?? "", MAX_LINE_LENGTH);
    const cost = part.length + GAP.length + 2;
    if (cost > room) continue;
    kept.set(at, part);
    room -= cost;
  }
  const lines = parts.flatMap((_, at) => kept.get(at) ?? (at === 0 || kept.has(at - 1) ? [GAP] : []));
  return ownWords(lines.join("\n"));
}
