import { ownWords } from "../../redaction/redacted.js";
import { shortHash } from "../../text/hash.js";
import { noticeOf } from "../notices.js";
import type { Services } from "../services.js";
import { appendAudit, type Entry } from "./log.js";

/** Records the events. A high or critical security event is sent first, so that a failing archive cannot hide it. */
export async function audit(services: Services, entry: Entry): Promise<void> {
  for (const event of entry.events) {
    if (event.type !== "security" || (event.severity !== "high" && event.severity !== "critical")) continue;
    await services.tell(
      noticeOf(services, entry.run, {
        kind: "security",
        // A model that tries the same thing on each attempt causes one alert.
        occasion: shortHash(event.message),
        severity: event.severity === "high" ? "warning" : "critical",
        summary: ownWords(`had a ${event.severity} security event: ${event.message}`),
        advice: "The bug's own text may be steering the model. Read it, and the run's timeline.",
      }),
    );
  }
  await appendAudit(services.archive, entry);
}
