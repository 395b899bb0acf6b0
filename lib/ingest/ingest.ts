/** Turns a batch of reported events into episodes, with about two writes for each role or cause in it. */

import pMap from "p-map";
import type { Wake } from "../delivery/wake.js";
import type { Observed } from "../episodes/observation.js";
import { loadPolicies } from "../episodes/policy.js";
import { groupByScope, writeObservations } from "../episodes/write.js";
import type { Redactor } from "../redaction/redact.js";
import { ownWords } from "../redaction/redacted.js";
import type { Clock } from "../runtime/host.js";
import { once } from "../runtime/middleware.js";
import type { Table } from "../runtime/table.js";
import { type Admission, admit } from "./admission.js";
import { isExhausted } from "./chains.js";
import { countEvents, dropChainCounter, type Group } from "./counters.js";
import { EXCERPT_LENGTH, eventReader, type Rejection } from "./read.js";
import { isFailure, type Received } from "./seen-events.js";
import { describeLimit, limitReached, setAside } from "./set-aside.js";
import type { IngestSettings } from "./share.js";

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

type Entry = Received & { messageId: string; line: number };
type SetAside = Rejection & { messageId: string; at: number };

const PARALLEL_GROUPS = 8;

export async function ingestEvents(deps: IngestDeps, messages: readonly Message[]): Promise<IngestResult> {
  const { table, settings } = deps;
  const now = deps.clock.now();
  const { entries, rejections } = read(messages, deps.redact);
  const counting = entries.filter(({ event }) => event.type !== "chain.failed" || isExhausted(event));
  const result: IngestResult = { accepted: 0, ignored: entries.length - counting.length, setAside: [], failures: [] };
  const attempt = (of: readonly { messageId: string }[], work: () => Promise<unknown>): Promise<unknown> =>
    work().catch((error: unknown) =>
      result.failures.push({ messageIds: [...new Set(of.map(({ messageId }) => messageId))], error }),
    );

  const policies = once(() => loadPolicies(table, settings, now));
  let hasPendingAlerts = false;
  const record = async (observed: readonly Observed[]): Promise<void> => {
    for (const ofScope of groupByScope(observed)) {
      const { isPending } = await writeObservations(table, ofScope, (await policies()).policyFor, now);
      hasPendingAlerts ||= isPending;
    }
  };

  const groups = group(counting);
  const admitKind = async (kind: Group["kind"]): Promise<Admission> => {
    const failures = groups.filter((one) => one.kind === kind).map((one) => [one.name, failuresIn(one)] as const);
    const admission = await admit(
      table,
      kind,
      new Map(failures),
      kind === "chain" && settings.chains.threshold > 1,
      now,
    );
    await pMap(admission.evicted, (role) => dropChainCounter(table, role), { concurrency: PARALLEL_GROUPS });
    const [example] = admission.evicted;
    if (example) await record([limitReached(kind, ownWords(JSON.stringify({ role: example })), now)]);
    return admission;
  };
  const admissions = { chain: once(() => admitKind("chain")), reply: once(() => admitKind("reply")) };

  const take = async (one: Group<Entry>): Promise<void> => {
    const isAdmitted = (await admissions[one.kind]()).admitted.has(one.name);
    if (!isAdmitted && failuresIn(one) > 0) {
      for (const entry of one.entries) rejections.push(overLimit(entry, one.kind));
      return;
    }
    // A success without a place gets no counter, but still ends the streak in an existing one.
    await record(await countEvents(deps, one, { create: isAdmitted }, now));
    result.accepted += one.entries.length;
  };
  await pMap(groups, (one) => attempt(one.entries, () => take(one)), { concurrency: PARALLEL_GROUPS });

  if (rejections.length > 0) {
    await attempt(rejections, async () => {
      await setAside(table, rejections);
      const examples = new Map(rejections.map(({ limit, text }) => [limit, text]));
      await record([...examples].flatMap(([limit, text]) => (limit ? limitReached(limit, text, now) : [])));
    });
  }
  if (hasPendingAlerts) await attempt([], () => deps.wake("change"));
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

function group(entries: readonly Entry[]): Group<Entry>[] {
  const groups = new Map<string, Group<Entry>>();
  for (const entry of entries) {
    const { event } = entry;
    const [kind, name] = "role" in event ? (["chain", event.role] as const) : (["reply", event.service] as const);
    const found = groups.get(`${kind}:${name}`) ?? { kind, name, entries: [] };
    found.entries.push(entry);
    groups.set(`${kind}:${name}`, found);
  }
  return [...groups.values()];
}

function failuresIn({ entries }: Group): number {
  return entries.filter(({ event }) => isFailure(event)).length;
}

function overLimit({ event, line, messageId, receivedAt }: Entry, limit: Group["kind"]): SetAside {
  const text = ownWords(JSON.stringify({ ...event, prompt: undefined }).slice(0, EXCERPT_LENGTH));
  return { line, reason: ownWords(`it is over ${describeLimit(limit)}`), text, limit, messageId, at: receivedAt };
}
