import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { readYamlFile } from "../input/yaml.js";
import { type Config, parseConfig } from "./config.js";

export const DEFAULT_CONFIG_FILES = ["blockwatch.yaml", "blockwatch.yml", "blockwatch.json"] as const;

/** Reads the file given, else the default file in the working directory, else takes the defaults. */
export function loadConfig(file?: string): Config {
  const path = file ?? defaultConfigFile();
  if (path === undefined) return parseConfig({});
  const config = parseConfig(readYamlFile(path), `config in ${path}`);
  const { repair } = config.written;
  if (repair?.pipeline === undefined) return config;
  // A path in the file is relative to the file, wherever the command is run.
  return parseConfig({ ...config.written, repair: { ...repair, pipeline: resolve(dirname(path), repair.pipeline) } });
}

export function defaultConfigFile(): string | undefined {
  return DEFAULT_CONFIG_FILES.find((name) => existsSync(name));
}
