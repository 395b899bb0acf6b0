import type { Command } from "commander";
import type { Cause } from "../../causes/cause.js";
import { formatCount, plural } from "../../text/numbers.js";
import type { Explanation } from "../explanation.js";
import { type CommonOptions, withCommonOptions } from "../options.js";
import { print, warn } from "../output.js";

const MAX_BYTES = 64 * 2 ** 20;

export function register(program: Command): void {
  withCommonOptions(program.command("explain"))
    .description("show how error messages are redacted, grouped and classified")
    .argument("<file>", 'one message a line, as plain text or {"text": …}; - for standard input')
    .action(async (file: string, options: CommonOptions) => {
      const [{ damagedLines, explain, messagesIn }, { createRedactor }, { readTextFile }, { loadConfig }] =
        await Promise.all([
          import("../explanation.js"),
          import("../../redaction/redact.js"),
          import("../../input/files.js"),
          import("../../config/load.js"),
        ]);
      const redact = createRedactor(loadConfig(options.config).redact);
      const text = readTextFile(file, MAX_BYTES);
      warnOfDamage(damagedLines(text));
      const { lines, causes } = explain(messagesIn(text), redact);
      if (!options.json && process.stdout.isTTY) print(formatCauses(lines, causes));
      else for (const line of lines) print(JSON.stringify(line));
    });
}

function warnOfDamage([first, ...others]: readonly number[]): void {
  if (first === undefined) return;
  const more = others.length > 0 ? ` So were ${plural(others.length, "more line")}.` : "";
  warn(`Line ${first} is not valid JSON with a string "text", and was read as plain text.${more}`);
}

function formatCauses(lines: readonly Explanation[], causes: readonly Cause[]): string {
  const paragraphs = causes.map(({ count, pattern, class: name, transient, hint }) =>
    [`${formatCount(count)} × ${pattern}`, `    ${name}, ${transient ? "transient" : "needs a person"}: ${hint}`].join(
      "\n",
    ),
  );
  const total = `${plural(lines.length, "message")}, ${plural(causes.length, "cause")}. Add --json to see each message.`;
  return [...paragraphs, total].join("\n\n");
}
