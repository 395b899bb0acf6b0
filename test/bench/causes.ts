// Speed and accuracy of redaction, grouping and classification. Usage: tsx test/bench/causes.ts [CORPORA_FOLDER]
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createRedactor } from "../../lib/redaction/redact.js";
import { PROVIDER_ERRORS } from "../causes/provider-errors.js";
import { causesOf, readSamples, score, scoreRedaction } from "../causes/score.js";
import { worstCases } from "../causes/worst-cases.js";
import { ALPHABETS, draw, seededRandom, survivingPart } from "../redaction/planted-secrets.js";

function report(figure, meetsTarget = true) {
  console.log(`${figure}${meetsTarget ? "" : "  MISSES ITS TARGET"}`);
  if (!meetsTarget) process.exitCode = 1;
}

/** The clock counts other processes and processor time counts the compiler's threads, so each is an upper bound. */
function timeOf(texts) {
  const [start, used] = [performance.now(), process.cpuUsage()];
  causesOf(texts);
  const { user, system } = process.cpuUsage(used);
  return Math.min(performance.now() - start, (user + system) / 1000);
}

const bestOf = (runs, texts) => Math.min(...Array.from({ length: runs }, () => timeOf(texts)));
const ms = (time) => `${time.toFixed(0)} ms`;

function typicalMessages() {
  const random = seededRandom(1);
  // Numbers other than statuses and codes are drawn afresh, as they differ from one real failure to the next.
  const vary = (text) => text.replace(/\b\d{4,}\b/g, (number) => draw(random, "123456789", number.length));
  const texts = Array.from({ length: 5000 }, (_, at) => vary(PROVIDER_ERRORS[at % PROVIDER_ERRORS.length].text));
  const cold = timeOf(texts);
  report(`5,000 typical messages: ${ms(cold)} cold, then ${ms(bestOf(5, texts))} at best of 5`, cold < 500);
  // A message that repeats word for word is read only once, so this is the dearer case.
  const allDifferent = texts.map((text, at) => `${text} (${1000 + at})`);
  const best = bestOf(5, allDifferent);
  report(`The same with no two alike: ${ms(best)} at best of 5`, best < 500);
}

function hostileTexts() {
  const large = worstCases(1_000_000);
  const times = worstCases(100_000).map(({ unit, text }, at) => ({
    unit,
    small: bestOf(2, [text]),
    large: timeOf([large[at].text]),
  }));
  const slowest = (size) => times.reduce((a, b) => (b[size] > a[size] ? b : a));
  const total = (size) => times.reduce((sum, time) => sum + time[size], 0);
  // Linear time makes the ratio 10 and quadratic 100. Times under 5 ms are mostly noise.
  const steepest = Math.max(...times.map(({ small, large }) => large / Math.max(small, 5)));
  report(
    `Slowest of ${times.length} worst cases, 100 KB: ${ms(slowest("small").small)} (${JSON.stringify(slowest("small").unit)})`,
  );
  report(
    `Slowest of ${times.length} worst cases, 1 MB: ${ms(slowest("large").large)} (${JSON.stringify(slowest("large").unit)})`,
  );
  report(
    `1 MB against 100 KB: ${(total("large") / total("small")).toFixed(1)}× in all, ${steepest.toFixed(1)}× at most`,
    steepest < 40,
  );
}

function unlabelledTokens() {
  const [redact, random] = [createRedactor(), seededRandom(2)];
  for (const length of [20, 32, 40]) {
    const tokens = Object.values(ALPHABETS).flatMap((alphabet) =>
      Array.from({ length: 2000 }, () => draw(random, alphabet, length)),
    );
    const missed = tokens.filter((token) => survivingPart(token, redact(`refused ${token} again`))).length;
    report(
      `Random tokens of ${length} characters, with no name or prefix: part of ${missed} in ${tokens.length} survives`,
    );
  }
}

function errors(name, samples, targets) {
  const { accuracy, falseMerges, classes } = score(samples);
  report(
    `${name} (${samples.length}): grouping ${accuracy.toFixed(3)}, false merges ${falseMerges}, classes ${classes.toFixed(3)}`,
    accuracy >= targets.accuracy && falseMerges === 0 && classes >= targets.classes,
  );
  const { privateLeft, privateCount, neededLost, neededCount } = scoreRedaction(samples);
  if (privateCount === 0) return;
  report(
    `  private text left: ${privateLeft.length} of ${privateCount}; needed text lost: ${neededLost.length} of ${neededCount}`,
    privateLeft.length <= privateCount * (targets.privateShare ?? 0.1) && neededLost.length === 0,
  );
}

function corpora(folder) {
  const read = (...path) => readSamples(join(folder, ...path));
  errors("errors.jsonl", read("errors.jsonl"), { accuracy: 0.9, classes: 0.9 });
  errors("errors-hard.jsonl", read("errors-hard.jsonl"), { accuracy: 0.88, classes: 0.9 });
  const sets = readdirSync(join(folder, "loghub")).filter((file) => file.endsWith(".jsonl"));
  const accuracies = sets.map((file) => score(read("loghub", file)).accuracy);
  const mean = accuracies.reduce((sum, accuracy) => sum + accuracy) / sets.length;
  report(
    `Loghub-2k: mean ${mean.toFixed(3)} (${sets.map((file, at) => `${file.slice(0, -6)} ${accuracies[at].toFixed(3)}`).join(", ")})`,
    mean >= 0.8,
  );
}

typicalMessages();
hostileTexts();
unlabelledTokens();
errors("Provider errors", PROVIDER_ERRORS, { accuracy: 0.8, classes: 0.85 });
errors("Hard errors", readSamples(new URL("../causes/hard-errors.jsonl", import.meta.url)), {
  accuracy: 0.88,
  classes: 0.9,
});
// Some of these are beyond the rules, such as a name in a plain sentence. The targets only guard against getting worse.
errors("Mixed errors", readSamples(new URL("../causes/mixed-errors.jsonl", import.meta.url)), {
  accuracy: 0.75,
  classes: 0.9,
  privateShare: 0.15,
});
if (process.argv[2]) corpora(process.argv[2]);
else console.log("Give the corpora folder as an argument to score its errors and Loghub too.");
