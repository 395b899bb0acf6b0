import { ownWords } from "../redaction/own-words.js";
import type { Redacted } from "../redaction/redacted.js";
import { shorten } from "../redaction/shorten.js";
import type { Facets } from "./fingerprint.js";
import type { Reading } from "./reading.js";
import type { Template } from "./template.js";

const MAX_PATTERN_LENGTH = 300;

/** A cause in one line: the status, what callers said, the type, the message, then codes and the place in the code. */
export function patternOf(
  reading: Reading,
  template: Template,
  contexts: readonly Template[],
  facets: Facets,
): Redacted {
  const wrappers = contexts.map(({ text }) => shorten(text.replace(/[\s:-]{1,9}$/, ""), 80));
  const said = [...wrappers.toSpliced(reading.typeDepth ?? 0, 0, facets.type ?? ""), template.text]
    .filter(Boolean)
    .join(": ");
  const status = facets.status && !said.includes(facets.status) ? facets.status : "";
  const codes = [...new Set(reading.codes)].filter((code) => !said.includes(code)).slice(-2);
  const place = facets.place ?? facets.libraryPlace;
  const notes = [
    codes.length > 0 && `[${codes.join(", ")}]`,
    facets.port && `(port ${facets.port})`,
    place && `(in ${place})`,
  ];
  const suffix = shorten(notes.map((note) => (note ? ` ${note}` : "")).join(""), 120);
  const pattern =
    shorten(
      `${status} ${said}`.trim() || reading.headline.replace(/\s+/g, " ").trim(),
      MAX_PATTERN_LENGTH - suffix.length,
    ) + suffix;
  return ownWords(pattern.trim() || "no message");
}
