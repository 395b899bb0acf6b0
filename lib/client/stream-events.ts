import { field } from "./failure.js";

/** What one event of an SDK's stream means for the reply. */
export interface StreamEvent {
  text?: unknown;
  callsTool?: boolean;
  /** `false` if a last event must still come, `true` if this is it. */
  isComplete?: boolean;
  /** A step of an agent begins, and the reply is the text of the last one. */
  startsStep?: boolean;
  error?: unknown;
}

/** Worded so that the alert gives it the class that it has here. */
const ENDED_IN_ERROR = "Upstream error: the provider ended the stream with an error";

/** Reads an event of the Vercel AI SDK, OpenAI's Chat Completions and Responses, or Anthropic's Messages. */
export function readEvent(event: unknown): StreamEvent {
  const get = (...path: string[]): unknown => path.reduce(field, event);
  if (get("choices", "0") !== undefined) return readChoice(get("choices", "0"));
  switch (get("type")) {
    case "error":
      return { error: get("error") ?? event };

    // Vercel
    case "start-step":
      return { startsStep: true };
    case "text-delta":
      return { text: get("text") ?? get("textDelta") };
    case "tool-call":
      return { callsTool: true };
    case "abort":
      return { error: new DOMException(String(get("reason") ?? "The stream was aborted"), "AbortError") };
    case "finish":
      if (get("finishReason") === "error") return { error: new Error(ENDED_IN_ERROR) };
      return { isComplete: get("finishReason") !== "other" || get("rawFinishReason") !== undefined };

    // OpenAI's Responses
    case "response.created":
      return { isComplete: false };
    case "response.output_text.delta":
    case "response.refusal.delta":
      return { text: get("delta") };
    case "response.output_item.added":
      return { callsTool: String(get("item", "type")).endsWith("_call") };
    case "response.completed":
    case "response.incomplete":
      return { isComplete: true };
    case "response.failed":
      return { error: get("response", "error") ?? new Error(ENDED_IN_ERROR) };

    // Anthropic
    case "message_start":
      return { isComplete: false };
    case "content_block_start":
      return { callsTool: get("content_block", "type") === "tool_use" };
    case "content_block_delta":
      return { text: get("delta", "text") };
    case "message_stop":
      return { isComplete: true };

    default:
      return {};
  }
}

function readChoice(choice: unknown): StreamEvent {
  const [delta, reason] = [field(choice, "delta"), field(choice, "finish_reason")];
  if (reason === "error") return { error: field(choice, "error") ?? new Error(ENDED_IN_ERROR) };
  // With `n` above 1 the choices are interleaved, and the reply is the first.
  if (field(choice, "index")) return {};
  return {
    text: field(delta, "content") ?? field(delta, "refusal") ?? field(choice, "text"),
    callsTool: Boolean(field(delta, "tool_calls")),
    // A server that never names a reason leaves the field out.
    isComplete: reason === undefined ? undefined : Boolean(reason),
  };
}
