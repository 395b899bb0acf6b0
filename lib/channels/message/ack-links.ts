import type { Alert } from "../../delivery/alert.js";
import type { Evidence } from "../../episodes/episode.js";
import { nameOf } from "./phrases.js";

/** More would leave no room for the runbook's link. */
const MAX_LINKS = 5;

/** A link is for one episode, so a message about several names each. */
export function ackLinks(alerts: readonly Alert[]): Evidence["links"] {
  const labelOf = (alert: Alert): string =>
    alerts.length === 1 ? "Acknowledge or silence" : `Acknowledge ${nameOf(alert)}`;
  return alerts
    .flatMap((alert) => (alert.ackUrl ? { label: labelOf(alert), url: alert.ackUrl } : []))
    .slice(0, MAX_LINKS);
}
