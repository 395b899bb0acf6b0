import type { Redacted } from "./redacted.js";

/** Vouches for text that holds nothing from the monitored system, except parts that are already redacted. */
export function ownWords(text: string): Redacted {
  return text as Redacted;
}
