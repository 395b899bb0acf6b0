/** The Data API's rules for what goes in and what comes out: https://docs.aws.amazon.com/rdsdataservice/latest/APIReference/ */
import * as z from "zod";
import { isParameter, oneStatement } from "../source/sql-text.js";
import type { TextResult } from "./sql-engine.js";

const MAX_RESULT_BYTES = 1024 * 1024;
const MAX_ROW_BYTES = 64 * 1024;
const MAX_SQL_LENGTH = 65_536;

/** An error under the name that the service gives it. */
export class DataApiError extends Error {
  constructor(
    override readonly name: string,
    message: string,
  ) {
    super(message);
  }
}

const parameterSchema = z.object({
  name: z.string(),
  typeHint: z.enum(["DATE", "DECIMAL", "JSON", "TIME", "TIMESTAMP", "UUID"]).optional(),
  value: z.strictObject(
    {
      isNull: z.boolean().optional(),
      stringValue: z.string().optional(),
      longValue: z.int().optional(),
      doubleValue: z.number().optional(),
      booleanValue: z.boolean().optional(),
    },
    "Array parameters are not supported, nor are blobs by this bridge",
  ),
});

export const clusterSchema = z.object({ resourceArn: z.string().min(1), secretArn: z.string().min(1) });

export const executeSchema = clusterSchema.extend({
  sql: z.string().min(1).max(MAX_SQL_LENGTH),
  schema: z.never("The schema parameter is not supported").optional(),
  parameters: z.array(parameterSchema).default([]),
  transactionId: z.string().optional(),
  includeResultMetadata: z.boolean().optional(),
  formatRecordsAs: z.enum(["NONE", "JSON"]).optional(),
  resultSetOptions: z
    .object({ decimalReturnType: z.string().optional(), longReturnType: z.string().optional() })
    .optional(),
});
export type ExecuteRequest = z.output<typeof executeSchema>;

/** Parameters are typed, as they are on Aurora: a string is not a timestamp or JSON until it is cast or hinted. */
export function bind({ sql, parameters }: ExecuteRequest): { sql: string; values: (string | null)[] } {
  const tokens = oneStatement(sql);
  if (!tokens) throw new DataApiError("ValidationException", "Multistatements aren't supported.");
  const used: string[] = [];
  const values: (string | null)[] = [];
  const parts = tokens.map((token) => {
    if (!isParameter(token)) return token.text;
    const parameter = parameters.find(({ name }) => `:${name}` === token.text);
    if (!parameter) throw new DataApiError("BadRequestException", `Cannot find parameter: ${token.text.slice(1)}`);
    const [type, value] = typed(parameter);
    if (value === null) return "NULL";
    if (!used.includes(token.text)) {
      used.push(token.text);
      values.push(value);
    }
    return `($${used.indexOf(token.text) + 1}::varchar::${type})`;
  });
  return { sql: parts.join(""), values };
}

function typed({ name, typeHint, value }: z.output<typeof parameterSchema>): [string, string | null] {
  if (value.longValue !== undefined) return ["int8", String(value.longValue)];
  if (value.doubleValue !== undefined) return ["float8", String(value.doubleValue)];
  if (value.booleanValue !== undefined) return ["bool", String(value.booleanValue)];
  if (typeHint === "TIMESTAMP" && !/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?$/.test(value.stringValue ?? "")) {
    throw new DataApiError("BadRequestException", `Parameter ${name} is not in the form YYYY-MM-DD HH:MM:SS[.FFF]`);
  }
  return [typeHint ?? "varchar", value.stringValue ?? null];
}

/** By PostgreSQL's type id. Other built-in types, such as intervals and arrays, are refused. */
const TYPE_NAMES: Record<number, string> = {
  16: "bool",
  19: "name",
  20: "int8",
  21: "int2",
  23: "int4",
  25: "text",
  114: "json",
  700: "float4",
  701: "float8",
  1042: "bpchar",
  1043: "varchar",
  1082: "date",
  1083: "time",
  1114: "timestamp",
  1184: "timestamptz",
  1700: "numeric",
  2950: "uuid",
  3802: "jsonb",
};
/** Types from here on are the user's, such as enums. */
const FIRST_USER_TYPE = 16_384;

export function formatResult({ columns, rows, updated }: TextResult, request: ExecuteRequest): object {
  let resultBytes = 1;
  const records = rows.map((row) => {
    const record = columns.map(({ typeId }, index) => toField(row[index] ?? null, typeId, request));
    const bytes = Buffer.byteLength(JSON.stringify(record));
    if (bytes > MAX_ROW_BYTES) throw unsupported("A row of the result exceeds the size limit of 64 KB");
    resultBytes += bytes + 1;
    return record;
  });
  if (resultBytes > MAX_RESULT_BYTES) throw unsupported("The result exceeds the size limit of 1 MB");
  if (columns.length === 0) return { numberOfRecordsUpdated: updated, generatedFields: [] };

  if (request.formatRecordsAs === "JSON") {
    const names = columns.map(({ name }) => name);
    if (new Set(names).size < names.length) throw new DataApiError("BadRequestException", "Duplicate column names");
    const plain = (field: object = {}): unknown => ("isNull" in field ? null : Object.values(field)[0]);
    const objects = records.map((record) =>
      Object.fromEntries(names.map((name, index) => [name, plain(record[index])])),
    );
    return { numberOfRecordsUpdated: updated, formattedRecords: JSON.stringify(objects) };
  }
  const columnMetadata = columns.map(({ name, typeId }) => ({
    name,
    label: name,
    typeName: TYPE_NAMES[typeId] ?? "other",
  }));
  return { numberOfRecordsUpdated: updated, records, ...(request.includeResultMetadata && { columnMetadata }) };
}

function toField(text: string | null, typeId: number, { resultSetOptions }: ExecuteRequest): object {
  const type = TYPE_NAMES[typeId];
  if (!type && typeId < FIRST_USER_TYPE) throw unsupported(`The result contains the unsupported data type ${typeId}`);
  if (text === null) return { isNull: true };
  switch (type) {
    case "bool":
      return { booleanValue: text === "t" };
    case "int2":
    case "int4":
    case "int8":
      return resultSetOptions?.longReturnType === "STRING" ? { stringValue: text } : { longValue: Number(text) };
    case "float4":
    case "float8":
      return { doubleValue: Number(text) };
    case "numeric":
      if (resultSetOptions?.decimalReturnType !== "DOUBLE_OR_LONG") return { stringValue: text };
      return text.includes(".") ? { doubleValue: Number(text) } : { longValue: Number(text) };
    case "timestamptz":
      return { stringValue: inUtc(text) };
    default:
      return { stringValue: text };
  }
}

/** The service gives UTC, and no zone. */
function inUtc(text: string): string {
  const [, wall, fraction = "", hours, minutes = ":00"] = /^(.{19})(\.\d+)?([+-]\d\d)(:\d\d)?$/.exec(text) ?? [];
  if (!wall) return text;
  return (
    new Date(`${wall.replace(" ", "T")}${hours}${minutes}`).toISOString().slice(0, 19).replace("T", " ") + fraction
  );
}

function unsupported(message: string): DataApiError {
  return new DataApiError("UnsupportedResultException", message);
}
