import { randomUUID } from "node:crypto";
import {
  type AttributeValue,
  BatchWriteItemCommand,
  ConditionalCheckFailedException,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  type WriteRequest,
} from "@aws-sdk/client-dynamodb";
import { chunk } from "../text/chunk.js";
import { type Host, requireEnv, withTimeout } from "./host.js";
import { type IdRange, isInRange, type Key, type Row, type Table } from "./table.js";

type Item = Record<string, AttributeValue>;

const BATCH_WRITE_LIMIT = 25;
const BATCH_ATTEMPTS = 8;

/** The table has the string keys `pk` and `sk`, and its TTL attribute is `expiresAt`. */
export function dynamoTable(host: Host): Table {
  const client = new DynamoDBClient({ ...withTimeout(10_000), ...host.endpoints.dynamodb });
  const TableName = requireEnv(host, "TABLE_NAME");

  const getItem = async (key: Key): Promise<Item | undefined> =>
    (await client.send(new GetItemCommand({ TableName, Key: toKey(key), ConsistentRead: true }))).Item;

  const writeBatch = async (requests: WriteRequest[]): Promise<void> => {
    let left = requests;
    for (let attempt = 0; left.length > 0; attempt++) {
      if (attempt === BATCH_ATTEMPTS)
        throw new Error(`DynamoDB left ${left.length} items unwritten: it is throttling.`);
      if (attempt > 0) await host.clock.sleep(host.random() * 50 * 2 ** attempt);
      const { UnprocessedItems } = await client.send(
        new BatchWriteItemCommand({ RequestItems: { [TableName]: left } }),
      );
      left = UnprocessedItems?.[TableName] ?? [];
    }
  };

  return {
    async get(key) {
      const item = await getItem(key);
      return item && toRow(item);
    },

    async list(partition, range = {}) {
      const { after, before } = range;
      // DynamoDB refuses a range that is the wrong way round.
      if (after !== undefined && before !== undefined && after >= before) return [];
      const rows: Row[] = [];
      let ExclusiveStartKey: Item | undefined;
      do {
        const page = await client.send(
          new QueryCommand({
            TableName,
            ...keyCondition(partition, range),
            ConsistentRead: true,
            ExclusiveStartKey,
          }),
        );
        rows.push(...(page.Items ?? []).map(toRow));
        ExclusiveStartKey = page.LastEvaluatedKey;
      } while (ExclusiveStartKey);
      return rows.filter(({ id }) => isInRange(id, range));
    },

    async swap(row) {
      const writer = randomUUID();
      const isAbsent = { ConditionExpression: "attribute_not_exists(pk)" };
      const isUnchanged = {
        ConditionExpression: "version = :read",
        ExpressionAttributeValues: { ":read": { N: String(row.version - 1) } },
      };
      const Item = { ...toItem(row), writer: { S: writer } };
      const condition = row.isNew || row.version === 1 ? isAbsent : isUnchanged;
      try {
        await client.send(new PutItemCommand({ TableName, Item, ...condition }));
        return true;
      } catch (error) {
        if (!(error instanceof ConditionalCheckFailedException)) throw error;
        // A write answered with 500 may have landed, and the SDK's retry then fails against our own item.
        return (await getItem(row))?.writer?.S === writer;
      }
    },

    async delete(row) {
      const isUnchangedOrGone = {
        ConditionExpression: "version = :read OR attribute_not_exists(pk)",
        ExpressionAttributeValues: { ":read": { N: String(row.version) } },
      };
      try {
        await client.send(new DeleteItemCommand({ TableName, Key: toKey(row), ...isUnchangedOrGone }));
        return true;
      } catch (error) {
        if (error instanceof ConditionalCheckFailedException) return false;
        throw error;
      }
    },

    async put(rows) {
      for (const batch of chunk(rows, BATCH_WRITE_LIMIT)) {
        await writeBatch(batch.map((row) => ({ PutRequest: { Item: toItem(row) } })));
      }
    },
  };
}

/** A key takes one condition, so two bounds need BETWEEN, which includes them. */
function keyCondition(
  partition: string,
  { after, before }: IdRange,
): { KeyConditionExpression: string; ExpressionAttributeValues: Item } {
  const ids = after && before ? "sk BETWEEN :after AND :before" : after ? "sk > :after" : before && "sk < :before";
  return {
    KeyConditionExpression: ids ? `pk = :partition AND ${ids}` : "pk = :partition",
    ExpressionAttributeValues: {
      ":partition": { S: partition },
      ...(after && { ":after": { S: after } }),
      ...(before && { ":before": { S: before } }),
    },
  };
}

function toKey({ partition, id }: Key): Item {
  return { pk: { S: partition }, sk: { S: id } };
}

function toItem(row: Row): Item {
  return {
    ...toKey(row),
    format: { N: String(row.format) },
    version: { N: String(row.version) },
    body: { S: row.body },
    ...(row.expiresAt !== undefined && { expiresAt: { N: String(Math.ceil(row.expiresAt / 1000)) } }),
  };
}

function toRow(item: Item): Row {
  return {
    partition: item.pk?.S ?? "",
    id: item.sk?.S ?? "",
    format: Number(item.format?.N),
    version: Number(item.version?.N),
    body: item.body?.S ?? "",
    expiresAt: item.expiresAt && Number(item.expiresAt.N) * 1000,
  };
}
