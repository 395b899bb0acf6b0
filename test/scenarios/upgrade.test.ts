/** The table's items and the webhook's posts are as commit 1816bb1 left them at minute 30 of the story. Never edit them. */
import { DynamoDBClient, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parseConfig } from "../../lib/config/config.js";
import { pinnedClock } from "../../lib/local/clock.js";
import { LOCAL_TABLE } from "../../lib/local/dynamo.js";
import { reportEvents } from "../../lib/local/ingest.js";
import { startRuntime } from "../../lib/local/runtime.js";
import { startReceiver } from "../support/alert-services.js";
import { storedItems } from "../support/format-1.js";
import { failed } from "../support/ingest.js";
import { emptyPlatform, insertExecutions } from "../support/platform.js";
import { at } from "../support/timeline.js";
import { EXECUTIONS } from "./upgrade-story.js";

const nameOf = ({ labels }) => labels.block ?? labels.role;
const sentBefore = storedItems("upgrade-posts").flatMap(({ alerts }) => alerts);

let database;
let receiver;
let runtime;
let sent;
let status;

beforeAll(async () => {
  [database, receiver] = await Promise.all([emptyPlatform(), startReceiver()]);
  const clock = pinnedClock(at(30), () => new Promise((resolve) => setTimeout(resolve, 2)));
  const config = parseConfig({ channels: { ops: { type: "webhook", url: { env: "URL" } } } });
  runtime = await startRuntime({ config, database, clock, env: { URL: receiver.url } });
  const client = new DynamoDBClient(runtime.host({}).endpoints.dynamodb);
  for (const Item of storedItems("upgrade-table"))
    await client.send(new PutItemCommand({ TableName: LOCAL_TABLE, Item }));

  let previous = -Infinity;
  for (const minute of [31, 32, 35, 40, 45, 50, 55, 60, 65, 70, 85, 90]) {
    clock.set(at(minute));
    const isNew = ({ added, ended = added }) => ended > previous && ended <= at(minute);
    await insertExecutions(database, EXECUTIONS.filter(isNew));
    previous = at(minute);
    if (minute === 32) await reportEvents(runtime, config, [failed(32)]);
    if (minute === 45) {
      await database.query(
        `UPDATE platform."AgentNodeExecution" SET "executionStatus" = 'COMPLETED', "endedTime" = $1
         WHERE "executionStatus" = 'QUEUED'`,
        [new Date(at(44)).toISOString()],
      );
    }
    await runtime.monitor({ scheduled: true });
  }
  sent = receiver.received.flatMap(({ alerts }) => alerts);
  status = await runtime.monitor({ action: "status" });
});
afterAll(async () => {
  await runtime.close();
  await Promise.all([receiver.close(), database.close()]);
});

describe("an upgrade from the release before the history", () => {
  it("sends nothing twice, and nothing for what is silenced, acknowledged, over or usual", () => {
    const lines = sent.map((alert) => `${nameOf(alert)} ${alert.status}`);

    expect(lines.sort()).toEqual(["Queue resolved", "Writer resolved", "planner firing"]);
  });

  it.each(["Writer", "Queue"])("ends %s's episode under the same fingerprint, labels and start", (name) => {
    const { fingerprint, labels, startsAt } = sentBefore.findLast((alert) => nameOf(alert) === name);

    expect(sent.find((alert) => nameOf(alert) === name)).toMatchObject({ fingerprint, labels, startsAt });
  });

  it("counts a chain's streak on", () => {
    expect(sent.find((alert) => nameOf(alert) === "planner").annotations.summary).toContain("3 runs in a row");
  });

  it("keeps silences, acknowledgements and the history", () => {
    const states = Object.fromEntries(status.episodes.map(({ name, state }) => [name, state]));

    expect(states).toEqual({ Scraper: "acknowledged", Muted: "silenced", planner: "firing" });
    expect(status.silences).toMatchObject([{ reason: "migration" }]);
    expect(status.history.map(({ name }) => name).sort()).toEqual(["Queue", "Reader", "Writer"]);
  });
});
