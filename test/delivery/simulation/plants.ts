/** Bugs that the simulation must catch, each with the kind of violation that gives it away. */
import type { RenderedPost } from "../../../lib/delivery/bound-channel.js";
import type { Plant } from "./simulate.js";

const rendering = (change: (render: (alerts) => RenderedPost[], alerts) => RenderedPost[]): Plant => ({
  delivery: ({ channel, ...rest }) => ({
    ...rest,
    channel: { ...channel, render: (alerts, context) => change((some) => channel.render(some, context), alerts) },
  }),
});

const misreading = (misread: (outcome) => unknown): Plant =>
  rendering((render, alerts) =>
    render(alerts).map(({ send, ...post }) => ({
      ...post,
      send: send && { rich: () => send.rich().then(misread), plain: () => send.plain().then(misread) },
    })),
  );

export const PLANTS: { bug: string; shows: string; plant: Plant }[] = [
  {
    bug: "the cursor advances before the post",
    shows: "lost",
    // A post with nothing to send is recorded at once.
    plant: rendering((render, alerts) => render(alerts).flatMap((post) => [{ alerts: post.alerts }, post])),
  },
  {
    bug: "a 429 is final",
    shows: "lost",
    plant: misreading((outcome) => (outcome.after ? { result: "sent", pause: outcome.after } : outcome)),
  },
  {
    bug: "Retry-After is ignored",
    shows: "too soon",
    plant: misreading((outcome) => ({ ...outcome, after: undefined })),
  },
  {
    bug: "cursors advance only after the last post",
    shows: "repeated",
    plant: rendering((render, alerts) => [...render(alerts).map(({ send }) => ({ alerts: [], send })), { alerts }]),
  },
  {
    bug: "an end overwrites its unsent opening",
    shows: "out of order",
    plant: rendering((render, alerts) =>
      render(
        alerts.map((alert) => (alert.transition === "missed" ? Object.assign(alert, { transition: "closed" }) : alert)),
      ),
    ),
  },
  {
    bug: "the newest alert is sent first",
    shows: "out of order",
    plant: rendering((render, alerts) => render(alerts.toReversed())),
  },
  {
    bug: "a tick wakes no notifier",
    shows: "lost",
    plant: { dropsWakeUp: (reason) => reason === "tick" },
  },
  {
    bug: "episodes are written with no condition",
    shows: "lost",
    plant: {
      table: (table) => ({
        ...table,
        swap: async (row) => table.swap({ ...row, version: ((await table.get(row))?.version ?? 0) + 1 }),
      }),
    },
  },
];
