import type { Command } from "commander";
import { doctorResultSchema } from "../../monitor/doctor.js";
import { operate } from "../operate.js";
import { type TargetOptions, withTargetOptions } from "../options.js";

const MARKS = { ok: "ok    ", warning: "warn  ", failed: "FAILED" };

export function register(program: Command): void {
  withTargetOptions(program.command("doctor"))
    .description("check the database, the secrets, the schedule and delivery, and show how to fix each problem")
    .action((options: TargetOptions) =>
      operate(options, { action: "doctor" }, doctorResultSchema, ({ message, findings }) => {
        const lines = findings.map(
          ({ check, status, detail, mend }) =>
            `${MARKS[status]}  ${check}: ${detail}${mend ? `\n        → ${mend}` : ""}`,
        );
        return `${lines.join("\n")}\n\n${message}`;
      }),
    );
}
