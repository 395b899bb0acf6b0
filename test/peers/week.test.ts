/** A week on call, from one Monday's summary to the next. The tests are one story, in order. Times are minutes. */
import { afterAll, beforeAll, expect, it } from "vitest";
import { parseConfig } from "../../lib/config/config.js";
import { pinnedClock } from "../../lib/local/clock.js";
import { startRuntime } from "../../lib/local/runtime.js";
import { dueBetween } from "../../lib/local/schedule.js";
import { startDiscord } from "../../lib/local/stand-ins/discord.js";
import { MINUTE } from "../../lib/text/duration.js";
import { linksIn } from "../support/ack-page.js";
import { startPagerduty } from "../support/alert-services.js";
import { browsers, PHONE } from "../support/browser.js";
import { emptyPlatform, insertExecutions } from "../support/platform.js";

const [HOUR, DAY, WEEK] = [60, 1440, 10_080];
/** Minute 0 is Monday, 09:00. */
const at = (minute: number) => Date.parse("2026-11-23T09:00:00Z") + minute * MINUTE;
const [TUESDAY, THURSDAY, SATURDAY] = [DAY, 3 * DAY, 5 * DAY];
/** 02:00 in Berlin. */
const BACKUP = 16 * HOUR;

const within = (minute: number, from: number, length: number) => minute >= from && minute < from + length;
const ERRORS = {
  BillingSync: (minute) => minute > 0 && within(minute % DAY, BACKUP + 5, 45) && "the database is read-only",
  AIText: (minute, run) =>
    (within(minute, TUESDAY, HOUR) ? run % 2 === 0 && run % 6 !== 0 : within(minute, TUESDAY + HOUR, 6 * HOUR)) &&
    "Error code: 503 - overloaded",
  MailSend: (minute) => within(minute, THURSDAY, HOUR) && "connect ECONNREFUSED 10.0.0.7:25",
};
const executions = Object.entries(ERRORS).flatMap(([block, errorAt]) =>
  Array.from({ length: WEEK }, (_, run) => {
    const minute = 2 * run - WEEK + 0.5;
    return { block, added: at(minute), user: `user-${run % 7}`, error: errorAt(minute, run) || undefined };
  }),
);

const open = browsers();
const clock = pinnedClock(at(0), async () => {});
let [database, runtime, config, pager] = [];
const chats = {};
let now = -1;

beforeAll(async () => {
  [database, pager] = await Promise.all([emptyPlatform(), startPagerduty()]);
  const routes = { billing: { blocks: "Billing*" }, ai: { blocks: "AI*" }, rest: { fallback: true } };
  const env = { PAGER: pager.routingKey };
  const channels = {
    pager: { type: "pagerduty", routingKey: { env: "PAGER" }, endpoint: pager.url, route: { blocks: "AI*" } },
  };
  for (const [name, route] of Object.entries(routes)) {
    chats[name] = await startDiscord();
    env[name] = chats[name].url;
    channels[name] = { type: "discord", url: { env: name }, route };
  }
  config = parseConfig({
    installation: "prod",
    channels,
    ackPage: { enabled: true },
    maintenance: [{ scope: "Billing*", cron: "0 2 * * *", for: "1h", timeZone: "Europe/Berlin" }],
  });
  runtime = await startRuntime({ config, database, clock, env, ackPagePort: 0 });
  await insertExecutions(
    database,
    executions.filter(({ added }) => added <= at(now)),
  );
  await tickUntil(0, 1);
  for (const chat of Object.values(chats)) chat.messages.length = 0;
});
afterAll(async () => {
  await runtime.close();
  await Promise.all([database, pager, ...Object.values(chats)].map((server) => server.close()));
});

/** Runs what the schedule would, though with ticks further apart. */
async function tickUntil(end: number, every = 4 * HOUR) {
  while (now < end) {
    const [from, to] = [at(now), at(Math.min(end, now + every))];
    now = Math.min(end, now + every);
    await insertExecutions(
      database,
      executions.filter(({ added }) => added > from && added <= to),
    );
    clock.set(to);
    for (const event of dueBetween(config, from, to)) await runtime.monitor(event);
  }
}

