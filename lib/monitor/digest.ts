import { type Evidence, evidenceSchema } from "../episodes/episode.js";
import { postNotice } from "../episodes/notice.js";
import { type EpisodeRecorder, loadEpisodes } from "../episodes/recorder.js";
import { ownWords } from "../redaction/redacted.js";
import { dayOf } from "../rules/firing.js";
import { pool, rateOf } from "../rules/statistics.js";
import { sum } from "../rules/windows.js";
import { describeError } from "../runtime/errors.js";
import type { Source } from "../source/source.js";
import { formatDuration, MINUTE } from "../text/duration.js";
import { formatCount, formatRate, plural } from "../text/numbers.js";
import { isoTime } from "../text/time.js";
import { type BlockResult, blockResult } from "./check-result.js";
import { describeFailures } from "./evidence.js";
import { lastDay, look, type Seen, target } from "./look.js";
import { baselineSlot } from "./memory.js";
import type { Monitor, Result } from "./monitor.js";
import { surveyFailures } from "./survey.js";

export interface DigestRequest {
  includeTopBlocks?: number | undefined;
  scheduledTime?: number | undefined;
}

export interface DigestResult extends Result {
  /** The digest's own lines, after its summary in `message`. */
  lines: string[];
  blocks: Omit<BlockResult, "firing">[];
}

interface Day {
  ok: boolean;
  summary: string;
  blocks: DigestResult["blocks"];
}

const FIRING_SHOWN = 15;

export async function digest(monitor: Monitor, request: DigestRequest): Promise<DigestResult> {
  const { settings, source, table, clock, redact } = monitor;
  const top = request.includeTopBlocks ?? settings.digest.top;
  if (top === 0) return { ok: true, message: "The digest is off, so nothing was sent.", lines: [], blocks: [] };

  const recorder = await loadEpisodes(monitor, clock.now());
  const { ok, summary, blocks }: Day = source
    ? await readDay(monitor, source, top, recorder).catch((error: unknown) => ({
        ok: false,
        summary: `The last 24 h could not be read: ${redact(describeError(error), 300)}`,
        blocks: [],
      }))
    : { ok: true, summary: "No database is configured, so no executions were counted", blocks: [] };

  const facts = [...blocks.map(describeBlock), ...stillFiring(recorder)];
  // The occasion names the notice, so that a repeated invocation sends no second one, unless the first saw nothing.
  const minute = isoTime(Math.floor((request.scheduledTime ?? recorder.now) / MINUTE) * MINUTE);
  const evidence = evidenceSchema.parse({ summary, facts });
  const name = ownWords("Daily digest");
  const id = `${minute}/${top}${ok ? "" : "/unread"}`;
  await postNotice(table, { kind: "digest", id, name, severity: "info", evidence }, recorder.now);
  await monitor.wake(request.scheduledTime === undefined ? "manual" : "change");
  return {
    ok,
    message: summary.replace(/\.?$/, "."),
    lines: facts.map(({ label, value }) => `${label}: ${value}`.replace(/\s+/g, " ")),
    blocks,
  };
}

async function readDay(
  { settings, table }: Monitor,
  source: Source,
  top: number,
  recorder: EpisodeRecorder,
): Promise<Day> {
  const expectedPerDay = (await baselineSlot(table).get())?.executions;
  const seen = await look(source, settings.rules, "day", recorder.now, { expectedPerDay });
  const worst = seen
    .filter(({ block }) => dayOf(block).hits > 0)
    .sort((a, b) => dayOf(b.block).hits - dayOf(a.block).hits || rateOf(dayOf(b.block)) - rateOf(dayOf(a.block)))
    .slice(0, top);
  const surveys = await surveyFailures(
    source,
    lastDay(recorder.now),
    worst.filter(({ day }) => !day).map((one) => target(one, dayOf(one.raw).hits)),
  );
  const blocks = worst.map((one) => blockResult({ ...one, day: one.day ?? surveys.get(one.block.id) }, 1));
  return { ok: true, summary: summarize(seen, recorder.open().length), blocks };
}

/** "All clear" takes evidence: executions that succeeded, none that failed, and nothing still firing. */
function summarize(seen: readonly Seen[], open: number): string {
  const all = pool(seen.map(({ raw }) => dayOf(raw)));
  const counted = pool(seen.map(({ block }) => dayOf(block)));
  const executions = plural(all.trials, "execution");
  const ignored = all.hits - counted.hits;
  const apart = ignored > 0 ? `, apart from ${plural(ignored, "ignored failure")}` : "";

  if (all.trials === 0) return "No executions in the last 24 h";
  if (counted.hits > 0) {
    const share = `${formatCount(counted.hits)} of ${plural(counted.trials, "execution")}`;
    return `${share} failed (${formatRate(rateOf(counted))}) in the last 24 h${apart}`;
  }
  if (!seen.some(({ raw }) => sum(raw.hours ?? [], "succeeded") > 0)) {
    return `${executions} in the last 24 h, and none has completed${apart}`;
  }
  return `${ignored === 0 && open === 0 ? "All clear: " : ""}${executions} in the last 24 h, and none failed${apart}`;
}

function describeBlock({ name, failed, total, causes: [cause], estimated }: Day["blocks"][number]): Fact {
  const mostly = cause ? `. Top cause (${estimated ? "about " : ""}${formatCount(cause.count)}): ${cause.pattern}` : "";
  return fact(name, `${describeFailures({ hits: failed, trials: total })}${mostly}`);
}

function stillFiring(recorder: EpisodeRecorder): Fact[] {
  const open = recorder.open().sort((a, b) => a.episode.startedAt - b.episode.startedAt);
  const shown = open.slice(0, FIRING_SHOWN).map(({ scope, episode, state }) => {
    const note = state === "firing" ? "" : `, ${state}`;
    return fact("Still firing", `${scope.name}, for ${formatDuration(recorder.now - episode.startedAt)}${note}`);
  });
  const rest = open.length - shown.length;
  return rest > 0 ? [...shown, fact("Still firing", `${formatCount(rest)} more; see \`blockwatch status\``)] : shown;
}

type Fact = Evidence["facts"][number];

function fact(label: string, value: string): Fact {
  return { label: ownWords(label), value: ownWords(value) };
}
