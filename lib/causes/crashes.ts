import type { StackFrame } from "./stack-trace.js";

/** The report of a Rust, Go, Ruby, Elixir, PHP or .NET program, reduced to what went wrong and where. */
export interface Crash {
  message: string;
  place: StackFrame;
  isPanic: boolean;
}

interface Format {
  /** Part of every such report. It spares other messages the search. */
  mark: string;
  /** Matches each frame, innermost first, with the groups `file`, `line` and perhaps `name`. */
  frame: RegExp;
  /** What to take out of the report to leave its message. */
  noise: RegExp;
  isPanic?: boolean;
}

const FORMATS: readonly Format[] = [
  {
    mark: "panicked at ",
    frame: /(?:panicked at|',) (?<file>[^\s:']{1,300}\.rs):(?<line>\d+)/g,
    noise:
      /(?:thread '[^'\n]{0,100}' (?:\(\d+\) )?)?panicked at (?:\S{1,300}\.rs(?::\d+){1,2}:?\s*|')|', \S{1,300}\.rs(?::\d+){1,2}|\s(?:note: run with|stack backtrace:).*/gs,
    isPanic: true,
  },
  {
    mark: "\ngoroutine ",
    frame: /^(?<name>\S{1,300})\([^\n()]{0,300}\)\n\s{1,8}(?<file>\S{1,300}\.go):(?<line>\d+)/gm,
    noise: /\n(?:\[signal |\n?goroutine \d).*/gs,
    isPanic: true,
  },
  {
    mark: ":in ",
    frame: /(?<!\S)(?<file>\S{1,300}\.rb):(?<line>\d+):in [`'](?:[^'\n]{0,100}[ #])?(?<name>[^'\n]{1,100})'/g,
    noise:
      /\n[ \t]*(?:from )?\S{1,300}:\d+:in [`'][^'\n]{1,200}'(?!:)|(?<!\S)\S{1,300}\.rb:\d+:in [`'][^'\n]{1,200}': /g,
  },
  {
    mark: "** (",
    frame:
      /^ {1,8}(?:\([^\n()]{1,60}\) )?(?<file>\S{1,300}\.exs?):(?<line>\d+): (?:[^\n/]{0,200}\.)?(?<name>\w{1,60})/gm,
    noise: /\n {1,8}(?:\([^\n()]{1,60}\) )?\S{1,300}\.(?:exs?|erl):\d+: .*/g,
  },
  {
    mark: ".php",
    frame: / in (?<file>\S{1,300}\.php)(?::| on line )(?<line>\d+)/g,
    noise: / in \S{1,300}\.php(?::| on line )\d+|\nStack trace:.*|^(?:PHP )?Fatal error: +/gs,
  },
  {
    mark: ".cs:line ",
    frame: /^ {1,8}at (?<name>[^\s(]{1,300})\([^\n]{0,500}?\) in (?<file>[^\n]{1,300}\.cs):line (?<line>\d+)/gm,
    noise: /\n {0,8}(?:at |--- End of ).*/g,
  },
];

const LIBRARY_FILE = /\/(?:gems|vendor|pkg\/mod|go\/src\/(?:runtime|net|testing|reflect|sync)|lib\/ruby)\//;

export function readCrash(text: string): Crash | undefined {
  for (const { mark, frame, noise, isPanic = false } of FORMATS) {
    if (!text.includes(mark)) continue;
    const frames = [...text.matchAll(frame)].map(({ groups: { file = "", line, name } = {} }) => ({
      file,
      line: Number(line),
      function: name,
    }));
    const place = frames.find(({ file }) => !LIBRARY_FILE.test(file)) ?? frames[0];
    if (place) return { message: text.replace(noise, "").trim(), place, isPanic };
  }
  return undefined;
}
