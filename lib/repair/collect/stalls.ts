import { ownWords } from "../../redaction/redacted.js";
import { formatDuration, HOUR } from "../../text/duration.js";
import { formatTime } from "../../text/time.js";
import { appendAudit } from "../audit/log.js";
import { type News, noticeOf } from "../notices.js";
import { abandonRun } from "../runs/close.js";
import { type Run, starting } from "../runs/run.js";
import { isLive } from "../runs/state.js";
import type { Services } from "../services.js";

/** After this, a stalled run gives up its place. */
const GIVE_UP = 6 * HOUR;
const LOOK = `Look at its durable execution in the Lambda console. It counts as failed after ${formatDuration(GIVE_UP)}.`;

/** Reports a run that is overdue. One with a live canary loses its execution, so that a new one rolls it back. */
export async function attendIfStalled(services: Services, run: Run, admittedAt: number): Promise<Run> {
  const now = services.host.clock.now();
  const { step, dueAt } = run.doing ?? starting(admittedAt);
  if (run.end || now <= dueAt) return run;

  const stall = `stopped making progress at ${step}, which was due by ${formatTime(dueAt)}`;
  const reason = ownWords(`It ${stall}.`);
  const tell = (severity: News["severity"], advice: string): Promise<void> =>
    services.tell(
      noticeOf(services, run, { occasion: `stalled-${dueAt}`, severity, summary: ownWords(stall), advice }),
    );

  if (isLive(run.state) && !run.orphanedAt) {
    await tell("warning", "Its canary is being rolled back. You will hear how that ends.");
    const events = [{ type: "note", message: reason } as const];
    await appendAudit(services.archive, { run, role: "auditor", occasion: "orphaned", at: now, events });
    return services.store.change(run.id, (current) =>
      isLive(current.state) && current.doing?.dueAt === run.doing?.dueAt
        ? { ...current, orphanedAt: now, execution: undefined, gate: undefined, doing: starting(now) }
        : current,
    );
  }

  if (isLive(run.state)) await tell("critical", `Its canary may still be live: roll it back by hand. ${LOOK}`);
  else await tell("info", LOOK);
  if (now > dueAt + GIVE_UP) await abandonRun(services, run, reason);
  return run;
}
