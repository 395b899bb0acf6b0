import { posix } from "node:path";
import * as z from "zod";
import type { Redactor } from "../../redaction/redact.js";
import type { Place } from "./frames.js";
import type { Location } from "./location.js";
import { isCode, isTest, withoutExtension } from "./paths.js";
import { redactSource } from "./redact-source.js";
import type { Tree } from "./tree.js";

/** All of the repository that the fixer gets: it has no git and no token. */
export const briefingSchema = z.object({
  modes: z.array(z.tuple([z.string(), z.string()])),
  excerpts: z.array(
    z.object({
      file: z.string(),
      startLine: z.number(),
      text: z.string(),
      isWhole: z.boolean(),
      isRedacted: z.boolean(),
    }),
  ),
});
export type Briefing = z.output<typeof briefingSchema>;

const MAIN_CHARACTERS = 24_000;
const OTHER_CHARACTERS = 5000;
const MAX_OTHERS = 4;

/** The located code, what leads to it, and one test to show how tests are written here. */
export async function brief(
  tree: Tree,
  location: Location,
  related: readonly Place[],
  redact: Redactor,
): Promise<Briefing> {
  const callers = [...related, ...(location.impact?.direct ?? [])];
  const example = location.impact?.tests[0] ?? nearestTest(tree, location.file);
  const places = [location, ...callers.slice(0, MAX_OTHERS), ...(example ? [{ file: example, line: 1 }] : [])];

  const excerpts: Briefing["excerpts"] = [];
  for (const { file, line } of places) {
    const text = excerpts.some((it) => it.file === file) ? undefined : await tree.read(file);
    if (text === undefined) continue;
    const safe = await redactSource(file, text, redact);
    const size = file === location.file ? MAIN_CHARACTERS : OTHER_CHARACTERS;
    excerpts.push({ file, ...around(safe, line, size), isRedacted: safe !== text });
  }
  return { modes: [...tree.modes], excerpts };
}

function nearestTest(tree: Tree, file: string): string | undefined {
  const stem = posix.basename(withoutExtension(file));
  const tests = [...tree.modes.keys()].filter(
    (path) => isCode(path) && isTest(posix.basename(path)) && path.endsWith(".py") === file.endsWith(".py"),
  );
  return tests.find((path) => posix.basename(path).includes(stem)) ?? tests[0];
}

function around(text: string, line: number, size: number): { startLine: number; text: string; isWhole: boolean } {
  if (text.length <= size) return { startLine: 1, text, isWhole: true };
  const lines = text.split("\n");
  let start = line - 1;
  let end = line;
  let room = size - (lines[start]?.length ?? 0);
  const take = (next: string | undefined): boolean => {
    if (next === undefined || next.length >= room) return false;
    room -= next.length + 1;
    return true;
  };
  for (let grew = true; grew; ) {
    const up = take(lines[start - 1]);
    const down = take(lines[end]);
    if (up) start--;
    if (down) end++;
    grew = up || down;
  }
  return { startLine: start + 1, text: lines.slice(start, end).join("\n").slice(0, size), isWhole: false };
}
