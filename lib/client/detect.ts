import { isFrameworkText } from "./detect/frameworks.js";
import { bodyVerdict, errorFrame, isErrorPage, isStackTrace } from "./detect/machine.js";
import { isErrorProse } from "./detect/prose.js";

/** A reply that is an error says so at once, so this much of its start is all that is read as prose. */
const PROSE_READ = 1_500;

/**
 * Whether a reply is an error posing as an answer: a JSON error body, an error frame, a gateway's page, a stack
 * trace, an agent framework's give-up text or an apology for a failure. When in doubt it says no, because replacing a
 * good answer is the worse mistake.
 */
export function detectErrorReply(text: string): boolean {
  const reply = text.trim();
  const saysError = (prose: string): boolean => isErrorProse(prose.slice(0, PROSE_READ).replace(/\p{Zs}/gu, " "));
  return (
    bodyVerdict(reply, saysError) ??
    (isFrameworkText(reply) ||
      errorFrame(reply) !== undefined ||
      isStackTrace(reply) ||
      isErrorPage(reply, saysError) ||
      saysError(reply))
  );
}
