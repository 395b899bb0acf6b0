import { createRedactor, type Redactor } from "../../redaction/redact.js";
import type { Redacted } from "../../redaction/redacted.js";
import type { ReadSecret } from "../../runtime/secrets.js";

/** A shorter one, such as the "none" that a local server is given, would be found in ordinary words. */
const MIN_LENGTH = 8;

/** A redactor that also knows each secret read through `readSecret`: a server may echo a key of any shape. */
export function guardSecrets(
  read: ReadSecret,
  patterns?: readonly string[],
): { redact: Redactor; readSecret: ReadSecret } {
  // A job reads code and test output. The values in them are fixtures, not users' data, and the model needs them.
  const base = createRedactor({ patterns, userData: false });
  const known = new Set<string>();
  const hide = (text: string): string => [...known].reduce((rest, it) => rest.replaceAll(it, "[redacted]"), text);
  return {
    redact: Object.assign((text: string, maxLength?: number): Redacted => base(hide(text), maxLength), {
      ends: (head: string, tail: string): Redacted => base.ends(hide(head), hide(tail)),
    }),
    async readSecret(...reference) {
      const secret = await read(...reference);
      if (secret.length >= MIN_LENGTH) known.add(secret);
      return secret;
    },
  };
}
