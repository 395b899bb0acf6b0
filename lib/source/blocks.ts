import * as z from "zod";
import { ownWords, type Redacted } from "../redaction/redacted.js";
import { visibleText } from "../redaction/secrets/encodings.js";
import { findRandomTokens } from "../redaction/secrets/random-tokens.js";
import { SHAPES } from "../redaction/secrets/shapes.js";
import type { Finder, Span } from "../redaction/secrets/span.js";
import type { Statement } from "./database.js";
import { readAll } from "./pages.js";
import type { Reader } from "./reader.js";
import { UNKNOWN_BLOCK } from "./source.js";

const BLOCK = `coalesce(block, '${UNKNOWN_BLOCK}')`;
const HASH = `'#' || left(md5(${BLOCK}), 16)`;
const HASH_SUFFIX = /#[0-9a-f]{16}$/;

const MAX_LENGTH = 200;
/** More is read than is kept, so that a secret that straddles the cut is still recognised. */
const READ_LENGTH = 2_000;
/** Up to this many blocks are named to the planner, which can then reach them through an index. */
const FEW_BLOCKS = 20;

export interface BlockCells {
  id: string;
  name: Redacted;
  cells: number[][];
}

const lineSchema = z.tuple([z.string(), z.string(), z.string().nullable(), z.array(z.array(z.number()))]);

/**
 * Runs a SELECT of `block`, `part` and `cell` (whole numbers joined by commas), and gathers the cells by block.
 * Each part of a block is one row of the result, so it may have 1,000 cells at most.
 */
export async function cellsByBlock({ database, tables, redact }: Reader, cells: Statement): Promise<BlockCells[]> {
  const sql = `
    SELECT ${HASH} || part AS key, json_build_array(
      ${HASH}, left(${BLOCK}, ${READ_LENGTH}), left(${tables.nameOf?.("block") ?? "NULL"}, ${READ_LENGTH}),
      ('[[' || cells || ']]')::json) AS line
    FROM (SELECT ${BLOCK} AS block, part, string_agg(cell, '],[') AS cells FROM (${cells.sql}) c GROUP BY 1, 2) parts`;
  const lines = await readAll(database, { ...cells, sql }, lineSchema);

  return lines.map(([hash, id, name, cells]) => {
    const isKey = tables.nameOf !== undefined;
    const shown = isKey && isRandomKey(id) ? ownWords(id) : redact(id || UNKNOWN_BLOCK, MAX_LENGTH);
    // An id is text from the monitored system too, and must not carry a secret into the state table or a webhook.
    const isSafe = isKey ? id.length <= MAX_LENGTH && shown === visibleText(id) : shown === id;
    return {
      id: isSafe && isPlainId(id) ? id : shown + hash,
      name: name ? redact(name, MAX_LENGTH) : shown,
      cells,
    };
  });
}

/** Primary keys are often random. Randomness alone, in no known secret's shape, is no reason to hide one. */
function isRandomKey(id: string): boolean {
  const finds = (find: Finder): boolean => {
    const spans: Span[] = [];
    find(id, spans);
    return spans.length > 0;
  };
  return /^[\w-]{1,64}$/.test(id) && finds(findRandomTokens) && !SHAPES.some(finds);
}

/** Whether the id is the database's own, unchanged. */
export function isPlainId(id: string): boolean {
  return !HASH_SUFFIX.test(id);
}

export interface BlockChoice {
  /** A condition on `block`. */
  filter: string;
  /** Follows from `filter`, and lets the planner reach a few blocks' executions through an index, whenever added. */
  hint: string;
  /** The JSON value that was given for the row's block. */
  value: string;
  parameters: Record<string, string>;
}

/** Picks out blocks by the ids that `cellsByBlock` gave them. The ids travel as parameters, never as SQL. */
export function chooseBlocks(values: ReadonlyMap<string, unknown>): BlockChoice {
  const ids = [...values.keys()];
  const byKey = Object.fromEntries([...values].map(([id, value]) => [HASH_SUFFIX.exec(id)?.[0] ?? id, value]));
  const anyHashed = !ids.every(isPlainId);
  const value = `coalesce(${(anyHashed ? [HASH, BLOCK] : [BLOCK]).map((key) => `:blocks::jsonb -> (${key})`).join(", ")})`;
  const named = !anyHashed && ids.length <= FEW_BLOCKS && !values.has(UNKNOWN_BLOCK) ? ids : [];
  const names = named.map((_id, index) => `:block${index}`);
  return {
    filter: `${value} IS NOT NULL`,
    hint: named.length > 0 ? `block IN (${names.join(", ")})` : "true",
    value,
    parameters: {
      blocks: JSON.stringify(byKey),
      ...Object.fromEntries(named.map((id, index) => [`block${index}`, id])),
    },
  };
}
