/** A stretch of text to replace. */
export interface Span {
  start: number;
  end: number;
  label: Label;
}

export type Label = "[redacted]" | "[email]" | "[card]" | "[phone]" | "[user]" | "";
export const LABELS = /\[(?:redacted|email|card|phone|user)\]/g;

/** Adds what it finds in the text to `spans`. */
export type Finder = (text: string, spans: Span[]) => void;

export function secret(start: number, end: number): Span {
  return { start, end, label: "[redacted]" };
}

/** Replaces the spans with their labels. Spans that overlap become one. */
export function replaceSpans(text: string, spans: Span[]): string {
  let result = "";
  let done = 0;
  for (const { start, end, label } of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (end <= start) continue;
    if (start >= done) result += text.slice(done, start) + label;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}
