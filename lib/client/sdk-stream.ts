import { type Failure, failureOfThrown, field } from "./failure.js";
import { readEvent } from "./stream-events.js";

export interface StreamEnd {
  /** The reply, or as much of it as came. */
  text: string;
  callsTool: boolean;
  failure?: Failure | undefined;
}

/** Neither promise rejects. */
export interface WatchedStream {
  /** Resolves at the first text or call of a tool. */
  started: Promise<undefined>;
  ended: Promise<StreamEnd>;
}

const CUT_SHORT = "The connection closed before the reply was complete";

/**
 * Follows a stream of the Vercel AI, OpenAI or Anthropic SDK to its end, and leaves all of it for the caller to read.
 * They are known by their shape, so that the client depends on none of them. Any other value gives `undefined`.
 */
export function watchStream(value: unknown, signal: AbortSignal): WatchedStream | undefined {
  const events = eventsOf(value);
  if (!events) return undefined;
  let start = (_: undefined): void => {};
  const started = new Promise<undefined>((resolve) => (start = resolve));
  const controller = field(value, "controller");
  // The call may not have passed the signal on.
  const abort = (): void => (controller instanceof AbortController ? controller.abort() : undefined);
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  const request = controller instanceof AbortController ? controller.signal : undefined;
  const ended = readToEnd(events, request, () => start(undefined));
  void ended.then(() => signal.removeEventListener("abort", abort));
  return { started, ended };
}

async function readToEnd(
  events: AsyncIterable<unknown>,
  request: AbortSignal | undefined,
  onOutput: () => void,
): Promise<StreamEnd> {
  const end: StreamEnd = { text: "", callsTool: false };
  let isComplete: boolean | undefined;
  let error: unknown;
  try {
    // It reads on after an error. To leave one branch of a web stream waits until the other is left too.
    for await (const raw of events) {
      const event = readEvent(raw);
      if (event.startsStep) end.text = "";
      if (typeof event.text === "string") end.text += event.text;
      end.callsTool ||= event.callsTool ?? false;
      if (end.text !== "" || end.callsTool) onOutput();
      isComplete ||= event.isComplete ?? isComplete;
      error ??= event.error;
    }
    // These SDKs end an aborted stream as if it were complete.
    if (!isComplete) request?.throwIfAborted();
  } catch (thrown) {
    error ??= thrown;
  }
  if (isComplete === false) error ??= new Error(CUT_SHORT);
  return error === undefined ? end : { ...end, failure: failureOfThrown(error) };
}

function eventsOf(value: unknown): AsyncIterable<unknown> | undefined {
  // A result of `streamText`. Each read of `fullStream` is a copy, and only that stream shows errors.
  const fullStream = hasMethod(value, "consumeStream") ? field(value, "fullStream") : undefined;
  if (isStream(fullStream)) return fullStream;
  if (!isStream(value) || !(field(value, "controller") instanceof AbortController)) return undefined;

  // A helper such as `messages.stream()` raises an unhandled rejection unless someone waits for its end.
  if (hasMethod(value, "done")) Promise.resolve(value.done()).catch(() => {});
  const replay = replayable(value[Symbol.asyncIterator]());
  // `tee()` reads through `iterator`.
  Object.assign(value, { [Symbol.asyncIterator]: replay }, "iterator" in value && { iterator: replay });
  return replay();
}

/** Lets any number of readers each get every event, and the error at the end, while the stream runs or afterwards. */
function replayable(source: AsyncIterator<unknown>): () => AsyncGenerator<unknown> {
  const results: Promise<IteratorResult<unknown>>[] = [];
  return async function* () {
    for (let at = 0; ; at++) {
      results[at] ??= source.next();
      const result = await results[at];
      if (!result || result.done) return;
      yield result.value;
    }
  };
}

/** How the caller's own reading of an async generator ends, or `undefined` for any other value. It reads nothing itself. */
export function watchGenerator(value: unknown): Promise<{ failure?: Failure }> | undefined {
  if (!isGenerator(value)) return undefined;
  return new Promise((resolve) => {
    for (const name of ["next", "return"] as const) {
      const original = value[name].bind(value);
      value[name] = (argument?: unknown) =>
        original(argument).then(
          (result) => {
            if (result.done) resolve({});
            return result;
          },
          (thrown: unknown) => {
            resolve({ failure: failureOfThrown(thrown) });
            throw thrown;
          },
        );
    }
  });
}

function isGenerator(value: unknown): value is AsyncGenerator<unknown, unknown, unknown> {
  return Object.prototype.toString.call(value) === "[object AsyncGenerator]";
}

function hasMethod<Name extends string>(value: unknown, name: Name): value is Record<Name, () => unknown> {
  return typeof field(value, name) === "function";
}

export function isStream(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}
