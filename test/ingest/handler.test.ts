import { expect, it, onTestFinished, vi } from "vitest";
import { createHandler } from "../../functions/ingest.js";
import { parseConfig } from "../../lib/config/config.js";
import { ingestShare } from "../../lib/config/shares.js";
import { invoke } from "../../lib/local/invoke.js";
import { startRuntime } from "../../lib/local/runtime.js";
import { failed, NOON, toBody } from "../support/ingest.js";

const record = (messageId, event) => ({
  messageId,
  body: toBody([event]),
  attributes: { SentTimestamp: String(NOON) },
});

async function ingestFunction(env) {
  const config = parseConfig({});
  const telemetry = { log: vi.fn(), metric: vi.fn(), flush() {} };
  const runtime = await startRuntime({ config, telemetry });
  onTestFinished(runtime.close);
  return { telemetry, handler: createHandler(runtime.host(ingestShare(config), env)) };
}

it("the ingest function logs and counts a malformed message, and does not ask for it again", async () => {
  const { handler, telemetry } = await ingestFunction({});

  const answer = await invoke(handler, { Records: [record("good", failed(-1)), record("bad", "nonsense")] });

  expect(answer).toEqual({ batchItemFailures: [] });
  expect(telemetry.metric.mock.calls).toEqual([
    ["EventsIngested", 1],
    ["EventsRejected", 1],
  ]);
  expect(telemetry.log).toHaveBeenCalledWith("warn", expect.stringContaining("not valid JSON"), { event: "nonsense" });
});

it("the ingest function asks again for just the messages that it could not store", async () => {
  const { handler } = await ingestFunction({ TABLE_NAME: "missing" });

  const answer = await invoke(handler, {
    Records: [record("run", failed(-1)), record("idle", failed(-2, { attempts: [] }))],
  });

  expect(answer).toEqual({ batchItemFailures: [{ itemIdentifier: "run" }] });
});
