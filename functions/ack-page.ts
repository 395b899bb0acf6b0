import middy from "@middy/core";
import { type AckPage, respond } from "../lib/ack/respond.js";
import { ackPageShareSchema } from "../lib/ack/share.js";
import { readLinkKey } from "../lib/delivery/ack-link.js";
import { queueWaker } from "../lib/delivery/wake.js";
import { createRedactor } from "../lib/redaction/redact.js";
import { dynamoTable } from "../lib/runtime/dynamo-table.js";
import { type UrlResponse, urlRequestSchema } from "../lib/runtime/function-url.js";
import type { Host } from "../lib/runtime/host.js";
import { lambdaHost } from "../lib/runtime/lambda-host.js";
import { type Handler, observed, once } from "../lib/runtime/middleware.js";
import { cachedSecret } from "../lib/runtime/secrets.js";

export function createHandler(host: Host): Handler<UrlResponse> {
  const page = once((): AckPage => {
    const settings = ackPageShareSchema.parse(host.settings());
    const channels = settings.recipients.map(({ name }) => name);
    return {
      settings,
      redact: createRedactor(settings.redact),
      table: dynamoTable(host),
      readKey: cachedSecret(() => readLinkKey(settings.secret, host), host.clock),
      wake: queueWaker(host, channels),
      clock: host.clock,
      telemetry: host.telemetry,
    };
  });

  return middy((event: unknown) => respond(page(), urlRequestSchema.parse(event))).use(
    observed(host, () => page().redact),
  );
}

export const handler = createHandler(lambdaHost());
