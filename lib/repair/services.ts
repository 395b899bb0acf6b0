import { queueWaker } from "../delivery/wake.js";
import { type Notice, postNotice } from "../episodes/notice.js";
import { createRedactor, type Redactor } from "../redaction/redact.js";
import { dynamoTable } from "../runtime/dynamo-table.js";
import { describeError } from "../runtime/errors.js";
import type { Host } from "../runtime/host.js";
import { type ReadSecret, secretReader } from "../runtime/secrets.js";
import type { Table } from "../runtime/table.js";
import type { Archive } from "./audit/log.js";
import { type RepairStore, repairStore } from "./runs/store.js";
import { type RepairShare, repairShareSchema } from "./share.js";

/** What the collector, the workflow and the desk all use. */
export interface Services {
  host: Host;
  settings: RepairShare;
  table: Table;
  store: RepairStore;
  archive: Archive;
  redact: Redactor;
  readSecret: ReadSecret;
  /** Notifies the channels, once for each id. */
  tell(notice: Notice): Promise<void>;
}

export function createServices(host: Host, archive: Archive, table: Table = dynamoTable(host)): Services {
  const settings = repairShareSchema.parse(host.settings());
  const redact = createRedactor(settings.redact);
  const wake = queueWaker(host, settings.channels);
  return {
    host,
    settings,
    table,
    archive,
    redact,
    store: repairStore(table, settings.audit.retention),
    readSecret: secretReader(host),
    async tell(notice) {
      await postNotice(table, notice, host.clock.now());
      // The notice is stored, and the monitor's next tick wakes the channels anyway.
      await wake("change").catch((error: unknown) => host.telemetry.log("warn", redact(describeError(error))));
    },
  };
}
