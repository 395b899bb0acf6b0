/**
 * Scores `repair locate` and plain BM25 on bug reports: npx tsx test/bench/locate.ts BUGS.jsonl CLONES [--no-history]
 * Each line has {id, repo, commit, report, changed}. CLONES has a git repository for each, at OWNER/NAME.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import MiniSearch from "minisearch";
import { openGit } from "../../lib/repair/code/git.js";
import { locate } from "../../lib/repair/code/locate.js";
import { reportFromText } from "../../lib/repair/code/location.js";
import { outlinesOf } from "../../lib/repair/code/outline.js";
import { isProductCode } from "../../lib/repair/code/paths.js";
import { runProgram } from "../../lib/repair/code/program.js";
import { openTree } from "../../lib/repair/code/tree.js";

const TARGET = 55 / 71;
const { positionals, values } = parseArgs({ options: { "no-history": { type: "boolean" } }, allowPositionals: true });
const [bugsFile, clones] = positionals;
if (!clones) throw new Error("Usage: locate.ts BUGS.jsonl CLONES [--no-history]");

/** Textbook BM25 over the same files, with each file's path, and with names split into words. */
async function bm25(tree, report) {
  const words = (text) =>
    text
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/[a-z][a-z\d]+/g) ?? [];
  const query = words(report);
  const wanted = new Set(query);
  const index = new MiniSearch({ fields: ["text"], tokenize: words, processTerm: (term) => wanted.has(term) && term });
  const sources = await tree.readAll([...tree.modes.keys()].filter(isProductCode), Infinity);
  index.addAll([...sources].map(([id, text]) => ({ id, text: `${id}\n${text}` })));
  const scores = new Map();
  for (const { id, score } of query.flatMap((term) => index.search(term, { bm25: { k: 1.2, b: 0.75, d: 0 } })))
    scores.set(id, (scores.get(id) ?? 0) + score);
  return [...scores].sort((a, b) => b[1] - a[1]).map(([file]) => file);
}

const rows = [];
for (const line of readFileSync(bugsFile, "utf8").trim().split("\n")) {
  const { id, repo, commit, report, changed } = JSON.parse(line);
  const git = openGit(join(clones, repo), (call) => runProgram({ ...call, timeoutMs: 300_000 }), process.env);
  const withoutLog = async (args, options) => (args[0] === "log" ? Buffer.alloc(0) : git(args, options));
  const tree = await openTree(values["no-history"] ? withoutLog : git, commit);
  const rankIn = (files) => files.findIndex((file) => changed.includes(file)) + 1 || Infinity;
  const located = (await locate(tree, outlinesOf(tree), reportFromText(report))).map(({ file }) => file);
  rows.push({ repo, ours: rankIn(located), plain: rankIn(await bm25(tree, report)) });
  if (rows.at(-1).ours > 5) console.log(`${id}: ${changed[0]} is not in ${located.slice(0, 5).join(", ")}`);
}

const within = (some, method, places) => some.filter((row) => row[method] <= places).length;
const summary = (some) => ({
  reports: some.length,
  "first 1": within(some, "ours", 1),
  "first 5": within(some, "ours", 5),
  "BM25, first 1": within(some, "plain", 1),
  "BM25, first 5": within(some, "plain", 5),
});
const byRepository = rows.map(({ repo }) => [repo, summary(rows.filter((row) => row.repo === repo))]);
console.table({ ...Object.fromEntries(byRepository), all: summary(rows) });
if (within(rows, "ours", 5) < TARGET * rows.length) process.exitCode = 1;
