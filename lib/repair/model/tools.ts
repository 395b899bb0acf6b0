/** The tools that need only the briefing. Its text is already redacted, so a search cannot probe for a secret. */
import { formatCount } from "../../text/numbers.js";
import type { Briefing } from "../code/briefing.js";

const MAX_MATCHES = 40;
const MAX_MATCHES_PER_FILE = 8;
const MAX_MATCH_LENGTH = 200;
const MAX_LINES = 200;
const MAX_CHARACTERS = 12_000;
const MAX_ENTRIES = 100;

/** Plain text, ignoring case, in the code's paths and lines. */
export function search({ sources }: Briefing, text: string, under = ""): string {
  const wanted = text.toLowerCase();
  const byFile = sources
    .filter(({ file }) => file.startsWith(under))
    .map(({ file, text }) => [
      ...(file.toLowerCase().includes(wanted) ? [file] : []),
      ...text.split("\n").flatMap((line, index) => {
        if (!line.toLowerCase().includes(wanted)) return [];
        return `${file}:${index + 1}: ${line.trim().slice(0, MAX_MATCH_LENGTH)}`;
      }),
    ]);
  const total = byFile.reduce((sum, { length }) => sum + length, 0);
  const isCrowded = total > MAX_MATCHES && byFile.filter(({ length }) => length > 0).length > 1;
  const shown = byFile
    .flatMap((it) => it.slice(0, isCrowded ? MAX_MATCHES_PER_FILE : MAX_MATCHES))
    .slice(0, MAX_MATCHES);
  if (total === 0) return "Nothing matches. The text is not a regular expression, and must be within one line.";
  const rest =
    total > shown.length ? [`And ${formatCount(total - shown.length)} more. Narrow the text or the path.`] : [];
  return [...shown, ...rest].join("\n");
}

/** Part of a file, or the names in a folder. Lines are not numbered, so that they can be copied into an edit. */
export function read({ sources, modes }: Briefing, path: string, line = 1): string {
  const lines = sources.find(({ file }) => file === path)?.text.split("\n");
  if (lines) {
    if (line > lines.length) return `${path} has only ${lines.length} lines.`;
    const text = lines
      .slice(line - 1, line - 1 + MAX_LINES)
      .join("\n")
      .slice(0, MAX_CHARACTERS);
    return `${path}, lines ${line} to ${line - 1 + text.split("\n").length} of ${lines.length}\n${text}`;
  }
  if (modes.some(([file]) => file === path)) return `${path} cannot be read: only source code can, up to a size.`;
  const prefix = path === "." ? "" : path.replace(/\/?$/, "/");
  const inside = modes.filter(([file]) => file.startsWith(prefix));
  const names = [...new Set(inside.map(([file]) => file.slice(prefix.length).replace(/\/.*/s, "/")))];
  if (names.length === 0) return `There is no file or folder ${path}.`;
  return [...names.slice(0, MAX_ENTRIES), ...(names.length > MAX_ENTRIES ? ["And more. Search for a name."] : [])].join(
    "\n",
  );
}
