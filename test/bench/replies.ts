/** Scores detectErrorReply on JSON lines of {text, isError}: npx tsx test/bench/replies.ts FILE... */
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { detectErrorReply } from "../../lib/client/detect.js";
import { formatRate } from "../../lib/text/numbers.js";

const TUNED = fileURLToPath(new URL("../client/replies.jsonl", import.meta.url));
/** Nothing may be tuned on these. Once a miss among them is fixed, move them to the tuned set and write new ones. */
const UNSEEN = fileURLToPath(new URL("../client/unseen-replies.jsonl", import.meta.url));

for (const file of [TUNED, UNSEEN, ...process.argv.slice(2)]) {
  const replies = readFileSync(file, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const errors = replies.filter(({ isError }) => isError);
  const good = replies.filter(({ isError }) => !isError);
  const missed = errors.filter(({ text }) => !detectErrorReply(text));
  const flagged = good.filter(({ text }) => detectErrorReply(text));
  const caught = errors.length - missed.length;

  console.log(
    `${file}: caught ${caught} of ${errors.length} errors (${formatRate(caught / errors.length)}), flagged ${flagged.length} of ${good.length} good replies`,
  );
  for (const { text } of missed) console.log(`  missed:  ${JSON.stringify(text.slice(0, 160))}`);
  for (const { text } of flagged) console.log(`  flagged: ${JSON.stringify(text.slice(0, 160))}`);
  if (caught < errors.length * (file === TUNED ? 0.95 : 0.88) || flagged.length > 0) process.exitCode = 1;
}
