import { type Episode, type Evidence, openEpisode } from "../episodes/episode.js";
import type { EpisodeRecorder, Observed } from "../episodes/recorder.js";
import type { Failing, Observation } from "../episodes/reduce.js";
import { hourlyRates, rememberedRates } from "../rules/baseline.js";
import type { Verdict } from "../rules/judge.js";
import { rateOf } from "../rules/statistics.js";
import { failuresIn, sum } from "../rules/windows.js";
import { SourceError } from "../source/diagnose.js";
import { HOURS } from "../source/source.js";
import { MINUTE } from "../text/duration.js";
import { shortHash } from "../text/hash.js";
import type { Assessed, Round } from "./assess.js";
import { blockEvidence, lingeringEvidence } from "./evidence.js";
import { type Depth, lastMinutes, target } from "./look.js";
import { type Survey, surveyFailures } from "./survey.js";

type Failed = Assessed & { verdict: Extract<Verdict, { state: "failing" }> };

/** Blocks that begin to fail of one cause within this time are one incident. */
const STORM = 30 * MINUTE;

/** Turns verdicts into observations. The database is asked for more only where there is something to tell. */
export async function observeBlocks(round: Round, blocks: readonly Assessed[], depth: Depth): Promise<Observed[]> {
  const failing = blocks.filter((block): block is Failed => block.verdict.state === "failing");
  const surveys = await surveyLeads(
    round,
    failing.filter((block) => depth !== "recent" || hasNews(round.recorder, block)),
    depth,
  );
  const observed = blocks.map((block) => ({ block, observation: observe(round, block, surveys, depth) }));

  const closing = observed.flatMap(({ block, observation }) => {
    const episode = openEpisode(round.recorder.item(block.scope));
    const end = episode && round.recorder.preview({ scope: block.scope, observation })?.end;
    return end && end.outcome !== "unwatched" ? [{ block, episode }] : [];
  });
  // A long episode can be too much to count. It must still end, or every later check would fail at this point.
  const tolls = await countTolls(round, closing).catch((error: unknown) => {
    if (error instanceof SourceError) return new Map<string, number>();
    throw error;
  });
  return observed.map(({ block: { scope }, observation }) => ({
    scope,
    observation: tolls.has(scope.id) ? { ...observation, failed: tolls.get(scope.id) } : observation,
  }));
}

function hasNews(recorder: EpisodeRecorder, { scope, verdict }: Failed): boolean {
  const episode = openEpisode(recorder.item(scope));
  if (!episode) return true;
  const observation: Failing = { state: "failing", severity: verdict.severity, rules: [], evidence: episode.evidence };
  return recorder.preview({ scope, observation })?.seq !== episode.seq;
}

/** The causes within each block's leading window. A block is listed even if it has none. */
async function surveyLeads(
  { source, recorder: { now } }: Round,
  blocks: readonly Failed[],
  depth: Depth,
): Promise<Map<string, Survey | undefined>> {
  const lead = ({ verdict }: Failed) => verdict.firings[0];
  const recent = blocks.filter((block) => lead(block).rule === "burst" || lead(block).rule === "regression");
  const minutes = recent.reduce((widest, block) => Math.max(widest, lead(block).window / MINUTE), 0);
  const surveys = await surveyFailures(
    source,
    lastMinutes(minutes, depth, now),
    recent.map((block) => ({
      ...target(block, sum(block.raw.minutes, "failed", minutes)),
      from: now - lead(block).window,
      urgent: true,
    })),
  );
  return new Map(
    blocks.map((block) => [
      block.scope.id,
      lead(block).rule === "daily" ? (block.sinceLastEpisode ?? block.day) : surveys.get(block.scope.id),
    ]),
  );
}

function observe(
  round: Round,
  assessed: Assessed,
  surveys: ReadonlyMap<string, Survey | undefined>,
  depth: Depth,
): Observation {
  const { scope, verdict, block, usual } = assessed;
  if (assessed.ignoring.of === "all") return { state: "unwatched" };
  const episode = openEpisode(round.recorder.item(scope));
  // Only a full check tries every rule.
  if (episode && verdict.state === "unclear" && depth !== "recent") {
    return { ...verdict, evidence: lingeringEvidence(episode.evidence, failuresIn(block.minutes)) };
  }
  if (verdict.state === "unclear") return { ...verdict, stillFailing: episode?.rules.includes("daily") };
  if (verdict.state !== "failing") return verdict;

  const { firings, severity, activeAt } = verdict;
  const rules = firings.map(({ rule }) => rule);
  const failing = { state: "failing", severity, activeAt, rules, continues: episode !== undefined } as const;
  if (episode && !surveys.has(scope.id)) return { ...failing, evidence: episode.evidence };

  const survey = surveys.get(scope.id);
  if (!episode && (survey?.users ?? Infinity) < assessed.rules.minUsers) return { state: "unclear" };

  const earlier = rememberedRates(round.baseline, scope.id).slice(0, HOURS - 1);
  const latest = firings.find(({ rule }) => rule !== "stuck") ?? failuresIn(block.minutes);
  const hourly = block.hours ? hourlyRates(block) : earlier.length > 0 ? [rateOf(latest), ...earlier] : [];
  const evidence = blockEvidence({ block, firings, usual, survey, hourly }, round.settings);
  const isWithinWindow = verdict.startedAt >= round.recorder.now - firings[0].window;
  const startedAt = Math.max(verdict.startedAt, (isWithinWindow && survey?.firstAt) || 0);
  return { ...failing, evidence, startedAt, incident: episode ? undefined : incidentOf(evidence, round.recorder) };
}

function incidentOf(evidence: Evidence, recorder: EpisodeRecorder): string | undefined {
  const cause = dominantCause(evidence);
  if (cause === undefined) return undefined;
  const sibling = recorder
    .open()
    .find(({ episode }) => recorder.now - episode.openedAt <= STORM && dominantCause(episode.evidence) === cause);
  return sibling?.episode.incident ?? shortHash(cause, recorder.now);
}

function dominantCause({ causes: [cause], measure }: Evidence): string | undefined {
  const isDominant = cause && measure && cause.count >= measure.failed / 2 && cause.pattern !== "no message";
  return isDominant ? cause.fingerprint : undefined;
}

/** How many executions failed in each episode. Counted at its end, so that missed ticks miss none. */
async function countTolls(
  { source, recorder: { now } }: Round,
  closing: readonly { block: Assessed; episode: Episode }[],
): Promise<Map<string, number>> {
  if (closing.length === 0) return new Map();
  const since = new Map(closing.map(({ block, episode }) => [block.scope.id, episode.startedAt - 1]));
  const counts = await source.countSince(since, "finished", now);

  const tolls = new Map<string, number>();
  for (const { block, episode } of closing) {
    const { id } = block.scope;
    const failed = counts.get(id)?.failed ?? 0;
    const window = { by: "finished", span: { from: episode.startedAt - 1, to: now }, reach: "day" } as const;
    const surveys = await surveyFailures(source, window, block.ignoring.of === "some" ? [target(block, failed)] : []);
    const toll = failed - (surveys.get(id)?.ignored ?? 0);
    if (toll > 0) tolls.set(id, toll);
  }
  return tolls;
}
