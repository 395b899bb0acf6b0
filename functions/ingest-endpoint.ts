import middy from "@middy/core";
import { receive } from "../lib/ingest/endpoint.js";
import { queueSender } from "../lib/ingest/enqueue.js";
import { eventReader } from "../lib/ingest/read.js";
import { ingestShareSchema } from "../lib/ingest/share.js";
import { createRedactor } from "../lib/redaction/redact.js";
import { type UrlResponse, urlRequestSchema } from "../lib/runtime/function-url.js";
import { type Host, requireEnv } from "../lib/runtime/host.js";
import { lambdaHost } from "../lib/runtime/lambda-host.js";
import { type Handler, observed, once } from "../lib/runtime/middleware.js";
import { cachedSecret, secretReader } from "../lib/runtime/secrets.js";

export function createHandler(host: Host): Handler<UrlResponse> {
  const wiring = once(() => {
    const settings = ingestShareSchema.parse(host.settings());
    const { endpoint } = settings.ingest;
    if (!endpoint) throw new Error("The endpoint has no secret. Set ingest.endpoint.secret in the config.");
    const redact = createRedactor(settings.redact);
    return {
      redact,
      clock: host.clock,
      secret: cachedSecret(() => secretReader(host)(endpoint.secret), host.clock),
      read: eventReader(redact),
      enqueue: queueSender(requireEnv(host, "INGEST_QUEUE_URL"), host.endpoints),
    };
  });

  return middy(async (event: unknown): Promise<UrlResponse> => {
    const answer = await receive(wiring(), urlRequestSchema.parse(event));
    return {
      statusCode: answer.status,
      headers: { "content-type": "application/json", ...(answer.status === 405 && { allow: "POST" }) },
      body: JSON.stringify(answer.body),
    };
  }).use(observed(host, () => wiring().redact));
}

export const handler = createHandler(lambdaHost());
