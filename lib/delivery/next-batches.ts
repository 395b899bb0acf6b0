/** Which of the pending alerts a run tries, given how its channel has been failing. */
import { scopeKey } from "../episodes/episode.js";
import { MINUTE } from "../text/duration.js";
import type { Alert } from "./alert.js";
import type { Health, Trouble } from "./channel-store.js";
import type { Sender } from "./send-posts.js";
import type { WakeReason } from "./wake-reason.js";

const CLOCK_SKEW = 5 * MINUTE;

/** Returns the very health it was given, unless some of it no longer applies. */
export async function refreshHealth(health: Health, pending: readonly Alert[], sender: Sender): Promise<Health> {
  const current = withoutStaleAlerts(withoutFutureWaits(health, sender.clock.now()), pending);
  return pending.length > 0 && (await isWaitForOldAddress(current, sender))
    ? { ...current, notBefore: undefined }
    : current;
}

/** Waits that were set at a later time than now mean nothing: `--at` has turned the clock back. */
function withoutFutureWaits(health: Health, now: number): Health {
  const { trouble, lastSentAt = 0 } = health;
  if (Math.max(lastSentAt, trouble?.at ?? 0) < now + CLOCK_SKEW) return health;
  const earlier = trouble && { ...trouble, since: Math.min(trouble.since, now), at: now, retryAt: now };
  return { ...health, lastSentAt: health.lastSentAt && now, notBefore: undefined, trouble: earlier };
}

/** An alert that was set aside may since have been replaced by a later one of its episode, or have expired. */
function withoutStaleAlerts(health: Health, pending: readonly Alert[]): Health {
  const ids = new Set(pending.map(({ id }) => id));
  const setAside = health.setAside.filter((id) => ids.has(id));
  if (setAside.length === health.setAside.length) return health;
  const isOver = setAside.length === 0 && health.trouble?.kind === "rejected";
  return { ...health, setAside, trouble: isOver ? undefined : health.trouble };
}

async function isWaitForOldAddress(health: Health, { clock, channel }: Sender): Promise<boolean> {
  const { notBefore = 0, notBeforeSetup = health.trouble?.setup } = health;
  if (notBefore <= clock.now() || notBeforeSetup === undefined) return false;
  // A secret that cannot be read also changes the hash.
  return notBeforeSetup !== (await channel.settingsHash()) && (await channel.secretProblem()) === undefined;
}

/** Alerts that were set aside are sent apart and last, so that they hold no other up. */
export async function nextBatches(
  pending: readonly Alert[],
  { trouble, setAside }: Health,
  reasons: ReadonlySet<WakeReason>,
  sender: Sender,
): Promise<Alert[][]> {
  if (pending.length === 0) return [];
  const aside = new Set(setAside);
  const fresh = pending.filter(({ id }) => !aside.has(id));
  const isDue = !trouble || (await isTimeToRetry(trouble, reasons, sender));
  const { untried, repeats } = splitByTimeouts(fresh, trouble?.timedOut?.alerts ?? []);
  if (isDue) return [untried, repeats, pending.filter(({ id }) => aside.has(id))];
  return trouble.kind === "rejected" || trouble.timedOut ? [untried] : [];
}

/** An alert that timed out may have arrived, so it waits. It goes early only to stay ahead of its scope's next one. */
function splitByTimeouts(
  alerts: readonly Alert[],
  timedOut: readonly string[],
): Record<"untried" | "repeats", Alert[]> {
  const ids = new Set(timedOut);
  const scopes = new Set(alerts.filter(({ id }) => !ids.has(id)).map(({ scope }) => scopeKey(scope)));
  return {
    untried: alerts.filter(({ scope }) => scopes.has(scopeKey(scope))),
    repeats: alerts.filter(({ scope }) => !scopes.has(scopeKey(scope))),
  };
}

async function isTimeToRetry(trouble: Trouble, reasons: ReadonlySet<WakeReason>, sender: Sender): Promise<boolean> {
  if (sender.clock.now() >= trouble.retryAt || reasons.has("test")) return true;
  const isSlow = (trouble.timedOut?.times ?? 0) > 1;
  if (trouble.kind === "retry" && reasons.has("manual") && !isSlow) return true;
  return trouble.setup !== (await sender.channel.settingsHash());
}
