import { plural } from "../../text/numbers.js";
import { formatTime } from "../../text/time.js";
import { isUncommitted } from "./blame.js";
import type { Blame, Caller, Change, Impact } from "./location.js";

export function describeBlame({ commit, author, time, summary, originalFile, originalLine, ai }: Blame): string[] {
  if (isUncommitted(commit)) return ["Not committed yet"];
  const agent = [ai?.tool, ai?.model].filter(Boolean).join(", ") || "no tool named";
  return [
    `${commit.slice(0, 12)} ${summary}`,
    `By ${author}, ${formatTime(time)}, as ${originalFile}:${originalLine}`,
    ...(ai
      ? [`Written ${ai.contributor === "mixed" ? "partly " : ""}by AI (${agent}), says its ${ai.source} note`]
      : []),
  ];
}

export function describeImpact(impact: Impact): string[] {
  const { name, startLine, endLine } = impact.function;
  const list = (callers: Caller[], count: number, noun: string): string[] => [
    plural(count, noun),
    ...callers.map(({ name, file, line }) => `  ${name}  ${file}:${line}`),
    ...(count > callers.length ? [`  and ${count - callers.length} more`] : []),
  ];
  return [
    `In ${name}, lines ${startLine} to ${endLine}: ${impact.risk} risk`,
    ...list(impact.direct, impact.directCount, "direct caller"),
    ...list(impact.indirect, impact.indirectCount, "indirect caller"),
    // Calls are traced by name. A test may still reach it through a framework, a registry or an operator.
    impact.tests.length > 0
      ? `Reached by ${impact.tests.join(", ")}`
      : "Whether a test reaches it is not known: a search for calls by name found none",
  ];
}

export function describeChange({ file, added, removed, functions }: Change): string {
  return `${file} (+${added} -${removed})${functions.length > 0 ? `: ${functions.join(", ")}` : ""}`;
}
