import { EventBridgeClient, PutEventsCommand } from "@aws-sdk/client-eventbridge";
import type { Alert } from "../../delivery/alert.js";
import type { ChannelType, Origin, Outcome } from "../../delivery/channel.js";
import { awsOutcome, ONE_ATTEMPT } from "../aws.js";
import { quote } from "../conceal.js";
import { titled } from "../message/card.js";
import { plainLine, plainName } from "../message/plain.js";
import { type AlertRecord, recordOf } from "../message/record.js";
import { EVENT_SOURCE, type EventbridgeSettings, eventbridgeSchema } from "./settings.js";

type Detail = AlertRecord & Origin & { version: 1 };

/** One event a call: PutEvents can fail for some entries of a batch, and a retry would repeat the others. */
export const eventbridge: ChannelType<EventbridgeSettings, Detail> = {
  settings: eventbridgeSchema,
  render: (alerts, _settings, origin) => alerts.map((alert) => ({ alerts: [alert], payload: detailOf(alert, origin) })),
  renderPlain({ alerts: [alert] }, _settings, origin) {
    if (!alert) throw new Error("Every post to EventBridge lists one alert");
    const plain = {
      name: plainName(alert),
      summary: titled(plainLine(alert), origin),
      description: "",
      causes: [],
      links: [],
    };
    return { ...detailOf(alert, origin), ...plain };
  },
  async send(detail, { bus }, { signal }) {
    const entry = {
      EventBusName: bus,
      Source: EVENT_SOURCE,
      DetailType: detail.transition === "notice" ? "Notice" : "Episode State Change",
      Detail: JSON.stringify(detail),
    };
    // A bus in another region is only reached through that region's endpoint.
    const client = new EventBridgeClient({ ...ONE_ATTEMPT, region: /^arn:[^:]+:events:([^:]+)/.exec(bus)?.[1] });
    try {
      const { Entries } = await client.send(new PutEventsCommand({ Entries: [entry] }), { abortSignal: signal });
      const { EventId, ErrorCode = "No event id in the reply", ErrorMessage } = Entries?.[0] ?? {};
      return EventId ? { result: "sent" } : entryFailure(ErrorCode, ErrorMessage);
    } catch (error) {
      return awsOutcome(error, /detail|size/i);
    } finally {
      client.destroy();
    }
  },
};

function detailOf(alert: Alert, origin: Origin): Detail {
  const { deployment, installation } = origin;
  return { version: 1, deployment, installation, ...recordOf(alert, origin) };
}

/** An entry's failure comes with status 200. */
function entryFailure(code: string, message: string | undefined): Outcome {
  const reason = quote(message ? `${code}: ${message}` : code, []);
  if (/AccessDenied|NotAuthorized|InvalidAccountId|NotFound/.test(code)) return { result: "broken", reason };
  return { result: /Malformed|InvalidArgument/.test(code) ? "rejected" : "retry", reason };
}
