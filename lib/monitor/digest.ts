import type { Cause } from "../causes/cause.js";
import { loadEpisodes, type Open } from "../episodes/recorder.js";
import { readTotals, type Totals } from "../history/totals.js";
import { describeError } from "../runtime/errors.js";
import { DAY, formatDuration, MINUTE } from "../text/duration.js";
import { formatCount, formatRate, plural } from "../text/numbers.js";
import { isoTime } from "../text/time.js";
import { blockScope, type DigestText, EVERY_SCOPE, postDigest, type ScopeFilter } from "./digest-views.js";
import type { Monitor, Result } from "./monitor.js";
import { recountDay } from "./recount.js";

export interface DigestRequest {
  includeTopBlocks?: number | undefined;
  scheduledTime?: number | undefined;
}

/** The digest of all blocks. A channel with its own blocks is sent its part of it. */
export interface DigestResult extends Result {
  /** The digest's own lines, after its summary in `message`. */
  lines: string[];
  /** Those with the most failures. */
  blocks: DigestBlock[];
  /** Of the others, those that failed and never succeeded. */
  alwaysFailing: DigestBlock[];
}

interface DigestBlock extends Omit<DayBlock, "succeeded" | "causes"> {
  errorRate: number;
  causes: Pick<Cause, "pattern" | "class" | "count">[];
}

/** `total` and `failed` leave out the ignored failures. */
interface DayBlock {
  id: string;
  name: string;
  total: number;
  succeeded: number;
  failed: number;
  ignored: number;
  causes: readonly Cause[];
  estimated: boolean;
}

/** `instead` stands in place of the counts when there are none to give. */
interface Day {
  ok: boolean;
  blocks: readonly DayBlock[];
  instead?: string;
  /** Less than a day, where older successes have been deleted. */
  length: number;
  /** Blocks with failures that the checks saw, and that the table no longer has. */
  retried: Totals["blocks"];
}

const FIRING_SHOWN = 15;
const ALWAYS_FAILING_SHOWN = 10;

export async function digest(monitor: Monitor, request: DigestRequest): Promise<DigestResult> {
  const top = request.includeTopBlocks ?? monitor.settings.digest.top;
  if (top === 0) {
    return { ok: true, message: "The digest is off, so nothing was sent.", lines: [], blocks: [], alwaysFailing: [] };
  }
  const now = monitor.clock.now();
  const open = (await loadEpisodes(monitor, now)).open();
  const day = await readDay(monitor, now);

  const write = (includes: ScopeFilter): DigestText => {
    const blocks = day.blocks.filter((block) => includes(blockScope(block)));
    const firing = open.filter(({ scope }) => includes(scope));
    const retried = day.retried.filter((block) => includes(blockScope(block)));
    const facts = [...blockFacts(rank(blocks, top)), ...retriedFacts(retried, top), ...firingFacts(firing, now)];
    const mayBeClear = firing.length + retried.length === 0;
    return { summary: day.instead ?? summarize(blocks, day.length, mayBeClear), facts };
  };
  // The occasion names the notice, so that a repeated invocation sends no second one, unless the first read nothing.
  const minute = isoTime(Math.floor((request.scheduledTime ?? now) / MINUTE) * MINUTE);
  await postDigest(monitor, { id: `${minute}/${top}${day.ok ? "" : "/unread"}`, name: "Daily digest", now }, write);
  await monitor.wake(request.scheduledTime === undefined ? "manual" : "change");

  const { summary, facts } = write(EVERY_SCOPE);
  return {
    ok: day.ok,
    message: summary.replace(/\.?$/, "."),
    lines: facts.map(({ label, value }) => `${label}: ${value}`.replace(/\s+/g, " ")),
    ...rank(day.blocks, top),
  };
}

async function readDay(monitor: Monitor, now: number): Promise<Day> {
  const { source, redact, policies } = monitor;
  const nothing = { blocks: [], retried: [], length: DAY };
  if (!source) return { ...nothing, ok: true, instead: "No database is configured, so no executions were counted" };
  try {
    const { blocks, from } = await recountDay(source, now, { ignores: policies.ignores });
    const failing = new Set(blocks.flatMap(({ id, failed, ignored }) => (failed + ignored > 0 ? id : [])));
    const remembered = await readTotals(monitor.table, { from, to: now });
    const retried = remembered.blocks.filter(({ id, failed }) => failed > 0 && !failing.has(id));
    return { ok: true, blocks, retried, length: now - from };
  } catch (error) {
    return { ...nothing, ok: false, instead: `The last 24 h could not be read: ${redact(describeError(error), 300)}` };
  }
}

