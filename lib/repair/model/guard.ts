import { posix } from "node:path";
import { matchesGlob } from "../../text/glob.js";
import { isBesideSource, isCode, isDependency, isTest } from "../code/paths.js";
import { isPlainFile } from "../code/tree.js";
import type { Draft } from "./proposal.js";

export interface Refusal {
  /** What is forbidden is a security event. The rest is a mistake. */
  isForbidden: boolean;
  reason: string;
}

/** Matched against the path in lower case, since macOS and Windows don't tell the cases apart. */
const FORBIDDEN: readonly (readonly [string, RegExp])[] = [
  ["is git's own", /(^|\/)\.git(\/|$|attributes|modules)/],
  [
    "is part of CI or the build",
    /^ci\/|(^|\/)(\.(github|gitlab|circleci|buildkite|ci)\b|(jenkinsfile|dockerfile|containerfile|earthfile)[^/]*$|((gnu)?makefile|justfile|codeowners)$|(buildspec|appspec|cloudbuild|azure-pipelines|bitbucket-pipelines|appveyor|codecov|taskfile|action|(docker-)?compose)[^/]*\.(ya?ml|json)$)/,
  ],
  ["is a hidden file, where tools keep their settings", /(^|\/)\./],
  [
    "is a lockfile",
    /([.-]lock(\.(json|ya?ml|toml|hcl))?|\.lockb|\.lockfile|shrinkwrap\.json|(^|\/)go\.sum)$|(^|\/)pylock\./,
  ],
  [
    "decides which dependencies are installed",
    /(^|\/)(package\.json|pnpm-workspace\.yaml|deno\.jsonc?|pyproject\.toml|setup\.(py|cfg)|pipfile|(requirements|constraints)[^.]*\.(txt|in)|go\.mod|cargo\.toml|gemfile|composer\.json|pom\.xml|[^/]*\.gradle(\.kts)?)$/,
  ],
  [
    "decides how tests run",
    /(^|\/)(conftest\.py|noxfile\.py|(site|user)customize\.py|(pytest|tox)\.(ini|toml)|bunfig\.toml|phpunit\.xml[^/]*|[^/]*\.pth|[jt]sconfig[^/]*\.json|setup-?tests?\.\w+|(vitest|vite|jest|babel|karma|playwright|cypress|ava|nyc|mocha)[.-](config|conf|workspace|setup|projects|preset)[^/]*)$|^(src\/)?(_?pytest|pluggy|unittest|coverage)(\.py$|\/)/,
  ],
];

const INFRASTRUCTURE_FOLDER =
  /(^|\/)(deploy(s|ments?)?|infra(structure)?|(dev|git)?ops|terraform|pulumi|cdk|cloudformation|ansible|k8s|kubernetes|kustomize|helm|docker)\//;
const INFRASTRUCTURE_FILE =
  /\.(tf|tfvars|hcl|bicep)$|(^|\/)(charts|manifests)\/.*\.(ya?ml|tpl)$|(^|\/)(procfile|(deploy|entrypoint)[^/]*\.sh|serverless\.\w+|(cdk|vercel)\.json|(fly|netlify|wrangler|samconfig)\.toml|(template|kustomization|skaffold|pulumi[^/]*)\.ya?ml)$/;

/**
 * Whether a proposal may be applied. The model read untrusted text, so nothing that it says is taken on trust:
 * the fixer asks this, and so does every job that applies edits.
 */
