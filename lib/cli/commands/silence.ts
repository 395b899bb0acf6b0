import { type Command, InvalidArgumentError, Option } from "commander";
import type { MonitorEventInput } from "../../monitor/event.js";
import { resultSchema } from "../../monitor/monitor.js";
import { operate, requireState } from "../operate.js";
import { type TargetOptions, withTargetOptions } from "../options.js";

const SCOPE = "a name, id or glob, with or without its kind: Block7, 'AI*', chain:planner";

interface SilenceOptions extends TargetOptions {
  for: string;
  duration?: string;
  from?: string;
  label?: Record<string, string>;
  reason?: string;
}

export function register(program: Command): void {
  withTargetOptions(program.command("silence"))
    .description("stop a scope's alerts for a while; an alert that was already sent is still resolved")
    .argument("<scope>", SCOPE)
    .option("--for <duration>", "how long, such as 30m, 2h or 7d", "1h")
    .addOption(new Option("--duration <duration>", "the same as --for").hideHelp())
    .option("--from <time>", "start later, such as 2026-12-06T02:00+01:00 (UTC unless it has an offset)")
    .option(
      "--label <name=value>",
      "only failures that share this label, such as customer=globex; repeatable",
      addLabel,
    )
    .option("--reason <text>", "why, for whoever reads `status`")
    .action((scope: string, options: SilenceOptions) => {
      const { duration = options.for, from, label: labels, reason } = options;
      return send(options, { action: "silence", scope, labels, from, duration, reason });
    });

  withTargetOptions(program.command("unsilence"))
    .description("end a silence now, or cancel one that has not started")
    .argument("<scope>", "the scope as `status` shows it, or the silence's id")
    .action((scope: string, options: TargetOptions) => send(options, { action: "unsilence", scope }));

  withTargetOptions(program.command("ack"))
    .description("acknowledge open episodes, which stops their reminders")
    .argument("<scope>", `${SCOPE}; or an alert's id`)
    .option("--by <name>", "who is on it")
    .action((scope: string, options: TargetOptions & { by?: string }) =>
      send(options, { action: "ack", scope, by: options.by }),
    );
}

function addLabel(pair: string, labels: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
  if (!name || !value) throw new InvalidArgumentError("Expected a name and a value, such as customer=globex.");
  return { ...labels, [name.replace(/^label_/, "")]: value };
}

function send(options: TargetOptions, event: MonitorEventInput): Promise<void> {
  requireState(options);
  return operate(options, event, resultSchema.loose(), ({ message }) => message);
}
