import type { ChannelType, Outcome } from "../../delivery/channel.js";
import { SECOND } from "../../text/duration.js";
import { byStatus, post, type Reply, readUrl, unconfirmed } from "../http.js";
import { whomToMention } from "../mention.js";
import { type Card, titleOf } from "../message/card.js";
import { alertsIn, pack } from "../message/pack.js";
import { lineText } from "../message/phrases.js";
import { plainText } from "../message/plain.js";
import { clip, defuse, escapeAngles, paragraphs } from "../message/text.js";
import { type SlackSettings, slackSchema } from "./settings.js";

// https://docs.slack.dev/reference/block-kit/blocks
const MAX_BLOCKS = 50;
const MAX_HEADER = 150;
const MAX_TEXT = 3_000;
/** Slack documents no limit on all the blocks together, but is reported to refuse about 13,000 characters. */
const MAX_ALL_BLOCKS = 12_000;

/** Outside text is only ever `plain_text`: Slack's markup has no escape for `*`, `_` or a backtick. */
type Plain = { type: "plain_text"; text: string; emoji: false };
type Markup = { type: "mrkdwn"; text: string; verbatim: true };
type Block = { type: "header" | "section"; text: Plain | Markup } | { type: "context"; elements: [Plain] };

interface Message {
  /** What a notification shows. */
  text: string;
  blocks?: Block[];
  mrkdwn: false;
  unfurl_links: false;
}

export const slack: ChannelType<SlackSettings, Message> = {
  settings: slackSchema,
  render: (alerts, settings, origin) => pack(alerts, { origin, build: (cards) => message(cards, settings), fits }),
  renderPlain: ({ alerts }, _settings, origin) => textOnly(plainText(alerts, origin)),
  send: async (payload, settings, context) =>
    post({ url: await readUrl(settings.url, context), body: JSON.stringify(payload) }, context, judge),
};

function message(cards: readonly Card[], { mention }: SlackSettings): Message {
  const { users = [], groups = [] } = whomToMention(alertsIn(cards), mention);
  const pings = [
    ...users.map((id) => `<@${id}>`),
    ...groups.map((id) => (/^S/.test(id) ? `<!subteam^${id}>` : `<!${id}>`)),
  ];
  return { ...textOnly(escaped(titleOf(cards))), blocks: [...cards.flatMap(blocksOf), ...markup(pings)] };
}

function textOnly(text: string): Message {
  return { text, mrkdwn: false, unfurl_links: false };
}

function blocksOf({ headline, lines, code, links, footer }: Card): Block[] {
  const texts = [...lines.map(lineText), ...(code ? [code] : [])].map(escaped);
  return [
    { type: "header", text: plain(clip(headline, MAX_HEADER, escaped)) },
    ...paragraphs(texts, MAX_TEXT).map((text): Block => ({ type: "section", text: plain(text) })),
    ...markup(links.map(({ label, url }) => `<${escapeAngles(url)}|${escaped(label)}>`)),
    { type: "context", elements: [plain(footer)] },
  ];
}

function plain(text: string): Plain {
  return { type: "plain_text", text, emoji: false };
}

function markup(parts: readonly string[]): Block[] {
  return parts.length > 0
    ? [{ type: "section", text: { type: "mrkdwn", text: parts.join("  "), verbatim: true } }]
    : [];
}

function escaped(text: string): string {
  return escapeAngles(defuse(text));
}

function fits({ blocks = [] }: Message): boolean {
  return (
    blocks.length <= MAX_BLOCKS &&
    blocks.every((block) => block.type === "context" || block.text.text.length <= MAX_TEXT) &&
    JSON.stringify(blocks).length <= MAX_ALL_BLOCKS
  );
}

const MISCONFIGURED = /invalid_token|no_service|no_team|no_active_hooks|team_disabled|channel_not_found|is_archived/;

function judge(reply: Reply): Outcome {
  if (MISCONFIGURED.test(reply.body)) return { result: "broken", reason: reply.reason };
  if (!reply.ok) return byStatus(reply);
  // Slack allows a message a second.
  if (/^\s*(ok\s*$|$|\{\s*"ok"\s*:\s*true)/.test(reply.body)) return { result: "sent", pause: SECOND };
  return /invalid_(payload|blocks)/.test(reply.body)
    ? { result: "rejected", reason: reply.reason }
    : unconfirmed(reply);
}
