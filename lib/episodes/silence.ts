import * as z from "zod";
import { redactedSchema } from "../redaction/redacted.js";
import { isNamedBy, matchesGlob } from "../text/glob.js";
import type { Scope } from "./episode.js";

export const silenceSchema = z.object({
  id: z.string(),
  /** A name, id or glob, with or without its kind: "Block7", "AI*", "chain:planner". */
  scope: z.string(),
  reason: redactedSchema,
  from: z.number(),
  until: z.number(),
});
export type Silence = z.output<typeof silenceSchema>;

export function selects(selector: string, scope: Scope): boolean {
  return (
    isNamedBy(selector, scope) ||
    (selector.toLowerCase().startsWith(`${scope.kind}:`) &&
      [scope.name, scope.id].some((name) => matchesGlob(selector, `${scope.kind}:${name}`)))
  );
}

export function isSilenced(scope: Scope, silences: readonly Silence[], now: number): boolean {
  return silences.some((silence) => now < silence.until && selects(silence.scope, scope));
}

export function silencedUntil(scope: Scope, silences: readonly Silence[], now: number): number | undefined {
  const ends = silences.filter((silence) => isSilenced(scope, [silence], now)).map(({ until }) => until);
  return ends.length > 0 ? Math.max(...ends) : undefined;
}
