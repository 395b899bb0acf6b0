/** The fourth stage of a check: from verdicts to observations that a person can read. It is pure. */
import { type Episode, openEpisode } from "../episodes/episode.js";
import type { Observation, Observed } from "../episodes/observation.js";
import type { EpisodeRecorder } from "../episodes/recorder.js";
import { isAboutFailures } from "../rules/finding.js";
import type { PlatformVerdict } from "../rules/no-data.js";
import { type BlockVerdict, PLATFORM, scopeOf, type Verdicts } from "./evaluate.js";
import { blockEvidence, noDataEvidence } from "./evidence.js";
import { assignIncidents } from "./incidents.js";
import type { MonitorSettings } from "./settings.js";

export interface ExplainInput {
  episodes: Pick<EpisodeRecorder, "item" | "open">;
  settings: MonitorSettings;
  now: number;
}

export function explain(verdicts: Verdicts, { episodes, settings, now }: ExplainInput): Observed[] {
  const blocks = verdicts.blocks.map((block): Observed => {
    const scope = scopeOf(block);
    return { scope, observation: observeBlock(block, openEpisode(episodes.item(scope)), settings, now) };
  });
  const platform = { scope: PLATFORM, observation: observePlatform(verdicts.platform, now) };
  return assignIncidents([platform, ...blocks], episodes, now);
}

function observeBlock(
  block: BlockVerdict,
  episode: Episode | undefined,
  settings: MonitorSettings,
  now: number,
): Observation {
  const { verdict } = block;
  if (verdict.state !== "failing" && verdict.state !== "over") return verdict;

  const { findings, severity } = verdict;
  const trouble = {
    severity,
    rules: [...new Set(findings.map(({ rule }) => rule))],
    evidence: blockEvidence(block, verdict, settings.links, now),
    startedAt: verdict.startedAt ?? findings[0].since,
  };
  if (verdict.state === "over")
    return { state: "over", ...trouble, stoppedAt: verdict.stoppedAt, failed: verdict.failed };
  const lastFailureAt = findings.every(isAboutFailures) ? verdict.lastFailureAt : undefined;
  return { state: "failing", ...trouble, lastFailureAt, activeAt: verdict.activeAt, continues: episode !== undefined };
}

function observePlatform(verdict: PlatformVerdict, now: number): Observation {
  switch (verdict.state) {
    case "running":
      return { state: "healthy" };
    case "quiet":
      return { state: "unseen" };
    case "unwatched":
      return { state: "unwatched" };
    case "stopped": {
      const evidence = noDataEvidence(verdict.since, verdict.expected, now);
      return { state: "failing", severity: "critical", rules: ["no_data"], evidence, startedAt: verdict.since };
    }
  }
}
