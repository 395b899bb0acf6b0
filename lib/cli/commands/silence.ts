import { type Command, Option } from "commander";
import type { MonitorEventInput } from "../../monitor/event.js";
import { resultSchema } from "../../monitor/monitor.js";
import { operate, requireState } from "../operate.js";
import { type TargetOptions, withTargetOptions } from "../options.js";

const SCOPE = "a name, id or glob, with or without its kind: Block7, 'AI*', chain:planner";

export function register(program: Command): void {
  withTargetOptions(program.command("silence"))
    .description("hold back a scope's alerts for a while; the end of one already told is still told")
    .argument("<scope>", SCOPE)
    .option("--for <duration>", "how long, such as 30m, 2h or 7d", "1h")
    .addOption(new Option("--duration <duration>", "the same as --for").hideHelp())
    .option("--reason <text>", "why, for whoever reads `status`")
    .action((scope: string, options: TargetOptions & { for: string; duration?: string; reason?: string }) =>
      send(options, { action: "silence", scope, duration: options.duration ?? options.for, reason: options.reason }),
    );

  withTargetOptions(program.command("unsilence"))
    .description("end a silence now")
    .argument("<scope>", "the scope as it was silenced, or the silence's id")
    .action((scope: string, options: TargetOptions) => send(options, { action: "unsilence", scope }));

  withTargetOptions(program.command("ack"))
    .description("acknowledge open episodes, which stops their reminders")
    .argument("<scope>", `${SCOPE}; or an alert's id`)
    .option("--by <name>", "who is on it")
    .action((scope: string, options: TargetOptions & { by?: string }) =>
      send(options, { action: "ack", scope, by: options.by }),
    );
}

function send(options: TargetOptions, event: MonitorEventInput): Promise<void> {
  requireState(options);
  return operate(options, event, resultSchema.loose(), ({ message }) => message);
}
