import type { Scope } from "../episodes/episode.js";
import type { EpisodeRecorder } from "../episodes/recorder.js";
import { type Baseline, type Usual, usualOf } from "../rules/baseline.js";
import { dayOf, meetsThreshold, significance } from "../rules/firing.js";
import { judge, lastClosedAt, type Verdict } from "../rules/judge.js";
import type { BlockStats, Source } from "../source/source.js";
import { DAY } from "../text/duration.js";
import { describe, lastDay, type Seen, target } from "./look.js";
import type { MonitorSettings } from "./settings.js";
import { type Survey, surveyFailures } from "./survey.js";

/** What one check works with. */
export interface Round {
  source: Source;
  recorder: EpisodeRecorder;
  settings: MonitorSettings;
  baseline: Baseline | undefined;
}

export interface Assessed extends Seen {
  scope: Scope;
  usual: Usual | undefined;
  verdict: Verdict;
  /** Where `daily` counted only what was added since the last episode: the causes of that. */
  sinceLastEpisode: Survey | undefined;
}

export function blockScope({ id, name }: Pick<BlockStats, "id" | "name">): Scope {
  return { kind: "block", id, name };
}

/** Judges every block that was seen, and every one with an open episode that was not. */
export async function assess(round: Round, seen: readonly Seen[]): Promise<Assessed[]> {
  const { recorder, settings, baseline } = round;
  const ids = new Set(seen.map(({ block }) => block.id));
  const absent = recorder
    .open()
    .filter(({ scope }) => scope.kind === "block" && !ids.has(scope.id))
    .map(({ scope: { id, name } }) => describe({ id, name, minutes: [], overdue: 0 }, settings.rules));

  const recounts = await recount(round, seen);
  const shared = {
    significance: significance(Object.keys(baseline?.blocks ?? {}).length),
    quietAfter: settings.episodes.quietAfter,
    stuckAfter: settings.rules.stuckAfter,
  };
  return [...seen, ...absent].map((one) => {
    const { block, rules } = one;
    const scope = blockScope(block);
    const usual = usualOf(baseline, block.id);
    const since = recounts.get(block.id);
    const item = recorder.item(scope);
    const verdict: Verdict =
      one.ignoring.of === "all"
        ? { state: "unclear", activeAt: undefined }
        : judge({ ...shared, block, rules, usual, item, sinceLastEpisode: since?.sample }, recorder.now);
    return { ...one, scope, usual, verdict, sinceLastEpisode: since?.survey };
  });
}

/** The failures of an episode that is over stay in the day's counts, and must not open another. */
async function recount(
  round: Round,
  seen: readonly Seen[],
): Promise<Map<string, { sample: { hits: number; trials: number }; survey: Survey | undefined }>> {
  const { now } = round.recorder;
  const suspects = seen.flatMap((one) => {
    const from = lastClosedAt(round.recorder.item(blockScope(one.block)), now) ?? -Infinity;
    return from > now - DAY && meetsThreshold(dayOf(one.block), one.rules) ? [{ one, from }] : [];
  });
  if (suspects.length === 0) return new Map();

  const since = new Map(suspects.map(({ one, from }) => [one.block.id, from]));
  const counts = await round.source.countSince(since, "added", now);
  const over = suspects.flatMap(({ one, from }) => {
    const { failed = 0, total = 0 } = counts.get(one.block.id) ?? {};
    return meetsThreshold({ hits: failed, trials: total }, one.rules) ? [{ one, from, failed, total }] : [];
  });
  const surveys = await surveyFailures(
    round.source,
    lastDay(now),
    over.map(({ one, from }) => ({ ...target(one, dayOf(one.raw).hits), from, urgent: true })),
  );
  return new Map(
    over.map(({ one, failed, total }) => {
      const survey = surveys.get(one.block.id);
      const ignored = Math.min(failed, survey?.ignored ?? 0);
      return [one.block.id, { sample: { hits: failed - ignored, trials: total - ignored }, survey }];
    }),
  );
}
