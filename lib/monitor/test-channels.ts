import { randomUUID } from "node:crypto";
import * as z from "zod";
import { channelStore, type Health } from "../delivery/channel-store.js";
import { evidenceSchema } from "../episodes/episode.js";
import { postNotice } from "../episodes/notice.js";
import { UsageError } from "../input/problems.js";
import { ownWords } from "../redaction/redacted.js";
import { formatDuration } from "../text/duration.js";
import { plural } from "../text/numbers.js";
import { formatTime } from "../text/time.js";
import { type Monitor, resultSchema } from "./monitor.js";
import { NOTIFIER_TIMEOUT, poll } from "./poll.js";

const outcomeSchema = z.object({ ok: z.boolean(), detail: z.string() });
type Outcome = z.output<typeof outcomeSchema>;

export const testResultSchema = resultSchema.extend({
  channels: z.array(outcomeSchema.extend({ name: z.string(), type: z.string() })),
});

/** Sends a notice the whole way that an alert goes, and waits to see what each notifier made of it. */
export async function testChannels(
  monitor: Monitor,
  request: { channel?: string | undefined },
): Promise<z.output<typeof testResultSchema>> {
  const { table, clock, settings } = monitor;
  const tested = settings.recipients.filter(({ name }) => name === (request.channel ?? name));
  if (tested.length === 0) {
    const known = settings.recipients.map(({ name }) => name).join(", ");
    throw new UsageError(
      known ? `There is no channel "${request.channel}". The channels are ${known}.` : "The config has no channels.",
    );
  }

  const before = await Promise.all(tested.map(({ name }) => channelStore(table, name).readHealth()));
  const evidence = evidenceSchema.parse({ summary: "this channel works, and nothing is wrong" });
  const audience = tested.map(({ name }) => name);
  const notice = { id: randomUUID(), name: ownWords("Blockwatch test"), evidence, audience };
  const key = await postNotice(table, { ...notice, kind: "test", severity: "info" }, clock.now());
  await monitor.wake("test", audience);

  const silent = { ok: false, detail: `its notifier did not answer within ${formatDuration(NOTIFIER_TIMEOUT)}` };
  const channels = await Promise.all(
    tested.map(async ({ name, type }, index) => {
      const outcome = await poll(clock, async () => {
        const { health, cursors } = await channelStore(table, name).read();
        return outcomeOf(before[index], health, cursors.has(key), clock.now());
      });
      return { name, type, ...(outcome ?? silent) };
    }),
  );
  const failed = channels.filter(({ ok }) => !ok).map(({ name }) => name);
  const message =
    failed.length > 0
      ? `The test failed on ${failed.join(", ")}. It stays pending, and arrives once the channel is fixed.`
      : `The test reached ${plural(channels.length, "channel")}.`;
  return { ok: failed.length === 0, message, channels };
}

function outcomeOf(
  before: Health | undefined,
  health: Health | undefined,
  isSent: boolean,
  now: number,
): Outcome | undefined {
  // The cursor is written before the health, which holds any warning.
  const hasRun = (health?.runs ?? 0) > (before?.runs ?? 0);
  if (!health || !hasRun) return undefined;
  if (isSent) return { ok: true, detail: health.warning ? `delivered, but ${health.warning}` : "delivered" };
  const { trouble, notBefore = now } = health;
  const wait = notBefore > now + NOTIFIER_TIMEOUT && `the service asked to wait until ${formatTime(notBefore)}`;
  const detail = [trouble?.reason, wait].filter(Boolean).join("; ");
  return detail ? { ok: false, detail } : undefined;
}
