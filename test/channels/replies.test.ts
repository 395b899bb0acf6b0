import { createServer } from "node:http";
import { describe, expect, test } from "vitest";
import { listen } from "../../lib/local/server.js";
import { awsError, startReceiver } from "../support/alert-services.js";
import { alert, NOW } from "../support/alerts.js";
import { started } from "../support/channel.js";
import { connected } from "../support/every-channel.js";

const OVER_HTTP = ["discord", "slack", "teams", "telegram", "dingtalk", "ntfy", "webhook", "sentry", "pagerduty"];

async function outcomeOf(service, answer) {
  const { tell, server } = await connected(service);
  server.failNext(answer);
  const [outcome] = await tell([alert()]);
  expect(server.calls).toHaveLength(1);
  return outcome;
}

/** A webhook whose receiver is this bare request handler. */
async function webhookTo(handler) {
  const { endpoint } = await started(listen(createServer(handler)));
  const { render, send } = await connected("webhook", { env: { URL: endpoint } });
  return (signal?) => send(render([alert()])[0].payload, signal);
}

describe.each(OVER_HTTP)("%s", (service) => {
  test.each([
    [400, "rejected"],
    [413, "rejected"],
    [401, "broken"],
    [404, "broken"],
    [410, "broken"],
    [500, "retry"],
  ])("takes status %i as %s", async (status, result) => {
    expect(await outcomeOf(service, { status, body: "no" })).toMatchObject({ result, reason: `HTTP ${status}: no` });
  });

  test("honours Retry-After, in seconds or as a date", async () => {
    const dated = { date: new Date(NOW).toUTCString(), "retry-after": new Date(NOW + 90_000).toUTCString() };

    expect(await outcomeOf(service, { status: 429, headers: { "retry-after": "7" } })).toMatchObject({ after: 7_000 });
    expect(await outcomeOf(service, { status: 503, headers: dated })).toMatchObject({
      after: 90_000,
    });
  });

  test("follows no redirect", async () => {
    const elsewhere = await started(startReceiver());

    const outcome = await outcomeOf(service, { status: 307, headers: { location: elsewhere.url } });

    expect(outcome.result).toBe("broken");
    expect(elsewhere.calls).toEqual([]);
  });

  test("keeps its secret out of the reason when the service echoes it", async () => {
    const { tell, server, secrets } = await connected(service);
    const secret = secrets.KEY ?? /[\da-f-]{32,}|alerts$/.exec(secrets.URL)[0];
    server.failNext({ status: 404, body: `Cannot POST ${secret}` });

    expect(await tell([alert()])).toEqual([{ result: "broken", reason: "HTTP 404: Cannot POST [secret]" }]);
  });
});

