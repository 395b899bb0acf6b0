import { existsSync } from "node:fs";
import { cp, lstat, mkdir, readdir, readlink, symlink } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { gitList } from "../code/git.js";
import type { Tree } from "../code/tree.js";
import type { Folder } from "./snapshot.js";

/** Something that the tests need and git doesn't hold. */
export interface Dependency {
  source: string;
  /** Its place in the repository. */
  path: string;
  /** Packages are large, and are mounted read-only. Anything else that an install made is copied. */
  kind: "node_modules" | "virtualenv" | "generated";
}

const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|setup\.py|requirements[^/]*\.txt)$/;
/** Test runners write here, so each run gets its own. */
const CACHES = /^\.(vite|vite-temp|vitest|cache|tmp)$/;

/** What a developer has already installed. Nothing else is taken from their folder: not .env, for one. */
export function installedIn(repository: string, tree: Tree): Dependency[] {
  const projects = new Set([".", ...[...tree.modes.keys()].filter((path) => MANIFEST.test(path)).map(dirname)]);
  return [...projects]
    .flatMap((project) => ["node_modules", ".venv", "venv"].map((name) => join(project, name)))
    .map((path) => ({ source: join(repository, path), path, kind: kindOf(join(repository, path)) }))
    .filter(({ source, kind }) => kind !== "generated" && existsSync(source));
}

/** What an install command left in its folder. */
export async function madeIn(folder: Folder): Promise<Dependency[]> {
  const made: Dependency[] = [];
  for (const entry of await gitList(folder.git, ["ls-files", "--others", "--directory", "-z"])) {
    const path = entry.replace(/\/$/, "");
    const source = join(folder.path, path);
    const stats = await lstat(source);
    // Compiled Python would hide an edit made within the same second.
    if (basename(path) === "__pycache__") continue;
    // A link is copied as a link: out here, it could lead anywhere.
    made.push({ source, path, kind: stats.isDirectory() ? kindOf(source) : "generated" });
  }
  return made;
}

function kindOf(source: string): Dependency["kind"] {
  if (basename(source) === "node_modules") return "node_modules";
  return existsSync(join(source, "pyvenv.cfg")) ? "virtualenv" : "generated";
}

/** As a shell in that directory would find them: its own first, then its parents', then other projects'. */
export function programFolders(dependencies: readonly Dependency[], directory: string): string[] {
  const folders = { node_modules: ".bin", virtualenv: "bin" };
  const nearness = ({ path }: Dependency): number =>
    relative(dirname(path), directory).startsWith("..") ? 0 : path.split("/").length;
  return dependencies
    .toSorted((a, b) => nearness(b) - nearness(a))
    .flatMap(({ path, kind }) => (kind === "generated" ? [] : join(path, folders[kind])));
}

/** Puts the dependencies in a folder, and returns those that are still to be mounted there. */
export async function placeDependencies(folder: string, dependencies: readonly Dependency[]): Promise<Dependency[]> {
  const mounts: Dependency[] = [];
  for (const dependency of dependencies) {
    const { source, path, kind } = dependency;
    const target = join(folder, path);
    if (await lstat(target).catch(() => undefined)) continue;
    if (kind === "generated") await cp(source, target, { recursive: true, verbatimSymlinks: true });
    if (kind === "virtualenv") mounts.push(dependency);
    if (kind === "node_modules") mounts.push(...(await placePackages(folder, dependency)));
  }
  return mounts;
}

/** Package by package, so that the folder itself is writable and a workspace's links lead to the patched code. */
async function placePackages(folder: string, { source, path, kind }: Dependency): Promise<Dependency[]> {
  const mounts: Dependency[] = [];
  await mkdir(join(folder, path));
  for (const entry of await readdir(source, { withFileTypes: true })) {
    const inner = { source: join(source, entry.name), path: join(path, entry.name), kind };
    if (entry.isSymbolicLink()) await symlink(await readlink(inner.source), join(folder, inner.path));
    else if (await isWorkspaceScope(inner.source)) mounts.push(...(await placePackages(folder, inner)));
    else if (!CACHES.test(entry.name)) mounts.push(inner);
  }
  return mounts;
}

async function isWorkspaceScope(folder: string): Promise<boolean> {
  if (!basename(folder).startsWith("@")) return false;
  return (await readdir(folder, { withFileTypes: true })).some((entry) => entry.isSymbolicLink());
}
