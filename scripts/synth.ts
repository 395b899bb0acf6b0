/** `cdk synth` with no account and no network: on your config if there is one, or else on each example. */
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { DEFAULT_CONFIG_FILES } from "../lib/config/load.js";
import { OFFLINE_ENV } from "./offline.js";

const options = process.argv.slice(2);
const hasOwn =
  process.env.BLOCKWATCH_CONFIG ||
  options.some((option) => /(^|=|-c)config=/.test(option)) ||
  DEFAULT_CONFIG_FILES.some((file) => existsSync(file));

/** The main example's template goes to cdk.out, and that of NAME.blockwatch.yaml to cdk.out/NAME. */
const examples = readdirSync("examples").flatMap((file) => {
  const match = /^(?:(.+)\.)?blockwatch\.yaml$/.exec(file);
  return match ? [{ file: `examples/${file}`, folder: match[1] }] : [];
});

for (const { file, folder } of hasOwn ? [{ file: process.env.BLOCKWATCH_CONFIG, folder: undefined }] : examples) {
  const output =
    folder && !options.some((option) => /^(-o|--output)/.test(option)) ? [`--output=cdk.out/${folder}`] : [];
  const command = ["node_modules/aws-cdk/bin/cdk", "synth", "--quiet", ...output, ...options];
  const { status } = spawnSync(process.execPath, command, {
    env: { ...process.env, ...OFFLINE_ENV, AWS_PROFILE: undefined, BLOCKWATCH_CONFIG: file },
    stdio: "inherit",
  });
  if (status !== 0) process.exit(status ?? 1);
  console.log(`Synthesized ${file ?? "your config"}, with no finding from cdk-nag.`);
}