test.each([
  ["discord", 429, { retry_after: 1.234 }, { "retry-after": "2" }, { result: "retry", after: 1_234 }],
  ["discord", 200, { message: "Unknown Webhook", code: 10015 }, {}, { result: "retry" }],
  ["discord", 200, "<html>Sign in to the proxy</html>", {}, { result: "retry" }],
  ["slack", 200, "<html>Sign in to the proxy</html>", {}, { result: "retry" }],
  ["slack", 200, { ok: false, error: "invalid_blocks" }, {}, { result: "rejected" }],
  ["slack", 400, "invalid_token", {}, { result: "broken" }],
  ["teams", 200, "<html>Sign in to the proxy</html>", {}, { result: "retry" }],
  ["teams", 400, { error: { code: "WorkflowTriggerIsNotEnabled" } }, {}, { result: "broken" }],
  ["telegram", 200, "<html>Sign in to the proxy</html>", {}, { result: "retry" }],
  ["telegram", 429, { ok: false, parameters: { retry_after: 35 } }, {}, { result: "retry", after: 35_000 }],
  ["telegram", 403, { ok: false, description: "Forbidden: bot was kicked" }, {}, { result: "broken" }],
  ["telegram", 400, { ok: false, description: "Bad Request: TOPIC_CLOSED" }, {}, { result: "broken" }],
  ["telegram", 400, { ok: false, description: "Bad Request: can't parse entities" }, {}, { result: "rejected" }],
  ["dingtalk", 200, { errcode: -1 }, {}, { result: "retry" }],
  ["dingtalk", 200, { errcode: 410100 }, {}, { result: "retry", after: 600_000 }],
  ["dingtalk", 200, { errcode: 430101 }, {}, { result: "rejected" }],
  ["dingtalk", 200, { errcode: 400102 }, {}, { result: "broken" }],
  ["dingtalk", 200, { errcode: null }, {}, { result: "retry" }],
  ["dingtalk", 200, "", {}, { result: "retry" }],
  ["ntfy", 429, { code: 42901 }, {}, { result: "retry", after: 5_000 }],
  ["ntfy", 429, { code: 42908 }, {}, { result: "retry", after: 3_600_000 }],
  ["pagerduty", 429, "", {}, { result: "retry", after: 60_000 }],
  ["pagerduty", 400, "Invalid routing key", {}, { result: "broken" }],
  ["pagerduty", 202, { status: "throttle event" }, {}, { result: "retry" }],
  ["sentry", 429, "", {}, { result: "retry", after: 60_000 }],
  [
    "sentry",
    429,
    "",
    { "x-sentry-rate-limits": "9:error;x:key, 30::org, 99:span" },
    { result: "retry", after: 30_000 },
  ],
  ["sentry", 200, {}, { "x-sentry-rate-limits": "9:error:key" }, { result: "sent", pause: 9_000 }],
  ["eventbridge", 200, { FailedEntryCount: 1, Entries: [{ ErrorCode: "InternalFailure" }] }, {}, { result: "retry" }],
  [
    "eventbridge",
    200,
    { FailedEntryCount: 1, Entries: [{ ErrorCode: "MalformedDetail" }] },
    {},
    { result: "rejected" },
  ],
  ["ses", 200, {}, {}, { result: "retry" }],
])("%s reads %i %j %j as %j", async (service, status, body, headers, outcome) => {
  expect(await outcomeOf(service, { status, body, headers })).toMatchObject(outcome);
});

test.each([
  ["eventbridge", 400, "ThrottlingException", "Rate exceeded", { result: "retry" }],
  ["eventbridge", 400, "AccessDeniedException", "not authorized to perform events:PutEvents", { result: "broken" }],
  ["eventbridge", 500, "InternalException", "", { result: "retry" }],
  ["ses", 429, "TooManyRequestsException", "Daily message quota exceeded", { result: "retry", after: 3_600_000 }],
  ["ses", 400, "MessageRejected", "Email address is not verified.", { result: "broken" }],
  ["ses", 400, "MessageRejected", "Message contains a virus.", { result: "rejected" }],
  ["ses", 400, "SendingPausedException", "Paused", { result: "broken" }],
])("%s reads %i %s: %s", async (service, status, name, message, outcome) => {
  expect(await outcomeOf(service, awsError(status, name, message))).toMatchObject(outcome);
});

test("a call that gets no answer ends with its signal", async () => {
  const send = await webhookTo(() => {});

  expect(await send(AbortSignal.timeout(50))).toMatchObject({
    result: "retry",
    reason: expect.stringMatching(/Timeout/),
  });
});

test("a reply without end is not read to its end", async () => {
  const send = await webhookTo((_request, response) => {
    const flood = () => response.write("x".repeat(100_000), (error) => error || flood());
    response.writeHead(500);
    flood();
  });

  expect((await send()).reason).toMatch(/^HTTP 500: x{299}…$/);
});

test("a weak password in the URL is sent as a login, and concealed in every spelling", async () => {
  const { tell, server, secrets } = await connected("webhook");
  const login = Buffer.from("me:p@ss").toString("base64");
  secrets.URL = `${server.url.replace("//", "//me:p%40ss@")}?key=abc`;
  server.failNext({ status: 401, body: `some p@ss, p%40ss, ${login}, abc` });

  const [{ reason }] = await tell([alert()]);

  expect(server.calls[0].headers.authorization).toBe(`Basic ${login}`);
  expect(reason).toBe("HTTP 401: some [secret], [secret], [secret], [secret]");
});

test.each(OVER_HTTP)("%s takes a secret that was stored from a file, with its final newline", async (service) => {
  const { tell, secrets } = await connected(service);
  for (const name of Object.keys(secrets)) secrets[name] += "\r\n";

  expect(await tell([alert()])).toMatchObject([{ result: "sent" }]);
});

test("a secret that is no URL is named, and not quoted", async () => {
  const { tell } = await connected("slack", { env: { URL: "hunter2" } });

  await expect(tell([alert()])).rejects.toThrow(
    "Expected an https URL (plain http only to loopback) in the environment variable URL.",
  );
});
