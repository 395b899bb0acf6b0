import { onTestFinished } from "vitest";
import { secretReader } from "../../lib/runtime/secrets.js";
import { NOW } from "./alerts.js";

/** Stops the server when the test ends. */
export async function started<Server extends { close(): Promise<void> }>(starting: Promise<Server>) {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}

/** A channel as delivery drives it, with its secrets in `env`. */
export function channel(type, written, env = {}, origin = {}) {
  const settings = type.settings.parse(written);
  const host = { env, clock: { now: () => NOW } };
  const cursors = new Map();
  const tracked = (alerts) => alerts.map((one) => ({ lastSent: cursors.get(one.episode.id), ...one }));
  const context = (alerts, open) => ({
    now: NOW,
    channel: "ops",
    deployment: "Blockwatch",
    ...origin,
    open: tracked(open ?? alerts.filter(({ episode }) => !episode.end)),
  });
  const render = (alerts, open?) => type.render(tracked(alerts), settings, context(alerts, open));
  const send = (payload, signal = AbortSignal.timeout(60_000)) =>
    type.send(payload, settings, { host, signal, readSecret: secretReader(host) });
  return {
    render,
    send,
    plain: (post) => type.renderPlain(post, settings, context(post.alerts, undefined)),
    /** Renders, sends and keeps cursors, and gives the outcome of each call. */
    async tell(alerts, open?) {
      const outcomes = [];
      for (const post of render(alerts, open)) {
        if (post.payload) outcomes.push(await send(post.payload));
        for (const { episode, lastSent, group = lastSent?.group } of post.alerts) {
          cursors.set(episode.id, { severity: episode.severity, group });
        }
      }
      return outcomes;
    },
  };
}
