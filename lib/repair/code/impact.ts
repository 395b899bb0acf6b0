import { posix } from "node:path";
import type { Caller, Impact } from "./location.js";
import { type Call, type Definition, enclosing, type Outline, type Outlines, qualifiedName } from "./outline.js";
import { isTest, withoutExtension } from "./paths.js";
import type { Tree } from "./tree.js";

interface Callee {
  file: string;
  definition: Definition;
}

const MAX_LISTED = 20;
/** Past this many callers the risk is high whatever else is found, so the search stops. */
const MAX_CALLERS = 200;

/** The function around a line, and all that calls it, level by level. */
export async function impactOf(
  tree: Tree,
  outlines: Outlines,
  file: string,
  line: number,
): Promise<Impact | undefined> {
  const outline = await outlines(file);
  const definition = outline && enclosing(outline, line, "function");
  if (!definition) return undefined;

  const levels: Caller[][] = [];
  const tests = new Set<string>();
  const seen = new Set<Definition | string>([definition]);
  let callees: Callee[] = [{ file, definition }];
  while (callees.length > 0 && seen.size <= MAX_CALLERS) {
    const level: Caller[] = [];
    const next: Callee[] = [];
    for (const { file, line, within } of await callsTo(tree, outlines, callees)) {
      if (isTest(file)) {
        tests.add(file);
      } else if (!seen.has(within ?? file)) {
        seen.add(within ?? file);
        level.push({ name: within ? qualifiedName(within) : "(top level)", file, line });
        if (within) next.push({ file, definition: within });
      }
    }
    levels.push(level);
    callees = next;
  }

  const [direct = [], ...further] = levels;
  const indirect = further.flat();
  return {
    function: { name: qualifiedName(definition), startLine: definition.startLine, endLine: definition.endLine },
    direct: direct.slice(0, MAX_LISTED),
    indirect: indirect.slice(0, MAX_LISTED),
    directCount: direct.length,
    indirectCount: indirect.length,
    tests: [...tests].slice(0, MAX_LISTED),
    risk: riskOf(direct.length + indirect.length, tests.size > 0),
  };
}

/** A change for which no test was found is as risky as one with twice the callers. */
function riskOf(callers: number, isTested: boolean): Impact["risk"] {
  const reach = isTested ? callers : callers * 2;
  if (reach > 10) return "high";
  return reach > 3 ? "medium" : "low";
}

async function callsTo(tree: Tree, outlines: Outlines, callees: Callee[]): Promise<(Call & { file: string })[]> {
  // A default export may be imported under any name, but the import still names its file.
  const words = callees.flatMap(({ file, definition }) => [
    calledAs(definition).name,
    ...(definition.isDefaultExport ? [posix.basename(moduleOf(file))] : []),
  ]);
  const files = new Set((await tree.search(words, { wholeWords: true })).map(({ file }) => file));
  const found: (Call & { file: string })[] = [];
  for (const file of files) {
    const kin = callees.filter((callee) => callee.file.endsWith(".py") === file.endsWith(".py"));
    const outline = kin.length > 0 ? await outlines(file) : undefined;
    if (!outline) continue;
    const matchers = kin.map((callee) => callMatcher(callee, file, outline));
    for (const call of outline.calls) if (matchers.some((matches) => matches(call))) found.push({ ...call, file });
  }
  return found;
}

function calledAs({ name, owner }: Definition): { name: string; isMethod: boolean } {
  const isConstructor = name === "__init__" || name === "constructor";
  return owner && isConstructor ? { name: owner, isMethod: false } : { name, isMethod: owner !== undefined };
}

/** Functions are followed through imports. Without types, a method can only be matched by its name. */
function callMatcher(callee: Callee, file: string, outline: Outline): (call: Call) => boolean {
  const { definition } = callee;
  const { name, isMethod } = calledAs(definition);
  const isSameFile = file === callee.file;

  if (isMethod) {
    const overriders = outline.definitions.filter((it) => it !== definition && it.name === name).map((it) => it.owner);
    return (call) =>
      call.name === name &&
      call.receiver !== undefined &&
      !(/^(self|cls|this)$/.test(call.receiver) && overriders.includes(call.within?.owner));
  }

  const names = new Set(isSameFile ? [name] : []);
  const modules = new Set<string>();
  for (const { module, name: imported, as } of definition.isLocal ? [] : outline.imports) {
    const isOurs = leadsTo(module, file, callee.file);
    if (isOurs && as === "*") names.add(name);
    else if (isOurs && (imported === name || (imported === "default" && definition.isDefaultExport))) names.add(as);
    else if (
      imported === undefined || imported === "default" ? isOurs : leadsTo(`${module}/${imported}`, file, callee.file)
    )
      modules.add(as);
  }
  return (call) =>
    call.receiver === undefined ? names.has(call.name) : call.name === name && modules.has(call.receiver);
}

/** True when an import names the file, or a package around it, which may export its names again. */
function leadsTo(module: string, importer: string, file: string): boolean {
  const target = `/${moduleOf(file)}/`;
  if (module.startsWith("."))
    return target.startsWith(posix.join("/", moduleOf(posix.join(importer, "..", module)), "/"));
  // Python's search path, a path alias or a workspace decides where this starts, so it may start anywhere.
  return target.includes(`/${moduleOf(module.replace(/^[@~#][\w-]*\//, ""))}/`);
}

function moduleOf(path: string): string {
  return withoutExtension(path).replace(/(^|\/)(index|__init__)$/, "");
}
