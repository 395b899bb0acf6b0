import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as z from "zod";
import type { ChannelType, Outcome } from "../../delivery/channel.js";
import { quote } from "../conceal.js";
import { isUrgent } from "../mention.js";
import { type Card, textUnderTitle, titled, titleOf } from "../message/card.js";
import { alertsIn, pack } from "../message/pack.js";
import { plainText } from "../message/plain.js";
import { defuse } from "../message/text.js";
import { commandFor, type Notification } from "./command.js";
import { type DesktopSettings, desktopSchema } from "./settings.js";

/** More than any desktop shows, and within the 5 KB of a Windows toast. */
const MAX_BODY_BYTES = 3_000;

export const desktop: ChannelType<DesktopSettings, Notification> = {
  settings: desktopSchema,
  render: (alerts, _settings, origin) =>
    pack(alerts, { origin, build: notification, fits: ({ body }) => Buffer.byteLength(body) <= MAX_BODY_BYTES }),
  renderPlain: ({ alerts }, _settings, origin) => ({
    title: titled(origin.deployment, origin),
    body: plainText(alerts, origin),
    urgent: alerts.some(isUrgent),
  }),
  async send(payload, _settings, { signal, host }) {
    const { program, args, env } = commandFor(process.platform, payload);
    try {
      await promisify(execFile)(program, args, {
        signal,
        env: { ...process.env, ...host.env, ...env },
        windowsHide: true,
      });
      return { result: "sent" };
    } catch (error) {
      return failure(program, error);
    }
  },
};

function notification(cards: readonly Card[]): Notification {
  return { title: defuse(titleOf(cards)), body: textUnderTitle(cards, defuse), urgent: alertsIn(cards).some(isUrgent) };
}

const exitSchema = z.object({ code: z.unknown(), stderr: z.string().default("") });

function failure(program: string, error: unknown): Outcome {
  const { code, stderr = "" } = exitSchema.safeParse(error).data ?? {};
  if (code === "ABORT_ERR") return { result: "retry", reason: `${program} did not finish in time` };
  if (code !== "ENOENT") return { result: "broken", reason: quote(`${program} failed (${code}) ${stderr}`, []) };
  const remedy = program === "notify-send" ? "; install libnotify-bin or libnotify" : "";
  return { result: "broken", reason: `${program} is not on the PATH${remedy}` };
}
