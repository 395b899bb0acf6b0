import { type Command, InvalidArgumentError } from "commander";
import { type TargetOptions, withCommonOptions } from "../options.js";

export interface ServeOptions extends Omit<TargetOptions, "stack"> {
  port: number;
  pagePort?: number;
}

const DEFAULT_PORT = 8787;

export function register(program: Command): void {
  withCommonOptions(program.command("serve"))
    .description("run the schedule, the ingest endpoint and the acknowledge page here, on loopback, until interrupted")
    .option("--database-url <url>", "watch this PostgreSQL too")
    .option("--state <dir>", "keep episodes and cursors in this folder between runs")
    .option("--port <number>", "the endpoint's port; 0 takes a free one", port, DEFAULT_PORT)
    .option("--page-port <number>", "the acknowledge page's port, if ackPage is enabled (default: --port + 1)", port)
    .action(async (options: ServeOptions) => (await import("../serving.js")).serve(options));
}

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Expected 0 to 65535.");
  return Number(text);
}
