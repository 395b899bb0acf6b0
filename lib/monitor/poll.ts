import type { Clock } from "../runtime/host.js";
import { SECOND } from "../text/duration.js";

/** A notifier's whole run, and a cold start. */
export const NOTIFIER_TIMEOUT = 70 * SECOND;

/** Asks until a notifier has left its answer in the table, or has had its time. */
export async function poll<Answer>(clock: Clock, ask: () => Promise<Answer | undefined>): Promise<Answer | undefined> {
  for (let waited = 0, pause = 25; waited < NOTIFIER_TIMEOUT; waited += pause, pause = Math.min(2 * pause, SECOND)) {
    await clock.sleep(pause);
    const answer = await ask();
    if (answer !== undefined) return answer;
  }
  return undefined;
}
