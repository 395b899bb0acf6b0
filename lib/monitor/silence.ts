/** The actions `silence`, `unsilence` and `ack`. */

import { loadEpisodes } from "../episodes/recorder.js";
import { isSilenced, selects } from "../episodes/silence.js";
import { silenceStore } from "../episodes/store.js";
import { formatDuration } from "../text/duration.js";
import { shortHash } from "../text/hash.js";
import { plural } from "../text/numbers.js";
import { formatTime, isoTime } from "../text/time.js";
import type { Monitor, Result } from "./monitor.js";

const MAX_SILENCES = 500;
const NAMES_SHOWN = 10;

/** Silencing a scope again replaces its silence. */
export async function silence(
  monitor: Monitor,
  request: { scope: string; duration: number; reason: string },
): Promise<Result & { id?: string; until?: string }> {
  const { table, clock, redact } = monitor;
  const now = clock.now();
  const store = silenceStore(table);
  const scope = redact(request.scope);
  const id = shortHash(scope.toLowerCase());
  const active = [...(await store.all()).values()].filter((other) => other.until > now && other.id !== id);
  if (active.length >= MAX_SILENCES) {
    return { ok: false, message: `There are ${MAX_SILENCES} silences already, which is the limit. Use a glob.` };
  }

  const created = { id, scope, reason: redact(request.reason), from: now, until: now + request.duration };
  await store.update(id, () => created);
  const covered = (await loadEpisodes(monitor, now)).open().filter((open) => isSilenced(open.scope, [created], now));
  const effect = covered.length > 0 ? `It covers ${names(covered)}.` : "It covers no episode that is open now.";
  const message = `Silenced ${scope} for ${formatDuration(request.duration)}, until ${formatTime(created.until)}. ${effect}`;
  return { ok: true, message, id, until: isoTime(created.until) };
}

/** Takes a silence's id, or its scope as it was given. */
export async function unsilence({ table, clock, redact }: Monitor, request: { scope: string }): Promise<Result> {
  const now = clock.now();
  const store = silenceStore(table);
  const active = [...(await store.all()).values()].filter(({ until }) => until > now);
  const wanted = redact(request.scope);
  const found = active.find(({ id, scope }) => id === wanted || scope.toLowerCase() === wanted.toLowerCase());
  if (!found) {
    const known = active.length > 0 ? `In force: ${active.map(({ scope }) => scope).join(", ")}.` : "None is in force.";
    return { ok: false, message: `No silence has the id or scope ${wanted}. ${known}` };
  }
  await store.update(found.id, () => ({ ...found, until: now }));
  return { ok: true, message: `Ended the silence of ${found.scope}. The next check tells what it held back.` };
}

/** Takes a scope or glob, or the id of an episode or of one of its alerts. */
export async function ack(monitor: Monitor, request: { scope: string; by?: string | undefined }): Promise<Result> {
  const recorder = await loadEpisodes(monitor, monitor.clock.now());
  const open = recorder.open();
  const found = open.filter(
    ({ scope, episode }) => selects(request.scope, scope) || request.scope.split("-")[0] === episode.id,
  );
  if (found.length === 0) {
    const known = open.length > 0 ? `Open: ${names(open)}.` : "None is open.";
    return { ok: false, message: `No open episode matches ${monitor.redact(request.scope)}. ${known}` };
  }
  const by = request.by === undefined ? undefined : monitor.redact(request.by);
  await recorder.record(found.map(({ scope }) => ({ scope, observation: { state: "acknowledged", by } })));
  await monitor.wake("manual");
  return { ok: true, message: `Acknowledged ${names(found)}. No more reminders, unless it gets worse.` };
}

function names(episodes: readonly { scope: { name: string } }[]): string {
  const shown = episodes.slice(0, NAMES_SHOWN).map(({ scope }) => scope.name);
  const rest = episodes.length - shown.length;
  return rest > 0 ? `${shown.join(", ")} and ${plural(rest, "other")}` : shown.join(", ");
}
