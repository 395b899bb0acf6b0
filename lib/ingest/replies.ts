/** Counts a service's failed replies by cause. Pure: a tracker and a batch of events in, the next tracker out. */

import { describeMessage } from "../causes/fingerprint.js";
import type { Redacted } from "../redaction/redacted.js";
import { MINUTE } from "../text/duration.js";
import type { EventOf } from "./event.js";
import { describeReply, withReplyCount } from "./evidence.js";
import { MAX_CAUSES, REMEMBERED } from "./limits.js";
import { forget, isAfter, type Received, recall } from "./timeline.js";
import { NEW_TRACKER, prune, type Spell, stamper, type Tracker } from "./tracker.js";

export type ReplyEvent = EventOf<"reply.failed" | "reply.succeeded">;

/** A good reply this long after a cause's last failure ends its episode. One right after it proves little. */
const RECOVERY = 15 * MINUTE;

const OTHER_CAUSES = "other";

export function trackReplies(
  stored: Tracker | undefined,
  service: Redacted,
  batch: readonly Received<ReplyEvent>[],
  quietAfter: number,
  now: number,
): Tracker {
  const tracker = stored ?? NEW_TRACKER;
  const { fresh, memory } = recall(tracker.memory, batch);
  const spells = tracker.spells.map((spell): Spell => {
    const isIdle = !spell.end && now - spell.stamp >= quietAfter;
    return { ...spell, ...(isIdle && { end: { outcome: "no_traffic", at: spell.lastFailureAt } }) };
  });
  const counted = new Set<Spell>();
  let { lastSuccess } = tracker;

  for (const { event, position } of fresh) {
    if (event.type === "reply.failed") {
      const spell = count(spells, event, position[0]);
      if (!spell.end) counted.add(spell);
    } else {
      recover(spells, position[0]);
      if (isAfter(position, lastSuccess)) lastSuccess = position;
    }
  }
  // The success that ends a spell may have been reported before the spell's failures.
  if (lastSuccess) recover(spells, lastSuccess[0]);

  const stamps = stamper(tracker, now);
  for (const spell of spells.filter((one) => counted.has(one))) {
    spell.stamp = stamps.next();
    spell.evidence = withReplyCount(spell.evidence, spell.failed, spell.scope.id === scopeId(service, OTHER_CAUSES));
  }
  const kept = prune(spells, tracker, now);
  const remembered = kept.length > 0 ? REMEMBERED.failing : REMEMBERED.healthy;
  return { memory: forget(memory, remembered), lastSuccess, spells: kept, stamp: stamps.last() };
}

/** Adds a failure to its cause's spell, which it begins if need be. */
function count(spells: Spell[], event: EventOf<"reply.failed">, at: number): Spell {
  const cause = describeMessage(event.error);
  const find = (id: string): Spell | undefined =>
    spells.find(
      ({ scope, end }) => scope.id === id && (!end || (end.outcome === "recovered" && at < end.at + RECOVERY)),
    );
  const ownId = scopeId(event.service, cause.fingerprint);
  const hasRoom = find(ownId) !== undefined || spells.filter(({ end }) => !end).length < MAX_CAUSES;
  const id = hasRoom ? ownId : scopeId(event.service, OTHER_CAUSES);
  const details = {
    severity: cause.transient || event.shadow ? ("warning" as const) : ("critical" as const),
    evidence: describeReply(event, cause),
    lastFailureAt: at,
  };

  const spell = find(id);
  if (!spell) {
    const scope = { kind: "reply" as const, id, name: event.service };
    const begun = { scope, stamp: 0, startedAt: at, failed: 1, due: true, ...details };
    spells.push(begun);
    return begun;
  }
  const counts = { failed: spell.failed + 1, startedAt: Math.min(spell.startedAt, at) };
  return Object.assign(spell, counts, at >= spell.lastFailureAt && !spell.end && details);
}

function recover(spells: Spell[], successAt: number): void {
  for (const spell of spells) {
    if (successAt >= spell.lastFailureAt + RECOVERY) spell.end ??= { outcome: "recovered", at: spell.lastFailureAt };
  }
}

function scopeId(service: string, cause: string): string {
  return `${service}/${cause}`;
}
