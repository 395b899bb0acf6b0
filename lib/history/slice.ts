import * as z from "zod";
import { causeSchema } from "../causes/cause.js";
import { redactedSchema } from "../redaction/redacted.js";
import type { Activity } from "../rules/activity.js";
import { moveSchema } from "./position.js";
import { storedMap } from "./stored-map.js";

const outcomesSchema = z.tuple([z.number(), z.number()]);

const activitySchema: z.ZodType<Activity> = z.object({
  from: z.number(),
  at: z.number(),
  succeeded: z.number(),
  failed: z.number(),
  other: z.number(),
  ignored: z.number().optional(),
  order: z.array(z.number()).optional(),
  addedAt: z.number(),
  durations: z.record(z.string(), z.number()),
  overdue: z.number(),
  causes: z
    .array(
      causeSchema.extend({
        estimated: z.boolean().optional(),
        ids: z.object({ execution: z.string(), run: z.string().optional() }).optional(),
      }),
    )
    .optional(),
  users: z.record(z.string(), outcomesSchema).optional(),
  labels: z.record(z.string(), z.record(redactedSchema, outcomesSchema)).optional(),
});

/** By block, oldest first. */
const activitiesSchema = storedMap(z.string(), z.array(activitySchema));

/** What one read saw that was new, together with where it leaves the position. */
export const sliceSchema = z.object({
  move: moveSchema,
  /** Of the blocks that are new or have been renamed. */
  names: storedMap(z.string(), redactedSchema),
  activities: activitiesSchema,
  /** Found long after they happened. They change the totals alone, so that they cannot reopen an outage that is over. */
  lateActivities: activitiesSchema,
  /** Some names were pooled, as there are too many. */
  pooled: z.boolean(),
  /** By block: when an episode ended that its profile has not heard of. */
  endedEpisodes: storedMap(z.string(), z.number()),
  /** By block: when the last of the pending rows that are followed no longer was due. */
  givenUpDueAt: storedMap(z.string(), z.number()).optional(),
});
export type Slice = z.output<typeof sliceSchema>;
