import type { Redactor } from "../redaction/redact.js";
import type { BlockResolver } from "./blocks.js";
import type { Database } from "./database.js";
import type { Tables } from "./tables.js";

/** What every query needs. */
export interface Reader {
  database: Database;
  tables: Tables;
  redact: Redactor;
  resolveBlocks: BlockResolver;
}
