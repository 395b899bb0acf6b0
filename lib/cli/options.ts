import { type Command, InvalidArgumentError } from "commander";
import { parseTime, TIME_FORMS } from "../text/time.js";

/** What every command takes. */
export interface CommonOptions {
  config?: string;
  json?: boolean;
  at?: number;
}

/** Where an operating command runs: on a deployed stack, or in the embedded runtime. */
export interface TargetOptions extends CommonOptions {
  stack?: string;
  databaseUrl?: string;
  state?: string;
}

export function withCommonOptions(command: Command): Command {
  return command
    .option("--config <file>", "the config file (default: ./blockwatch.yaml, if there is one)")
    .option("--json", "print the result as JSON")
    .option("--at <time>", "set the clock of a local run or a dry run, such as 2026-12-01T12:00:00Z", time);
}

export function withTargetOptions(command: Command): Command {
  return withCommonOptions(command)
    .option("--stack <name>", "run on this deployed stack; NAME/ID chooses one of several Blockwatch constructs")
    .option("--database-url <url>", "run locally, against this PostgreSQL database")
    .option("--state <dir>", "run locally, and keep the state in this folder between runs");
}

function time(text: string): number {
  const value = parseTime(text);
  if (value === undefined) throw new InvalidArgumentError(`Expected ${TIME_FORMS}.`);
  return value;
}
