import { classify } from "../causes/classify.js";
import { describeError } from "../runtime/errors.js";
import { SECOND } from "../text/duration.js";

/** Why a call gave no usable answer. It is not redacted: that happens when it is reported. */
export interface Failure {
  message: string;
  /** As in alerts: `quota`, `timeout`, `connection` and so on. */
  class: string;
  /** True when trying again can succeed; false when it needs a person. */
  transient: boolean;
  /** How long the server asked the client to wait. */
  retryAfterMs?: number | undefined;
  /** What the call threw, if it threw. */
  thrown?: unknown;
}

/** Enough to classify any error, and it keeps a huge body from delaying the task. */
const MAX_MESSAGE = 20_000;

export function failureOfText(text: string, response?: unknown): Failure {
  const status = statusOf(response);
  const isNews = status !== undefined && status >= 400 && !text.slice(0, 80).includes(String(status));
  const message = [isNews && `HTTP ${status}`, text.slice(0, MAX_MESSAGE).trim()].filter(Boolean).join(": ");
  const { class: causeClass, transient } = classify(message);
  return {
    message,
    class: causeClass,
    transient,
    retryAfterMs: retryAfter(field(response, "headers") ?? field(response, "responseHeaders")),
  };
}

/** SDKs keep what tells an empty account from a busy one beside the message, so that is added to it. */
export function failureOfThrown(thrown: unknown): Failure {
  // After retries of its own, the Vercel AI SDK wraps the error that has the status and the headers.
  const error = field(thrown, "lastError") ?? thrown;
  const response = field(error, "response");
  // An axios error says only the status, and keeps the server's words in its response.
  const data = field(response, "data") ?? field(error, "responseBody");
  const text = [error, ...(data ? [data] : [])].map(describeValue).join(": ");
  const codes = [field(error, "code"), field(error, "type")].filter(
    (code) => typeof code === "string" && !text.includes(code),
  );
  const described = codes.length > 0 ? `${text} (${[...new Set(codes)].join(", ")})` : text;
  return { ...failureOfText(described, response ?? error), thrown };
}

export function describeValue(value: unknown): string {
  try {
    return value instanceof Error || typeof value !== "object" ? describeError(value) : JSON.stringify(value);
  } catch {
    return "A value that cannot be shown as text";
  }
}

/** Where fetch, the OpenAI and Anthropic SDKs, node:http and the AWS SDK each keep it. */
export function statusOf(source: unknown): number | undefined {
  return [
    field(source, "status"),
    field(source, "statusCode"),
    field(field(source, "$metadata"), "httpStatusCode"),
  ].find((value) => typeof value === "number");
}

function retryAfter(headers: unknown): number | undefined {
  const header = (name: string): unknown => (headers instanceof Headers ? headers.get(name) : field(headers, name));
  const milliseconds = Number.parseFloat(String(header("retry-after-ms")));
  if (milliseconds >= 0) return milliseconds;
  const value = header("retry-after");
  if (typeof value !== "string") return undefined;
  const wait = /^[\d.]+$/.test(value) ? Number(value) * SECOND : Date.parse(value) - Date.now();
  return wait >= 0 ? wait : undefined;
}

export function field(source: unknown, name: string): unknown {
  return typeof source === "object" && source !== null ? Reflect.get(source, name) : undefined;
}
