/** Stand-ins for the services that channels post to. Each refuses what its documentation says that it refuses. */
import { createHmac, randomUUID } from "node:crypto";
import { Webhook } from "standardwebhooks";
import * as z from "zod";
import { parseJson, startStandIn } from "../../lib/local/stand-ins/http.js";

const bytes = (text: string) => Buffer.byteLength(text);

/** `service` is given a function with which to keep what it accepts. */
async function recording(service) {
  const received = [];
  const server = await startStandIn((call) => service(call, (message) => received.push(message)));
  return { ...server, received };
}

const slackText = (max: number, type = /^(plain_text|mrkdwn)$/) =>
  z.object({ type: z.string().regex(type), text: z.string().min(1).max(max) });
const slackBlocks = z
  .array(
    z.union([
      z.object({ type: z.literal("header"), text: slackText(150, /^plain_text$/) }),
      z.object({ type: z.literal("section"), text: slackText(3_000) }),
      z.object({ type: z.literal("context"), elements: z.array(slackText(3_000)).min(1).max(10) }),
    ]),
  )
  .max(50)
  .refine((blocks) => JSON.stringify(blocks).length <= 13_000);

export async function startSlack() {
  const path = `/services/T0/B0/${randomUUID()}`;
  const server = await recording(({ url, body }, keep) => {
    const message = parseJson(body);
    if (url.pathname !== path) return { status: 404, body: "no_service" };
    if (!message?.text || message.text.length > 40_000) return { status: 400, body: "invalid_payload" };
    if (!slackBlocks.optional().safeParse(message.blocks).success) return { status: 400, body: "invalid_blocks" };
    keep(message);
    return { status: 200, body: "ok" };
  });
  return { ...server, url: `${server.endpoint}${path}` };
}

const textRun = z.looseObject({ type: z.literal("TextRun"), text: z.string().min(1) });
const cardElement = z.union([
  z.object({ type: z.literal("RichTextBlock"), inlines: z.array(textRun) }),
  z.object({ type: z.literal("TextBlock"), text: z.string().min(1) }),
  z.object({
    type: z.literal("ActionSet"),
    actions: z.array(z.object({ type: z.literal("Action.OpenUrl"), title: z.string().min(1), url: z.url() })).min(1),
  }),
  z.object({ type: z.literal("Container"), items: z.lazy(() => z.array(cardElement).min(1)) }),
]);
const mentionEntity = z.object({ text: z.string(), mentioned: z.object({ id: z.string(), name: z.string() }) });
const teamsMessage = z.object({
  type: z.literal("message"),
  attachments: z.tuple([
    z.object({
      contentType: z.literal("application/vnd.microsoft.card.adaptive"),
      content: z
        .object({
          type: z.literal("AdaptiveCard"),
          version: z.string().regex(/^1\.[2-5]$/),
          body: z.array(cardElement).min(1),
          msteams: z.object({ entities: z.array(mentionEntity) }),
        })
        .refine(({ body, msteams }) => msteams.entities.every(({ text }) => JSON.stringify(body).includes(text))),
    }),
  ]),
});

/**
 * A workflow answers 202 and only then tries to post, so what Teams refuses is in `failedRuns` and not in the reply.
 * With `now`, it posts at most 25 times in 5 minutes.
 */
export async function startTeams({ now }: { now?: () => number } = {}) {
  const signature = randomUUID();
  const failedRuns = [];
  const postedAt = [];
  const server = await recording(({ url, body }, keep) => {
    if (url.searchParams.get("sig") !== signature) {
      return { status: 401, body: { error: { code: "AuthorizationFailed" } } };
    }
    const card = teamsMessage.safeParse(parseJson(body)).data?.attachments[0].content;
    if (!card) failedRuns.push("invalid card");
    else if (bytes(body) > 24_000) failedRuns.push("too large");
    else if (now && postedAt.filter((at) => at > now() - 300_000).length >= 25) failedRuns.push("throttled");
    else {
      postedAt.push(now?.());
      keep(card);
    }
    return { status: 202 };
  });
  return { ...server, failedRuns, url: `${server.endpoint}/workflows/1/triggers/manual/paths/invoke?sig=${signature}` };
}

