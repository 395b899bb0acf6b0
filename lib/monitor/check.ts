/** The five stages of a check. The schedule, a manual check, `replay` and the benchmarks all run these. */
import type { EpisodeRecorder } from "../episodes/recorder.js";
import type { History } from "../history/history.js";
import type { Source } from "../source/source.js";
import { type DayByBlock, evaluateHistory } from "./evaluate-history.js";
import type { Verdicts } from "./evaluate.js";
import { explain } from "./explain.js";
import type { Monitor } from "./monitor.js";
import { type Effort, read, type Step } from "./read/read.js";
import { remember } from "./remember.js";

export interface CheckOptions {
  effort: Effort;
  /** The last 24 hours as the database has them now. `daily` then judges these, and not the remembered counts. */
  day?: DayByBlock | undefined;
  onStep?(step: Step): void;
}

/** `verdicts` is absent where the history does not end at this check's time: it is catching up, or a later check came first. */
export async function check(
  monitor: Monitor,
  source: Source,
  episodes: EpisodeRecorder,
  { effort, day, onStep }: CheckOptions,
): Promise<{ history: History; verdicts?: Verdicts }> {
  const { settings } = monitor;
  const { now } = episodes;
  const stored = await monitor.history.load();

  const news = await read(monitor, source, stored.history, episodes, effort);
  const history = await remember(monitor, stored, news, now, onStep);
  const verdicts = evaluateHistory(monitor, history, episodes, day);
  const observed = verdicts ? explain(verdicts, { episodes, settings, now }) : [];
  await episodes.record(observed, { refresh: day !== undefined });

  return { history, ...(verdicts && { verdicts }) };
}
