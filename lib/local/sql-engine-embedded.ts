import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { PGlite, PGliteOptions } from "@electric-sql/pglite";
import manifest from "../../package.json" with { type: "json" };
import type { SqlEngine, SqlSession } from "./sql-engine.js";

// Node has this global, but only the browser's type library declares it.
declare const WebAssembly: { compile(bytes: Uint8Array): Promise<NonNullable<PGliteOptions["pgliteWasmModule"]>> };

/** An empty PostgreSQL in this process's memory. It has one connection, so its users take turns. */
export async function embeddedEngine(): Promise<SqlEngine> {
  const database = await start();
  await database.exec("SET TIME ZONE 'UTC'");
  const parsers = Object.fromEntries(Object.keys(database.parsers).map((type) => [type, (text: string) => text]));

  let queue = Promise.resolve();
  const takeTurn = (): Promise<() => void> =>
    new Promise((begin) => {
      queue = queue.then(() => new Promise<void>((end) => begin(end)));
    });
  const inTurn = async <Result>(work: () => Promise<Result>): Promise<Result> => {
    const end = await takeTurn();
    return work().finally(end);
  };

  return {
    query: (sql, parameters) => inTurn(() => database.query<Record<string, unknown>>(sql, parameters)),
    async exec(sql) {
      await inTurn(() => database.exec(sql));
    },
    async connect(): Promise<SqlSession> {
      const end = await takeTurn();
      return {
        async run(sql, parameters = []) {
          const result = await database.query<(string | null)[]>(sql, parameters, { rowMode: "array", parsers });
          const columns = result.fields.map(({ name, dataTypeID }) => ({ name, typeId: dataTypeID }));
          return { columns, rows: result.rows, updated: result.affectedRows ?? 0 };
        },
        release: () => end(),
      };
    },
    close: () => inTurn(() => database.close()),
  };
}

/** Creating a database takes seconds and loading one a fraction of that, so the first one is kept in the user's cache. */
async function start(): Promise<PGlite> {
  const { PGlite } = await import("@electric-sql/pglite");
  const build = await compressedBuild();
  try {
    return await PGlite.create({ ...build, loadDataDir: new Blob([await readFile(snapshotFile())]) });
  } catch {
    // Missing or damaged: it is written again below.
  }
  const database = await PGlite.create(build);
  // Without a cache, the next start is only slower.
  await saveSnapshot(database).catch(() => undefined);
  return database;
}

/** The CLI's bundle has PostgreSQL beside it, compressed to a third. Run from source, PGlite finds its own files. */
async function compressedBuild(): Promise<PGliteOptions> {
  const locate = (name: string): URL => new URL(`${name}.gz`, import.meta.url);
  if (!existsSync(locate("pglite.wasm"))) return {};
  const read = async (name: string): Promise<Buffer> => promisify(gunzip)(await readFile(locate(name)));
  const [pgliteWasmModule, initdbWasmModule, data] = await Promise.all([
    read("pglite.wasm").then(WebAssembly.compile),
    read("initdb.wasm").then(WebAssembly.compile),
    read("pglite.data"),
  ]);
  return { pgliteWasmModule, initdbWasmModule, fsBundle: new Blob([data]) };
}

/** Named after PGlite's version, because a data directory fits only the PostgreSQL that made it. */
function snapshotFile(): string {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  return join(cache, "blockwatch", `pglite-${manifest.devDependencies["@electric-sql/pglite"]}.tar`);
}

async function saveSnapshot(database: PGlite): Promise<void> {
  const file = snapshotFile();
  const draft = `${file}.${randomUUID()}`;
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(draft, new Uint8Array(await (await database.dumpDataDir("none")).arrayBuffer()));
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}
