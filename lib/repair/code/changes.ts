import { gitList } from "./git.js";
import { impactOf } from "./impact.js";
import type { Change } from "./location.js";
import { enclosing, outlinesOf, qualifiedName } from "./outline.js";
import type { Tree } from "./tree.js";

const MAX_IMPACTS = 8;
const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;

/** The files and functions that differ between two trees of one repository. */
export async function changesBetween(before: Tree, after: Tree): Promise<Change[]> {
  const diff = ["diff-tree", "-r", "--no-renames", before.commit, after.commit];
  const [newer, older] = [outlinesOf(after), outlinesOf(before)];
  const changes: Change[] = [];
  let impactsLeft = MAX_IMPACTS;

  for (const file of await gitList(after.git, [...diff, "--name-only", "-z"])) {
    const patch = String(await after.git([...diff, "--unified=0", "--text", "--", `:(literal)${file}`]));
    const hunks = [...patch.matchAll(HUNK)];
    const added = hunks.flatMap(([, , , start, count]) => lineNumbers(start, count));
    const removed = hunks.flatMap(([, start, count]) => lineNumbers(start, count));
    const change: Change = { file, added: added.length, removed: removed.length, functions: [], impacts: [] };

    const sides = [
      { tree: after, outlines: newer, lines: added },
      { tree: before, outlines: older, lines: removed },
    ];
    for (const { tree, outlines, lines } of sides) {
      const outline = await outlines(file);
      for (const line of lines) {
        const definition = outline && enclosing(outline, line, "function");
        if (!definition || change.functions.includes(qualifiedName(definition))) continue;
        change.functions.push(qualifiedName(definition));
        const impact = impactsLeft-- > 0 && (await impactOf(tree, outlines, file, line));
        if (impact) change.impacts.push(impact);
      }
    }
    changes.push(change);
  }
  return changes;
}

function lineNumbers(start = "", count = "1"): number[] {
  return Array.from({ length: Number(count) }, (_, offset) => Number(start) + offset);
}
