import { SESv2Client, SendEmailCommand } from "@aws-sdk/client-sesv2";
import { encodeWord } from "nodemailer/lib/mime-funcs";
import type { Outcome, SendContext } from "../../delivery/channel.js";
import { HOUR, SECOND } from "../../text/duration.js";
import { awsOutcome, ONE_ATTEMPT } from "../aws.js";
import type { Mail } from "./mail.js";
import { type EmailSettings, parseMailbox } from "./settings.js";

/** `MessageRejected` is also how SES says that an address is not verified, which no other message would fix. */
const REFUSES_MESSAGE = /^MessageRejected(?!.*not verified)|^BadRequestException(?!.*(address|domain))/i;

export async function sendBySes(
  mail: Mail,
  { from, to, ses }: EmailSettings,
  { signal }: SendContext,
): Promise<Outcome> {
  const utf8 = (Data: string): { Data: string; Charset: string } => ({ Data, Charset: "UTF-8" });
  const command = new SendEmailCommand({
    FromEmailAddress: asciiMailbox(from),
    Destination: { ToAddresses: to.map(asciiMailbox) },
    ConfigurationSetName: ses?.configurationSet,
    Content: {
      Simple: {
        Subject: utf8(mail.subject),
        Body: { Text: utf8(mail.text), Html: mail.html ? utf8(mail.html) : undefined },
        Headers: [{ Name: "Auto-Submitted", Value: "auto-generated" }],
      },
    },
  });
  const client = new SESv2Client({ ...ONE_ATTEMPT, region: ses?.region });
  try {
    const { MessageId } = await client.send(command, { abortSignal: signal });
    // The sandbox allows a message a second.
    return MessageId ? { result: "sent", pause: SECOND } : { result: "retry", reason: "SES gave no message id" };
  } catch (error) {
    const outcome = awsOutcome(error, REFUSES_MESSAGE);
    return outcome.result === "retry" && /daily/i.test(outcome.reason) ? { ...outcome, after: HOUR } : outcome;
  } finally {
    client.destroy();
  }
}

/** SES takes a display name only as ASCII. */
function asciiMailbox(mailbox: string): string {
  const { name, address } = parseMailbox(mailbox);
  if (!name) return address;
  return `${/^[\w -]+$/.test(name) ? name : encodeWord(name, "B", 52)} <${address}>`;
}