/** It reads HTML as Telegram does, and finds the mentions and commands that Telegram would find in the text. */
export async function startTelegram({ chat = -1001234567890, formerChat = -123, topics = [7], now = undefined } = {}) {
  const botToken = `123456:${randomUUID()}`;
  const postedAt = [];
  const refusal = (status, description, parameters?) => ({
    status,
    body: { ok: false, error_code: status, description, parameters },
  });
  const server = await recording(({ url, body }, keep) => {
    if (url.pathname !== `/bot${botToken}/sendMessage`) return refusal(401, "Unauthorized");
    const message = parseJson(body);
    if (Number(message.chat_id) === formerChat) {
      return refusal(400, "Bad Request: group chat was upgraded to a supergroup chat", { migrate_to_chat_id: chat });
    }
    if (Number(message.chat_id) !== chat) return refusal(400, "Bad Request: chat not found");
    if (![undefined, ...topics].includes(message.message_thread_id)) {
      return refusal(400, "Bad Request: message thread not found");
    }
    if (now && postedAt.filter((at) => at > now() - 60_000).length >= 20) {
      return refusal(429, "Too Many Requests: retry after 30", { retry_after: 30 });
    }

    const entities = [];
    let { text } = message;
    if (message.parse_mode === "HTML") {
      text = text.replace(/<(b|pre|a)(?: href="([^"<>]+)")?>([^<>]*)<\/\1>/g, (_all, tag, href = "", inner) => {
        entities.push({ tag, href });
        return inner;
      });
      if (/[<>]|&(?!(lt|gt|amp|quot);)/.test(text)) return refusal(400, "Bad Request: can't parse entities");
      text = text.replace(/&(\w+);/g, (_all, name) => ({ lt: "<", gt: ">", amp: "&", quot: '"' })[name]);
    }
    if (!text.trim()) return refusal(400, "Bad Request: message text is empty");
    if (text.length > 4_096) return refusal(400, "Bad Request: message is too long");
    if (entities.length > 100 || bytes(entities.map(({ href }) => href).join("")) > 9_500) {
      return refusal(400, "Bad Request: ENTITIES_TOO_LONG");
    }
    postedAt.push(now?.());
    keep({ ...message, text, entities, tappable: text.match(/(?<![\w/])[@/]\w+(?![\w/])/g) ?? [] });
    return { status: 200, body: { ok: true, result: { message_id: postedAt.length } } };
  });
  return { ...server, botToken, chat };
}

export async function startDingtalk({ secret }: { secret?: string } = {}) {
  const token = randomUUID();
  const answer = (errcode, errmsg) => ({ status: 200, body: { errcode, errmsg } });
  const server = await recording(({ url: { searchParams: query }, body }, keep) => {
    if (query.get("access_token") !== token) return answer(300005, "token is not exist");
    if (secret) {
      const sign = createHmac("sha256", secret)
        .update(`${query.get("timestamp")}\n${secret}`)
        .digest("base64");
      if (query.get("sign") !== sign) return answer(310000, "sign not match");
      if (Math.abs(Date.now() - Number(query.get("timestamp"))) > 3_600_000) return answer(310000, "invalid timestamp");
    }
    if (bytes(body) > 20_000) return answer(460101, "message too long, exceed 20000 bytes");
    const message = parseJson(body);
    if (message?.msgtype !== "text" || !message.text?.content) return answer(40035, "missing parameter");
    keep(message);
    return answer(0, "ok");
  });
  return { ...server, url: `${server.endpoint}/robot/send?access_token=${token}` };
}

