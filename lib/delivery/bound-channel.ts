import type { SecretReference } from "../input/values.js";
import { describeError } from "../runtime/errors.js";
import type { Host } from "../runtime/host.js";
import { type ReadSecret, SecretError } from "../runtime/secrets.js";
import { formatDuration } from "../text/duration.js";
import { shortHash } from "../text/hash.js";
import type { Alert, TrackedEpisode } from "./alert.js";
import { CALL_TIMEOUT } from "./backoff.js";
import type { Acknowledgements, ChannelType, Origin, Outcome, Post, RenderContext } from "./channel.js";

/** A rendered post. Neither way of sending it throws. */
export interface RenderedPost {
  alerts: readonly Alert[];
  send?: { rich(): Promise<Outcome>; plain(): Promise<Outcome> };
}

/** A channel with its settings and secrets bound, for the length of one invocation. */
export interface BoundChannel {
  render(alerts: readonly Alert[], context: RenderContext): RenderedPost[];
  /** Undefined if the channel does not look for acknowledgements. It never throws. */
  findAcknowledged(episodes: readonly TrackedEpisode[], origin: Origin): Promise<Acknowledgements | undefined>;
  /** Changes when the settings or a secret do. */
  settingsHash(): Promise<string>;
  /** Why a secret cannot be read, if one cannot. */
  secretProblem(): Promise<string | undefined>;
}

const NO_ANSWER: Outcome = { result: "retry", reason: `No answer in ${formatDuration(CALL_TIMEOUT)}`, timedOut: true };

export function bindChannel<Settings, Payload>(
  type: ChannelType<Settings, Payload>,
  settings: Settings,
  secrets: readonly SecretReference[],
  host: Host,
  read: ReadSecret,
): BoundChannel {
  const readSecret = remembering(read);
  const readAll = (): Promise<PromiseSettledResult<string>[]> => Promise.allSettled(secrets.map(readSecret));

  const call = async (payload: () => Payload): Promise<Outcome> => {
    const signal = AbortSignal.timeout(CALL_TIMEOUT);
    try {
      const outcome = await type.send(payload(), settings, { readSecret, host, signal });
      return signal.aborted && outcome.result === "retry" && outcome.after === undefined ? NO_ANSWER : outcome;
    } catch (error) {
      if (error instanceof SecretError) return { result: error.transient ? "retry" : "broken", reason: error.message };
      return { result: "retry", reason: describeError(error) };
    }
  };

  const wrap = (post: Post<Payload>, context: RenderContext): RenderedPost => {
    const { alerts, payload } = post;
    if (payload === undefined) return { alerts };
    const plain = (): Promise<Outcome> => call(() => type.renderPlain(post, settings, context));
    return { alerts, send: { rich: () => call(() => payload), plain } };
  };

  return {
    render: (alerts, context) =>
      alerts.length === 0 ? [] : type.render(alerts, settings, context).map((post) => wrap(post, context)),
    async findAcknowledged(episodes, origin) {
      const context = { ...origin, readSecret, host, signal: AbortSignal.timeout(CALL_TIMEOUT) };
      return type
        .findAcknowledged?.(episodes, settings, context)
        ?.catch((error: unknown) => ({ found: [], problem: messageOf(error) }));
    },
    async settingsHash() {
      const values = (await readAll()).map((result) => (result.status === "fulfilled" ? result.value : ""));
      // Sixteen bits notice a change, and are too few to test a guessed password against.
      return shortHash(JSON.stringify(settings), ...values).slice(0, 4);
    },
    async secretProblem() {
      const failure = (await readAll()).find((result) => result.status === "rejected");
      return failure && messageOf(failure.reason);
    },
  };
}

function messageOf(error: unknown): string {
  return error instanceof SecretError ? error.message : describeError(error);
}

function remembering(read: ReadSecret): ReadSecret {
  const values = new Map<string, string>();
  return async (reference) => {
    const key = JSON.stringify(reference);
    const value = values.get(key) ?? (await read(reference));
    values.set(key, value);
    return value;
  };
}