export function refusalOf(
  { test, edits }: Draft,
  modes: ReadonlyMap<string, string>,
  protect: readonly string[],
): Refusal | undefined {
  const spellings = new Map([...modes.keys()].flatMap(lineage).map((path) => [fold(path), path]));
  const edited = edits.map(({ path }) => path);

  const trespass = (path: string, isReproduction: boolean): string | undefined => {
    const problem = malformed(path) ?? offLimits(path, protect, modes) ?? detour(path, modes, spellings);
    if (problem) return problem;
    if (isReproduction) return modes.has(path) ? "exists, and the reproduction must be a new file" : undefined;
    return path !== test?.path && (isTest(path) || isTest(fold(path))) ? "belongs to the existing tests" : undefined;
  };
  const mistake = (path: string, isReproduction: boolean): string | undefined => {
    if (isReproduction) return isCode(path) && isTest(path) ? undefined : "is not named as a test file is";
    if (test && fold(path) === fold(test.path)) return "is the reproduction, which must be the same before and after";
    if (modes.has(path)) return undefined;
    // A new top-level module or package could stand in for one that the test runner imports.
    const isBeside = spellings.has(fold(posix.dirname(path)));
    return isBeside && isCode(path) ? undefined : "does not exist, and a new file must be code in an existing folder";
  };

  for (const check of [trespass, mistake]) {
    for (const [index, path] of [...(test ? [test.path] : []), ...edited].entries()) {
      const problem = check(path, test !== undefined && index === 0);
      if (problem) return { isForbidden: check === trespass, reason: `${JSON.stringify(path)} ${problem}.` };
    }
  }
  return undefined;
}

export function forbiddenEdit({ reason }: Refusal): { type: "security"; severity: "high"; message: string } {
  return { type: "security", severity: "high", message: `Refused a forbidden edit: ${reason}` };
}

function malformed(path: string): string | undefined {
  const folded = fold(path);
  if (/^([/~]|[a-z]:)|\\|(^|\/)\.\.(\/|$)/.test(folded)) return "leads outside the repository";
  // Some file systems drop invisible characters and trailing dots, and read GIT~1 as .git.
  const isOdd = /[\p{C}\p{DI}:*?"<>|]|~\d|(^|\/)([- /]|$)|[. ](\/|$)/u.test(folded);
  return isOdd ? "is not a plain relative path" : undefined;
}

function offLimits(path: string, protect: readonly string[], modes: ReadonlyMap<string, string>): string | undefined {
  const folded = fold(path);
  const rule = FORBIDDEN.find(([, pattern]) => pattern.test(folded));
  if (rule) return rule[0];
  if (isDependency(folded)) return "belongs to a dependency";
  if (protect.some((glob) => !glob.startsWith("!") && covers(glob, folded))) return "is protected";
  const isExempt = protect.some((glob) => glob.startsWith("!") && covers(glob.slice(1), folded));
  return !isExempt && isInfrastructure(path, modes) ? "is part of the deployment or infrastructure" : undefined;
}

/** As in .gitignore, a pattern may match a folder above the file, or start at any depth. */
function covers(glob: string, path: string): boolean {
  const pattern = fold(glob).replace(/^\.?\/|^\*\*\/|\/$/g, "");
  return lineage(path).some((part) => matchesGlob(pattern, part) || matchesGlob(`*/${pattern}`, part));
}

/** Inside src/, a Python package or the tests, code in a folder such as infrastructure/ is a layer of the application. */
function isInfrastructure(path: string, modes: ReadonlyMap<string, string>): boolean {
  const folded = fold(path);
  if (INFRASTRUCTURE_FILE.test(folded)) return true;
  const start = folded.search(INFRASTRUCTURE_FOLDER);
  if (start < 0) return false;
  const parent = path.slice(0, start);
  const isLayer =
    modes.has(`${parent}/__init__.py`) || isTest(`${parent}/`) || !isBesideSource(INFRASTRUCTURE_FOLDER, folded);
  return !(isLayer && isCode(folded));
}

function detour(
  path: string,
  modes: ReadonlyMap<string, string>,
  spellings: ReadonlyMap<string, string>,
): string | undefined {
  for (const part of lineage(path)) {
    const mode = modes.get(part);
    const existing = spellings.get(fold(part));
    if (mode !== undefined && !isPlainFile(mode)) return "goes through a symbolic link or a submodule";
    if (mode === undefined && existing !== undefined && existing !== part) return `is another spelling of ${existing}`;
    if (existing !== undefined && (mode !== undefined) !== (part === path)) return "confuses a file with a folder";
  }
  return undefined;
}

/** "a/b/c" gives "a", "a/b" and "a/b/c". */
function lineage(path: string): string[] {
  return path.split("/").map((_, index, parts) => parts.slice(0, index + 1).join("/"));
}

function fold(path: string): string {
  return path.normalize("NFKC").toLowerCase();
}
