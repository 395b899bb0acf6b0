import type { Redactor } from "../redaction/redact.js";
import type { Telemetry } from "../runtime/host.js";
import type { Alert } from "./alert.js";
import { askedToWaitUntil, callWithRetries, nextTry, type Timing, waitForTurn } from "./backoff.js";
import type { BoundChannel, RenderedPost } from "./bound-channel.js";
import type { Outcome } from "./channel.js";
import type { Health, Trouble } from "./channel-store.js";
import type { Recipient } from "./route.js";

export interface Sender extends Timing {
  recipient: Recipient;
  channel: BoundChannel;
  redact: Redactor;
  telemetry: Telemetry;
}

/** What one run does with its alerts, besides sending them. */
export interface RunActions {
  render(alerts: readonly Alert[]): RenderedPost[];
  /** Advances their cursors. */
  record(alerts: readonly Alert[]): Promise<void>;
  save(health: Health): Promise<void>;
}

type Failure = Exclude<Outcome, { result: "sent" }> & { alerts: readonly Alert[] };

export const MAX_REASON = 400;
/** Enough to find the one alert in 256 that a service will not take, and few calls to one that takes none. */
const MAX_SPLITS = 8;

/** Keeps the item small. */
const MAX_TIMED_OUT = 2_000;

/** Sends the posts in order, recording each before the next, and returns the channel's health afterwards. */
export async function sendPosts(
  posts: readonly RenderedPost[],
  before: Health,
  run: RunActions,
  sender: Sender,
): Promise<Health> {
  const { clock, telemetry, recipient, redact } = sender;
  const health = { ...before };
  const waiting = [...posts];
  let failure: Failure | undefined;
  let splits = 0;

  for (let post = waiting.shift(); post; post = waiting.shift()) {
    const { alerts, send } = post;
    if (!send) {
      await run.record(alerts);
      continue;
    }
    const outcome = await attempt(send, health.notBefore ?? 0, sender);
    if (!outcome) break;
    health.notBefore = askedToWaitUntil(outcome, clock.now());
    health.notBeforeSetup = health.notBefore === undefined ? undefined : await sender.channel.settingsHash();

    if (outcome.result === "sent") {
      const ids = idsOf(alerts);
      health.lastSentAt = clock.now();
      health.warning = outcome.warning === undefined ? undefined : redact(outcome.warning, MAX_REASON);
      health.setAside = health.setAside.filter((id) => !ids.includes(id));
      if (health.trouble && health.setAside.length === 0) {
        health.trouble = undefined;
        // Before the cursors: once nothing is pending, no later post would show that the channel works again.
        await run.save(health);
      }
      await run.record(alerts);
      telemetry.metric("AlertsDelivered", alerts.length);
      telemetry.log("info", "Delivered", { channel: recipient.name, alerts: ids, warning: health.warning });
    } else if (outcome.result !== "rejected") {
      failure = { ...outcome, alerts };
      break;
    } else if (alerts.length > 1 && splits++ < MAX_SPLITS) {
      // One alert may be to blame, and must not take the others with it.
      const half = Math.ceil(alerts.length / 2);
      waiting.unshift(...run.render(alerts.slice(0, half)), ...run.render(alerts.slice(half)));
    } else {
      failure = { ...outcome, alerts };
      // A post without alerts is the first half of the next one, which makes no sense alone.
      const rest = alerts.length > 0 ? [] : waiting.splice(0, waiting.findIndex((next) => next.alerts.length > 0) + 1);
      const refused = idsOf([post, ...rest].flatMap((one) => one.alerts));
      health.setAside = [...new Set([...health.setAside, ...refused])];
    }
  }
  return failure ? { ...health, trouble: await troubleFrom(failure, health.trouble, sender) } : health;
}

/** In full, and if that is rejected, as plain text. There is no outcome when the invocation has no time left. */
async function attempt(
  send: NonNullable<RenderedPost["send"]>,
  notBefore: number,
  sender: Sender,
): Promise<Outcome | undefined> {
  if (!(await waitForTurn(notBefore, sender))) return undefined;
  const rich = await callWithRetries(send.rich, sender);
  if (rich.result !== "rejected") return rich;

  sender.telemetry.log("warn", "Rejected; sending plain text", { reason: sender.redact(rich.reason, MAX_REASON) });
  if (!(await waitForTurn(0, sender))) return undefined;
  const plain = await callWithRetries(send.plain, sender);
  const warning = `it went as plain text, since the full message was rejected (${rich.reason})`;
  return plain.result === "sent" ? { ...plain, warning: plain.warning ?? warning } : plain;
}

async function troubleFrom(failure: Failure, earlier: Trouble | undefined, sender: Sender): Promise<Trouble> {
  const reason = sender.redact(failure.reason, MAX_REASON);
  const failures = (earlier?.failures ?? 0) + 1;
  sender.telemetry.metric("DeliveryFailures", 1);
  sender.telemetry.log("error", "Not delivered", { channel: sender.recipient.name, kind: failure.result, reason });
  const state = { kind: failure.result, failures, timedOut: timeoutsAfter(failure, earlier, sender.recipient) };
  return {
    ...state,
    reason,
    since: earlier?.since ?? sender.clock.now(),
    at: sender.clock.now(),
    retryAt: nextTry(state, sender),
    setup: await sender.channel.settingsHash(),
  };
}

function timeoutsAfter(failure: Failure, earlier: Trouble | undefined, { pages }: Recipient): Trouble["timedOut"] {
  // A pager merges repeats by their key, and a late page costs more than a repeat.
  if (failure.result !== "retry" || !failure.timedOut || pages) return undefined;
  const { times = 0, alerts = [] } = earlier?.timedOut ?? {};
  return { times: times + 1, alerts: [...new Set([...alerts, ...idsOf(failure.alerts)])].slice(-MAX_TIMED_OUT) };
}

function idsOf(alerts: readonly Alert[]): string[] {
  return alerts.map(({ id }) => id);
}
