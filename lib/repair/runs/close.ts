import type { Redacted } from "../../redaction/redacted.js";
import { appendAudit, readAudit } from "../audit/log.js";
import type { AuditEvent } from "../audit/record.js";
import type { Services } from "../services.js";
import { reflect } from "./reflection.js";
import { move, type Run } from "./run.js";
import { TRANSITIONS } from "./state.js";

/** Reflects on what was recorded, and frees the run's place. */
export async function closeRun(
  { store, archive, redact, host }: Services,
  id: string,
  reason: Redacted,
): Promise<void> {
  const reflection = reflect(await readAudit(archive, id), await store.messages(id), redact);
  const end = { at: host.clock.now(), reason };
  await store.change(id, (run) => (run.end ? run : { ...run, end, reflection, doing: undefined, gate: undefined }));
}

/** Fails a run whose execution is gone. */
export async function abandonRun(services: Services, run: Run, reason: Redacted): Promise<void> {
  const at = services.host.clock.now();
  const events: AuditEvent[] = [{ type: "note", message: reason }];
  const canFail = TRANSITIONS[run.state].includes("failed");
  if (canFail) events.push({ type: "transition", from: run.state, to: "failed" });
  await appendAudit(services.archive, { run, role: "auditor", occasion: "abandoned", at, events });
  if (canFail) await services.store.change(run.id, (current) => move(current, "abandoned", "failed", at));
  await closeRun(services, run.id, reason);
}
