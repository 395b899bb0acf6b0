import { posix } from "node:path";
import * as z from "zod";
import type { Redactor } from "../../redaction/redact.js";
import type { Place } from "./frames.js";
import type { Location } from "./location.js";
import { isCode, isProductCode, isTest, withoutExtension } from "./paths.js";
import { redactSource } from "./redact-source.js";
import type { Tree } from "./tree.js";

/** All of the repository that the fixer gets, redacted: it has no git and no token. */
export const briefingSchema = z.object({
  modes: z.array(z.tuple([z.string(), z.string()])),
  /** What the model is shown at the start. */
  excerpts: z.array(z.object({ file: z.string(), startLine: z.number(), text: z.string(), isWhole: z.boolean() })),
  /** What it may search and read, the likeliest first. */
  sources: z.array(z.object({ file: z.string(), text: z.string(), isRedacted: z.boolean() })).default([]),
});
export type Briefing = z.output<typeof briefingSchema>;

/** Every turn sends the excerpts again, so they are short. */
const MAIN_CHARACTERS = 12_000;
const OTHER_CHARACTERS = 2500;
const SHOWN_CANDIDATES = 5;
/** The workflow function holds it all in memory. */
const MAX_SOURCE_BYTES = 24 * 2 ** 20;

/** Excerpts of the likeliest files, of a caller, and of one test to show how tests are written here. */
export async function brief(
  tree: Tree,
  location: Location,
  candidates: readonly Place[],
  redact: Redactor,
): Promise<Briefing> {
  const example = location.impact?.tests[0] ?? nearestTest(tree, location.file);
  const places = [
    ...candidates.slice(0, SHOWN_CANDIDATES),
    ...(location.impact?.direct.slice(0, 1) ?? []),
    ...(example ? [{ file: example, line: 1 }] : []),
  ];
  // Only code is passed on: secrets are mostly in settings and data, where they are harder to recognise.
  const code = nearestFirst([...tree.modes.keys()].filter(isCode), location.file);
  const paths = [...[...candidates, ...places].map(({ file }) => file), ...code.filter(isProductCode), ...code];

  const sources: Briefing["sources"] = [];
  for (const [file, original] of await tree.readAll([...new Set(paths)], MAX_SOURCE_BYTES)) {
    const text = await redactSource(file, original, redact);
    sources.push({ file, text, isRedacted: text !== original });
  }
  const excerpts = places.flatMap(({ file, line }, index) => {
    const source = sources.find((it) => it.file === file);
    if (!source || places.findIndex((it) => it.file === file) < index) return [];
    return { file, ...around(source.text, line, index === 0 ? MAIN_CHARACTERS : OTHER_CHARACTERS) };
  });
  return { modes: [...tree.modes], excerpts, sources };
}

function nearestTest(tree: Tree, file: string): string | undefined {
  const stem = posix.basename(withoutExtension(file));
  const tests = nearestFirst([...tree.modes.keys()], file).filter(
    (path) => isCode(path) && isTest(path) && path.endsWith(".py") === file.endsWith(".py"),
  );
  // Test folders hold fixtures too.
  const named = tests.filter((path) => /test|spec/i.test(posix.basename(path)) && !path.endsWith("conftest.py"));
  return named.find((path) => posix.basename(path).includes(stem)) ?? named[0] ?? tests[0];
}

/** In a monorepo, this puts the file's own project first. */
function nearestFirst(paths: readonly string[], file: string): string[] {
  const folders = file.split("/");
  const sharedFolders = (path: string): number => path.split("/").findIndex((part, index) => part !== folders[index]);
  return paths.toSorted((a, b) => sharedFolders(b) - sharedFolders(a));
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
