/** https://open.dingtalk.com/document/orgapp/custom-robots-send-group-messages */
import { createHmac } from "node:crypto";
import * as z from "zod";
import type { ChannelType, Outcome } from "../../delivery/channel.js";
import { MINUTE, SECOND } from "../../text/duration.js";
import { byStatus, jsonOf, post, type Reply, readUrl, unconfirmed } from "../http.js";
import { whomToMention } from "../mention.js";
import { type Card, cardsText } from "../message/card.js";
import { alertsIn, pack } from "../message/pack.js";
import { plainText } from "../message/plain.js";
import { defuse } from "../message/text.js";
import { type DingtalkSettings, dingtalkSchema } from "./settings.js";

const MAX_BYTES = 20_000;
/** More than 20 messages in a minute block the robot for ten. */
const BETWEEN_MESSAGES = 3 * SECOND;
const BLOCKED_FOR = 10 * MINUTE;

/** Text and not Markdown, for which DingTalk documents no escapes. */
interface Message {
  msgtype: "text";
  text: { content: string };
  at: { isAtAll: false; atUserIds?: string[] | undefined; atMobiles?: string[] | undefined };
}

export const dingtalk: ChannelType<DingtalkSettings, Message> = {
  settings: dingtalkSchema,
  render: (alerts, settings, origin) =>
    pack(alerts, {
      origin,
      build: (cards) => message(cards, settings),
      fits: (payload) => Buffer.byteLength(JSON.stringify(payload)) <= MAX_BYTES,
    }),
  renderPlain: ({ alerts }, _settings, origin) => ({
    msgtype: "text",
    text: { content: plainText(alerts, origin) },
    at: { isAtAll: false },
  }),
  async send(payload, settings, context) {
    const url = await readUrl(settings.url, context);
    const secret = settings.secret && (await context.readSecret(settings.secret));
    if (secret) {
      // DingTalk checks the time against its own, so not the host's clock, which `--at` can set.
      const timestamp = String(Date.now());
      url.searchParams.set("timestamp", timestamp);
      url.searchParams.set("sign", createHmac("sha256", secret).update(`${timestamp}\n${secret}`).digest("base64"));
    }
    return post({ url, body: JSON.stringify(payload), secrets: [secret] }, context, judge);
  },
};

function message(cards: readonly Card[], { mention }: DingtalkSettings): Message {
  const { users, mobiles } = whomToMention(alertsIn(cards), mention);
  return {
    msgtype: "text",
    text: { content: cardsText(cards, defuse) },
    at: { isAtAll: false, atUserIds: users, atMobiles: mobiles },
  };
}

const answerSchema = z.object({ errcode: z.number() });

/** Failures come with status 200. */
function judge(reply: Reply): Outcome {
  if (!reply.ok) return byStatus(reply);
  const { reason } = reply;
  switch (jsonOf(reply, answerSchema)?.errcode) {
    case 0:
      return { result: "sent", pause: BETWEEN_MESSAGES };
    case 130101:
    case 410100:
      return { result: "retry", reason, after: BLOCKED_FOR };
    case 40035:
    case 400105:
    case 430101:
    case 430102:
    case 430103:
    case 430104:
    case 460101:
      return { result: "rejected", reason };
    case 300001:
    case 300005:
    case 310000:
    case 400013:
    case 400101:
    case 400102:
    case 400106:
      return { result: "broken", reason };
    default:
      return unconfirmed(reply);
  }
}
