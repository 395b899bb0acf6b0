import { createHandler as monitorHandler } from "../../functions/monitor.js";
import type { Config } from "../config/config.js";
import { monitorShare, notifierShare } from "../config/shares.js";
import { notifierHandler } from "../delivery/notifier.js";
import { queueWaker } from "../delivery/wake.js";
import { type Clock, type Host, NO_TELEMETRY, type Telemetry } from "../runtime/host.js";
import { MINUTE } from "../text/duration.js";
import { startAckPage } from "./ack-page.js";
import { realClock } from "./clock.js";
import { startDataApi } from "./data-api.js";
import { LOCAL_TABLE, startDynamo } from "./dynamo.js";
import { invoke, type LambdaHandler } from "./invoke.js";
import { loadChannelType } from "./notifiers.js";
import { startQueues } from "./queues.js";
import { localEndpoint } from "./server.js";
import type { SqlEngine } from "./sql-engine.js";

export interface RuntimeOptions {
  config: Config;
  /** Keeps the table between runs. */
  stateDir?: string | undefined;
  /** The monitored database. It stays the caller's to close. */
  database?: SqlEngine | undefined;
  clock?: Clock | undefined;
  /** Where `{ env: NAME }` secrets are looked up; the process's own by default. */
  env?: Host["env"] | undefined;
  telemetry?: Telemetry | undefined;
  /** Serves the acknowledge page here, if the config enables it. Without this, alerts have no link to it. */
  ackPagePort?: number | undefined;
}

/** The stack on loopback: the same handlers, calling the same SDK clients. */
export interface Runtime {
  ackPageUrl: string | undefined;
  /** A host for one more function. */
  host(settings: unknown, env?: Host["env"]): Host;
  /** Invokes the monitor, and waits until the notifiers have done what it woke them for. */
  monitor(event: unknown): Promise<unknown>;
  /** Waits until every queue is empty. */
  deliver(): Promise<void>;
  /** Creates a queue that triggers a handler, and returns its URL. */
  queue(name: string, handler: LambdaHandler): string;
  close(): Promise<void>;
}

const QUEUE_TIMEOUT = MINUTE;
const MONITOR_TIMEOUT = 5 * MINUTE;

export async function startRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { config, database, clock = realClock, telemetry = NO_TELEMETRY } = options;
  const dynamo = await startDynamo(options.stateDir);
  const queues = await startQueues(clock.now);
  const dataApi = database && (await startDataApi(database));

  const host: Runtime["host"] = (settings, env) => ({
    env: {
      ...(options.env ?? process.env),
      TABLE_NAME: LOCAL_TABLE,
      WAKE_QUEUE_PREFIX: `${queues.prefix}wake-`,
      DATABASE_CLUSTER_ARN: dataApi && "arn:aws:rds:us-east-1:000000000000:cluster:local",
      DATABASE_SECRET_ARN: dataApi && "arn:aws:secretsmanager:us-east-1:000000000000:secret:local",
      DATABASE_NAME: dataApi && "postgres",
      ...env,
    },
    settings: () => settings,
    clock,
    random: Math.random,
    telemetry,
    endpoints: {
      dynamodb: localEndpoint(dynamo),
      sqs: localEndpoint(queues),
      rdsData: dataApi && localEndpoint(dataApi),
    },
  });
  const queue: Runtime["queue"] = (name, handler) =>
    queues.create(name, (event) => invoke(handler, event, QUEUE_TIMEOUT));

  const closeServers = (): Promise<unknown> => Promise.all([queues.close(), dataApi?.close(), dynamo.close()]);
  const ackPage =
    config.ackPage.enabled && options.ackPagePort !== undefined
      ? await startAckPage(host, config, options.ackPagePort).catch((error: unknown) =>
          closeServers().then(() => Promise.reject(error)),
        )
      : undefined;

  for (const [name, { type }] of Object.entries(config.channels)) {
    const notifierHost = host(notifierShare(config, name, ackPage?.links), ackPage?.env);
    queue(`wake-${name}.fifo`, notifierHandler(await loadChannelType(type), notifierHost));
  }
  // On AWS the first tick after a deploy does this. Here there is none before the first command.
  await queueWaker(host({}), Object.keys(config.channels))("enrol");
  await queues.drained();

  const monitor = monitorHandler(host(monitorShare(config)));
  return {
    ackPageUrl: ackPage?.endpoint,
    host,
    queue,
    deliver: queues.drained,
    monitor: (event) => invoke(monitor, event, MONITOR_TIMEOUT).finally(queues.drained),
    async close() {
      await ackPage?.close();
      await queues.drained().finally(closeServers);
    },
  };
}
