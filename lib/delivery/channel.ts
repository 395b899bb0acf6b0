import type * as z from "zod";
import type { Episode } from "../episodes/episode.js";
import type { Host } from "../runtime/host.js";
import type { ReadSecret } from "../runtime/secrets.js";
import type { Alert, TrackedEpisode } from "./alert.js";

/** What became of one call. Delivery redacts the reason, and does all the waiting and retrying. */
export type Outcome =
  /**
   * `pause`: the service asks for this many milliseconds before the next call.
   * `warning`: some recipients were refused, and to try again would repeat the message to the others.
   */
  | { result: "sent"; pause?: number | undefined; warning?: string | undefined }
  /** May work later. `after`: the milliseconds that the service asked for. */
  | { result: "retry"; reason: string; after?: number | undefined; timedOut?: true }
  /** The service refuses this message, and would take another. */
  | { result: "rejected"; reason: string }
  /** Nothing will get through until a person fixes the channel. */
  | { result: "broken"; reason: string };

/** One call to a service. When it succeeds, the cursors of its alerts advance. */
export interface Post<Payload> {
  alerts: readonly Alert[];
  /** Absent when these alerts mean nothing to this service, so that they count as sent without a call. */
  payload?: Payload | undefined;
}

/** Where a message comes from. */
export interface Origin {
  /** The config's `name`, which tells two stacks apart in one channel. */
  deployment: string;
  /** Leads each title: "staging". */
  installation?: string | undefined;
}

export interface RenderContext extends Origin {
  now: number;
  /** The channel's name in the config. */
  channel: string;
  /** Every episode that is open and routed to this channel, whether or not it has a pending alert. */
  open: readonly TrackedEpisode[];
}

export interface SendContext {
  /** Throws a `SecretError`, which delivery turns into an outcome. */
  readSecret: ReadSecret;
  /** Aborts when the call has taken too long. */
  signal: AbortSignal;
  host: Host;
}

/** What people have acknowledged at the service. With a `problem`, there may be more. */
export interface Acknowledgements {
  found: { episode: Episode; by: string }[];
  problem?: string | undefined;
}

/** A type of channel. Rendering is pure; `send` makes one call. An exception from it counts as `retry`. */
export interface ChannelType<Settings, Payload> {
  /** Parses the channel's entry in the config, `type` and `route` included. */
  settings: z.ZodType<Settings>;
  /** Every alert stands in exactly one post. Posts are sent in order. */
  render(alerts: readonly Alert[], settings: Settings, context: RenderContext): Post<Payload>[];
  /** One minimal stand-in for a post that was rejected, with as little outside text as can be. */
  renderPlain(post: Post<Payload>, settings: Settings, context: RenderContext): Payload;
  send(payload: Payload, settings: Settings, context: SendContext): Promise<Outcome>;
  /** For a service where people can acknowledge. Undefined if the settings do not ask for it. */
  findAcknowledged?(
    episodes: readonly TrackedEpisode[],
    settings: Settings,
    context: SendContext & Origin,
  ): Promise<Acknowledgements> | undefined;
}
