import type { Redacted } from "../redaction/redacted.js";
import { type Collection, collection, type Table } from "../runtime/table.js";
import { DAY } from "../text/duration.js";
import { shortHash } from "../text/hash.js";
import { type Evidence, type Item, itemSchema, type NoticeKind, type Severity, scopeKey } from "./episode.js";
import { type Silence, silenceSchema } from "./silence.js";

/** How long a closed episode or a notice is kept, and so how long a channel may be down and still hear of it. */
export const RETENTION = 30 * DAY;

const LIVE = "episodes";
const ARCHIVE = "episodes-archive";

/** Items by `scopeKey`. They share one partition, so that one consistent query shows all that may be owed. */
export function itemStore(table: Table): Collection<Item> {
  return collection(table, LIVE, itemSchema, expiry);
}

/** Items that are over and delivered, by `scopeKey`. No tick or notifier lists them. */
export function archiveStore(table: Table): Collection<Item> {
  return collection(table, ARCHIVE, itemSchema, expiry);
}

function expiry({ episodes }: Item): number | undefined {
  const end = episodes.at(-1)?.end;
  return end && end.at + RETENTION;
}

export function silenceStore(table: Table): Collection<Silence> {
  return collection(table, "silences", silenceSchema, ({ until }) => until + DAY);
}

export interface Notice {
  kind: NoticeKind;
  /** Notices of one kind with the same id are one notice: derive it from the occasion. */
  id: string;
  /** Leads the first line, before the evidence's summary: "Daily digest". */
  name: Redacted;
  severity: Severity;
  evidence: Evidence;
  audience?: readonly string[] | undefined;
}

/** Stores a notice once, and returns its item's key. The channels hear of it at their next wake-up. */
export async function postNotice(table: Table, notice: Notice, now: number): Promise<string> {
  const scope = { kind: notice.kind, id: notice.id, name: notice.name };
  const key = scopeKey(scope);
  const id = shortHash(key);
  const item: Item = {
    scope,
    observedAt: now,
    episodes: [
      {
        id,
        number: 1,
        incident: id,
        seq: 1,
        change: "notice",
        changedAt: now,
        startedAt: now,
        openedAt: now,
        announcedAt: now,
        activeAt: now,
        severity: notice.severity,
        rules: [],
        evidence: notice.evidence,
        end: { at: now, outcome: "notice", stoppedAt: now },
        audience: notice.audience && [...notice.audience],
      },
    ],
  };
  await itemStore(table).update(key, (existing) => existing ?? item);
  return key;
}
