import * as z from "zod";
import { causeClassSchema } from "../causes/cause.js";
import { duration, glob, oneOrMany, regularExpression, share, wholeNumber } from "../input/values.js";
import { MINUTE } from "../text/duration.js";
import { isNamedBy } from "../text/glob.js";

const blockRuleSchema = z.enum(["burst", "regression", "stuck", "daily"]);
export type BlockRule = z.output<typeof blockRuleSchema>;

const threshold = share.describe("The share of failures at which `daily` and `burst` fire");
const minExecutions = wholeNumber(1, 1_000_000).describe("Fewer executions than this prove nothing");
const minUsers = wholeNumber(1, 1_000).describe("Failures that hit fewer users reach only the digest");

const overrideSchema = z.strictObject({
  threshold: threshold.optional(),
  minExecutions: minExecutions.optional(),
  minUsers: minUsers.optional(),
  off: z.array(blockRuleSchema).optional(),
});

const ignoreSchema = z
  .strictObject({
    block: oneOrMany(glob).optional(),
    class: oneOrMany(causeClassSchema).optional(),
    pattern: regularExpression.optional().describe("Matched against the redacted message, ignoring case"),
  })
  .refine((rule) => Object.keys(rule).length > 0, "expected at least one of block, class and pattern");
export type IgnoreRule = z.output<typeof ignoreSchema>;

export const ruleSettingsSchema = z.strictObject({
  threshold: threshold.default(0.5),
  minExecutions: minExecutions.default(10),
  minUsers: minUsers.default(1),
  off: z
    .array(z.enum([...blockRuleSchema.options, "no_data"]))
    .default([])
    .describe("Rules that never fire"),
  stuckAfter: duration(MINUTE, 45 * MINUTE)
    .prefault("10m")
    .describe("A queued or running execution older than this is overdue"),
  overrides: z.record(glob, overrideSchema).default({}).describe("By block name, id or glob; later entries win"),
  ignore: z.array(ignoreSchema).max(200).default([]).describe("Failures that match all of an entry leave the rates"),
});
export type RuleSettings = z.output<typeof ruleSettingsSchema>;

/** The settings in force for one block. */
export interface BlockRules {
  threshold: number;
  minExecutions: number;
  minUsers: number;
  off: readonly string[];
}

export function rulesFor(settings: RuleSettings, block: { id: string; name: string }): BlockRules {
  const { threshold, minExecutions, minUsers, off } = settings;
  return Object.entries(settings.overrides)
    .filter(([pattern]) => isNamedBy(pattern, block))
    .reduce<BlockRules>(
      (rules, [, override]) => ({
        threshold: override.threshold ?? rules.threshold,
        minExecutions: override.minExecutions ?? rules.minExecutions,
        minUsers: override.minUsers ?? rules.minUsers,
        off: override.off ?? rules.off,
      }),
      { threshold, minExecutions, minUsers, off },
    );
}
