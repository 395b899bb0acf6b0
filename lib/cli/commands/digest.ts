import type { Command } from "commander";
import * as z from "zod";
import { parseInput } from "../../input/problems.js";
import { resultSchema } from "../../monitor/monitor.js";
import { topBlocks } from "../../monitor/settings.js";
import { operate } from "../operate.js";
import { type TargetOptions, withTargetOptions } from "../options.js";

const answerSchema = resultSchema.extend({ lines: z.array(z.string()) }).loose();

export function register(program: Command): void {
  withTargetOptions(program.command("digest"))
    .description("send the digest now: the blocks with the most failures, and what is still firing")
    .option("--top <n>", "how many blocks to list (default: digest.top, 3); 0 sends nothing")
    .action((options: TargetOptions & { top?: string }) => {
      const top = options.top === undefined ? undefined : parseInput(topBlocks, Number(options.top || NaN), "--top");
      return operate(options, { action: "digest", includeTopBlocks: top }, answerSchema, ({ message, lines }) =>
        [message, ...lines].join("\n  "),
      );
    });
}
