/** Turns a batch of reported events into episodes, with about two writes for each role or cause in it. */

import type { Wake } from "../delivery/wake.js";
import { type Item, type Scope, scopeKey } from "../episodes/episode.js";
import { loadPolicies } from "../episodes/policy.js";
import { type Policy, reduce } from "../episodes/reduce.js";
import { itemStore, RETENTION } from "../episodes/store.js";
import type { Redactor } from "../redaction/redact.js";
import { ownWords, type Redacted } from "../redaction/redacted.js";
import type { Clock } from "../runtime/host.js";
import { once } from "../runtime/middleware.js";
import { collection, type Table } from "../runtime/table.js";
import { admit, describeLimit, limitReached, setAside } from "./bounds.js";
import { type ChainEvent, chainTrackerSchema, isExhausted, trackChain } from "./chains.js";
import type { Event } from "./event.js";
import { mirror } from "./mirror.js";
import { EXCERPT_LENGTH, eventReader, type Rejection } from "./read.js";
import { type ReplyEvent, trackReplies } from "./replies.js";
import type { IngestSettings } from "./share.js";
import { isFailure, type Received } from "./timeline.js";
import { type Tracker, trackerSchema } from "./tracker.js";

export interface IngestDeps {
  table: Table;
  clock: Pick<Clock, "now">;
  wake: Wake;
  redact: Redactor;
  settings: Pick<IngestSettings, "chains" | "episodes" | "maintenance">;
}

/** A queue message, or a whole file. A redelivery has the same `id` and `sentAt`. */
export interface Message {
  id: string;
  sentAt: number;
  body: string;
}

export interface IngestResult {
  /** Events taken in, repeats included. */
  accepted: number;
  /** Runs reported as failed that had no attempts, or a good one. */
  ignored: number;
  setAside: Rejection[];
  /** These messages must be delivered again. There are none when only the wake-up failed: the tick repeats that. */
  failures: { messageIds: string[]; error: unknown }[];
}

type Entry<Of extends Event = Event> = Received<Of> & { messageId: string; line: number };
type SetAside = Rejection & { messageId: string; at: number };

/** The events of one role or service. */
type Group = { kind: "chain" | "reply"; name: Redacted; entries: Entry[] };

const PARALLEL_GROUPS = 8;

export async function ingestEvents(deps: IngestDeps, messages: readonly Message[]): Promise<IngestResult> {
  const now = deps.clock.now();
  const { entries, rejections } = read(messages, deps.redact);
  const counting = entries.filter(({ event }) => event.type !== "chain.failed" || isExhausted(event));
  const result: IngestResult = { accepted: 0, ignored: entries.length - counting.length, setAside: [], failures: [] };
  const episodes = episodeWriter(deps, now);
  const attempt = (of: readonly { messageId: string }[], work: () => Promise<unknown>): Promise<unknown> =>
    work().catch((error: unknown) =>
      result.failures.push({ messageIds: [...new Set(of.map(({ messageId }) => messageId))], error }),
    );

  const groups = group(counting);
  const failing = groups.filter(hasFailure);
  const admitted = (kind: Group["kind"]): Promise<Set<string>> =>
    admit(
      deps.table,
      kind,
      failing.flatMap((one) => (one.kind === kind ? one.name : [])),
      now,
    );
  const live = { chain: once(() => admitted("chain")), reply: once(() => admitted("reply")) };

  const take = async (one: Group): Promise<void> => {
    if (hasFailure(one) && !(await live[one.kind]()).has(one.name)) {
      for (const entry of one.entries) rejections.push(overLimit(entry, one.kind));
      return;
    }
    const { spells } = await track(deps, one, now);
    for (const { scope } of new Map(spells.map((spell) => [spell.scope.id, spell])).values()) {
      const own = spells.filter((spell) => spell.scope.id === scope.id);
      await episodes.update(scope, (item, policy) => mirror(item, own, policy, now));
    }
    result.accepted += one.entries.length;
  };
  const waiting = groups.values();
  const work = async (): Promise<void> => {
    for (const one of waiting) await attempt(one.entries, () => take(one));
  };
  await Promise.all(Array.from({ length: PARALLEL_GROUPS }, work));

  if (rejections.length > 0) await attempt(rejections, () => reject(deps.table, rejections, episodes, now));
  if (episodes.hasNews()) await attempt([], () => deps.wake("change"));
  return { ...result, setAside: rejections.map(({ line, reason, text, limit }) => ({ line, reason, text, limit })) };
}

