import { styleText } from "node:util";
import type { Command } from "commander";
import type { Scene } from "../../local/demo/story.js";
import { HOUR } from "../../text/duration.js";
import { isoTime } from "../../text/time.js";
import { type CommonOptions, withCommonOptions } from "../options.js";
import { print, printResult } from "../output.js";

const OPENING = `Blockwatch demo: the real handlers, on sample traffic and a simulated clock.
PostgreSQL, DynamoDB, SQS, Discord and the mail server all run inside this process.`;

const CLOSING = "To try your own platform, read-only: blockwatch check --dry-run --database-url postgres://…";

export function register(program: Command): void {
  withCommonOptions(program.command("demo"))
    .description("watch an incident and its recovery on embedded sample data; needs no account and no config")
    .action(async (options: CommonOptions) => {
      const { playStory } = await import("../../local/demo/story.js");
      const scenes: Scene[] = [];
      if (!options.json) print(OPENING);
      await playStory(options.at ?? Math.floor(Date.now() / HOUR) * HOUR, (scene) => {
        scenes.push(scene);
        if (!options.json) print(`\n${formatScene(scene)}`);
      });
      const result = {
        ok: true,
        message: CLOSING,
        scenes: scenes.map((scene) => ({ ...scene, at: isoTime(scene.at) })),
      };
      printResult(options, result, ({ message }) => `\n${message}`);
    });
}

function formatScene({ at, channel, text }: Scene): string {
  const time = isoTime(at).slice(11, 16);
  if (!channel) return `${time}  ${styleText("bold", text)}`;
  const lines = text.trimEnd().split("\n");
  const frame = (mark: string): string => styleText("cyan", mark);
  return [
    `${time}  ${frame(`┌ ${channel} received`)}`,
    ...lines.map((line) => `       ${frame("│")} ${line}`.trimEnd()),
    `       ${frame("└")}`,
  ].join("\n");
}
