/** The monitor's checks without its database: counts by the minute go through the real rules and the real reducer. */

import { type Episode, type Item, openEpisode, type Scope } from "../../lib/episodes/episode.js";
import { type Observation, reduce } from "../../lib/episodes/reduce.js";
import { episodeSettingsSchema } from "../../lib/episodes/settings.js";
import { ownWords } from "../../lib/redaction/redacted.js";
import { type Baseline, learn, type Usual, usualOf } from "../../lib/rules/baseline.js";
import { leastTrouble, significance } from "../../lib/rules/firing.js";
import { judge, lastClosedAt, type Verdict } from "../../lib/rules/judge.js";
import { ruleSettingsSchema, rulesFor } from "../../lib/rules/settings.js";
import type { Sample } from "../../lib/rules/statistics.js";
import { learnTraffic } from "../../lib/rules/traffic.js";
import { type BlockStats, FULL_MINUTES, HOURS, type Outcomes, RECENT_MINUTES } from "../../lib/source/source.js";
import { MINUTE } from "../../lib/text/duration.js";

/** One block's life. Both arrays are running totals: index `m` counts all that finished by minute `m`. */
export interface Track {
  id: string;
  finished: Int32Array;
  failed: Int32Array;
  /** Executions that were added at one minute and stay queued until another. */
  pile?: { size: number; from: number; until: number };
}

export interface Watcher {
  check(minute: number, isFull?: boolean): void;
  episodes(id: string): Episode[];
}

const POLICY = { ...episodeSettingsSchema.parse({}), cooldown: 0, silenced: false };

export function between({ finished, failed }: Track, from: number, to: number): Sample {
  const [first, last] = [Math.max(0, from), Math.max(0, to)];
  return { hits: (failed[last] ?? 0) - (failed[first] ?? 0), trials: (finished[last] ?? 0) - (finished[first] ?? 0) };
}

export function statsAt(track: Track, now: number, isFull: boolean): BlockStats {
  const outcomes = (from: number, to: number): Outcomes => {
    const { hits, trials } = between(track, from, to);
    return { finished: trials, failed: hits, succeeded: trials - hits };
  };
  const { pile } = track;
  const overdue = (hour: number): number =>
    pile && now > pile.from + 10 && now < pile.until && Math.floor((now - pile.from) / 60) === hour ? pile.size : 0;

  const minutes: Outcomes[] = [];
  for (let ago = 0; ago < (isFull ? FULL_MINUTES : RECENT_MINUTES); ago++) {
    minutes.push(outcomes(now - ago - 1, now - ago));
  }
  const hours = isFull
    ? Array.from({ length: HOURS }, (_, hour) => {
        const { finished, failed, succeeded } = outcomes(now - 60 * (hour + 1), now - 60 * hour);
        return { finished, failed, succeeded, total: finished + overdue(hour), overdue: overdue(hour), slow: 0 };
      })
    : undefined;
  return { id: track.id, name: ownWords(track.id), minutes, overdue: overdue(0), hours };
}

/** Keeps every episode, where an item keeps only the latest. */
function journal() {
  const items = new Map<string, Item>();
  const history = new Map<string, Map<string, Episode>>();
  return {
    items,
    episodes: (id: string): Episode[] => [...(history.get(id)?.values() ?? [])],
    record(id: string, observation: Observation, minute: number): void {
      const scope: Scope = { kind: "block", id, name: ownWords(id) };
      const item = reduce(items.get(id), scope, observation, POLICY, minute * MINUTE);
      const latest = item?.episodes.at(-1);
      if (!item || !latest) return;
      items.set(id, item);
      history.set(id, (history.get(id) ?? new Map()).set(latest.id, latest));
    },
  };
}

function evidenceOf({ hits, trials }: Sample, window: number): Episode["evidence"] {
  const measure = { failed: hits, total: trials, windowSeconds: window / 1000 };
  return { summary: ownWords(`${hits}/${trials}`), measure, causes: [], facts: [], links: [] };
}

/** As in the monitor, an open episode's evidence is renewed only by a full check or an escalation. */
function observe(verdict: Verdict, episode: Episode | undefined, isFull: boolean): Observation {
  if (verdict.state !== "failing") return verdict;
  const [lead] = verdict.firings;
  const escalates = episode?.severity === "warning" && verdict.severity === "critical";
  const evidence = episode && !isFull && !escalates ? episode.evidence : evidenceOf(lead, lead.window);
  return { ...verdict, rules: verdict.firings.map(({ rule }) => rule), evidence };
}

export function watchWithRules(tracks: readonly Track[], config: unknown = {}): Watcher {
  const settings = ruleSettingsSchema.parse(config);
  const minTrouble = leastTrouble(settings);
  const { items, episodes, record } = journal();
  let baseline: Baseline | undefined;
  let usuals: (Usual | undefined)[] = [];
  let level = significance(0);

  return {
    episodes,
    check(minute, isFull = !baseline || minute % 60 === 0) {
      const now = minute * MINUTE;
      const day = isFull ? tracks.map((track) => statsAt(track, minute, true)) : [];
      if (isFull) {
        const learnt = learn(day, ({ id }) => items.get(id)?.episodes ?? [], baseline, now);
        baseline = { ...learnt, traffic: learnTraffic([], undefined, now) };
        usuals = tracks.map(({ id }) => usualOf(baseline, id));
        level = significance(Object.keys(baseline.blocks).length);
      }
      tracks.forEach((track, index) => {
        const item = items.get(track.id);
        const episode = openEpisode(item);
        // An ordinary minute's query passes over the same blocks.
        const isCalm = !track.pile && between(track, minute - RECENT_MINUTES, minute).hits < minTrouble;
        if (!isFull && !episode && isCalm) return;

        const block = day[index] ?? statsAt(track, minute, false);
        const closedAt = lastClosedAt(item, now);
        const facts = {
          block,
          item,
          rules: rulesFor(settings, block),
          usual: usuals[index],
          significance: level,
          sinceLastEpisode: closedAt === undefined ? undefined : between(track, closedAt / MINUTE, minute),
          quietAfter: POLICY.quietAfter,
          stuckAfter: settings.stuckAfter,
        };
        const verdict = judge(facts, now);
        if (episode || verdict.state === "failing") record(track.id, observe(verdict, episode, isFull), minute);
      });
    },
  };
}

/** A plain rule: it fires while half of at least 10 executions in its window failed, and resolves when it stops. */
export function watchWithThreshold(tracks: readonly Track[], minutes: number, every: number): Watcher {
  const { episodes, record } = journal();
  const open = new Set<Track>();
  return {
    episodes,
    check(minute) {
      if (minute % every !== 0) return;
      for (const track of tracks) {
        const sample = between(track, minute - minutes, minute);
        if (sample.trials >= 10 && sample.hits >= sample.trials / 2) {
          open.add(track);
          const evidence = evidenceOf(sample, minutes * MINUTE);
          record(track.id, { state: "failing", severity: "critical", rules: ["threshold"], evidence }, minute);
        } else if (open.delete(track)) {
          record(track.id, { state: "healthy" }, minute);
        }
      }
    },
  };
}
