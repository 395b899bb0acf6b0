import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  CreateTableCommand,
  DescribeTableCommand,
  DynamoDBClient,
  ResourceInUseException,
} from "@aws-sdk/client-dynamodb";
import dynalite from "dynalite";
import { Level } from "level";
import { UsageError } from "../input/problems.js";
import { describeError } from "../runtime/errors.js";
import { formatDuration, MINUTE } from "../text/duration.js";
import { type LoopbackServer, listen, localEndpoint } from "./server.js";

export const LOCAL_TABLE = "blockwatch";

const LOCK_PATIENCE = MINUTE;

/** DynamoDB on loopback, with the state table in it. With a folder, the table outlasts the process. */
export async function startDynamo(stateDir?: string): Promise<LoopbackServer> {
  const lock = stateDir === undefined ? undefined : await lockFolder(stateDir);
  const server = await listen(dynalite({ path: stateDir && join(stateDir, "table"), createTableMs: 0 }));
  const client = new DynamoDBClient(localEndpoint(server));
  await client
    .send(
      new CreateTableCommand({
        TableName: LOCAL_TABLE,
        BillingMode: "PAY_PER_REQUEST",
        AttributeDefinitions: ["pk", "sk"].map((AttributeName) => ({ AttributeName, AttributeType: "S" })),
        KeySchema: [
          { AttributeName: "pk", KeyType: "HASH" },
          { AttributeName: "sk", KeyType: "RANGE" },
        ],
      }),
    )
    .catch((error: unknown) => {
      if (!(error instanceof ResourceInUseException)) throw error;
    });
  await untilActive(client);
  client.destroy();
  return {
    endpoint: server.endpoint,
    async close() {
      await server.close();
      await lock?.close();
    },
  };
}

async function untilActive(client: DynamoDBClient): Promise<void> {
  for (let tries = 0; tries < 500; tries++) {
    const { Table } = await client.send(new DescribeTableCommand({ TableName: LOCAL_TABLE }));
    if (Table?.TableStatus === "ACTIVE") return;
    await sleep(5);
  }
  throw new Error("The local state table did not become ready.");
}

/** Overlapping runs take turns. LevelDB's lock is the operating system's, so a crash leaves none behind. */
async function lockFolder(stateDir: string): Promise<Level> {
  try {
    mkdirSync(stateDir, { recursive: true });
  } catch (error) {
    throw new UsageError(`Cannot keep the state in ${stateDir}: ${describeError(error)}`);
  }
  const deadline = Date.now() + LOCK_PATIENCE;
  for (let tries = 1; ; tries++) {
    const lock = new Level(join(stateDir, "lock"));
    try {
      await lock.open();
      return lock;
    } catch (error) {
      if (!/\block\b.*(held|unavailable|used by)/i.test(describeError(error))) {
        throw new UsageError(`Cannot keep the state in ${stateDir}: ${describeError(error)}`);
      }
    }
    if (Date.now() > deadline) {
      throw new Error(
        `Another blockwatch process has held ${stateDir} for ${formatDuration(LOCK_PATIENCE)}. If it is "serve", stop it first.`,
      );
    }
    if (tries === 30) process.stderr.write(`Waiting for another blockwatch process, which is using ${stateDir}.\n`);
    await sleep(100);
  }
}