export async function startNtfy({ authorization, root = "/" }: { authorization?: string; root?: string } = {}) {
  const refusal = (code, error) => ({ status: Math.floor(code / 100), body: { code, error } });
  const server = await recording(({ url, headers, body }, keep) => {
    if (headers.authorization !== authorization) return refusal(40301, "forbidden");
    if (url.pathname !== root) return refusal(40401, "page not found");
    if (bytes(body) > 8_192) return refusal(41303, "JSON body too large");
    const message = parseJson(body);
    if (!/^[-\w]{1,64}$/.test(message?.topic ?? "")) return refusal(40009, "topic invalid");
    if (![1, 2, 3, 4, 5].includes(message.priority)) return refusal(40007, "invalid priority parameter");
    if (bytes(message.message) > 4_096) return refusal(40014, "attachments not allowed");
    keep(message);
    return { status: 200, body: { id: "m1", event: "message" } };
  });
  return { ...server, url: `${server.endpoint}${root}alerts` };
}

const dedup_key = z.string().min(1).max(255);
const pagerdutyEvent = z.union([
  z.strictObject({ routing_key: z.string(), event_action: z.enum(["acknowledge", "resolve"]), dedup_key }),
  z.strictObject({
    routing_key: z.string(),
    event_action: z.literal("trigger"),
    dedup_key,
    payload: z.object({
      summary: z.string().min(1).max(1_024),
      source: z.string().min(1),
      severity: z.enum(["critical", "error", "warning", "info"]),
      timestamp: z.iso.datetime().optional(),
    }),
    links: z.array(z.object({ href: z.url(), text: z.string() })).optional(),
  }),
]);

export async function startPagerduty() {
  const routingKey = randomUUID().replaceAll("-", "");
  const apiKey = `u+${randomUUID()}`;
  const incidents = [];
  const list = ({ searchParams: query }, { authorization, accept }) => {
    if (authorization !== `Token token=${apiKey}`) return { status: 401 };
    if (accept !== "application/vnd.pagerduty+json;version=2") return { status: 400 };
    const found = incidents.filter(
      ({ key, state }) => key === query.get("incident_key") && query.getAll("statuses[]").includes(state),
    );
    // An incident that has alerts has no key of its own.
    const shown = found.map(({ state, by }) => ({
      status: state,
      incident_key: null,
      acknowledgements: by ? [{ acknowledger: { type: "user_reference", summary: by } }] : [],
    }));
    return { status: 200, body: { incidents: shown, more: false } };
  };
  const server = await recording(({ method, url, headers, body }, keep) => {
    if (method === "GET" && url.pathname === "/incidents") return list(url, headers);
    const event = parseJson(body);
    if (event?.routing_key !== routingKey) return { status: 400, body: "Invalid routing key" };
    if (bytes(body) > 512_000 || !pagerdutyEvent.safeParse(event).success) {
      return { status: 400, body: { status: "invalid event", message: "Event object is invalid" } };
    }
    keep(event);
    const open = incidents.find(({ key, state }) => key === event.dedup_key && state !== "resolved");
    if (event.event_action === "trigger") {
      if (!open) incidents.push({ key: event.dedup_key, state: "triggered", ...event.payload });
    } else if (open) {
      open.state = `${event.event_action}d`;
    }
    return { status: 202, body: { status: "success", message: "Event processed", dedup_key: event.dedup_key } };
  });
  return { ...server, routingKey, apiKey, incidents, url: `${server.endpoint}/v2/enqueue` };
}

const pairs = z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string());
const status = z.enum(["firing", "resolved"]);
const alertmanagerMessage = z.object({
  version: z.literal("4"),
  groupKey: z.string(),
  truncatedAlerts: z.literal(0),
  status,
  receiver: z.string(),
  groupLabels: pairs,
  commonLabels: pairs,
  commonAnnotations: pairs,
  externalURL: z.string(),
  alerts: z
    .array(
      z.object({
        status,
        labels: pairs,
        annotations: pairs,
        startsAt: z.iso.datetime(),
        endsAt: z.iso.datetime(),
        generatorURL: z.string(),
        fingerprint: z.string().regex(/^[0-9a-f]{16}$/),
      }),
    )
    .min(1),
});

