import stringWidth from "string-width";
import type { CommonOptions } from "./options.js";

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Progress and warnings go to standard error, so that `--json` stays parseable. */
export function warn(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function printResult<Result>(options: CommonOptions, result: Result, format: (result: Result) => string): void {
  print(options.json ? JSON.stringify(result, null, 2) : format(result));
}

/** Aligned columns. A heading that starts with ">" aligns its column to the right. */
export function formatTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const lines = [headings.map((heading) => heading.replace(/^>/, "")), ...rows].map((cells) =>
    cells.map((cell) => cell.replace(/\s+/g, " ")),
  );
  const widths = headings.map((_, column) =>
    lines.reduce((most, line) => Math.max(most, stringWidth(line[column] ?? "")), 0),
  );
  const pad = (cell: string, column: number): string => {
    const padding = " ".repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(cell)));
    return headings[column]?.startsWith(">") ? padding + cell : cell + padding;
  };
  return lines.map((cells) => cells.map(pad).join("  ").trimEnd()).join("\n");
}