function read(messages: readonly Message[], redact: Redactor): { entries: Entry[]; rejections: SetAside[] } {
  const readBody = eventReader(redact);
  const readings = messages.map(({ id, sentAt, body }) => ({ messageId: id, sentAt, ...readBody(body) }));
  return {
    entries: readings.flatMap(({ messageId, sentAt, events }) =>
      events.map(({ event, line }) => ({
        event,
        line,
        messageId,
        receipt: `${messageId}:${line}`,
        receivedAt: sentAt,
      })),
    ),
    rejections: readings.flatMap(({ messageId, sentAt, rejections }) =>
      rejections.map((rejection) => ({ ...rejection, messageId, at: sentAt })),
    ),
  };
}

function group(entries: readonly Entry[]): Group[] {
  const groups = new Map<string, Group>();
  for (const entry of entries) {
    const { event } = entry;
    const [kind, name] = "role" in event ? (["chain", event.role] as const) : (["reply", event.service] as const);
    const found = groups.get(`${kind}:${name}`) ?? { kind, name, entries: [] };
    found.entries.push(entry);
    groups.set(`${kind}:${name}`, found);
  }
  return [...groups.values()];
}

function hasFailure({ entries }: Group): boolean {
  return entries.some(({ event }) => isFailure(event));
}

async function track(
  { table, settings }: IngestDeps,
  { kind, name, entries }: Group,
  now: number,
): Promise<Pick<Tracker, "spells">> {
  const expiry = (): number => now + RETENTION;
  const runs = entries.filter((entry): entry is Entry<ChainEvent> => "role" in entry.event);
  const replies = entries.filter((entry): entry is Entry<ReplyEvent> => "service" in entry.event);
  const tracker = await (kind === "chain"
    ? collection(table, "ingest#chains", chainTrackerSchema, expiry).update(name, (stored) =>
        trackChain(stored, { kind, id: name, name }, runs, settings.chains, now),
      )
    : collection(table, "ingest#replies", trackerSchema, expiry).update(name, (stored) =>
        trackReplies(stored, name, replies, settings.episodes.quietAfter, now),
      ));
  return { spells: tracker?.spells ?? [] };
}

function overLimit({ event, line, messageId, receivedAt }: Entry, limit: Group["kind"]): SetAside {
  const text = ownWords(JSON.stringify({ ...event, prompt: undefined }).slice(0, EXCERPT_LENGTH));
  return { line, reason: ownWords(`it is over ${describeLimit(limit)}`), text, limit, messageId, at: receivedAt };
}

async function reject(
  table: Table,
  rejections: readonly SetAside[],
  episodes: EpisodeWriter,
  now: number,
): Promise<void> {
  await setAside(table, rejections);
  for (const [limit, example] of new Map(rejections.map((rejection) => [rejection.limit, rejection]))) {
    if (!limit) continue;
    const { scope, observation } = limitReached(limit, example);
    await episodes.update(scope, (item, policy) => reduce(item, scope, observation, policy, now));
  }
}

interface EpisodeWriter {
  update(scope: Scope, change: (item: Item | undefined, policy: Policy) => Item | undefined): Promise<void>;
  /** Whether a channel may be owed something. A count that has merely grown is no news. */
  hasNews(): boolean;
}

function episodeWriter({ table, settings }: IngestDeps, now: number): EpisodeWriter {
  const policies = once(() => loadPolicies(table, settings, now));
  const lastTold = (item: Item | undefined): string => {
    const episode = item?.episodes.findLast(({ seq }) => seq > 0);
    return `${episode?.id}-${episode?.seq}`;
  };
  let news = false;
  return {
    async update(scope, change) {
      const policy = (await policies()).policyFor({ scope, observation: { state: "unseen" } }, undefined);
      await itemStore(table).update(scopeKey(scope), (item) => {
        const next = change(item, policy);
        news ||= lastTold(next) !== lastTold(item);
        return next;
      });
    },
    hasNews: () => news,
  };
}
