import { expect, test } from "vitest";
import { alert, NOW, notice, storm } from "../support/alerts.js";
import { connected } from "../support/every-channel.js";

const states = ({ incidents }) => incidents.map(({ state }) => state);
const member = (name, transition?) => alert(name, transition, { incident: "shared" });

test("an episode triggers, acknowledges and resolves one incident", async () => {
  const { tell, server } = await connected("pagerduty");
  const seen = [];

  for (const transition of ["opened", "reminder", "acknowledged", "closed"]) {
    await tell([alert("Block7", transition)]);
    seen.push(states(server));
  }

  expect(seen).toEqual([["triggered"], ["triggered"], ["acknowledged"], ["resolved"]]);
  expect(server.incidents[0].summary).toMatch(/^Block7: 70% failed \(700\/1,000\) in the last 24 h\. Error code: 429/);
});

test("a storm with one cause is one call, which names every block", async () => {
  const { tell, server } = await connected("pagerduty");

  await tell(storm(200, "same"));

  expect(server.calls).toHaveLength(1);
  expect(server.incidents[0].summary).toMatch(/^200 blocks failing: Error code: 429/);
  expect(server.incidents[0].custom_details.details.match(/AITextGenerator\d+Block/g)).toHaveLength(200);
});

test("an incident is acknowledged and resolved only with the last of its episodes", async () => {
  const { tell, server } = await connected("pagerduty");
  await tell([member("A"), member("B")]);

  await tell([member("A", "acknowledged")], [member("A", "acknowledged"), member("B")]);
  await tell([member("A", "closed")], [member("B")]);
  expect(states(server)).toEqual(["triggered"]);

  await tell([member("B", "closed")], []);
  expect(states(server)).toEqual(["resolved"]);
});

test("a missed episode is sent at the lowest urgency, and counts as sent only once it is resolved", async () => {
  const { tell, render, server } = await connected("pagerduty");

  await tell([alert("A", "missed")]);

  expect(server.incidents).toMatchObject([{ state: "resolved", severity: "info" }]);
  expect(render([alert("A", "missed")]).map(({ alerts }) => alerts.length)).toEqual([0, 1]);
});

test("a missed episode closes the incident of a trigger that went unrecorded", async () => {
  const { tell, server } = await connected("pagerduty");

  await tell([alert("A")]);
  await tell([alert("A", "missed")]);

  expect(states(server)).toEqual(["resolved"]);
});

test("a missed episode neither closes nor quietens an incident that goes on", async () => {
  const { tell, server } = await connected("pagerduty");

  await tell([member("A", "missed"), alert("A", "opened", { number: 2 }), member("B")]);

  expect(server.incidents).toMatchObject(Array(2).fill({ state: "triggered", severity: "critical" }));
});

test("an episode that was acknowledged before it was sent ends up acknowledged", async () => {
  const { tell, server } = await connected("pagerduty");

  await tell([alert("A", "opened", { acknowledged: { at: NOW } })]);

  expect(states(server)).toEqual(["acknowledged"]);
});

test("a test cleans up after itself, and an urgent notice stays open", async () => {
  const { tell, server } = await connected("pagerduty");

  await tell([notice("test"), notice("security", {}, "critical")]);

  expect(states(server)).toEqual(["resolved", "triggered"]);
});

test.each([
  ["critical", "closed", [["resolve", ""]]],
  [
    "warning",
    "escalated",
    [
      ["trigger", "/2"],
      ["resolve", ""],
    ],
  ],
  // The escalation's trigger may have arrived without being recorded.
  [
    "warning",
    "closed",
    [
      ["resolve", ""],
      ["resolve", "/2"],
    ],
  ],
])(
  "an episode whose cursor has only the severity %s, and is now %s, sends %j",
  async (severity, transition, events) => {
    const { tell, server } = await connected("pagerduty");

    await tell([{ ...member("A", transition), lastSent: { severity } }]);

    expect(server.received).toMatchObject(
      events.map(([event_action, suffix]) => ({ event_action, dedup_key: `Blockwatch/shared${suffix}` })),
    );
  },
);
