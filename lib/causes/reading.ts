import { shortenMiddle } from "../redaction/shorten.js";
import { withoutUserData } from "../redaction/user-data/find.js";
import { readCrash } from "./crashes.js";
import { isLibraryFrame, parseStackTrace, type StackFrame, type StackTrace } from "./stack-trace.js";
import { findStatus } from "./status.js";
import { type Unwrapped, unwrap } from "./unwrap.js";

/** What a message says, whatever form it came in. Grouping and classification both start from this. */
export interface Reading extends Unwrapped {
  /** The text without its stack frames. */
  headline: string;
  /** The innermost frame of the application's own code. */
  place?: StackFrame;
  /** The innermost frame of all, when it is not that one but lies in a library. */
  libraryPlace?: StackFrame;
  /** The first exception of a Python chain, when the message is about the last. */
  origin?: string;
  isPanic?: boolean;
}

/** Past this, a message is read from its two ends. */
const MAX_LENGTH = 32_000;

export function readMessage(whole: string): Reading {
  // Users' data never decides the cause, even where redaction was told to keep it or an older release stored it.
  const text = withoutUserData(withRealLines(shortenMiddle(whole, MAX_LENGTH)));
  const crash = readCrash(text);
  if (crash) return { ...readHeadline(crash.message), place: crash.place, isPanic: crash.isPanic };
  const trace = parseStackTrace(text);
  return trace ? readTrace(trace, text) : readHeadline(text);
}

function readHeadline(headline: string): Reading {
  const { message, status, type, sdk, typeDepth, codes, contexts } = unwrap(headline);
  return { headline, message, status: status ?? findStatus(message), type, sdk, typeDepth, codes, contexts };
}

function readTrace({ chain, language }: StackTrace, text: string): Reading {
  const isPython = language === "python";
  // Node and Java wrap a cause in exceptions that say less than it does. Python's last exception usually says the most.
  const shown = isPython ? chain.slice(0, 1) : chain;
  const headline =
    shown
      .map((thrown, at) => (at < shown.length - 1 ? outerText(thrown.text, shown[at + 1]?.text) : thrown.text))
      .filter(Boolean)
      .join(": ") || text;
  const frames = shown.toReversed().flatMap((thrown) => thrown.frames);
  const place = frames.find((frame) => !isLibraryFrame(frame));
  const reading = readHeadline(headline);
  const codes = shown.flatMap(({ code }) => (code && !headline.includes(code) ? [code] : []));
  return {
    ...reading,
    codes: [...reading.codes, ...codes],
    place,
    libraryPlace: frames[0] === place ? undefined : frames[0],
    origin: isPython && chain.length > 1 ? chain.at(-1)?.text : undefined,
  };
}

/** A wrapper often quotes its cause whole. */
function outerText(outer: string, cause = ""): string {
  return (outer.endsWith(cause) ? outer.slice(0, outer.length - cause.length) : outer).replace(/[:\s]{1,4}$/, "");
}

/** A trace that was logged as a string literal has its line breaks and quotes escaped. */
function withRealLines(text: string): string {
  if (text.includes("\n") || !/Traceback \(most recent call last\):\\n/.test(text)) return text;
  return text.replaceAll("\\n", "\n").replaceAll('\\"', '"');
}
