import { type Episode, scopeKey } from "../episodes/episode.js";
import { type EpisodeRecorder, loadEpisodes, type Observed } from "../episodes/recorder.js";
import { type Baseline, learn } from "../rules/baseline.js";
import { leastTrouble } from "../rules/firing.js";
import { pool } from "../rules/statistics.js";
import { learnTraffic, pulse } from "../rules/traffic.js";
import { failuresIn } from "../rules/windows.js";
import { describeError, framesOf } from "../runtime/errors.js";
import { NO_TELEMETRY } from "../runtime/host.js";
import { memoryTable } from "../runtime/memory-table.js";
import type { Table } from "../runtime/table.js";
import { type BlockStats, OTHER_BLOCKS, RECENT_MINUTES, type Source } from "../source/source.js";
import { DAY, HOUR, MINUTE, SECOND } from "../text/duration.js";
import { isoTime } from "../text/time.js";
import { type Assessed, assess, blockScope } from "./assess.js";
import { blockResults, type CheckResult, countsOf, describeCheck, describeOpen, fitResult } from "./check-result.js";
import { finishCheck } from "./finish-check.js";
import { type Depth, look, minutesSeen, type Seen } from "./look.js";
import { baselineSlot, tickSlot } from "./memory.js";
import type { Monitor, Result } from "./monitor.js";
import { observeBlocks } from "./observe.js";
import { observeSight, observeTraffic, PLATFORM } from "./platform.js";

export interface CheckRequest {
  scheduled: boolean;
  dryRun: boolean;
  hours: boolean;
  at?: number | undefined;
}

type Outcome = Pick<CheckResult, "ok" | "message" | "blocks"> & { window: number };

interface Reading {
  seen: Seen[];
  baseline: Baseline | undefined;
  assessed: Assessed[];
  observed: Observed[];
}

/** A full check that has not finished after this long has died: it is the function's timeout. */
const FULL_CHECK_LEASE = 5 * MINUTE;
const NO_DATABASE = "No database is configured, so only reported events are watched.";

/**
 * One look at everything. It goes by the clock and not by the time that a tick was due,
 * so a late or repeated tick is just one more look at the present.
 */
export async function check(real: Monitor, request: CheckRequest): Promise<CheckResult> {
  const monitor = request.dryRun ? rehearsal(real) : real;
  const now = request.at ?? monitor.clock.now();
  try {
    const recorder = await loadEpisodes(monitor, now);
    const { ok, message, blocks, window } = await checkPlatform(monitor, recorder, request);
    await finishCheck(monitor, recorder);
    if (request.scheduled) monitor.telemetry.metric("Heartbeat", 1);
    const open = recorder.open().map(describeOpen);
    const { dryRun } = request;
    return fitResult({ ok, message, at: isoTime(now), windowSeconds: window / SECOND, dryRun, open, blocks });
  } finally {
    await monitor.wake(request.scheduled ? "tick" : "manual");
  }
}

/** It reads the real state, and changes and sends nothing. */
function rehearsal(monitor: Monitor): Monitor {
  return { ...monitor, table: memoryTable(monitor.table), wake: async () => {}, telemetry: NO_TELEMETRY };
}

async function checkPlatform(monitor: Monitor, recorder: EpisodeRecorder, request: CheckRequest): Promise<Outcome> {
  const { source, table, telemetry } = monitor;
  const previous = source && (await baselineSlot(table).get());
  const depth = request.scheduled ? await beginTick(table, previous, recorder.now) : "causes";
  if (!source) return { ok: true, message: NO_DATABASE, blocks: [], window: DAY };

  const window = depth === "recent" ? RECENT_MINUTES * MINUTE : DAY;
  const started = monitor.clock.now();
  let reading: Reading;
  try {
    const all = new Map((await recorder.allItems()).map((item) => [scopeKey(item.scope), item]));
    reading = await read(monitor, source, { ...recorder, item: (scope) => all.get(scopeKey(scope)) }, previous, depth);
  } catch (error) {
    const blind = await goBlind(monitor, recorder, error);
    if (depth === "day") await giveUpFullCheck(table, recorder.now);
    return { ...blind, blocks: [], window };
  }
  const { seen, baseline, assessed, observed } = reading;
  // While a full check is owed, a look at the last minutes does not show that the monitor sees again.
  const hasSight = depth !== "recent" || !isFullCheckDue(previous, recorder.now);
  await recorder.record(hasSight ? [...observed, observeSight(undefined)] : observed, { refresh: depth !== "recent" });
  // Last, so that a full check that was cut short is made again.
  if (baseline !== previous) await baselineSlot(table).update((old) => (old && old.at > recorder.now ? old : baseline));

  const recent = pool(seen.map(({ block }) => failuresIn(block.minutes, 1)));
  telemetry.metric("CheckMilliseconds", monitor.clock.now() - started);
  if (request.scheduled) {
    telemetry.metric("RecentExecutions", recent.trials);
    telemetry.metric("RecentFailures", recent.hits);
  }

  const firing = new Set(observed.filter((o) => o.observation.state === "failing").map(({ scope }) => scope.id));
  const blocks = blockResults(assessed, firing, request.hours);
  const all = pool(seen.map(({ block }) => countsOf(block)));
  return { ok: true, message: describeCheck(blocks, all, window, recorder.open().length), blocks, window };
}