/** With a secret, it checks signatures with the Standard Webhooks reference library. */
export async function startReceiver({ secret }: { secret?: string } = {}) {
  const server = await recording(({ headers, body }, keep) => {
    try {
      if (secret) new Webhook(secret).verify(body, headers);
    } catch (error) {
      return { status: 401, body: error.message };
    }
    const { data, error } = alertmanagerMessage.safeParse(parseJson(body));
    if (error) return { status: 400, body: z.prettifyError(error) };
    keep(data);
    return { status: 200 };
  });
  return { ...server, url: `${server.endpoint}/alerts` };
}

const sentryEvent = z.object({
  event_id: z.string().regex(/^[0-9a-f]{32}$/),
  level: z.enum(["fatal", "error", "warning", "info", "debug"]),
  message: z.string().min(1).max(8_192),
  fingerprint: z.array(z.string()).min(1),
  tags: z.record(z.string().max(32), z.string().regex(/^[^\n]{1,200}$/)),
});

export async function startSentry() {
  const key = randomUUID().replaceAll("-", "");
  const seen = new Set();
  const server = await recording(({ url, headers, body }, keep) => {
    if (url.pathname !== "/prefix/api/42/envelope/") return { status: 404 };
    if (url.searchParams.get("sentry_key") !== key)
      return { status: 401, body: { detail: "bad sentry DSN public key" } };
    const [, header, item = "", ...rest] = body.split("\n");
    const event = parseJson(item);
    const isWhole = rest.length === 0 && parseJson(header)?.length === bytes(item);
    if (bytes(item) > 1_000_000) return { status: 413 };
    if (
      headers["content-type"] !== "application/x-sentry-envelope" ||
      !isWhole ||
      !sentryEvent.safeParse(event).success
    ) {
      return { status: 400, body: { detail: "invalid event envelope" } };
    }
    if (!seen.has(event.event_id)) keep(event);
    seen.add(event.event_id);
    return { status: 200, body: { id: event.event_id } };
  });
  return { ...server, dsn: `${server.endpoint.replace("//", `//${key}@`)}/prefix/42` };
}

export function awsError(status: number, name: string, message: string) {
  return { status, headers: { "x-amzn-errortype": name }, body: { __type: name, message } };
}

export function startEventbridge() {
  return recording(({ headers, body }, keep) => {
    if (headers["x-amz-target"] !== "AWSEvents.PutEvents") return awsError(400, "UnknownOperationException", "");
    const { Entries } = parseJson(body);
    if (Entries.length > 10 || bytes(JSON.stringify(Entries)) > 256 * 1024) {
      return awsError(400, "ValidationException", "Total size of the entries in the request is over the limit.");
    }
    const results = Entries.map((entry) => {
      const detail = parseJson(entry.Detail);
      if (!detail || !entry.Source || entry.DetailType.length > 128) return { ErrorCode: "MalformedDetail" };
      keep({ ...entry, Detail: detail });
      return { EventId: randomUUID() };
    });
    const FailedEntryCount = results.filter(({ ErrorCode }) => ErrorCode).length;
    return { status: 200, body: { FailedEntryCount, Entries: results } };
  });
}

export function startSes({ verified = "example.com" } = {}) {
  return recording(({ url, body }, keep) => {
    if (url.pathname !== "/v2/email/outbound-emails") return awsError(404, "NotFoundException", "Not found");
    const mail = parseJson(body);
    const addresses = [mail.FromEmailAddress, ...mail.Destination.ToAddresses];
    if (addresses.length > 51 || addresses.some((address) => /[^ -~]/.test(address))) {
      return awsError(400, "BadRequestException", "Illegal address");
    }
    if (/\p{Cc}/u.test(mail.Content.Simple.Subject.Data)) return awsError(400, "BadRequestException", "Illegal header");
    if (!mail.FromEmailAddress.includes(`@${verified}`)) {
      return awsError(400, "MessageRejected", "Email address is not verified.");
    }
    keep(mail);
    return { status: 200, body: { MessageId: randomUUID() } };
  });
}
