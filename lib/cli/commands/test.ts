import type { Command } from "commander";
import { testResultSchema } from "../../monitor/test-channels.js";
import { operate } from "../operate.js";
import { type TargetOptions, withTargetOptions } from "../options.js";
import { formatTable } from "../output.js";

export function register(program: Command): void {
  withTargetOptions(program.command("test"))
    .description("send a test message, and show the result for each channel")
    .argument("[channel]", "only this channel")
    .action((channel: string | undefined, options: TargetOptions) =>
      operate(options, { action: "test", channel }, testResultSchema, ({ message, channels }) => {
        const rows = channels.map(({ name, type, ok, detail }) => [name, type, ok ? "ok" : "FAILED", detail]);
        return `${formatTable(["CHANNEL", "TYPE", "OUTCOME", "DETAIL"], rows)}\n\n${message}`;
      }),
    );
}
