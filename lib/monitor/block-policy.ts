import { MAX_BLOCKS } from "../history/history.js";
import { ignoreTest } from "../rules/ignore.js";
import { type BlockRules, rulesFor } from "../rules/settings.js";
import type { Block, Execution } from "../source/source.js";
import type { MonitorSettings } from "./settings.js";

/** What the config says of one block. */
export interface BlockPolicy {
  rules: BlockRules;
  ignores(failure: Execution): boolean;
}

export type PolicyOf = (block: Block) => BlockPolicy;

export interface BlockPolicies {
  policyOf: PolicyOf;
  ignores(failure: Execution): boolean;
  /** The `ignore` patterns that have been too slow since the last call. */
  takeSlowPatterns(): string[];
}

/** Matching globs for every block at every check would be slow, so each answer is kept. */
export function blockPolicies({ rules, source }: Pick<MonitorSettings, "rules" | "source">): BlockPolicies {
  const known = new Map<string, BlockPolicy & { name: string }>();
  const slow = new Set<string>();
  const policyOf: PolicyOf = (block) => {
    const kept = known.get(block.id);
    if (kept?.name === block.name) return kept;
    if (known.size > 2 * MAX_BLOCKS) known.clear();
    const policy = {
      name: block.name,
      rules: rulesFor(rules, block, source.failuresOnly),
      ignores: ignoreTest(rules.ignore, block, (pattern) => slow.add(pattern)),
    };
    known.set(block.id, policy);
    return policy;
  };
  return {
    policyOf,
    ignores: (failure) => policyOf(failure.block).ignores(failure),
    takeSlowPatterns() {
      const patterns = [...slow];
      slow.clear();
      return patterns;
    },
  };
}
