/** Each Lambda bundle's size and import time, against a handler that imports only the DynamoDB client. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { built, packageRoot } from "../../lib/stack/assets.js";
import { LAMBDA_BUNDLE } from "../../scripts/bundling.js";
import { OFFLINE_ENV } from "../../scripts/offline.js";

const TARGET = 1.6;
const ROUNDS = Number(process.argv[2] ?? 15);
const NODE = process.env.LAMBDA_NODE ?? process.execPath;

const BASELINE = `import { DynamoDBClient, GetItemCommand } from "@aws-sdk/client-dynamodb";
export const handler = (input) => new DynamoDBClient({}).send(new GetItemCommand(input));`;

/** What the monitor would cost with none of its own code. */
const LIBRARIES = `${BASELINE}
export { Logger } from "@aws-lambda-powertools/logger";
export { Metrics } from "@aws-lambda-powertools/metrics";
export { ExecuteStatementCommand, RDSDataClient } from "@aws-sdk/client-rds-data";
export { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
export { default as middy } from "@middy/core";
import * as z from "zod";
export const schema = z.object({ action: z.string() });`;

const scratch = mkdtempSync(join(tmpdir(), "blockwatch-bundles-"));

async function baseline(name, options, contents = BASELINE) {
  const outdir = join(scratch, name.replace(/\W+/g, "-"));
  await build({ ...options, stdin: { contents, resolveDir: packageRoot() }, outdir, entryNames: "index" });
  return { name, entry: join(outdir, options.format === "esm" ? "index.mjs" : "index.js") };
}

/** In a new process, from just before the import until the handler is there. */
function importTime(entry) {
  const load = entry.endsWith(".mjs")
    ? `await import(${JSON.stringify(pathToFileURL(entry))})`
    : `require(${JSON.stringify(entry)})`;
  const script = `(async () => {
    const start = performance.now();
    ${load};
    const took = performance.now() - start;
    console.log(took);
  })()`;
  // Not with -e, which would load many of Node's modules before the clock starts.
  writeFileSync(join(scratch, "time.cjs"), script);
  return Number(execFileSync(NODE, [join(scratch, "time.cjs")], { env: OFFLINE_ENV, encoding: "utf8" }));
}

/** The entry, and the chunks that it imports at once. */
function loadedFiles(file, found = new Set()) {
  found.add(file);
  for (const [, chunk] of readFileSync(file, "utf8").matchAll(/(?:from|import)"(\.\/[^"]+)"/g)) {
    if (!found.has(join(file, "..", chunk))) loadedFiles(join(file, "..", chunk), found);
  }
  return [...found];
}

const kilobytes = (files) => files.reduce((sum, file) => sum + statSync(file).size, 0) / 1000;
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

// esbuild's defaults take the SDK's CommonJS build, as the CDK's NodejsFunction does when it bundles the SDK.
const usual = await baseline("DynamoDB only, usual bundling", { bundle: true, platform: "node", minify: true });
const lean = await baseline("DynamoDB only, our bundling", LAMBDA_BUNDLE);
const libraries = await baseline("The monitor's libraries alone", LAMBDA_BUNDLE, LIBRARIES);
const ours = readdirSync(built("functions")).map((name) => ({ name, entry: built("functions", name, "index.mjs") }));
const bundles = [usual, lean, libraries, ...ours];

// Round by round, so that a busy moment slows them all alike.
const rounds = Array.from({ length: ROUNDS }, () => bundles.map(({ entry }) => importTime(entry)));
const figures = bundles.map(({ name, entry }, index) => ({
  name,
  size: kilobytes(readdirSync(join(entry, "..")).map((file) => join(entry, "..", file))),
  loaded: kilobytes(loadedFiles(entry)),
  time: median(rounds.map((times) => times[index])),
}));
rmSync(scratch, { recursive: true });

const version = execFileSync(NODE, ["--version"], { encoding: "utf8" }).trim();
console.log(`Lambda bundles on Node ${version}, median of ${ROUNDS} imports, each in a new process\n`);
console.log(`${"".padEnd(32)}  size  loaded at once   import`);
for (const { name, size, loaded, time } of figures) {
  const cells = [`${size.toFixed(0)} KB`.padStart(8), `${loaded.toFixed(0)} KB`.padStart(16)];
  console.log(`${name.padEnd(30)}${cells.join("")}${`${time.toFixed(0)} ms`.padStart(9)}`);
}

const timeOf = ({ name }) => figures.find((figure) => figure.name === name).time;
const times = (one, other) => `${(timeOf(one) / timeOf(other)).toFixed(2)}x`;
const monitor = { name: "monitor" };
const isMet = timeOf(monitor) <= TARGET * timeOf(lean);
console.log(`
The monitor takes ${times(monitor, lean)} the time of the DynamoDB-only handler, bundled the same way.
Target: at most ${TARGET}x, ${isMet ? "met" : "missed"}. Its libraries alone take ${times(libraries, lean)}.
Against that handler with the usual bundling, the monitor takes ${times(monitor, usual)}.`);
if (!isMet) process.exitCode = 1;
