/** The far end of a channel. It fails in every way that a service can, and judges what it is sent. */

import type { Alert } from "../../../lib/delivery/alert.js";
import type { ChannelType, Outcome } from "../../../lib/delivery/channel.js";
import { scopeKey } from "../../../lib/episodes/episode.js";
import { SECOND } from "../../../lib/text/duration.js";
import type { Dice, Invocation, Scheduler } from "./scheduler.js";

export const MOODS = ["up", "up", "up", "flaky", "down", "limiting", "broken", "plain only", "rejecting"] as const;

export function service(type: ChannelType<unknown, unknown>, roll: Dice, time: Scheduler, complain) {
  const latest = new Map<string, Alert>();
  const latestOfScope = new Map<string, number>();
  const recorded = new Set<string>();
  const refused = new Set<string>();
  let unrecorded: string[] = [];
  let notBefore = 0;

  const self = {
    mood: "up" as (typeof MOODS)[number],
    tookLastCall: true,
    posts: 0,
    repeats: 0,
    /** The ids that arrived, and those for which this type of channel has no word. */
    heard: new Set<string>(),
    /** For PagerDuty: the keys that are triggered and not resolved. */
    incidents: new Set<string>(),

    /** The real renderer, with a `send` that comes here. */
    connect: ({ io }: Invocation): ChannelType<unknown, unknown> => ({
      settings: type.settings,
      render: (alerts, settings, context) =>
        type.render(alerts, settings, context).map((post) => {
          if (post.payload === undefined) for (const alert of post.alerts) waive(alert);
          return { alerts: post.alerts, payload: post.payload && { ...post, plain: false } };
        }),
      renderPlain: ({ payload: post }, settings, context) => ({
        alerts: post.alerts,
        payload: type.renderPlain(post, settings, context),
        plain: true,
      }),
      async send(post) {
        const outcome = await io(() => answer(post));
        if (outcome.result === "sent") unrecorded.push(...post.alerts.map(({ id }) => id));
        if (outcome.result === "retry" && outcome.after) notBefore = time.now + outcome.after;
        return outcome;
      },
    }),

    /** A cursor has reached the table, whether or not its writer lives to learn that. */
    cursorStored(key: string) {
      const isOfItem = (id: string) => scopeKey(latest.get(id.split("-")[0]).scope) === key;
      for (const id of unrecorded.filter(isOfItem)) recorded.add(id);
    },

    /** Only an invocation that was cut short has an excuse for forgetting what it was answered. */
    invocationEnded(finished: boolean) {
      if (finished) for (const id of unrecorded) recorded.add(id);
      else notBefore = 0;
      unrecorded = [];
    },
  };

  function answer({ alerts, payload, plain }): Outcome {
    const { mood } = self;
    self.tookLastCall = false;
    if (time.now < notBefore) complain("too soon", `a call ${notBefore - time.now} ms before the time asked for`);
    if (mood === "down" || (mood === "flaky" && roll.chance(0.6))) return { result: "retry", reason: "HTTP 503" };
    if (mood === "broken") return { result: "broken", reason: "HTTP 404" };
    if (mood === "limiting" && roll.chance(0.6)) {
      return { result: "retry", reason: "HTTP 429", after: roll.pick([2, 20, 400]) * SECOND };
    }
    if (mood === "rejecting" || (mood === "plain only" && !plain)) {
      // PagerDuty's first call of two lists no alerts.
      if (plain)
        for (const key of alerts.length > 0 ? alerts.map(({ scope }) => scopeKey(scope)) : ["*"]) refused.add(key);
      return { result: "rejected", reason: "HTTP 400" };
    }
    self.posts++;
    self.tookLastCall = true;
    for (const alert of alerts) hear(alert);
    if (payload.event?.event_action === "trigger") self.incidents.add(payload.event.dedup_key);
    if (payload.event?.event_action === "resolve") self.incidents.delete(payload.event.dedup_key);
    return { result: "sent" };
  }

  function waive(alert: Alert) {
    self.heard.add(alert.id);
    if (!latest.has(alert.episode.id)) latest.set(alert.episode.id, alert);
  }

  function hear(alert: Alert) {
    const { id, transition, episode } = alert;
    const key = scopeKey(alert.scope);
    const before = latest.get(episode.id);
    if (recorded.has(id)) complain("repeated", `${key} ${id} was sent again after it was recorded`);
    if (self.heard.has(id)) self.repeats++;
    if (!before && !["opened", "missed", "notice"].includes(transition)) {
      complain("out of order", `${key} ${id} was ${transition} before it was sent as firing`);
    }
    if (before && before.episode.seq > episode.seq) complain("out of order", `${key} ${id} came after ${before.id}`);
    // What a service refuses must not hold up what follows, so it alone may come late.
    const mayBeLate = refused.has(key) || refused.has("*") || self.heard.has(id);
    if (episode.number < (latestOfScope.get(key) ?? 0) && !mayBeLate) {
      complain("out of order", `${key} ${id} came after the next episode`);
    }
    latest.set(episode.id, alert);
    latestOfScope.set(key, Math.max(episode.number, latestOfScope.get(key) ?? 0));
    self.heard.add(id);
  }
  return self;
}
