import { existsSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { Command } from "commander";
import { parse } from "yaml";
import { jsonSchemaText, SCHEMA_FILE } from "../../config/json-schema.js";
import { DEFAULT_CONFIG_FILES, defaultConfigFile } from "../../config/load.js";
import { starterYaml } from "../../config/starter.js";
import { writeTextFile } from "../../input/files.js";
import { UsageError } from "../../input/problems.js";
import { shellWord } from "../../text/shell.js";
import { type CommonOptions, withCommonOptions } from "../options.js";
import { formatTable, printResult } from "../output.js";

interface Options extends CommonOptions {
  force?: boolean;
}

export function register(program: Command): void {
  withCommonOptions(program.command("init"))
    .description("write a commented config to start from, to ./blockwatch.yaml or the path in --config")
    .option("--force", "overwrite the file if it exists")
    .action(init);
}

function init(options: Options): void {
  const file = options.config ?? defaultConfigFile() ?? DEFAULT_CONFIG_FILES[0];
  if (existsSync(file) && !options.force) {
    throw new UsageError(`${file} already exists. Give --force to overwrite it, or --config FILE to write elsewhere.`);
  }
  const folder = dirname(resolve(file));
  const found = findSchema(folder);
  const schema = found ?? join(folder, SCHEMA_FILE);
  const $schema = relative(folder, schema)
    .replaceAll(sep, "/")
    .replace(/^(?!\.\.\/)/, "./");

  const yaml = starterYaml($schema);
  writeTextFile(file, /\.json$/i.test(file) ? `${JSON.stringify({ $schema, ...parse(yaml) }, null, 2)}\n` : yaml);
  // A global install or npx's cache is at a path that nobody else has, so the schema goes beside the config.
  if (!found) writeTextFile(schema, jsonSchemaText());

  const message = `Wrote ${file}${found ? "" : `, and ${SCHEMA_FILE} beside it for your editor`}.`;
  printResult(options, { ok: true, message, file, schema }, () => `${message}\n\n${nextSteps(options)}`);
}

/** The installed package's, which follows its upgrades; else one in the project itself. */
function findSchema(folder: string): string | undefined {
  const here = [join(folder, "node_modules", "blockwatch", SCHEMA_FILE), join(folder, SCHEMA_FILE)].find(existsSync);
  return here ?? (dirname(folder) === folder ? undefined : findSchema(dirname(folder)));
}

function nextSteps({ config }: Options): string {
  const step = (command: string, purpose: string): string[] => [
    `blockwatch ${command}${config === undefined ? "" : ` --config ${shellWord(config)}`}`,
    purpose,
  ];
  return formatTable(
    ["NEXT", ""],
    [
      step("doctor --database-url URL", "check that it can read your database"),
      step("replay --database-url URL", "see the pages that you would have had last week"),
      step("test", "once you have added a channel, send it a test"),
    ],
  );
}
