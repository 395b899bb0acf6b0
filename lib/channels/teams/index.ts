/** An Adaptive Card, posted by a workflow: https://learn.microsoft.com/en-us/connectors/teams/ */
import type { ChannelType, Outcome } from "../../delivery/channel.js";
import { SECOND } from "../../text/duration.js";
import { byStatusOfJson, post, type Reply, readUrl } from "../http.js";
import { whomToMention } from "../mention.js";
import { type Card, titleOf } from "../message/card.js";
import { alertsIn, pack } from "../message/pack.js";
import { plainText } from "../message/plain.js";
import type { Tone } from "../message/stories.js";
import { defuse } from "../message/text.js";
import { type TeamsSettings, teamsSchema } from "./settings.js";

// The workflow answers 202 before it posts. A card past either limit is then lost without an error to us.
/** Teams takes about 28 KB, measured after it has added to the card. */
const MAX_BYTES = 20_000;
/** The workflow may post 25 times in 5 minutes. */
const BETWEEN_MESSAGES = 12 * SECOND;

const TONES = { critical: "attention", warning: "warning", info: "accent", good: "good", neutral: "default" } as const;

/** Outside text is only ever a `TextRun`. A `TextBlock` reads Markdown, and its escapes differ between clients. */
interface TextRun {
  type: "TextRun";
  text: string;
  weight?: "bolder";
  size?: "small" | "medium";
  color?: (typeof TONES)[Tone];
  fontType?: "monospace";
  isSubtle?: true;
}
type Element =
  | { type: "RichTextBlock"; inlines: TextRun[]; spacing: "small" }
  | { type: "TextBlock"; text: string; wrap: true }
  | { type: "ActionSet"; actions: { type: "Action.OpenUrl"; title: string; url: string }[] }
  | { type: "Container"; items: Element[]; separator: true };

interface AdaptiveCard {
  type: "AdaptiveCard";
  version: "1.4";
  fallbackText: string;
  body: Element[];
  msteams: { width: "Full"; entities: { type: "mention"; text: string; mentioned: { id: string; name: string } }[] };
}

interface Message {
  type: "message";
  attachments: [{ contentType: "application/vnd.microsoft.card.adaptive"; content: AdaptiveCard }];
}

export const teams: ChannelType<TeamsSettings, Message> = {
  settings: teamsSchema,
  render: (alerts, { mention }, origin) =>
    pack(alerts, {
      origin,
      build: (cards) => message(titleOf(cards), cards.map(containerOf), whomToMention(alertsIn(cards), mention).users),
      fits: (payload) => Buffer.byteLength(JSON.stringify(payload)) <= MAX_BYTES,
    }),
  renderPlain: ({ alerts }, _settings, origin) => message(origin.deployment, paragraphsOf(plainText(alerts, origin))),
  send: async (payload, settings, context) =>
    post({ url: await readUrl(settings.url, context), body: JSON.stringify(payload) }, context, judge),
};

function message(title: string, elements: readonly Element[], users: readonly string[] = []): Message {
  const entities = users.map((id) => ({
    type: "mention" as const,
    text: `<at>${id}</at>`,
    mentioned: { id, name: id },
  }));
  const pings = entities.map(({ text }) => text).join(" ");
  const content: AdaptiveCard = {
    type: "AdaptiveCard",
    version: "1.4",
    fallbackText: escaped(title),
    body: pings ? [...elements, { type: "TextBlock", text: pings, wrap: true }] : [...elements],
    msteams: { width: "Full", entities },
  };
  return { type: "message", attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content }] };
}

function containerOf({ headline, lines, code, links, footer, tone }: Card): Element {
  const actions = links.map(({ label, url }) => ({ type: "Action.OpenUrl" as const, title: escaped(label), url }));
  const items: Element[] = [
    paragraph(run(headline, { weight: "bolder", size: "medium", color: TONES[tone] })),
    ...lines.map(({ label, text }) => paragraph(run(label ? `${label}: ` : "", { weight: "bolder" }), run(text))),
    ...(code ? paragraphsOf(code, { fontType: "monospace", size: "small" }) : []),
    ...(actions.length > 0 ? [{ type: "ActionSet" as const, actions }] : []),
    paragraph(run(footer, { size: "small", isSubtle: true })),
  ];
  return { type: "Container", items, separator: true };
}

/** Clients differ in what they make of a line break inside a run. */
function paragraphsOf(text: string, style?: Partial<TextRun>): Element[] {
  return text.split(/\n+/).map((line) => paragraph(run(line, style)));
}

function paragraph(...runs: TextRun[]): Element {
  return { type: "RichTextBlock", inlines: runs.filter(({ text }) => text), spacing: "small" };
}

function run(text: string, style?: Partial<TextRun>): TextRun {
  return { type: "TextRun", text: escaped(text), ...style };
}

/** "{{" begins a function, such as {{DATE(…)}}, and "<at>" a mention. */
function escaped(text: string): string {
  return defuse(text).replace(/\{(?=\{)|<(?=\/?at>)/gi, "$&\u200b");
}

/** Errors that come with status 400, yet that no other message would avoid. */
const MISCONFIGURED = /WorkflowTriggerIsNotEnabled|ApiVersion/;

function judge(reply: Reply): Outcome {
  if (reply.status === 400 && MISCONFIGURED.test(reply.body)) return { result: "broken", reason: reply.reason };
  const outcome = byStatusOfJson(reply);
  return outcome.result === "sent" ? { result: "sent", pause: BETWEEN_MESSAGES } : outcome;
}
