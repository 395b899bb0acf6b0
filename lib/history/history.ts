/** All that the monitor remembers of the job table, and how a slice changes it. */
import * as z from "zod";
import { ownWords, redactedSchema } from "../redaction/redacted.js";
import type { Activity } from "../rules/activity.js";
import {
  addActivity,
  adoptUsual,
  importance,
  newProfile,
  noteEpisodeEnd,
  type Profile,
  profileSchema,
} from "../rules/profile.js";
import type { BlockRules } from "../rules/settings.js";
import { type Block, RUNS, type Span } from "../source/source.js";
import { HOUR, MINUTE } from "../text/duration.js";
import { getOrCreate } from "../text/maps.js";
import { addToHours, hourlySchema } from "./hourly.js";
import { movePosition, newPosition, positionSchema } from "./position.js";
import type { Slice } from "./slice.js";
import { storedMap } from "./stored-map.js";

/** Past this many, rare names are pooled, and the least important profiles are dropped. */
export const MAX_BLOCKS = 5_000;

/** Stands for all blocks together, where a block's id is expected. */
export const ALL_BLOCKS: Block = { id: "(all blocks)", name: ownWords("(all blocks)") };

/** No override is for it. */
const NO_BLOCK: Block = { id: "", name: ownWords("") };

const blockSchema = z.object({
  id: z.string(),
  name: redactedSchema,
  profile: profileSchema,
  /** The end of the last episode that the profile has heard of. */
  episodeEndedAt: z.number().optional(),
});
export type RememberedBlock = z.output<typeof blockSchema>;

/** A position in the table, and the profiles made from all that came before it. */
const progressSchema = z.object({
  position: positionSchema,
  blocks: storedMap(z.string(), blockSchema),
  platform: blockSchema,
});
export type Progress = z.output<typeof progressSchema>;

export const historySchema = progressSchema.extend({
  /** A hash of the source's settings. Another source has another history. */
  source: z.string(),
  /** It has not yet been read up to the present. */
  isNew: z.boolean(),
  /** The days before the first one, while they are being read into profiles of their own. */
  learning: progressSchema.extend({ from: z.number(), to: z.number() }).optional(),
  /** By block: the episodes that had ended when this history began. Nothing is learned or judged from their spans. */
  pastEpisodes: storedMap(z.string(), z.array(z.object({ from: z.number(), to: z.number() }))),
  hourly: hourlySchema,
  checkpointAt: z.number(),
  /** When names were last pooled. */
  pooledAt: z.number().optional(),
});
export type History = z.output<typeof historySchema>;

export type RulesOf = (block: Block) => BlockRules;

export function newProgress(start: number, perDay: number): Progress {
  return {
    position: newPosition(start, perDay),
    blocks: new Map(),
    platform: { ...ALL_BLOCKS, profile: newProfile() },
  };
}

/** `progress` is the history itself, or its `learning`. */
export function applySlice(
  history: History,
  slice: Slice,
  rulesOf: RulesOf,
  progress: Progress = history,
  firstProfile: (id: string) => Profile = newProfile,
): void {
  const { position, blocks, platform } = progress;
  const blockOf = (id: string): RememberedBlock =>
    getOrCreate(blocks, id, () => ({ id, name: slice.names.get(id) ?? ownWords(id), profile: firstProfile(id) }));
  for (const [id, name] of slice.names) blockOf(id).name = name;

  for (const [id, at] of slice.endedEpisodes) {
    const block = id === ALL_BLOCKS.id ? platform : blockOf(id);
    noteEpisodeEnd(block.profile, at);
    block.episodeEndedAt = at;
  }

  for (const [id, dueAt] of slice.givenUpDueAt ?? []) {
    const { profile } = blockOf(id);
    profile.givenUpDueAt = Math.max(profile.givenUpDueAt ?? 0, dueAt);
  }

  const sums = new Map<number, Activity>();
  for (const [id, activities] of slice.activities) {
    const block = blockOf(id);
    const [rules, past] = [rulesOf(block), history.pastEpisodes.get(id)];
    for (const found of activities) {
      const activity = notBefore(position.readTo, found);
      addActivity(block.profile, past ? outsideOf(past, activity) : activity, rules, blocks.size);
      if (id !== RUNS) addToSum(sums, Math.ceil(activity.at / (slice.move.summarized ? HOUR : MINUTE)), activity);
    }
  }
  for (const sum of [...sums.values()].sort((a, b) => a.at - b.at))
    addActivity(platform.profile, sum, rulesOf(NO_BLOCK), 1);

  addToHours(history.hourly, slice, (id) => blockOf(id).name);
  movePosition(position, slice.move);
  if (slice.pooled && progress === history) history.pooledAt = position.readTo;
  if (blocks.size > MAX_BLOCKS) dropLeastImportant(progress);
}

/** An outcome that was found late is evidence as of when it was found, so that a profile's time never goes back. */
function notBefore(time: number, activity: Activity): Activity {
  return activity.from >= time ? activity : { ...activity, from: time, at: Math.max(activity.at, time) };
}

/** Within a past episode, outcomes show only that the block ran. */
function outsideOf(episodes: readonly Span[], activity: Activity): Activity {
  const { from, at, succeeded, failed, other, addedAt } = activity;
  if (!episodes.some((episode) => at >= episode.from && from <= episode.to)) return activity;
  return { from, at, succeeded: 0, failed: 0, other: succeeded + failed + other, addedAt, durations: {}, overdue: 0 };
}

function addToSum(sums: Map<number, Activity>, period: number, activity: Activity): void {
  const { from, at, addedAt } = activity;
  const sum = getOrCreate(sums, period, () => ({
    from,
    at,
    succeeded: 0,
    failed: 0,
    other: 0,
    addedAt,
    durations: {},
    overdue: 0,
  }));
  sum.from = Math.min(sum.from, from);
  sum.at = Math.max(sum.at, at);
  sum.addedAt = Math.max(sum.addedAt, addedAt);
  sum.succeeded += activity.succeeded;
  sum.failed += activity.failed;
  sum.other += activity.other;
}

/** Of equally important blocks the oldest go, so that a new one has time to show itself. */
function dropLeastImportant({ blocks, position }: Progress): void {
  const ranked = [...blocks.values()].map(({ id, profile }) => ({ id, rank: importance(profile, position.readTo) }));
  for (const { id } of ranked.sort((a, b) => a.rank - b.rank).slice(0, blocks.size - MAX_BLOCKS)) blocks.delete(id);
}

export function forgetRetiredBlocks({ blocks, position }: Progress): void {
  const unfinished = new Set(position.followed.blocks.keys());
  for (const range of position.ranges.values()) for (const id of range.blocks.keys()) unfinished.add(id);
  for (const { id, profile } of blocks.values()) {
    if (!unfinished.has(id) && importance(profile, position.readTo) === 0) blocks.delete(id);
  }
}

/** Takes what is usual from the older days, once they have all been read. */
export function finishLearning(history: History): void {
  const { learning } = history;
  if (!learning) return;
  for (const { id, name, profile } of learning.blocks.values()) {
    adoptUsual(getOrCreate(history.blocks, id, () => ({ id, name, profile: newProfile() })).profile, profile);
  }
  adoptUsual(history.platform.profile, learning.platform.profile);
  if (history.blocks.size > MAX_BLOCKS) dropLeastImportant(history);
  history.hourly.startsAt = Math.min(history.hourly.startsAt, learning.from);
  history.learning = undefined;
}
