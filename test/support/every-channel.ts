import { vi } from "vitest";
import { loadChannelType } from "../../lib/local/notifiers.js";
import { startDiscord } from "../../lib/local/stand-ins/discord.js";
import { startSmtp } from "../../lib/local/stand-ins/smtp.js";
import * as services from "./alert-services.js";
import { channel, started } from "./channel.js";

const url = { env: "URL" };
const addresses = { from: "Blockwatch <alerts@example.com>", to: "ops@example.com" };

function viaSdk(server, settings) {
  vi.stubEnv("AWS_ENDPOINT_URL", server.endpoint);
  return settings;
}

/** How to start each service, and the settings that point a channel at it. */
const SERVICES = {
  discord: [startDiscord, () => ({ url })],
  slack: [services.startSlack, () => ({ url })],
  teams: [services.startTeams, () => ({ url })],
  telegram: [services.startTelegram, ({ chat, endpoint }) => ({ token: { env: "KEY" }, chat, endpoint })],
  dingtalk: [services.startDingtalk, () => ({ url })],
  ntfy: [services.startNtfy, () => ({ url })],
  webhook: [services.startReceiver, () => ({ url })],
  sentry: [services.startSentry, () => ({ dsn: url })],
  pagerduty: [services.startPagerduty, (server) => ({ routingKey: { env: "KEY" }, endpoint: server.url })],
  eventbridge: [services.startEventbridge, (server) => viaSdk(server, {})],
  ses: [services.startSes, (server) => viaSdk(server, { type: "email", ...addresses })],
  smtp: [startSmtp, ({ host, port }) => ({ type: "email", ...addresses, smtp: { host, port, tls: "none" } })],
};

export const EVERY_SERVICE = Object.keys(SERVICES);

/** A channel, and the stand-in that it sends to, for the length of one test. */
export async function connected(service: string, { settings = {}, env = {}, options = undefined, origin = {} } = {}) {
  const [start, pointAt] = SERVICES[service];
  const server = await started(start(options));
  const written = { type: service, ...pointAt(server), ...settings };
  const secrets = { URL: server.url ?? server.dsn, KEY: server.routingKey ?? server.botToken, ...env };
  return { server, secrets, ...channel(await loadChannelType(written.type), written, secrets, origin) };
}
