import { existsSync } from "node:fs";
import { readFile, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { onPath, PermanentError } from "../code/program.js";
import type { JobContext } from "./context.js";
import type { Dependency } from "./dependencies.js";

export interface Toolchains {
  /** Folders that the tests may read. */
  folders: string[];
  /** Folders to put on their PATH. */
  path: string[];
}

const PARTS = ["bin", "lib", "lib64", "include", "pyvenv.cfg"];
const PYTHON_PREFIXES = "import sys; print(sys.prefix); print(sys.base_prefix)";

/**
 * Node and Python are often installed in the home folder, by nvm, pyenv or uv. The sandbox gets their programs and
 * libraries alone: a prefix such as ~/.local also holds keys.
 */
export async function findToolchains(
  configured: readonly string[],
  dependencies: readonly Dependency[],
  home: string,
  { run, env, scratch }: JobContext,
): Promise<Toolchains> {
  for (const folder of configured) {
    if (!existsSync(folder)) throw new PermanentError(`The toolchain folder ${folder} does not exist.`);
    if (join(home, "/").startsWith(join(await realpath(folder), "/")))
      throw new PermanentError(`The toolchain folder ${folder} would show the tests the whole home folder.`);
  }

  const node = onPath("node", env).find((path) => !path.includes("/shims/"));
  const python = await run(
    { program: "python3", args: ["-I", "-c", PYTHON_PREFIXES], env, cwd: scratch, capture: true },
    "python3 (to find where it is installed)",
  ).catch(() => undefined);
  const prefixes = [
    ...(await Promise.all(dependencies.map(({ source }) => basePython(source)))).flat(),
    ...(python?.exitCode === 0 ? String(python.stdout).trim().split("\n") : []),
    dirname(dirname(await realpath(node ?? process.execPath))),
  ].filter((prefix, index, all) => !/^\/(usr)?$/.test(prefix) && all.indexOf(prefix) === index);

  return {
    folders: [...configured, ...prefixes.flatMap((prefix) => PARTS.map((part) => join(prefix, part)))],
    path: [...configured.flatMap((it) => [join(it, "bin"), it]), ...prefixes.map((it) => join(it, "bin"))],
  };
}

/** The Python that a virtual environment was made from. */
async function basePython(folder: string): Promise<string[]> {
  const settings = await readFile(join(folder, "pyvenv.cfg"), "utf8").catch(() => "");
  const bin = /^home *= *(\/.+)$/m.exec(settings)?.[1];
  return bin ? [dirname(bin.trim())] : [];
}
