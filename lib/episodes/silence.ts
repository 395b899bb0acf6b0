import * as z from "zod";
import { redactedSchema } from "../redaction/redacted.js";
import { isNamedBy, matchesGlob } from "../text/glob.js";
import { type Evidence, type Scope, scopeKey } from "./episode.js";

export const silenceSchema = z.object({
  id: z.string(),
  /** A name, id or glob, with or without its kind: "Block7", "AI*", "chain:planner". */
  scope: z.string(),
  /** If present, it covers just this scope, and `scope` is only shown. */
  scopeKey: z.string().optional(),
  /**
   * If present, it covers just the failures that share these labels, and `scope` is only shown. So a release that
   * knows no labels silences nothing, rather than too much.
   */
  labelled: z.object({ scope: z.string(), labels: z.record(z.string(), z.string()) }).optional(),
  reason: redactedSchema,
  from: z.number(),
  until: z.number(),
  /** It waits for `from`. Any other is in force as soon as it is stored, whatever the reader's clock says. */
  scheduled: z.boolean().optional(),
});
export type Silence = z.output<typeof silenceSchema>;

/** What a silence is matched against. */
export interface Subject {
  scope: Scope;
  labels?: Evidence["labels"];
}

export function selects(selector: string, scope: Scope): boolean {
  return (
    isNamedBy(selector, scope) ||
    (selector.toLowerCase().startsWith(`${scope.kind}:`) &&
      [scope.name, scope.id].some((name) => matchesGlob(selector, `${scope.kind}:${name}`)))
  );
}

export function covers(silence: Pick<Silence, "scope" | "scopeKey" | "labelled">, { scope, labels }: Subject): boolean {
  if (silence.scopeKey !== undefined) return silence.scopeKey === scopeKey(scope);
  const { scope: selector, labels: wanted } = silence.labelled ?? { scope: silence.scope, labels: {} };
  const shared = Object.entries(labels ?? {});
  return (
    selects(selector, scope) &&
    Object.entries(wanted).every(([name, glob]) =>
      shared.some(([label, value]) => label.toLowerCase() === name.toLowerCase() && matchesGlob(glob, value)),
    )
  );
}

/** The fields of a silence that say what it covers. Its `scope` reads "Billing* customer=globex". */
export function selector(scope: string, labels: Record<string, string> = {}): Pick<Silence, "scope" | "labelled"> {
  const pairs = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
  return pairs.length === 0 ? { scope } : { scope: [scope, ...pairs.sort()].join(" "), labelled: { scope, labels } };
}
