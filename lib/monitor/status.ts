import * as z from "zod";
import type { Episode, Scope } from "../episodes/episode.js";
import { type EpisodeRecorder, loadEpisodes } from "../episodes/recorder.js";
import { silenceStore } from "../episodes/store.js";
import { plural } from "../text/numbers.js";
import { isoTime } from "../text/time.js";
import { type ChannelState, observeChannels, readChannels } from "./channels.js";
import { tickSlot } from "./memory.js";
import { type Monitor, resultSchema } from "./monitor.js";

const episodeStatusSchema = z.object({
  id: z.string(),
  kind: z.string(),
  scope: z.string(),
  name: z.string(),
  severity: z.string(),
  rules: z.array(z.string()),
  summary: z.string(),
  causes: z.array(z.object({ pattern: z.string(), class: z.string(), count: z.number(), hint: z.string() })),
  startedAt: z.string(),
  openedAt: z.string(),
});

const channelStatusSchema = z.object({
  name: z.string(),
  type: z.string(),
  state: z.enum(["ok", "unused", "retrying", "rejecting", "broken"]),
  reason: z.string().optional(),
  nextTryAt: z.string().optional(),
  lastSentAt: z.string().optional(),
  owed: z.number(),
  owedSince: z.string().optional(),
  /** The oldest of what it is owed. */
  alerts: z.array(z.object({ id: z.string(), name: z.string(), transition: z.string() })),
});
export type ChannelStatus = z.output<typeof channelStatusSchema>;

export const statusSchema = resultSchema.extend({
  at: z.string(),
  lastTickAt: z.string().optional(),
  episodes: z.array(
    episodeStatusSchema.extend({
      /** `held`: in a cooldown, and not yet told. */
      state: z.enum(["firing", "acknowledged", "silenced", "held"]),
      acknowledgedBy: z.string().optional(),
    }),
  ),
  silences: z.array(z.object({ id: z.string(), scope: z.string(), reason: z.string(), until: z.string() })),
  /** Closed episodes, the latest first. */
  history: z.array(
    episodeStatusSchema.extend({ outcome: z.string(), stoppedAt: z.string(), failed: z.number().optional() }),
  ),
  channels: z.array(channelStatusSchema),
});
export type Status = z.output<typeof statusSchema>;

const HISTORY_SHOWN = 20;
const ALERTS_SHOWN = 20;

export async function status(monitor: Monitor): Promise<Status> {
  const now = monitor.clock.now();
  const [recorder, stored, tick] = await Promise.all([
    loadEpisodes(monitor, now),
    silenceStore(monitor.table).all(),
    tickSlot(monitor.table).get(),
  ]);
  const channels = (await readChannels(monitor, recorder.items, now)).map(channelStatus);
  const silences = [...stored.values()]
    .filter(({ until }) => until > now)
    .map(({ id, scope, reason, until }) => ({ id, scope, reason, until: isoTime(until) }));
  const episodes = recorder
    .open()
    .sort((a, b) => b.episode.openedAt - a.episode.openedAt)
    .map(({ scope, episode, state }) => ({
      ...describe(scope, episode),
      state,
      acknowledgedBy: episode.acknowledged?.by,
    }));

  const owed = channels.reduce((sum, channel) => sum + channel.owed, 0);
  const counts = [plural(episodes.length, "open episode"), plural(silences.length, "silence")];
  const message = `${counts.join(", ")}, ${plural(owed, "undelivered alert")}.`;
  const lastTickAt = tick && isoTime(tick.at);
  return { ok: true, message, at: isoTime(now), lastTickAt, episodes, silences, history: history(recorder), channels };
}

/** Tells the other channels at once of one that has broken or been mended. Every check does so too. */
export async function review(monitor: Monitor): Promise<Status> {
  const recorder = await loadEpisodes(monitor, monitor.clock.now());
  const changes = observeChannels(await readChannels(monitor, recorder.items, recorder.now), recorder).filter(
    (observed) => recorder.preview(observed)?.seq !== recorder.item(observed.scope)?.episodes.at(-1)?.seq,
  );
  if (changes.length > 0) {
    await recorder.record(changes);
    await monitor.wake("change");
  }
  return status(monitor);
}

function describe(scope: Scope, episode: Episode): z.output<typeof episodeStatusSchema> {
  return episodeStatusSchema.parse({
    ...episode,
    ...episode.evidence,
    kind: scope.kind,
    scope: scope.id,
    name: scope.name,
    startedAt: isoTime(episode.startedAt),
    openedAt: isoTime(episode.openedAt),
  });
}

function history(recorder: EpisodeRecorder): Status["history"] {
  return [...recorder.items.values()]
    .flatMap(({ scope, episodes }) =>
      episodes.flatMap(({ end, ...episode }) => (end && end.outcome !== "notice" ? [{ scope, episode, end }] : [])),
    )
    .sort((a, b) => b.end.at - a.end.at)
    .slice(0, HISTORY_SHOWN)
    .map(({ scope, episode, end: { outcome, stoppedAt, failed } }) => ({
      ...describe(scope, episode),
      outcome,
      stoppedAt: isoTime(stoppedAt),
      failed,
    }));
}

export function channelStatus({ name, type, health, owed, owedSince }: ChannelState): ChannelStatus {
  const { trouble, lastSentAt, notBefore = 0, warning } = health ?? {};
  const time = (at: number | undefined): string | undefined => (at === undefined ? undefined : isoTime(at));
  const troubled = { retry: "retrying", rejected: "rejecting", broken: "broken" } as const;
  return {
    name,
    type,
    state: trouble ? troubled[trouble.kind] : lastSentAt === undefined ? "unused" : "ok",
    reason: trouble?.reason ?? warning,
    nextTryAt: time(trouble && Math.max(trouble.retryAt, notBefore)),
    lastSentAt: time(lastSentAt),
    owed: owed.length,
    owedSince: time(owedSince),
    alerts: owed.slice(0, ALERTS_SHOWN).map(({ id, scope, transition }) => ({ id, name: scope.name, transition })),
  };
}
