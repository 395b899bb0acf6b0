import type { EpisodeRecorder } from "../episodes/recorder.js";
import { backlogOf } from "../history/backlog.js";
import type { History } from "../history/history.js";
import type { Source } from "../source/source.js";
import { type EvaluateInput, evaluate, type Verdicts } from "./evaluate.js";
import { explain } from "./explain.js";
import type { Monitor } from "./monitor.js";
import { type ReadOptions, read, type Step } from "./read/read.js";
import type { DayCount } from "./recount.js";
import { remember } from "./remember.js";

export interface CheckOptions extends ReadOptions {
  onStep?(step: Step): void;
}

export interface Checked {
  history: History;
  recount: DayCount | undefined;
  /** Absent where the history does not end at this check's time: it is still catching up, or a later check came first. */
  verdicts?: Verdicts;
}

/** The five stages. The schedule, a manual check, `replay` and the benchmarks all run this. */
export async function check(
  monitor: Monitor,
  source: Source,
  episodes: EpisodeRecorder,
  options: CheckOptions,
): Promise<Checked> {
  const { settings } = monitor;
  const { now } = episodes;

  // The rows are fetched step by step as `remember` takes them, so that memory stays flat.
  const { recount, ...pending } = await read(monitor, source, episodes, options);
  const history = await remember(monitor, pending, now, options.onStep);
  const isUpToDate = history.position.readTo === now;
  if (!isUpToDate) return { history, recount };
  const verdicts = evaluate({ ...factsToJudge(monitor, history, recount), episodes, settings, now });
  const observed = explain(verdicts, { episodes, settings, now });
  await episodes.record(observed, { refresh: recount !== undefined });

  return { history, recount, verdicts };
}

function factsToJudge(
  { policies }: Monitor,
  { blocks, platform, position }: History,
  recount: DayCount | undefined,
): Omit<EvaluateInput, "episodes" | "settings" | "now"> {
  const counted = recount && [...recount.blocks, ...(recount.runs ? [recount.runs] : [])];
  return {
    blocks,
    platform: platform.profile,
    rulesOf: (block) => policies.policyOf(block).rules,
    backlogOf: (id, { stuckAfter }) => backlogOf(position, id, stuckAfter),
    day: counted && new Map(counted.map((one) => [one.id, one])),
  };
}
