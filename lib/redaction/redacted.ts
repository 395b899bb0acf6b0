import * as z from "zod";

/** Text that is safe to store, log and send. Parse with this schema only what was redacted before it was stored. */
export const redactedSchema = z.string().brand<"Redacted">();
export type Redacted = z.output<typeof redactedSchema>;

// It has a file of its own so that grouping loads without zod.
export { ownWords } from "./own-words.js";
