/** A Discord webhook on loopback, with the limits of https://docs.discord.com/developers/resources/message */
import { randomUUID } from "node:crypto";
import * as z from "zod";
import { type Answer, type Call, parseJson, type StandIn, startStandIn } from "./http.js";

const upTo = (max: number): z.ZodString => z.string().refine((text) => [...text].length <= max, `over ${max} long`);
const ids = z
  .array(z.string().regex(/^\d+$/))
  .max(100)
  .refine((list) => new Set(list).size === list.length, "repeats an id")
  .default([]);

const embedSchema = z.strictObject({
  title: upTo(256).default(""),
  description: upTo(4_096).default(""),
  color: z.int().min(0).max(0xffffff).optional(),
  footer: z.strictObject({ text: upTo(2_048) }).default({ text: "" }),
});

const discordMessageSchema = z
  .strictObject({
    content: upTo(2_000).default(""),
    embeds: z.array(embedSchema).max(10).default([]),
    thread_name: upTo(100).optional(),
    applied_tags: ids.refine((tags) => tags.length <= 5, "over 5 tags"),
    allowed_mentions: z
      .strictObject({ parse: z.array(z.string()).default([]), users: ids, roles: ids })
      .prefault({ parse: ["users"] }),
  })
  .refine(({ embeds }) => [...embeds.flatMap(textsOf).join("")].length <= 6_000, "embeds over 6000 in all");
type Payload = z.output<typeof discordMessageSchema>;

export interface DiscordMessage {
  payload: Payload;
  /** As a reader sees it, without the markup. */
  text: string;
  /** The ids of the users and roles that were pinged. */
  pinged: string[];
}

export interface DiscordStandIn extends StandIn {
  /** The webhook's URL. */
  url: string;
  messages: DiscordMessage[];
}

export interface DiscordOptions {
  onMessage?(message: DiscordMessage): void;
  /** The clock of the rate limit, five messages in two seconds. Without one there is no limit. */
  now?(): number;
  forum?: boolean;
  /** The forum takes no new thread without a tag. */
  requiresTag?: boolean;
}

const BURST = 5;
const WINDOW = 2_000;

export async function startDiscord({
  onMessage,
  now,
  forum = false,
  requiresTag = false,
}: DiscordOptions = {}): Promise<DiscordStandIn> {
  const path = `/api/webhooks/100000000000000001/${randomUUID()}`;
  const messages: DiscordMessage[] = [];
  const bucket = { left: 0, until: 0 };
  const refusal = (status: number, code: number, message: string): Answer => ({ status, body: { message, code } });

  const accept = ({ url, body }: Call): Answer => {
    const { data: payload, error } = discordMessageSchema.safeParse(parseJson(body));
    if (!payload) return refusal(400, 50035, `Invalid Form Body: ${z.prettifyError(error)}`);
    if (!payload.content && payload.embeds.length === 0) return refusal(400, 50006, "Cannot send an empty message");
    const inThread = payload.thread_name !== undefined || url.searchParams.has("thread_id");
    if (forum && !inThread) return refusal(400, 220001, "Forum channels need a thread_name or thread_id");
    if (!forum && payload.thread_name) return refusal(400, 220003, "Only forum channels take a thread_name");
    if (requiresTag && payload.thread_name && payload.applied_tags.length === 0) {
      return refusal(400, 40067, "A tag is required to create a forum post in this channel");
    }

    const message = { payload, text: readable(payload), pinged: pinged(payload) };
    messages.push(message);
    onMessage?.(message);
    return url.searchParams.get("wait") === "true"
      ? { status: 200, body: { id: `${messages.length}` } }
      : { status: 204 };
  };

  const server = await startStandIn((call) => {
    if (call.url.pathname !== path) return refusal(404, 10015, "Unknown Webhook");
    if (!call.headers["user-agent"]?.startsWith("DiscordBot (")) return { status: 403, body: "error code: 1010" };
    if (!now) return accept(call);
    if (now() >= bucket.until) Object.assign(bucket, { left: BURST, until: now() + WINDOW });
    const retry_after = (bucket.until - now()) / 1_000;
    if (bucket.left === 0) return { status: 429, body: { message: "You are being rate limited.", retry_after } };
    const headers = { "x-ratelimit-remaining": `${--bucket.left}`, "x-ratelimit-reset-after": `${retry_after}` };
    return { ...accept(call), headers };
  });
  return { ...server, url: `${server.endpoint}${path}`, messages };
}

function textsOf({ title, description, footer }: z.output<typeof embedSchema>): string[] {
  return [title, description, footer.text].filter(Boolean);
}

function readable({ content, embeds }: Payload): string {
  const markup = [content, ...embeds.map((embed) => textsOf(embed).join("\n"))].filter(Boolean).join("\n\n");
  return markup.replace(
    /```\n([\s\S]*?)\n```|\\(.)|\*\*|\[((?:\\.|[^\\\]])*)\]\((\S+?)\)/g,
    (_whole, code?: string, literal?: string, label?: string, url?: string) =>
      code?.replace(/^/gm, "    ") ?? literal ?? (label ? `${label.replace(/\\(.)/g, "$1")} <${url}>` : ""),
  );
}

function pinged({ content, allowed_mentions: { parse, users, roles } }: Payload): string[] {
  return [...content.matchAll(/<@(&?)(\d+)>|@(everyone|here)/g)].flatMap(([, role, id = "", everyone]) => {
    if (everyone) return parse.includes("everyone") ? everyone : [];
    return parse.includes(role ? "roles" : "users") || (role ? roles : users).includes(id) ? id : [];
  });
}
