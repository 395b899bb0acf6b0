import type { Redactor } from "../redaction/redact.js";
import type { Database } from "./database.js";
import type { Tables } from "./tables.js";

/** What every query needs. */
export interface Reader {
  database: Database;
  tables: Tables;
  redact: Redactor;
  /** The rows added in a day, roughly. */
  perDay: number;
}
