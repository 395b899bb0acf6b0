import * as z from "zod";
import type { ChannelType, Outcome } from "../../delivery/channel.js";
import { MINUTE } from "../../text/duration.js";
import { byStatusOfJson, fromSeconds, jsonOf, post, type Reply, readUrl, unconfirmed } from "../http.js";
import { whomToMention } from "../mention.js";
import { type Card, COLOURS, titled, titleOf } from "../message/card.js";
import { alertsIn, pack } from "../message/pack.js";
import type { Line } from "../message/phrases.js";
import { plainText } from "../message/plain.js";
import { clip, defuseUrls, paragraphs } from "../message/text.js";
import { type DiscordSettings, discordSchema } from "./settings.js";

// https://docs.discord.com/developers/resources/message#embed-object-embed-limits
const MAX_EMBEDS = 10;
const MAX_TITLE = 256;
const MAX_DESCRIPTION = 4_096;
const MAX_ALL_EMBEDS = 6_000;
const MAX_THREAD_NAME = 100;

const FORUM = "set forum: true for a forum channel and only there, or put ?thread_id= in the URL";
/** Errors that come with status 400, yet that no other message would avoid. */
const MISCONFIGURED: Record<number, string> = {
  10003: "the thread in the URL does not exist",
  40067: "this forum requires a tag; set tags to the id of one",
  220001: FORUM,
  220002: FORUM,
  220003: FORUM,
};

interface Embed {
  title?: string | undefined;
  description?: string | undefined;
  color: number;
  footer?: { text: string } | undefined;
}

interface Message {
  content?: string | undefined;
  embeds?: Embed[];
  thread_name?: string | undefined;
  applied_tags?: string[] | undefined;
  allowed_mentions: { parse: []; users?: string[] | undefined; roles?: string[] | undefined };
}

export const discord: ChannelType<DiscordSettings, Message> = {
  settings: discordSchema,
  render: (alerts, settings, origin) => pack(alerts, { origin, build: (cards) => message(cards, settings), fits }),
  renderPlain: ({ alerts }, { forum, tags }, origin) => ({
    content: plainText(alerts, origin),
    thread_name: forum ? titled(origin.deployment, origin) : undefined,
    applied_tags: tags,
    allowed_mentions: { parse: [] },
  }),
  async send(payload, settings, context) {
    const url = await readUrl(settings.url, context);
    // Without it, Discord answers before it has saved the message.
    url.searchParams.set("wait", "true");
    const headers = { "user-agent": "DiscordBot (blockwatch, 1)" };
    return post({ url, headers, body: JSON.stringify(payload) }, context, judge);
  },
};

function message(cards: readonly Card[], { mention, forum, tags }: DiscordSettings): Message {
  const { users, roles } = whomToMention(alertsIn(cards), mention);
  const pings = [...(users ?? []).map((id) => `<@${id}>`), ...(roles ?? []).map((id) => `<@&${id}>`)];
  return {
    // A phone shows the content alone, if there is any.
    content: pings.length > 0 ? `${pings.join(" ")} ${escaped(titleOf(cards))}` : undefined,
    embeds: cards.flatMap(embedsOf),
    thread_name: forum ? clip(titleOf(cards), MAX_THREAD_NAME, defuseUrls) : undefined,
    applied_tags: tags,
    allowed_mentions: { parse: [], users, roles },
  };
}

/** What one description cannot hold goes on in a second embed. */
function embedsOf({ headline, lines, code, links, footer, tone }: Card): Embed[] {
  const parts = [
    ...lines.map(line),
    code ? `\`\`\`\n${defuseUrls(code).replace(/`(?=`)/g, "`\u200b")}\n\`\`\`` : "",
    links.map(({ label, url }) => `[${escaped(label)}](${url})`).join(" · "),
  ];
  const [first, ...rest] = paragraphs(parts, MAX_DESCRIPTION);
  return [first, ...rest].map((description, index) => ({
    title: index === 0 ? clip(headline, MAX_TITLE, escaped) : undefined,
    description,
    color: COLOURS[tone],
    footer: index === rest.length ? { text: footer } : undefined,
  }));
}

function line({ label, text }: Line): string {
  if (label) return `**${escaped(label)}:** ${escaped(text)}`;
  // Headings and lists begin only at the start of a line.
  return escaped(text)
    .replace(/^[#+-]/, "\\$&")
    .replace(/^(\d+)\./, "$1\\.");
}

/** An underscore inside a word means nothing to Discord, and stays as it is so that the name can be searched for. */
function escaped(text: string): string {
  return defuseUrls(text).replace(/[\\`*~|<>[\]]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])/g, "\\$&");
}

function fits({ embeds = [] }: Message): boolean {
  const texts = embeds.flatMap(({ title = "", description = "", footer }) => [title, description, footer?.text ?? ""]);
  return (
    embeds.length <= MAX_EMBEDS &&
    texts.every(({ length }) => length <= MAX_DESCRIPTION) &&
    texts.join("").length <= MAX_ALL_EMBEDS
  );
}

const answerSchema = z.object({ code: z.number().optional(), retry_after: z.number().optional() });

function judge(reply: Reply): Outcome {
  const { code, retry_after } = jsonOf(reply, answerSchema) ?? {};
  const reset = fromSeconds(reply.headers.get("x-ratelimit-reset-after"));
  if (reply.status === 429) {
    // The body has the fraction that the header rounds. With no time at all, it is Cloudflare's ban.
    const after = fromSeconds(retry_after) ?? reply.retryAfter ?? reset ?? MINUTE;
    return { result: "retry", reason: reply.reason, after };
  }
  if (code && MISCONFIGURED[code]) return { result: "broken", reason: `${reply.reason} (${MISCONFIGURED[code]})` };
  if (reply.ok && code !== undefined) return unconfirmed(reply);
  const outcome = byStatusOfJson(reply);
  const isSpent = reply.headers.get("x-ratelimit-remaining") === "0";
  return outcome.result === "sent" && isSpent ? { result: "sent", pause: reset } : outcome;
}
