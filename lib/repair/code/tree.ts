import { isUtf8 } from "node:buffer";
import { type Git, gitList } from "./git.js";
import { isCode } from "./paths.js";

export interface Match {
  file: string;
  line: number;
  text: string;
}

/** The files of one commit, read from git's objects: no checkout, so no symlink is followed and no filter runs. */
export interface Tree {
  git: Git;
  commit: string;
  /** Git's mode for every path. */
  modes: ReadonlyMap<string, string>;
  /** Undefined for what is absent, not a plain file, too large or not UTF-8. */
  read(path: string): Promise<string | undefined>;
  /** Those of the files that can be read, in the order given, up to the limit on their total size. */
  readAll(paths: readonly string[], maxBytes: number): Promise<Map<string, string>>;
  /** The lines of code that hold any of the texts. */
  search(texts: readonly string[], options?: { wholeWords: boolean }): Promise<Match[]>;
}

const MAX_FILE_BYTES = 2 * 2 ** 20;

export function isPlainFile(mode: string | undefined): boolean {
  return mode?.startsWith("100") ?? false;
}

export async function openTree(git: Git, commit: string, onRead?: (path: string) => void): Promise<Tree> {
  const entries = new Map<string, { mode: string; id: string; size: number }>();
  for (const row of await gitList(git, ["ls-tree", "-r", "-l", "-z", "--full-tree", commit])) {
    const tab = row.indexOf("\t");
    const [mode = "", , id = "", size] = row.slice(0, tab).split(/ +/);
    entries.set(row.slice(tab + 1), { mode, id, size: Number(size) });
  }
  const texts = new Map<string, string | undefined>();

  const readAll: Tree["readAll"] = async (paths, maxBytes) => {
    let room = maxBytes;
    const readable = paths.flatMap((path) => {
      const entry = entries.get(path);
      if (!entry || !isPlainFile(entry.mode) || entry.size > Math.min(MAX_FILE_BYTES, room)) return [];
      room -= entry.size;
      return { path, ...entry };
    });
    const unread = readable.filter(({ path }) => !texts.has(path));
    if (unread.length > 0) {
      // Each object comes as a header line, its bytes and a newline.
      const batch = await git(["cat-file", "--batch"], { input: unread.map(({ id }) => `${id}\n`).join("") });
      let offset = 0;
      for (const { path, size } of unread) {
        const start = batch.indexOf("\n", offset) + 1;
        const bytes = batch.subarray(start, start + size);
        texts.set(path, isUtf8(bytes) ? bytes.toString() : undefined);
        offset = start + size + 1;
      }
    }
    const pairs = readable.map(({ path }) => [path, texts.get(path)] as const);
    return new Map(pairs.filter((pair): pair is [string, string] => pair[1] !== undefined));
  };

  return {
    git,
    commit,
    modes: new Map([...entries].map(([path, { mode }]) => [path, mode])),
    readAll,

    async read(path) {
      if (entries.has(path) && !texts.has(path)) onRead?.(path);
      return (await readAll([path], MAX_FILE_BYTES)).get(path);
    },

    async search(wanted, options) {
      const patterns = wanted.filter((text) => text.trim() && !/[\n\0]/.test(text));
      if (patterns.length === 0) return [];
      const flags = ["-I", "-n", "-z", "-F", "--no-color", "--no-column", "--full-name"];
      const args = ["grep", ...flags, ...(options?.wholeWords ? ["-w"] : []), "-f", "-", commit];
      const found = (await git(args, { input: patterns.join("\n"), tolerate: [1] })).toString();
      return [...found.matchAll(/[^:]+:([^\0]+)\0(\d+)\0([^\n]*)\n/gy)]
        .map(([, file = "", line, text = ""]) => ({ file, line: Number(line), text }))
        .filter(({ file }) => isCode(file));
    },
  };
}