function isFullCheckDue(baseline: Baseline | undefined, now: number): boolean {
  return !baseline || Math.floor(baseline.at / HOUR) < Math.floor(now / HOUR);
}

/** Each hour's ticks check the full day until one succeeds, but one at a time: the database may be struggling. */
async function beginTick(table: Table, baseline: Baseline | undefined, now: number): Promise<Depth> {
  const isDue = isFullCheckDue(baseline, now);
  const tick = await tickSlot(table).update((last) => {
    const begun = last?.fullCheckAt ?? -Infinity;
    const isUnderWay = now - begun < FULL_CHECK_LEASE && begun > (baseline?.at ?? -Infinity);
    return { at: Math.max(now, last?.at ?? now), fullCheckAt: isDue && !isUnderWay ? now : last?.fullCheckAt };
  });
  return isDue && tick?.fullCheckAt === now ? "day" : "recent";
}

async function giveUpFullCheck(table: Table, begun: number): Promise<void> {
  await tickSlot(table).update((tick) => (tick?.fullCheckAt === begun ? { at: tick.at } : tick));
}

/** All that touches the database. It writes nothing, so that a failure halfway leaves every episode as it was. */
async function read(
  monitor: Monitor,
  source: Source,
  recorder: EpisodeRecorder,
  previous: Baseline | undefined,
  depth: Depth,
  wholeDay?: readonly string[],
): Promise<Reading> {
  const { settings } = monitor;
  const { now } = recorder;
  const watched = recorder.open().flatMap(({ scope }) => (scope.kind === "block" ? [scope.id] : []));
  const focus = { blocks: watched, minTrouble: leastTrouble(settings.rules) };
  const seen = await look(source, settings.rules, depth, now, {
    expectedPerDay: previous?.executions,
    focus,
    wholeDay,
  });

  const raw = seen.map((one) => one.raw);
  const blocks = seen.filter(({ block }) => block.id !== OTHER_BLOCKS);
  const episodesOf = (block: BlockStats): readonly Episode[] => recorder.item(blockScope(block))?.episodes ?? [];
  const counted = blocks.map(({ block }) => block);
  const baseline =
    depth === "recent"
      ? previous
      : { ...learn(counted, episodesOf, previous, now), traffic: learnTraffic(raw, previous?.traffic, now) };

  const round = { source, recorder, settings, baseline };
  const assessed = await assess(round, blocks);
  // A cheap look can miss executions that fail long after they were added, and so is not enough for good news.
  const recovering = assessed.filter(({ verdict }) => verdict.state === "healthy").map(({ scope }) => scope.id);
  if (depth === "recent" && !wholeDay && recovering.length > 0) {
    return read(monitor, source, recorder, previous, depth, recovering);
  }

  const traffic: Observed = settings.rules.off.includes("no_data")
    ? { scope: PLATFORM, observation: { state: "unwatched" } }
    : observeTraffic(pulse(raw, minutesSeen(depth), baseline?.traffic), baseline?.traffic, now);
  return { seen, baseline, assessed, observed: [...(await observeBlocks(round, assessed, depth)), traffic] };
}

async function goBlind({ redact, telemetry }: Monitor, recorder: EpisodeRecorder, error: unknown): Promise<Result> {
  const reason = redact(describeError(error), 1_000);
  const isOurBug = error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError;
  telemetry.log("error", "The check failed", { reason });
  telemetry.metric("CheckFailed", 1);
  await recorder.record([observeSight({ reason, stack: isOurBug ? redact(framesOf(error), 1_500) : undefined })]);
  return { ok: false, message: `The monitor cannot see: ${reason}` };
}
