/** The `check` action: the five stages, what must happen around them, and the answer. */
import { type EpisodeRecorder, loadEpisodes } from "../episodes/recorder.js";
import { memoryHistoryStore } from "../history/store.js";
import { NO_TELEMETRY } from "../runtime/host.js";
import { memoryTable } from "../runtime/memory-table.js";
import { SourceError } from "../source/diagnose.js";
import { RUNS, type Source } from "../source/source.js";
import { DAY, formatDuration, MINUTE, SECOND } from "../text/duration.js";
import { plural } from "../text/numbers.js";
import { formatTime, isoTime } from "../text/time.js";
import { check } from "./check.js";
import { beginAttempt, MONITORING } from "./check-failures.js";
import { blockResults, type CheckResult, describeCheck, describeOpen, fitResult } from "./check-result.js";
import { firingRules } from "./evaluate.js";
import { finishCheck } from "./finish-check.js";
import { tickSlot } from "./memory.js";
import type { Monitor } from "./monitor.js";
import { MANUAL, TICK } from "./read/read.js";
import { emptyCount } from "./recount.js";
import { observeNames, observePatterns, observeUnwatched } from "./setup-warnings.js";
import { stepCounter } from "./step-counts.js";

export interface CheckRequest {
  scheduled: boolean;
  dryRun: boolean;
  hours: boolean;
  at?: number | undefined;
}

type Outcome = Pick<CheckResult, "ok" | "message" | "blocks"> & { window: number };

const NO_DATABASE = "No database is configured, so only reported events are watched.";

/** It goes by the clock and not by the time that a tick was due, so a late or repeated tick is one more check of the present. */
export async function runCheck(real: Monitor, request: CheckRequest): Promise<CheckResult> {
  const now = request.at ?? real.clock.now();
  const monitor = request.dryRun ? dryRun(real, now) : real;
  try {
    if (request.scheduled) await tickSlot(monitor.table).update((last) => ({ at: Math.max(now, last?.at ?? now) }));
    const episodes = await loadEpisodes(monitor, now);
    const { window, ...outcome } = await checkDatabase(monitor, episodes, request);
    await finishCheck(monitor, episodes);
    if (request.scheduled) monitor.telemetry.metric("Heartbeat", 1);
    const { ok, message, blocks } = outcome;
    const open = episodes.open().map(describeOpen);
    return fitResult({
      ok,
      message,
      at: isoTime(now),
      windowSeconds: window / SECOND,
      dryRun: request.dryRun,
      open,
      blocks,
    });
  } finally {
    await monitor.wake(request.scheduled ? "tick" : "manual");
  }
}

/** It reads the real state, and changes and sends nothing. */
function dryRun(monitor: Monitor, now: number): Monitor {
  const history = memoryHistoryStore(monitor.history, now);
  return { ...monitor, table: memoryTable(monitor.table), history, wake: async () => {}, telemetry: NO_TELEMETRY };
}

async function checkDatabase(monitor: Monitor, episodes: EpisodeRecorder, request: CheckRequest): Promise<Outcome> {
  const { source } = monitor;
  if (!source) {
    await episodes.record(observeUnwatched(episodes, MONITORING));
    return { ok: true, message: NO_DATABASE, blocks: [], window: DAY };
  }
  const attempt = await beginAttempt(monitor, episodes);
  try {
    const { isBehind, ...outcome } = await checkSource(monitor, source, episodes, request);
    if (!isBehind) await attempt.succeeded();
    return outcome;
  } catch (error) {
    const reason = await attempt.failed(error);
    if (!(error instanceof SourceError)) throw error;
    return { ok: false, message: `The monitor cannot read the database: ${reason}`, blocks: [], window: DAY };
  }
}

async function checkSource(
  monitor: Monitor,
  source: Source,
  episodes: EpisodeRecorder,
  { scheduled, hours }: CheckRequest,
): Promise<Outcome & { isBehind: boolean }> {
  const { clock, telemetry, policies } = monitor;
  const { now } = episodes;
  const started = clock.now();
  const counter = stepCounter(now);
  const { history, recount, verdicts } = await check(monitor, source, episodes, {
    ...(scheduled ? TICK : MANUAL),
    hours,
    onStep: counter.add,
  });
  await episodes.record([observeNames(history, now), observePatterns(policies.takeSlowPatterns())]);

  const counts = recount ?? counter.counts();
  const window = Math.max(MINUTE, now - counts.from);
  telemetry.metric("CheckMilliseconds", clock.now() - started);
  if (scheduled) {
    const { total, failed } = counter.perMinute();
    telemetry.metric("RecentExecutions", total);
    telemetry.metric("RecentFailures", failed);
  }

  const firing = verdicts ? firingRules(verdicts) : new Map<string, string[]>();
  const counted = new Set(counts.blocks.map(({ id }) => id));
  const uncounted = (verdicts?.blocks ?? []).filter(({ id }) => firing.has(id) && id !== RUNS && !counted.has(id));
  const blocks = blockResults([...counts.blocks, ...uncounted.map((block) => emptyCount(block, hours))], firing);
  const isBehind = history.position.readTo < now;
  const notes = [
    describeCheck(blocks, window, episodes.open().length),
    isBehind &&
      `The table has been read up to ${formatTime(history.position.readTo)}. The next check goes on from there.`,
    recount &&
      window < DAY &&
      `Successes older than ${formatDuration(window)} seem to have been deleted, so older failures are left out.`,
    counts.oddRows > 0 &&
      `${plural(counts.oddRows, "row has", "rows have")} an odd finish time, such as infinity, and counted as having none. Run blockwatch doctor.`,
    counter.givenUp() > 0 &&
      `${plural(counter.givenUp(), "unfinished row seems", "unfinished rows seem")} abandoned, and will not be read again.`,
  ];
  if (counts.oddRows > 0) telemetry.log("warn", "Rows have an odd finish time", { rows: counts.oddRows });
  return { ok: true, message: notes.filter(Boolean).join(" "), blocks, window, isBehind };
}
