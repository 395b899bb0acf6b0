import { type DataApiOptions, startDataApi } from "../../lib/local/data-api.js";
import { localEndpoint } from "../../lib/local/server.js";
import type { SqlEngine } from "../../lib/local/sql-engine.js";
import { createRedactor } from "../../lib/redaction/redact.js";
import type { Host } from "../../lib/runtime/host.js";
import { dataApiSource } from "../../lib/source/data-api-source.js";
import { sourceSchema } from "../../lib/source/settings.js";
import type { Failure, FailureRequest, Source } from "../../lib/source/source.js";

/** The real source, through the real SDK and the bridge. Its clock moves only when it sleeps. */
export async function openSource(
  engine: SqlEngine,
  settings: unknown = {},
  options: DataApiOptions & { timeLeft?: number } = {},
) {
  const api = await startDataApi(engine, options);
  let slept = 0;
  const host: Host = {
    env: { DATABASE_CLUSTER_ARN: "cluster", DATABASE_SECRET_ARN: "secret", DATABASE_NAME: "postgres" },
    settings: () => ({}),
    clock: {
      now: () => slept,
      async sleep(milliseconds) {
        slept += milliseconds;
      },
    },
    random: Math.random,
    telemetry: { log() {}, metric() {}, flush() {} },
    endpoints: { rdsData: localEndpoint(api) },
  };
  const timeLeft = () => (options.timeLeft ?? Infinity) - slept;
  const source = dataApiSource(host, sourceSchema.parse(settings), createRedactor(), timeLeft);
  return { source, close: api.close, slept: () => slept };
}

/** Every failure of these blocks in the window, or a share of them. */
export async function allFailures(source: Source, window: FailureRequest["window"], ids: string[], share = 1) {
  const blocks = new Map(ids.map((id) => [id, { expected: 0, share, users: true }]));
  const failures: Failure[] = [];
  for await (const page of source.failures({ window, blocks })) failures.push(...page);
  return failures;
}
