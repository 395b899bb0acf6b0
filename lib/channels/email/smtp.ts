import { rootCertificates } from "node:tls";
import MailComposer from "nodemailer/lib/mail-composer";
import SMTPConnection from "nodemailer/lib/smtp-connection";
import * as z from "zod";
import type { Outcome, SendContext } from "../../delivery/channel.js";
import { describeError } from "../../runtime/errors.js";
import { quote } from "../conceal.js";
import { isCertificateError } from "../http.js";
import type { Mail } from "./mail.js";
import { type EmailSettings, parseMailbox, type SmtpSettings } from "./settings.js";

const IMPLICIT_TLS_PORTS = [465, 2465];

type Login = { user: string; pass: string };

export async function sendBySmtp(
  { id, ...mail }: Mail & { id: string },
  settings: EmailSettings,
  smtp: SmtpSettings,
  context: SendContext,
): Promise<Outcome> {
  const login = await loginOf(smtp, context);
  const from = parseMailbox(settings.from);
  const message = new MailComposer({
    ...mail,
    from,
    to: settings.to.map(parseMailbox),
    date: new Date(context.host.clock.now()),
    // Many mailboxes drop a second copy of one Message-ID.
    messageId: `<${id}@${from.address.split("@")[1]}>`,
    headers: { "Auto-Submitted": "auto-generated" },
  }).compile();
  const secrets = login ? [login.pass, login.user, `\0${login.user}\0${login.pass}`] : [];

  // A bare connection, because a transport cannot be stopped in the middle of a conversation.
  const connection = new SMTPConnection(optionsOf(smtp));
  try {
    const envelope = message.getEnvelope();
    const { rejectedErrors = [] } = await converse(connection, login, envelope, await message.build(), context.signal);
    if (rejectedErrors.length === 0) return { result: "sent" };
    // By their places in the list, since the addresses will be redacted.
    const { to } = envelope;
    const refusals = rejectedErrors.map(
      ({ recipient = "", response }) => `number ${to.indexOf(recipient) + 1} (${response})`,
    );
    const warning = `${refusals.length} of ${to.length} recipients refused: ${refusals.join(", ")}`;
    return { result: "sent", warning: quote(warning, secrets) };
  } catch (error) {
    return failure(error, quote(describeError(error), secrets));
  } finally {
    connection.close();
  }
}

async function loginOf({ user, password }: SmtpSettings, { readSecret }: SendContext): Promise<Login | undefined> {
  if (!user || !password) return undefined;
  return { user: typeof user === "string" ? user : await readSecret(user), pass: await readSecret(password) };
}

function optionsOf({ host, port, tls, ca }: SmtpSettings): SMTPConnection.Options {
  const mode = tls ?? (port && IMPLICIT_TLS_PORTS.includes(port) ? "implicit" : "starttls");
  return {
    host,
    port: port ?? (mode === "implicit" ? 465 : 587),
    secure: mode === "implicit",
    // Without this, a server that does not offer STARTTLS would get the password in the clear.
    requireTLS: mode === "starttls",
    ignoreTLS: mode === "none",
    tls: ca ? { ca: [...rootCertificates, ca] } : undefined,
    socketCloseTimeout: 0,
  };
}

/** Resolves if the server took the message for at least one recipient. */
function converse(
  connection: SMTPConnection,
  login: Login | undefined,
  envelope: SMTPConnection.Envelope,
  message: Buffer,
  signal: AbortSignal,
): Promise<SMTPConnection.SentMessageInfo> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason), { once: true });
    connection.on("error", reject);
    const send = (): void =>
      connection.send(envelope, message, (error, info) => {
        if (error) return reject(error);
        connection.quit();
        resolve(info);
      });
    connection.connect((error) => {
      if (error) reject(error);
      else if (login) connection.login(login, (refusal) => (refusal ? reject(refusal) : send()));
      else send();
    });
  });
}

const errorSchema = z.object({ code: z.unknown().optional(), responseCode: z.number().optional() });

function failure(error: unknown, reason: string): Outcome {
  const { code, responseCode } = errorSchema.safeParse(error).data ?? {};
  if (responseCode !== undefined && responseCode < 500) return { result: "retry", reason };
  if (code === "EMESSAGE") return { result: "rejected", reason };
  if (/wrong version number/.test(reason)) {
    return {
      result: "broken",
      reason: "The server does not speak implicit TLS on this port; set smtp.tls to starttls",
    };
  }
  const needsPerson = responseCode !== undefined || code === "EAUTH" || isCertificateError(reason);
  return { result: needsPerson ? "broken" : "retry", reason };
}
