/** The second stage of a check: adds what was read to the history, and stores that in one write. */
import { applySlice, finishLearning, forgetRetiredBlocks, type History } from "../history/history.js";
import type { Slice } from "../history/slice.js";
import { type Baseline, seedFromBaseline, seedPlatformFromBaseline, storedUsual } from "../rules/baseline.js";
import { forgetEndedTrouble, newProfile, type Profile } from "../rules/profile.js";
import type { BlockRules } from "../rules/settings.js";
import type { Block } from "../source/source.js";
import { HOUR } from "../text/duration.js";
import { baselineSlot } from "./memory.js";
import type { Monitor } from "./monitor.js";
import type { PendingRead, Step } from "./read/read.js";

/** Returns the history to judge: this check's, or that of another which stored its own first. */
export async function remember(
  monitor: Monitor,
  { history, save, steps }: Omit<PendingRead, "recount">,
  now: number,
  onStep?: (step: Step) => void,
): Promise<History> {
  const rulesOf = (block: Block): BlockRules => monitor.policies.policyOf(block).rules;
  const baseline = history.isNew ? await baselineSlot(monitor.table).get() : undefined;
  const firstProfile = (id: string): Profile => seededProfile(history.learning && baseline, id);
  let [count, last]: [number, Slice | undefined] = [0, undefined];
  for await (const step of steps) {
    const isOlderDay = step.progress !== history;
    applySlice(history, step.slice, rulesOf, step.progress, isOlderDay ? newProfile : firstProfile);
    if (step.endsLearning) finishLearning(history);
    if (!isOlderDay) onStep?.(step);
    [count, last] = [count + 1, step.slice];
  }
  if (count === 0) return history;

  // An ordinary tick stores its one slice. Any larger change, and the first tick of each hour, stores the whole history.
  const isCheckpoint = count > 1 || history.isNew || Math.floor(now / HOUR) > Math.floor(history.checkpointAt / HOUR);
  if (baseline) seedPlatformFromBaseline(history.platform.profile, baseline);
  if (isCheckpoint) prepareCheckpoint(history, now);
  if (await save(history, isCheckpoint ? undefined : last)) return history;
  return (await monitor.history.load()).history ?? history;
}

function prepareCheckpoint(history: History, now: number): void {
  const { position, blocks, platform } = history;
  if (history.isNew && position.readTo === now) {
    for (const { profile } of [platform, ...blocks.values()]) forgetEndedTrouble(profile, now);
    history.isNew = false;
  }
  if (!history.isNew && !history.learning) history.pastEpisodes.clear();
  forgetRetiredBlocks(history);
  history.checkpointAt = now;
}

/** Until the older days have been learned, the baseline that an earlier release stored says what is usual. */
function seededProfile(baseline: Baseline | undefined, id: string): Profile {
  const [profile, usual] = [newProfile(), storedUsual(baseline, id)];
  if (usual) seedFromBaseline(profile, usual);
  return profile;
}
