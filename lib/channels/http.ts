/** The one HTTP call that most channels make, and what its reply means unless the service says otherwise. */
import * as z from "zod";
import type { Outcome, SendContext } from "../delivery/channel.js";
import type { SecretReference } from "../input/values.js";
import { describeError } from "../runtime/errors.js";
import { describeSecret, SecretError } from "../runtime/secrets.js";
import { SECOND } from "../text/duration.js";
import { SAFE_URL, safeUrl } from "./address.js";
import { percentDecoded, quote } from "./conceal.js";

export interface Call {
  url: URL;
  /** Without one, the call is a GET. */
  body?: string;
  headers?: Record<string, string>;
  /** A bearer token, or user:password. */
  token?: string | undefined;
  /** What no reason may hold, beside the URL and the token. */
  secrets?: readonly (string | undefined)[];
}

export interface Reply {
  status: number;
  ok: boolean;
  headers: Headers;
  body: string;
  /** "HTTP 404: Unknown Webhook", free of secrets. */
  reason: string;
  /** The milliseconds of a Retry-After header. */
  retryAfter: number | undefined;
}

const MAX_REPLY_BYTES = 64 * 1024;
const REFUSES_THE_MESSAGE = [400, 413, 415, 422];
const MAY_PASS = [408, 409, 423, 425, 429];

/** The usual ways in which a receiver says "no" with status 200. */
const hiddenFailureSchema = z.union([
  z.object({ ok: z.literal(false) }),
  z.object({ success: z.literal(false) }),
  z.object({ status: z.enum(["error", "fail", "failed"]) }),
  z.object({ errcode: z.number().refine(Boolean) }),
]);

export async function readUrl(reference: SecretReference, { readSecret }: SendContext): Promise<URL> {
  const url = safeUrl(await readSecret(reference));
  if (!url) throw new SecretError(`Expected ${SAFE_URL} in ${describeSecret(reference)}.`);
  return url;
}

export async function readToken(reference: SecretReference, { readSecret }: SendContext): Promise<string> {
  const token = await readSecret(reference);
  if (token.includes(":") || /^[ -~]+$/.test(token)) return token;
  throw new SecretError(`Expected a token of one line, or user:password, in ${describeSecret(reference)}.`);
}

export async function post(
  call: Call & { body: string },
  context: SendContext,
  judge: (reply: Reply) => Outcome | Promise<Outcome>,
): Promise<Outcome> {
  const reply = await request(call, context);
  if ("status" in reply) return judge(reply);
  return { result: isCertificateError(reply.reason) ? "broken" : "retry", reason: reply.reason };
}

/** The reply, or why there is none. It follows no redirect: that could lead the message and its secrets anywhere. */
export async function request(call: Call, context: SendContext): Promise<Reply | { reason: string }> {
  const url = new URL(call.url);
  const login = url.username || url.password ? percentDecoded(`${url.username}:${url.password}`) : undefined;
  const token = call.token ?? login;
  const secrets = [url.href, token, ...(call.secrets ?? [])];
  // fetch refuses a URL with a login in it.
  url.username = url.password = "";

  let response: Response;
  try {
    response = await fetch(url, {
      method: call.body === undefined ? "GET" : "POST",
      redirect: "manual",
      signal: context.signal,
      body: call.body,
      headers: {
        "content-type": "application/json",
        "user-agent": "Blockwatch",
        ...(token && { authorization: authorization(token) }),
        ...call.headers,
      },
    });
  } catch (error) {
    return { reason: quote(describeError(error), secrets) };
  }
  const { status, ok, headers } = response;
  const body = await readStart(response);
  const reason = [`HTTP ${status}`, quote(body, secrets)].filter(Boolean).join(": ");
  const retryAfter = parseRetryAfter(headers);
  return { status, ok, headers, body, reason, retryAfter };
}

export function byStatus(reply: Reply): Outcome {
  const { status, ok, reason, retryAfter } = reply;
  if (ok) return jsonOf(reply, hiddenFailureSchema) ? unconfirmed(reply) : { result: "sent" };
  if (status >= 500 || MAY_PASS.includes(status)) return { result: "retry", reason, after: retryAfter };
  if (REFUSES_THE_MESSAGE.includes(status)) return { result: "rejected", reason };
  if (status < 400)
    return { result: "broken", reason: `HTTP ${status}: redirects are not followed; use the final URL` };
  return { result: "broken", reason };
}

/** For a service that answers in JSON. A page of anything else comes from a proxy or the wrong server. */
export function byStatusOfJson(reply: Reply): Outcome {
  return reply.ok && !/^\s*(\{|ok\s*$|$)/i.test(reply.body) ? unconfirmed(reply) : byStatus(reply);
}

export function unconfirmed({ reason, retryAfter }: Reply): Outcome {
  return { result: "retry", reason: `The reply does not confirm the message. ${reason}`, after: retryAfter };
}

export function jsonOf<Schema extends z.ZodType>({ body }: Reply, schema: Schema): z.output<Schema> | undefined {
  try {
    return schema.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

/** Seconds, possibly with a fraction, as milliseconds. */
export function fromSeconds(seconds: string | number | null | undefined): number | undefined {
  return /^\d+(\.\d+)?$/.test(String(seconds)) ? Math.ceil(Number(seconds) * SECOND) : undefined;
}

export function isCertificateError(reason: string): boolean {
  return /certificate|altnames/i.test(reason);
}

/** A date is measured against the server's own clock, where it gives one. */
function parseRetryAfter(headers: Headers): number | undefined {
  const value = headers.get("retry-after");
  const until = value?.endsWith("GMT") ? Date.parse(value) : Number.NaN;
  if (Number.isNaN(until)) return fromSeconds(value);
  return Math.max(0, until - (Date.parse(headers.get("date") ?? "") || Date.now()));
}

function authorization(token: string): string {
  if (/^(Bearer|Basic) [!-~]+$/.test(token)) return token;
  return token.includes(":") ? `Basic ${Buffer.from(token).toString("base64")}` : `Bearer ${token}`;
}

async function readStart(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of response.body ?? []) {
      chunks.push(chunk);
      size += chunk.length;
      if (size >= MAX_REPLY_BYTES) break;
    }
  } catch {
    // The status has arrived, and to call this a failure would repeat a message that was taken.
  }
  return Buffer.concat(chunks).toString("utf8", 0, MAX_REPLY_BYTES);
}
