import { queueWaker } from "../delivery/wake.js";
import { createRedactor } from "../redaction/redact.js";
import { dynamoTable } from "../runtime/dynamo-table.js";
import type { Host } from "../runtime/host.js";
import type { IngestDeps } from "./ingest.js";
import { ingestShareSchema } from "./share.js";

export function wireIngest(host: Host): IngestDeps {
  const settings = ingestShareSchema.parse(host.settings());
  return {
    settings,
    table: dynamoTable(host),
    clock: host.clock,
    wake: queueWaker(host, settings.channels),
    redact: createRedactor(settings.redact),
  };
}
