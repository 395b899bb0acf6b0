/** Moves what is over and delivered out of the partition that every tick and every notifier lists. */
import pMap from "p-map";
import type { Table, Versioned } from "../runtime/table.js";
import { MINUTE } from "../text/duration.js";
import { type Item, pastOf } from "./episode.js";
import { condense } from "./reduce.js";
import { archiveStore, CONCURRENT_WRITES, itemStore } from "./store.js";

/** Far longer than any invocation, so that none which saw the episode open is still running. */
export const ARCHIVE_AFTER = 20 * MINUTE;
/** Keeps a tick short after a storm. The next ticks take the rest. */
export const MAX_ARCHIVED_PER_TICK = 200;

/** `undelivered` holds the keys of the items that some channel has yet to send. */
export async function archiveDelivered(
  table: Table,
  items: ReadonlyMap<string, Item>,
  undelivered: ReadonlySet<string>,
  now: number,
): Promise<void> {
  const done = [...items].filter(([key, { episodes }]) => {
    const end = episodes.at(-1)?.end;
    return end && now - end.at >= ARCHIVE_AFTER && !undelivered.has(key);
  });
  await pMap(done.slice(0, MAX_ARCHIVED_PER_TICK), ([key, item]) => archiveItem(table, key, item), {
    concurrency: CONCURRENT_WRITES,
  });
}

/** Copies, then deletes. A crash in between leaves the item in both places, and the next tick does it again. */
async function archiveItem(table: Table, key: string, delivered: Item): Promise<void> {
  const [live, archive] = [itemStore(table), archiveStore(table)];
  const stored = await live.read(key);
  if (!stored || stored.value.episodes.at(-1)?.id !== delivered.episodes.at(-1)?.id) return;
  await archive.write(key, { value: joinItems(await archive.get(key), stored.value), version: stored.version });
  await live.delete(key, stored.version);
}

/** A scope's whole history, from its archived item and its live one. */
export function joinItems(archived: Item | undefined, live: Item): Item {
  const older = archived?.episodes.filter(({ id }) => !live.episodes.some((episode) => episode.id === id)) ?? [];
  if (older.length === 0) return live;
  const earlier = condense([...older, ...live.episodes.slice(0, -1)]);
  return { ...live, episodes: [...earlier, ...live.episodes.slice(-1)] };
}

/**
 * What a writer goes on from when the scope has no live item. The episodes themselves stay behind: the channels have
 * deleted their cursors for them, and would send them again.
 */
export async function resumeArchived(table: Table, key: string): Promise<Versioned<Item> | undefined> {
  const stored = await archiveStore(table).read(key);
  return stored && { ...stored, value: { ...stored.value, episodes: [], archived: pastOf(stored.value) } };
}
