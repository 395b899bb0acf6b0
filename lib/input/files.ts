import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import iconv from "iconv-lite";
import { chardet } from "jschardet";
import { formatCount } from "../text/numbers.js";
import { UsageError } from "./problems.js";

const ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "windows-1252"];

/** Reads a file as people really save it: UTF-8, UTF-16 or Windows-1252, any line ending. "-" is standard input. */
export function readTextFile(path: string, maxBytes: number): string {
  const tooLarge = new UsageError(`${path} is larger than the limit of ${formatCount(maxBytes / 2 ** 20)} MiB.`);
  let bytes: Buffer;
  try {
    if (path !== "-" && statSync(path).size > maxBytes) throw tooLarge;
    bytes = readFileSync(path === "-" ? 0 : path);
  } catch (error) {
    throw error === tooLarge ? error : unreadable(path, error);
  }
  if (bytes.length > maxBytes) throw tooLarge;
  // The detector names no encoding for text that begins like a binary file, such as "BMW".
  const { encoding } = chardet.detect(bytes, { includeEncodings: ENCODINGS, maxBytes });
  // A byte order mark can also begin a later line, where files were joined.
  return iconv
    .decode(bytes, encoding ?? "utf-8")
    .replace(/\r\r?\n?/g, "\n")
    .replace(/^\uFEFF+/gm, "");
}

export function unreadable(path: string, error: unknown): UsageError {
  return new UsageError(`Cannot read ${path}: ${error instanceof Error ? error.message : error}`);
}

/** Creates the folder too. */
export function writeTextFile(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  } catch (cause) {
    throw new Error(`Cannot write ${path}`, { cause });
  }
}