const texts = (channel: string) => chats[channel].messages.map(({ text }) => text.trim());
const alerts = (channel: string) => texts(channel).filter((text) => !/Daily digest|Weekly summary/.test(text));
const incidents = () => pager.incidents.map(({ severity, state }) => `${severity} ${state}`);

it("Monday night: billing fails during its window, and nobody is woken", async () => {
  await tickUntil(BACKUP);
  await tickUntil(BACKUP + 55, 11);
  expect((await runtime.monitor({ action: "status" })).episodes).toMatchObject([{ state: "silenced" }]);

  await tickUntil(BACKUP + 90, 7);
  await tickUntil(TUESDAY);

  expect(Object.keys(chats).flatMap(alerts)).toEqual([]);
});

it("Tuesday: a rise warns the AI team, who acknowledge it on a phone", async () => {
  await tickUntil(TUESDAY + 50, 5);
  expect(alerts("ai")).toEqual([expect.stringMatching(/^\[prod\] 🟠 AIText: \d+% failed/)]);

  const { page } = await open(linksIn(alerts("ai")[0])[0], PHONE);
  await page.getByLabel("Your name").fill("on call");
  await page.getByRole("button", { name: "Acknowledge" }).tap();
  await page.getByRole("status").getByText("Acknowledged by on call").waitFor();
  await runtime.deliver();

  expect(alerts("ai")[1]).toContain("AIText: acknowledged by on call");
  expect(incidents()).toEqual(["warning acknowledged"]);
});

it("it becomes an outage, which pages again, and then recovers", async () => {
  await tickUntil(TUESDAY + 100, 5);
  expect(alerts("ai")[2]).toContain("AIText: now critical");
  expect(incidents()).toEqual(["warning resolved", "critical triggered"]);

  await tickUntil(TUESDAY + 8 * HOUR, 30);

  expect(alerts("ai").at(-1)).toContain("AIText: recovered");
  expect(incidents()).toEqual(["warning resolved", "critical resolved"]);
});

it("Thursday: a block of neither team reaches the fallback, and only that", async () => {
  await tickUntil(THURSDAY);
  await tickUntil(THURSDAY + 2 * HOUR, 10);
  await tickUntil(SATURDAY);

  expect(alerts("rest")).toEqual([
    expect.stringMatching(/🔴 MailSend.*ECONNREFUSED/s),
    expect.stringContaining("MailSend: recovered"),
  ]);
  expect([...alerts("ai"), ...alerts("billing")].join()).not.toContain("MailSend");
});

it("Monday: each team's summary has its own numbers, and billing was never alerted", async () => {
  await tickUntil(WEEK);
  const { blocks, episodes, before, worse } = await runtime.monitor({ action: "summary", since: "7d" });

  const counted = Object.keys(ERRORS).map((name) => {
    const own = executions.filter(({ block, added }) => block === name && added > at(0));
    return { name, total: own.length, failed: own.filter(({ error }) => error).length };
  });
  expect(blocks).toMatchObject(counted.toSorted((a, b) => b.failed - a.failed));
  expect(before).toMatchObject({ total: (3 * WEEK) / 2, failed: 0 });
  expect(worse).toHaveLength(3);
  expect(episodes).toMatchObject([
    { name: "MailSend", outcome: "recovered", secondsToRecover: expect.closeTo(3_500, -3) },
    { name: "AIText", outcome: "recovered", acknowledgedBy: "on call" },
  ]);
  for (const [index, channel] of ["billing", "ai", "rest"].entries()) {
    expect(texts(channel).filter((text) => text.includes("Weekly summary"))).toEqual([
      expect.stringContaining(`${counted[index].failed} of 5,040 executions failed`),
    ]);
  }
  expect(alerts("billing")).toEqual([]);
});
