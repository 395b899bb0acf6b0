import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { formatCount } from "../text/numbers.js";
import { UsageError } from "./problems.js";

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
  // A byte order mark can also begin a later line, where files were joined.
  return decode(bytes)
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

function decode(bytes: Buffer): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return new TextDecoder("utf-16le").decode(bytes);
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return new TextDecoder("utf-16be").decode(bytes);
  const text = new TextDecoder().decode(bytes);
  const isLegacy = text.includes("\uFFFD") && !/[\u0080-\uFFFC]/.test(text);
  return isLegacy ? new TextDecoder("windows-1252").decode(bytes) : text;
}
