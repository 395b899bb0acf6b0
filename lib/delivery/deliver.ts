import { itemStore } from "../episodes/store.js";
import type { Table } from "../runtime/table.js";
import { MINUTE } from "../text/duration.js";
import { awaitsAcknowledgement, noteAcknowledgements } from "./acknowledgements.js";
import type { Alert, TrackedEpisode } from "./alert.js";
import type { RenderedPost } from "./bound-channel.js";
import type { Origin } from "./channel.js";
import { channelStore, type Health } from "./channel-store.js";
import { nextBatches, refreshHealth } from "./next-batches.js";
import { advanceCursors, findPending } from "./pending.js";
import { MAX_REASON, type Sender, sendPosts } from "./send-posts.js";
import type { WakeReason } from "./wake-reason.js";

export interface Delivery extends Sender, Origin {
  table: Table;
  /** Adds the links to the acknowledge page, if it is enabled. */
  addLinks?(alerts: readonly Alert[]): Promise<readonly Alert[]>;
}

/** When a change is what first wakes a channel, that change is news to it and not history. */
const FIRST_NEWS = 5 * MINUTE;

/** One run of a notifier: sends its channel all pending alerts, or as many as the channel will take now. */
export async function deliver(delivery: Delivery, reasons: ReadonlySet<WakeReason>): Promise<void> {
  const { table, recipient, clock, channel, deployment, installation } = delivery;
  const store = channelStore(table, recipient.name);
  const [items, { health: stored, cursors }] = await Promise.all([itemStore(table).all(), store.read()]);

  const record = async (sent: readonly TrackedEpisode[]): Promise<void> => {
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

  const context = { now: clock.now(), channel: recipient.name, deployment, installation, open };
  const render = (alerts: readonly Alert[]): RenderedPost[] => channel.render(alerts, context);
  const current = await refreshHealth(health, pending, delivery);
  const toSend = await nextBatches(pending, current, reasons, delivery);
  const posts = (await Promise.all(toSend.map((alerts) => delivery.addLinks?.(alerts) ?? alerts))).flatMap(render);
  // Only in a run with nothing to send, so that it delays no alert.
  if (posts.length === 0) await store.deleteCursors([...cursors.keys()].filter((key) => !items.has(key)));
  const after = await sendPosts(posts, current, { render, record, save: store.writeHealth }, delivery);
  // A test is looked up too, which shows whether the lookup works.
  const toLookUp = [...open.filter(awaitsAcknowledgement), ...pending.filter(({ scope }) => scope.kind === "test")];
  const noted = await noteAcknowledgements(after, toLookUp, delivery);
  if (posts.length > 0 || current !== health) await store.writeHealth({ ...noted, runs: noted.runs + 1 });
  else if (noted !== after) await store.writeHealth(noted);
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
