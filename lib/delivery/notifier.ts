import middy from "@middy/core";
import type { Context } from "aws-lambda";
import * as z from "zod";
import { secretReference } from "../input/values.js";
import { createRedactor } from "../redaction/redact.js";
import { redactSettingsSchema } from "../redaction/settings.js";
import { dynamoTable } from "../runtime/dynamo-table.js";
import type { Host } from "../runtime/host.js";
import { type Handler, observed, once } from "../runtime/middleware.js";
import { secretReader } from "../runtime/secrets.js";
import { ackLinkSettingsSchema, withAckLinks } from "./ack-link.js";
import { bindChannel } from "./bound-channel.js";
import type { ChannelType } from "./channel.js";
import { deliver } from "./deliver.js";
import { recipientSchema } from "./route.js";
import { readWakeReason } from "./wake-reason.js";

const settingsSchema = z.object({
  deployment: z.string(),
  installation: z.string().optional(),
  redact: redactSettingsSchema,
  recipient: recipientSchema,
  secrets: z.array(secretReference),
  channel: z.unknown(),
  ackLinks: ackLinkSettingsSchema.optional(),
});

const eventSchema = z.object({ Records: z.array(z.object({ body: z.string() })).default([]) });

/**
 * The Lambda handler for one type of channel. A failed post does not fail the invocation: pending alerts are in the
 * table and not in the message, and a message left in a FIFO queue would hold up the wake-ups behind it.
 */
export function notifierHandler<Settings, Payload>(type: ChannelType<Settings, Payload>, host: Host): Handler<void> {
  const wiring = once(() => {
    const settings = settingsSchema.parse(host.settings());
    return {
      ...settings,
      channel: type.settings.parse(settings.channel),
      redact: createRedactor(settings.redact),
      table: dynamoTable(host),
    };
  });

  return middy(async (event: unknown, context: Context) => {
    const { channel: settings, secrets, ackLinks, ...wired } = wiring();
    const reasons = eventSchema.parse(event).Records.map(({ body }) => readWakeReason(body));
    await deliver(
      {
        ...wired,
        channel: bindChannel(type, settings, secrets, host, secretReader(host)),
        addLinks: async (alerts) => (ackLinks ? withAckLinks(alerts, ackLinks, wired.recipient.name, host) : alerts),
        clock: host.clock,
        random: host.random,
        telemetry: host.telemetry,
        timeLeft: () => context.getRemainingTimeInMillis(),
      },
      new Set(reasons.length > 0 ? reasons : ["manual"]),
    );
  }).use(observed(host, () => wiring().redact));
}
