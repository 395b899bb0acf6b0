import { type Document, isNode, LineCounter, parseDocument, visit } from "yaml";
import { readTextFile, unreadable } from "./files.js";
import { UsageError } from "./problems.js";

const MAX_BYTES = 2 ** 20;
const MAX_DEPTH = 32;

/** Reads YAML, and so JSON too. A key with nothing after it counts as left out. */
export function readYamlFile(path: string): unknown {
  const text = withoutPasteMarks(readTextFile(path, MAX_BYTES), path);
  const lineCounter = new LineCounter();
  // The parser's pretty errors quote the line, which may hold a secret.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const mistake = firstMistake(document);
  if (mistake) {
    const { line, col } = lineCounter.linePos(mistake.at);
    throw new UsageError(`${path} is not valid YAML at line ${line}, column ${col}: ${mistake.message}`);
  }
  try {
    return withoutEmptyKeys(document.toJS(), 0) ?? {};
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** What comes along from a web page or an editor. Every line keeps its number. */
function withoutPasteMarks(text: string, path: string): string {
  const plain = text
    .replace(/^```\w*$/gm, "")
    .replace(/^[ \u00A0]*(?:-[ \u00A0]+)?(?:[\w$-]+:[ \u00A0]+)?/gm, (start) => start.replaceAll("\u00A0", " "));
  return /\.jsonc?$/i.test(path) ? plain.replace(/^[ \t]*\/\/.*/gm, "") : plain;
}

function firstMistake(document: Document): { at: number; message: string } | undefined {
  const [error] = document.errors;
  if (error?.code === "MULTIPLE_DOCS") return { at: error.pos[0], message: "--- begins a second document" };
  // Where a message quotes the file, it does so after a colon.
  if (error) return { at: error.pos[0], message: error.message.replace(/(?<=\S): .*/s, "") };

  const mistakes: { at: number; message: string }[] = [];
  const anchors = new Set<string | undefined>();
  visit(document, {
    Value: (_, { anchor }) => void anchors.add(anchor),
    Alias(_, alias) {
      if (!anchors.has(alias.source))
        mistakes.push({ at: alias.range?.[0] ?? 0, message: "text that begins with * needs quotes" });
    },
    // YAML reads { threshold:0.3 } as one key with no value, which would pass for left out.
    Pair(_, { key, value }) {
      const at = (isNode(key) && key.range?.[0]) || 0;
      if (value === null) mistakes.push({ at, message: "expected key: value, with a space after the colon" });
    },
  });
  return mistakes[0];
}

function withoutEmptyKeys(value: unknown, depth: number): unknown {
  if (depth > MAX_DEPTH) throw new Error(`it nests deeper than the limit of ${MAX_DEPTH} levels.`);
  if (Array.isArray(value)) return value.map((element) => withoutEmptyKeys(element, depth + 1));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, entry]) =>
      entry === null ? [] : [[key, withoutEmptyKeys(entry, depth + 1)]],
    ),
  );
}
