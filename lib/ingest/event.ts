import * as z from "zod";
import { moment } from "../input/values.js";
import type { Redactor } from "../redaction/redact.js";
import { ownWords, type Redacted } from "../redaction/redacted.js";
import { KEPT } from "./limits.js";
import { keptAttempts, redactEnds, redactName } from "./wire.js";

const TYPES = "expected chain.failed, chain.succeeded, reply.failed or reply.succeeded";

/** Other languages write a missing value as null or as "". */
function optional<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  return z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional()).optional();
}

const scalar = z.union([z.string(), z.number()], "expected text").transform(String);
/** An error may be the body that a server sent. */
const message = z
  .union([scalar, z.looseObject({})], "expected text")
  .transform((value) => (typeof value === "string" ? value : JSON.stringify(value)));

/** Parses an event and redacts it, in one step. Unknown fields are dropped: they may come from a newer sender. */
// The return type is left to inference, because it is where the events' types come from.
export function eventSchema(redact: Redactor) {
  const name = optional(scalar.transform((value) => redactName(value.trim().normalize(), redact)));
  const text = (length: number): z.ZodType<Redacted> => message.transform((value) => redactEnds(value, length, redact));
  const orElse = (fallback: string) => (value: Redacted | undefined) => value || ownWords(fallback);
  const label = optional(text(KEPT.name));
  const common = { at: optional(moment), sentAt: optional(moment), id: name };
  const owner = name.transform(orElse("default"));

  const attempt = z.object({
    provider: label.transform(orElse("unknown")),
    model: label.transform(orElse("unknown")),
    ok: optional(z.boolean("expected true or false")).transform(Boolean),
    error: optional(text(KEPT.error)).transform(orElse("No error was given")),
  });

  return z.discriminatedUnion(
    "type",
    [
      z.object({
        type: z.literal("chain.failed"),
        ...common,
        role: owner,
        runId: name,
        task: label,
        attempts: optional(z.array(attempt, "expected a list")).transform((all) => keptAttempts(all ?? [])),
      }),
      z.object({ type: z.literal("chain.succeeded"), ...common, role: owner }),
      z.object({
        type: z.literal("reply.failed"),
        ...common,
        service: owner,
        error: text(KEPT.error),
        exception: label,
        stack: optional(text(KEPT.stack)),
        backend: label,
        user: label,
        channel: label,
        server: label,
        prompt: optional(text(KEPT.prompt)),
        shadow: optional(z.boolean("expected true or false")),
      }),
      z.object({ type: z.literal("reply.succeeded"), ...common, service: owner }),
    ],
    { error: ({ code }) => (code === "invalid_union" ? TYPES : "expected a JSON object") },
  );
}

/** An event that has been parsed and redacted. */
export type Event = z.output<ReturnType<typeof eventSchema>>;
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;
