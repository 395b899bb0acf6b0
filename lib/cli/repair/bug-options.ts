import { readTextFile } from "../../input/files.js";

export interface BugOptions {
  error?: string;
  errorFile?: string;
  block?: string;
}

const MAX_ERROR_BYTES = 2 ** 20;

export function errorIn({ error, errorFile }: BugOptions): string | undefined {
  return errorFile === undefined ? error : readTextFile(errorFile, MAX_ERROR_BYTES);
}