type Ranked = Pick<DigestResult, "blocks" | "alwaysFailing">;

/** A nightly job's one failure never makes the top by count, so it is listed apart. */
function rank(blocks: readonly DayBlock[], top: number): Ranked {
  const failing = blocks.filter(({ failed }) => failed > 0).sort((a, b) => b.failed - a.failed || a.total - b.total);
  const alwaysFailing = failing.slice(top).filter(({ succeeded }) => succeeded === 0);
  return { blocks: failing.slice(0, top).map(digestBlock), alwaysFailing: alwaysFailing.map(digestBlock) };
}

function digestBlock({ id, name, total, failed, ignored, estimated, causes }: DayBlock): DigestBlock {
  const topCause = causes.slice(0, 1).map(({ pattern, class: kind, count }) => ({ pattern, class: kind, count }));
  return { id, name, total, failed, errorRate: failed / total, ignored, estimated, causes: topCause };
}

/** "All clear" takes evidence: executions that succeeded, none that failed, and nothing still firing. */
function summarize(blocks: readonly DayBlock[], length: number, mayBeClear: boolean): string {
  const period = `in the last ${length < DAY ? formatDuration(length) : "24 h"}`;
  const count = (field: "total" | "succeeded" | "failed" | "ignored"): number =>
    blocks.reduce((all, block) => all + block[field], 0);
  const [total, failed, ignored] = [count("total"), count("failed"), count("ignored")];
  const executions = plural(total + ignored, "execution");
  const apart = ignored > 0 ? `, apart from ${plural(ignored, "ignored failure")}` : "";

  if (total + ignored === 0) return `No executions ${period}`;
  if (failed > 0) {
    const share = `${formatCount(failed)} of ${plural(total, "execution")}`;
    return `${share} failed (${formatRate(failed / total)}) ${period}${apart}`;
  }
  if (count("succeeded") === 0) return `${executions} ${period}, and none has completed${apart}`;
  return `${ignored === 0 && mayBeClear ? "All clear: " : ""}${executions} ${period}, and none failed${apart}`;
}

function blockFacts({ blocks, alwaysFailing }: Ranked): DigestText["facts"] {
  const describe = (block: DigestBlock, how: string): DigestText["facts"][number] => {
    const {
      name,
      failed,
      total,
      causes: [cause],
      estimated,
    } = block;
    const why = cause ? `. Top cause (${estimated ? "about " : ""}${formatCount(cause.count)}): ${cause.pattern}` : "";
    return { label: name, value: `${how} (${formatCount(failed)}/${formatCount(total)})${why}` };
  };
  // Where the counts differ, the other runs are unfinished or were cancelled.
  const never = ({ failed, total }: DigestBlock): string =>
    failed === total ? "failed every time" : "never succeeded";
  const rest = alwaysFailing.length - ALWAYS_FAILING_SHOWN;
  return [
    ...blocks.map((block) => describe(block, `${formatRate(block.errorRate)} failed`)),
    ...alwaysFailing.slice(0, ALWAYS_FAILING_SHOWN).map((block) => describe(block, never(block))),
    ...(rest > 0
      ? [{ label: "Never succeeded", value: `${plural(rest, "more block")}; see \`blockwatch check\`` }]
      : []),
  ];
}

function retriedFacts(blocks: Day["retried"], top: number): DigestText["facts"] {
  return blocks
    .toSorted((a, b) => b.failed - a.failed)
    .slice(0, top)
    .map(({ name, failed }) => ({
      label: name,
      value: `${plural(failed, "failed attempt")}, since retried or deleted`,
    }));
}

function firingFacts(open: readonly Open[], now: number): DigestText["facts"] {
  const shown = open
    .toSorted((a, b) => a.episode.startedAt - b.episode.startedAt)
    .slice(0, FIRING_SHOWN)
    .map(({ scope, episode, state }) => {
      return `${scope.name}, for ${formatDuration(now - episode.startedAt)}${state === "firing" ? "" : `, ${state}`}`;
    });
  const rest = open.length - shown.length;
  const values = rest > 0 ? [...shown, `${formatCount(rest)} more; see \`blockwatch status\``] : shown;
  return values.map((value) => ({ label: "Still firing", value }));
}
