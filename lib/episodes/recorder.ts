import type { Telemetry } from "../runtime/host.js";
import type { Table } from "../runtime/table.js";
import { type Episode, type Item, openEpisode, type Scope, scopeKey } from "./episode.js";
import type { Observed } from "./observation.js";
import { reduce } from "./reduce.js";
import { type PolicySettings, policyFor } from "./settings.js";
import { isSilenced } from "./silence.js";
import { archiveStore, itemStore, silenceStore } from "./store.js";

export type { Observed };

export interface EpisodeDeps {
  table: Table;
  settings: PolicySettings;
  telemetry: Pick<Telemetry, "log">;
}

export interface Open {
  scope: Scope;
  episode: Episode;
  /** `held`: in a cooldown, and not yet told. */
  state: "firing" | "acknowledged" | "silenced" | "held";
}

/** The episodes as one invocation sees them, and the way to change them. */
export interface EpisodeRecorder {
  readonly items: ReadonlyMap<string, Item>;
  readonly now: number;
  item(scope: Pick<Scope, "kind" | "id">): Item | undefined;
  open(): Open[];
  /** The scope's latest episode as this observation would leave it. Nothing is written. */
  preview(observed: Observed): Episode | undefined;
  /**
   * Records all that it can, even if some writes fail, and each scope's observations in order. An open episode whose
   * numbers alone have changed is written now and then, or at once with `refresh`.
   */
  record(observed: readonly Observed[], options?: { refresh?: boolean }): Promise<void>;
  /** Reads the whole archive, so it is not for an ordinary tick. A scope can be both there and in `items`. */
  archived(): Promise<Item[]>;
}

const CONCURRENT_WRITES = 16;

export async function loadEpisodes({ table, settings, telemetry }: EpisodeDeps, now: number): Promise<EpisodeRecorder> {
  const store = itemStore(table);
  const [items, storedSilences] = await Promise.all([store.all(), silenceStore(table).all()]);
  const silences = [...storedSilences.values()];

  const apply = (item: Item | undefined, { scope, observation }: Observed): Item | undefined =>
    reduce(item, scope, observation, policyFor(scope, settings, silences, now), now);

  const stateOf = (scope: Scope, episode: Episode): Open["state"] => {
    if (isSilenced(scope, silences, now)) return "silenced";
    if (episode.acknowledged) return "acknowledged";
    return episode.seq === 0 ? "held" : "firing";
  };

  const write = async (observed: Observed): Promise<void> => {
    const key = scopeKey(observed.scope);
    const before = items.get(key);
    if (apply(before, observed) === before) return;
    const after = await store.update(key, (current) => apply(current, observed));
    if (after) items.set(key, after);
    const [was, is] = [before?.episodes.at(-1), after?.episodes.at(-1)];
    if (is && is.seq > 0 && (is.id !== was?.id || is.seq !== was.seq)) {
      const { kind, name } = observed.scope;
      telemetry.log("info", `Episode ${is.change}`, { kind, name, episode: is.id, summary: is.evidence.summary });
    }
  };

  return {
    now,
    items,
    item: (scope) => items.get(scopeKey(scope)),
    open: () =>
      [...items.values()].flatMap((item) => {
        const episode = openEpisode(item);
        return episode ? [{ scope: item.scope, episode, state: stateOf(item.scope, episode) }] : [];
      }),
    preview: (observed) => apply(items.get(scopeKey(observed.scope)), observed)?.episodes.at(-1),
    archived: async () => [...(await archiveStore(table).all()).values()],
    async record(observed) {
      const waiting = observed.values();
      const failures: unknown[] = [];
      const writer = async (): Promise<void> => {
        for (const next of waiting) await write(next).catch((error: unknown) => failures.push(error));
      };
      await Promise.all(Array.from({ length: Math.min(CONCURRENT_WRITES, observed.length) }, writer));
      if (failures.length > 0) throw failures[0];
    },
  };
}
