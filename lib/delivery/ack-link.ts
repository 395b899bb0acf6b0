/** Signed links to the acknowledge page. Whoever holds one can act, so it is made when sent and never stored. */
import { createHmac, timingSafeEqual } from "node:crypto";
import * as z from "zod";
import { type SecretReference, secretReference } from "../input/values.js";
import type { Host } from "../runtime/host.js";
import { describeSecret, SecretError, secretReader } from "../runtime/secrets.js";
import { SECOND } from "../text/duration.js";
import type { Alert } from "./alert.js";

/** What a notifier needs to make links. */
export const ackLinkSettingsSchema = z.object({ url: z.string(), secret: secretReference, lifetime: z.number() });
export type AckLinkSettings = z.output<typeof ackLinkSettingsSchema>;

/** What a link's signature covers. */
export interface AckClaims {
  episode: string;
  /** The channel that the link was sent to. */
  channel: string;
  expiresAt: number;
}

/** Redaction hides a value with this name, should a service quote a link in an error. */
export const TOKEN_PARAMETER = "token";

const MIN_KEY_LENGTH = 32;
/** Hex, because chat clients cut a final "-" or "_" off a link. 32 digits are 128 bits. */
const SIGNATURE_DIGITS = 32;
const TOKEN = /^(([0-9a-f]{1,64})\.([\w-]{1,30})\.(\d{1,12}))\.([0-9a-f]{32})$/;

function signToken({ episode, channel, expiresAt }: AckClaims, key: string): string {
  const claims = `${episode}.${channel}.${Math.floor(expiresAt / SECOND)}`;
  return `${claims}.${signature(claims, key)}`;
}

/** The claims of a token that is authentic and has not expired. The key is read only for one that could be. */
export async function verifyToken(
  token: string,
  readKey: () => Promise<string>,
  now: number,
): Promise<AckClaims | undefined> {
  const [, claims, episode, channel, seconds, given] = TOKEN.exec(token) ?? [];
  const expiresAt = Number(seconds) * SECOND;
  if (!claims || !episode || !channel || !given || expiresAt <= now) return undefined;
  const isAuthentic = timingSafeEqual(Buffer.from(given), Buffer.from(signature(claims, await readKey())));
  return isAuthentic ? { episode, channel, expiresAt } : undefined;
}

export async function readLinkKey(secret: SecretReference, host: Pick<Host, "env">): Promise<string> {
  const key = await secretReader(host)(secret);
  if (key.length >= MIN_KEY_LENGTH) return key;
  throw new SecretError(`The key in ${describeSecret(secret)} needs at least ${MIN_KEY_LENGTH} characters.`);
}

/** Adds its link to each alert about an open episode. If the key cannot be read, the alerts are sent without. */
export async function withAckLinks(
  alerts: readonly Alert[],
  { url, secret, lifetime }: AckLinkSettings,
  channel: string,
  host: Pick<Host, "env" | "clock" | "telemetry">,
): Promise<readonly Alert[]> {
  if (alerts.every(({ episode }) => episode.end)) return alerts;
  const key = await readLinkKey(secret, host).catch((error: SecretError) =>
    host.telemetry.log("warn", `Sending alerts without an acknowledge link. ${error.message}`),
  );
  if (!key) return alerts;
  const expiresAt = host.clock.now() + lifetime;
  return alerts.map((alert) => {
    if (alert.episode.end) return alert;
    const token = signToken({ episode: alert.episode.id, channel, expiresAt }, key);
    return { ...alert, ackUrl: `${url}?${TOKEN_PARAMETER}=${token}` };
  });
}

function signature(claims: string, key: string): string {
  // The prefix keeps a signature from being valid anywhere else that the same key is used.
  return createHmac("sha256", key).update(`blockwatch-ack:${claims}`).digest("hex").slice(0, SIGNATURE_DIGITS);
}
