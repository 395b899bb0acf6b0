/** What releases really stored, in `test/runtime/format-1`. */
import { readFileSync } from "node:fs";

export const storedText = (name: string) =>
  readFileSync(new URL(`../runtime/format-1/${name}.jsonl`, import.meta.url), "utf8");

export const storedItems = (name: string) =>
  storedText(name)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
