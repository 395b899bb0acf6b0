import type { Redactor } from "../redaction/redact.js";
import { NO_TELEMETRY } from "../runtime/host.js";
import { type Database, dataApi } from "../source/database.js";
import { realClock } from "./clock.js";
import { startDataApi } from "./data-api.js";
import { localEndpoint } from "./server.js";
import type { SqlEngine } from "./sql-engine.js";

/** The monitor's read-only access to a database, without the rest of the runtime. The engine stays the caller's to close. */
export async function openDatabase(
  engine: SqlEngine,
  redact: Redactor,
): Promise<Database & { close(): Promise<void> }> {
  const bridge = await startDataApi(engine);
  const host = {
    env: {
      DATABASE_CLUSTER_ARN: "arn:aws:rds:us-east-1:000000000000:cluster:local",
      DATABASE_SECRET_ARN: "arn:aws:secretsmanager:us-east-1:000000000000:secret:local",
      DATABASE_NAME: "postgres",
    },
    settings: () => ({}),
    clock: realClock,
    random: Math.random,
    telemetry: NO_TELEMETRY,
    endpoints: { rdsData: localEndpoint(bridge) },
  };
  return { ...dataApi(host, redact, () => Infinity), close: bridge.close };
}
