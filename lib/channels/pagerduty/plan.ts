/**
 * Which events bring an incident at PagerDuty to the state that it has here.
 *
 * An acknowledged alert there wakes nobody, whatever joins it. So when an incident that was sent as a warning turns
 * critical, it pages under a new key. An incident's keys are numbered from 1, and each episode's cursor keeps the
 * number that it was last sent under. A key is resolved when no open episode is left under it.
 */
import type { Alert, TrackedEpisode } from "../../delivery/alert.js";
import type { Origin } from "../../delivery/channel.js";
import { isEnding, isFiring } from "../message/phrases.js";

export interface Plan {
  /** The number of the key for the alerts that are firing. */
  trigger: number;
  /** What to do with the keys after that. */
  updates: { action: "acknowledge" | "resolve"; number: number }[];
}

export function dedupKey({ deployment }: Origin, incident: string, number: number): string {
  return `${deployment}/${incident}${number > 1 ? `/${number}` : ""}`;
}

export function keyNumberOf({ lastSent }: TrackedEpisode): number {
  return Number(lastSent?.group) || 1;
}

/** `alerts` are of one incident, and `others` are its other episodes that are open, or whose end is still to be sent. */
export function planFor(alerts: readonly Alert[], others: readonly TrackedEpisode[]): Plan {
  const members = [...alerts, ...others];
  const latest = Math.max(...members.map(keyNumberOf));
  const firing = alerts.filter(isFiring);
  const mayPageAgain = members.some(({ lastSent }) => lastSent && lastSent.severity !== "critical");
  const pagesAgain =
    mayPageAgain &&
    firing.some(({ episode }) => episode.severity === "critical") &&
    !members.some(({ episode, lastSent }) => !episode.end && lastSent?.severity === "critical");
  const trigger = pagesAgain ? latest + 1 : latest;

  // A trigger may have arrived and not been recorded. After an end, its key could no longer be worked out.
  const unrecorded =
    alerts.some(isEnding) && members.some(({ episode, lastSent }) => lastSent?.severity !== episode.severity);
  const touched = new Set([
    ...alerts.map(keyNumberOf),
    ...(firing.length > 0 ? [trigger] : []),
    ...(unrecorded ? [latest] : []),
    ...(unrecorded && mayPageAgain ? [latest + 1] : []),
  ]);

  const moved = new Set<TrackedEpisode>(firing);
  const open = members.filter(({ episode }) => !episode.end);
  const updates = [...touched].flatMap((number): Plan["updates"] => {
    const under = open.filter((member) => (moved.has(member) ? trigger : keyNumberOf(member)) === number);
    if (under.length === 0) return [{ action: "resolve", number }];
    // An acknowledgement stops the paging for all under the key, so it waits until each has one.
    return under.every(({ episode }) => episode.acknowledged) ? [{ action: "acknowledge", number }] : [];
  });
  return { trigger, updates };
}
