import { itemStore } from "../episodes/store.js";
import type { Table } from "../runtime/table.js";
import { MINUTE } from "../text/duration.js";
import type { Alert } from "./alert.js";
import type { RenderedPost } from "./bound-channel.js";
import { channelStore, type Health, type Trouble } from "./channel-store.js";
import { advanceCursors, findPending, type ScopedEpisode } from "./pending.js";
import { MAX_REASON, type Sender, sendPosts } from "./send-posts.js";
import type { WakeReason } from "./wake-reason.js";

export interface Delivery extends Sender {
  table: Table;
  deployment: string;
  /** Adds the links to the acknowledge page, if it is enabled. */
  addLinks?(alerts: readonly Alert[]): Promise<readonly Alert[]>;
}

/** When a change is what first wakes a channel, that change is news to it and not history. */
const FIRST_NEWS = 5 * MINUTE;
const CLOCK_SKEW = 5 * MINUTE;

/** One run of a notifier: sends its channel all pending alerts, or as many as the channel will take now. */
export async function deliver(delivery: Delivery, reasons: ReadonlySet<WakeReason>): Promise<void> {
  const { table, recipient, clock, channel } = delivery;
  const store = channelStore(table, recipient.name);
  const [items, { health: stored, cursors }] = await Promise.all([itemStore(table).all(), store.read()]);

  const record = async (sent: readonly ScopedEpisode[]): Promise<void> => {
    if (sent.length === 0) return;
    const changed = advanceCursors(items, cursors, sent, clock.now());
    await store.writeCursors(changed);
    for (const [key, cursor] of changed) cursors.set(key, cursor);
  };

  const { pending: due, skipped, open } = findPending(items, cursors, recipient, clock.now());
  const history = stored ? [] : due.filter((alert) => isHistory(alert, reasons, clock.now()));
  await record([...skipped, ...history]);
  const pending = due.filter((alert) => !history.includes(alert));

  let health: Health = stored ?? { type: "health", since: clock.now(), runs: 0, setAside: [] };
  if (reasons.has("examine")) health = await examined(health, delivery);
  if (health !== stored) await store.writeHealth(health);
  if ([...reasons].every((reason) => reason === "enrol" || reason === "examine")) return;

  const context = { now: clock.now(), channel: recipient.name, deployment: delivery.deployment, open };
  const render = (alerts: readonly Alert[]): RenderedPost[] => channel.render(alerts, context);
  const current = withoutStale(withoutFutureWaits(health, clock.now()), pending);
  const toSend = await batches(pending, current, reasons, delivery);
  const posts = (await Promise.all(toSend.map((alerts) => delivery.addLinks?.(alerts) ?? alerts))).flatMap(render);
  // Only in a run with nothing to send, so that it delays no alert.
  if (posts.length === 0) await store.deleteCursors([...cursors.keys()].filter((key) => !items.has(key)));
  if (posts.length === 0 && current === health) return;
  const after = await sendPosts(posts, current, { render, record, save: store.writeHealth }, delivery);
  await store.writeHealth({ ...after, runs: after.runs + 1 });
}

/** Waits that were set at a later time than now mean nothing: `--at` has turned the clock back. */
function withoutFutureWaits(health: Health, now: number): Health {
  const { trouble, lastSentAt = 0 } = health;
  if (Math.max(lastSentAt, trouble?.at ?? 0) < now + CLOCK_SKEW) return health;
  const earlier = trouble && { ...trouble, since: Math.min(trouble.since, now), at: now, retryAt: now };
  return { ...health, lastSentAt: health.lastSentAt && now, notBefore: undefined, trouble: earlier };
}

/** What was set aside may since have given way to newer news of its episode, or have expired. */
function withoutStale(health: Health, pending: readonly Alert[]): Health {
  const ids = new Set(pending.map(({ id }) => id));
  const setAside = health.setAside.filter((id) => ids.has(id));
  if (setAside.length === health.setAside.length) return health;
  const isOver = setAside.length === 0 && health.trouble?.kind === "rejected";
  return { ...health, setAside, trouble: isOver ? undefined : health.trouble };
}

/** A new channel hears what is firing now, and what is addressed to it, but not what was over before it came. */
function isHistory({ episode }: Alert, reasons: ReadonlySet<WakeReason>, now: number): boolean {
  const wokenByNews = !reasons.has("tick") && !reasons.has("enrol");
  return episode.end !== undefined && !episode.audience && !(wokenByNews && now - episode.changedAt < FIRST_NEWS);
}

async function examined(health: Health, { channel, redact }: Delivery): Promise<Health> {
  const problem = await channel.secretProblem();
  const times = (health.examined?.times ?? 0) + 1;
  return { ...health, examined: { times, problem: problem === undefined ? undefined : redact(problem, MAX_REASON) } };
}

/** What to try now. Alerts that were set aside travel apart and last, so that they hold no other up. */
async function batches(
  pending: readonly Alert[],
  { trouble, setAside }: Health,
  reasons: ReadonlySet<WakeReason>,
  delivery: Delivery,
): Promise<Alert[][]> {
  if (pending.length === 0) return [];
  const aside = new Set(setAside);
  const fresh = pending.filter(({ id }) => !aside.has(id));
  if (!trouble || (await isTimeToRetry(trouble, reasons, delivery))) {
    return [fresh, pending.filter(({ id }) => aside.has(id))];
  }
  return trouble.kind === "rejected" ? [fresh] : [];
}

async function isTimeToRetry(trouble: Trouble, reasons: ReadonlySet<WakeReason>, delivery: Delivery): Promise<boolean> {
  if (delivery.clock.now() >= trouble.retryAt || reasons.has("test")) return true;
  if (trouble.kind === "retry" && reasons.has("manual")) return true;
  return trouble.setup !== (await delivery.channel.settingsHash());
}
