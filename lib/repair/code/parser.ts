import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";

export type SyntaxNode = TreeSitter.Node;
export type Grammar = "python" | "javascript" | "typescript" | "tsx";

export function grammarOf(path: string): Grammar | undefined {
  if (path.endsWith(".py")) return "python";
  if (path.endsWith(".tsx")) return "tsx";
  if (/\.[cm]?ts$/.test(path)) return "typescript";
  return /\.[cm]?jsx?$/.test(path) ? "javascript" : undefined;
}

let runtime: ReturnType<typeof loadRuntime> | undefined;
const parsers = new Map<Grammar, Promise<TreeSitter.Parser>>();

/** The syntax tree lives in WebAssembly memory, so it is valid only inside `read`. */
export async function withSyntax<Result>(
  grammar: Grammar,
  text: string,
  read: (root: SyntaxNode) => Result,
): Promise<Result> {
  const parser = parsers.get(grammar) ?? loadParser(grammar);
  parsers.set(grammar, parser);
  const tree = (await parser).parse(text);
  if (!tree) throw new Error(`The ${grammar} parser gave up.`);
  try {
    return read(tree.rootNode);
  } finally {
    tree.delete();
  }
}

async function loadParser(grammar: Grammar): Promise<TreeSitter.Parser> {
  runtime ??= loadRuntime();
  const { folder, treeSitter } = await runtime;
  const language = await treeSitter.Language.load(join(folder, `tree-sitter-${grammar}.wasm`));
  return new treeSitter.Parser().setLanguage(language);
}

/** The bundles run without node_modules. The job has the parser in a folder beside it, and the CLI uses the job's. */
async function loadRuntime(): Promise<{ folder: string; treeSitter: typeof TreeSitter }> {
  const load = createRequire(import.meta.url);
  const here = dirname(fileURLToPath(import.meta.url));
  const bundled = ["wasm", "../repair-job/wasm"].map((folder) => join(here, folder, "tree-sitter.cjs"));
  const entry = bundled.find(existsSync) ?? load.resolve("@vscode/tree-sitter-wasm");
  const folder = dirname(entry);
  const treeSitter: typeof TreeSitter = load(entry);
  await treeSitter.Parser.init({ locateFile: (name: string) => join(folder, name) });
  return { folder, treeSitter };
}
