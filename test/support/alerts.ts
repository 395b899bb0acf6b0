import type { Alert } from "../../lib/delivery/alert.js";
import { MINUTE } from "../../lib/text/duration.js";
import { shortHash } from "../../lib/text/hash.js";

export const NOW = Date.parse("2026-12-01T12:00:00Z");

export function cause(pattern = "Error code: 429 - Rate limit reached for <model>", overrides = {}) {
  return {
    fingerprint: shortHash(pattern),
    pattern,
    example: pattern.replace("<model>", "gpt-5"),
    count: 612,
    class: "rate_limit",
    transient: true,
    hint: "Lower the request rate or raise the provider's limit.",
    ...overrides,
  };
}

/** An alert about a block, unless `kind` says otherwise. Other keys override those of its episode. */
export function alert(name = "Block7", transition: Alert["transition"] = "opened", overrides = {}): Alert {
  const { kind = "block", evidence, outcome = "recovered", forgotten = 0, alreadySent = 0, ...episode } = overrides;
  const id = shortHash(kind, name, episode.number ?? 1);
  const isOver = transition === "closed" || transition === "missed";
  const seq = transition === "opened" || transition === "notice" ? 1 : 2;
  return {
    id: `${id}-${seq}`,
    transition,
    forgotten,
    alreadySent,
    scope: { kind, id: `id-of-${name}`, name },
    episode: {
      id,
      number: 1,
      incident: id,
      seq,
      change: isOver ? "closed" : transition,
      changedAt: NOW,
      startedAt: NOW - 30 * MINUTE,
      openedAt: NOW - 28 * MINUTE,
      activeAt: NOW,
      severity: "critical",
      rules: ["daily"],
      evidence: {
        summary: "70% failed (700/1,000) in the last 24 h",
        measure: { failed: 700, total: 1_000, windowSeconds: 86_400 },
        causes: [cause()],
        facts: [],
        links: [],
        ...evidence,
      },
      ...(isOver && { end: { at: NOW, outcome, stoppedAt: NOW - 18 * MINUTE, failed: 340 } }),
      ...(transition === "notice" && { end: { at: NOW, outcome: "notice", stoppedAt: NOW } }),
      ...(transition === "acknowledged" && { acknowledged: { at: NOW, by: "sam" } }),
      ...episode,
    },
  };
}

export function notice(kind = "test", evidence = {}, severity = "info"): Alert {
  const plain = { summary: "this channel works", measure: undefined, causes: [], ...evidence };
  return alert(kind === "digest" ? "Daily digest" : "Test", "notice", { kind, severity, rules: [], evidence: plain });
}

/** Blocks that fail at once, all for one reason or each for its own. */
export function storm(size: number, causes: "same" | "different", transition: Alert["transition"] = "opened") {
  return Array.from({ length: size }, (_, index) =>
    alert(
      `AITextGenerator${index}Block`,
      transition,
      causes === "same" ? { incident: "storm" } : { evidence: { causes: [cause(`KeyError: 'field_${index}'`)] } },
    ),
  );
}
