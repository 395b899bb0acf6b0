import type { Clock } from "../runtime/host.js";
import { DAY, MINUTE, SECOND } from "../text/duration.js";
import type { Outcome } from "./channel.js";
import type { Trouble } from "./channel-store.js";

export const CALL_TIMEOUT = 10 * SECOND;
/** Left over after the last call, to record its outcome. */
const RESERVE = 5 * SECOND;
const MOST_BACKOFF_TRIES = 5;
const FIRST_PAUSE = 250;
/** A service that names its wait is asked again more often, but not without end. */
const MOST_TRIES = 20;
const LONGEST_WAIT_ASKED = DAY;
const LONGEST_BACKOFF = 5 * MINUTE;
/** Discord, for one, bans an address that keeps calling a deleted webhook. */
const PROBE_INTERVAL = 10 * MINUTE;

export interface Timing {
  clock: Clock;
  random(): number;
  timeLeft(): number;
}

/** Sleeps until `time`, unless that would leave this invocation no room for one more call. */
export async function waitForTurn(time: number, { clock, timeLeft }: Timing): Promise<boolean> {
  const wait = Math.max(0, time - clock.now());
  if (wait + CALL_TIMEOUT + RESERVE > timeLeft()) return false;
  if (wait > 0) await clock.sleep(wait);
  return true;
}

/** Calls until the outcome is final, or until the waiting is better left to a later wake-up. */
export async function callWithRetries(call: () => Promise<Outcome>, timing: Timing): Promise<Outcome> {
  let backoffTries = 0;
  for (let tries = 1; ; tries++) {
    const outcome = await call();
    // A call that timed out may have arrived, so each further one may be a repeat.
    if (outcome.result !== "retry" || outcome.timedOut) return outcome;
    if (outcome.after === undefined) backoffTries++;
    if (tries >= MOST_TRIES || backoffTries >= MOST_BACKOFF_TRIES) return outcome;
    const pause =
      outcome.after === undefined
        ? jittered(FIRST_PAUSE * 2 ** (backoffTries - 1), timing)
        : outcome.after + jittered(FIRST_PAUSE, timing);
    if (!(await waitForTurn(timing.clock.now() + pause, timing))) return outcome;
  }
}

/** The time before which the service wants no further call, if it named one. */
export function askedToWaitUntil(outcome: Outcome, now: number): number | undefined {
  const wait = outcome.result === "sent" ? outcome.pause : outcome.result === "retry" ? outcome.after : undefined;
  return wait ? now + Math.min(wait, LONGEST_WAIT_ASKED) : undefined;
}

/** When to try again after an invocation has failed. It never gives up. */
export function nextTry(
  { kind, failures, timedOut }: Pick<Trouble, "kind" | "failures" | "timedOut">,
  timing: Timing,
): number {
  // After a second timeout in a row, the receiver is probably slow and taking every copy.
  const repeatedTimeouts = (timedOut?.times ?? 1) - 1;
  if (repeatedTimeouts > 0) return timing.clock.now() + Math.min(repeatedTimeouts, 3) * LONGEST_BACKOFF;
  const backoff = jittered(Math.min(LONGEST_BACKOFF, 15 * SECOND * 2 ** (failures - 1)), timing);
  return timing.clock.now() + (kind === "retry" ? backoff : PROBE_INTERVAL);
}

function jittered(pause: number, { random }: Timing): number {
  return Math.round(pause * (0.5 + random() / 2));
}
