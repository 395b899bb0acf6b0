import type { ChannelType } from "../../delivery/channel.js";
import { messageId } from "../message/id.js";
import { pack } from "../message/pack.js";
import { plainText, tally } from "../message/plain.js";
import { type Mail, mailOf } from "./mail.js";
import { type EmailSettings, emailSchema } from "./settings.js";

/** Gmail hides what follows the first 102 KB. */
const MAX_HTML_BYTES = 90_000;

export const email: ChannelType<EmailSettings, Mail & { id: string }> = {
  settings: emailSchema,
  render(alerts, _settings, context) {
    return pack(alerts, {
      origin: context,
      build: (cards) => mailOf(cards, context),
      fits: ({ html = "" }) => Buffer.byteLength(html) <= MAX_HTML_BYTES,
    }).map(({ alerts: some, payload }) => ({
      alerts: some,
      payload: payload && { ...payload, id: messageId(some, context) },
    }));
  },
  renderPlain: ({ alerts }, _settings, context) => ({
    id: messageId(alerts, context, "plain"),
    subject: `[${context.installation ?? context.deployment}] ${tally(alerts)}`,
    text: plainText(alerts, context),
  }),
  // A channel uses only one of the two, so the other is never loaded.
  async send(mail, settings, context) {
    if (settings.smtp) return (await import("./smtp.js")).sendBySmtp(mail, settings, settings.smtp, context);
    return (await import("./ses.js")).sendBySes(mail, settings, context);
  },
};
