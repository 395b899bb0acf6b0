import * as z from "zod";
import { ownWords } from "../redaction/redacted.js";
import { DAY } from "../text/duration.js";
import { chooseBlocks } from "./blocks.js";
import { ONE_PROCESS, type Statement } from "./database.js";
import { readPage } from "./pages.js";
import type { Reader } from "./reader.js";
import { halve, sliceWidth } from "./slices.js";
import type { Failure, FailureRequest, Span } from "./source.js";
import { timeLiteral, within } from "./sql-text.js";

/** Characters kept from each end of a long error. Escaped twice, both ends still fit the Data API's 64 KB a row. */
const END_LENGTH = 2_000;
const MAX_ID_LENGTH = 200;
/** About as many ordinary failures as fit in a page. */
const PAGE_ROWS = 7_000;
const SAMPLE_STEPS = 2 ** 30;

export interface FailureScan {
  added: Span;
  finished?: Span;
  blocks: FailureRequest["blocks"];
}

/** The last failure read: when it was added, in microseconds, and its place among those added at that moment. */
interface Cursor {
  added: number;
  place: number;
}

const text = z.string().nullish();
/** Times count from the start of the slice and from each other, and empty extras are left off: a page holds more. */
const lineSchema = z.tuple([z.number(), z.number(), z.number(), z.number(), text, z.array(text).optional()]);

/** In the order added. Each page starts where the last one stopped. */
export async function* readFailures(reader: Reader, scan: FailureScan): AsyncGenerator<Failure[]> {
  const ids = [...scan.blocks.keys()];
  // A slice that fits in one page is scanned only once.
  const expected = [...scan.blocks.values()].reduce((sum, block) => sum + block.expected * block.share, 1);
  const pageWidth = sliceWidth((expected * DAY) / (scan.added.to - scan.added.from), PAGE_ROWS * 0.8);
  let width = Math.min(sliceWidth(reader.perDay), pageWidth);
  let limit = PAGE_ROWS;
  let cursor: Cursor | undefined;

  for (let from = scan.added.from; from < scan.added.to; ) {
    const to = Math.min(from + width, scan.added.to);
    const statement = pageStatement(reader, { ...scan, added: { from, to } }, cursor, limit, expected <= PAGE_ROWS);
    const page = await readPage(reader.database, statement, "added, place", lineSchema).catch((error: unknown) => {
      width = halve(to - from, error);
      limit = Math.ceil(limit / 2);
    });
    if (!page) continue;
    if (page.lines.length > 0) yield page.lines.map((line) => toFailure(reader, ids, from, line));

    const last = page.lines.at(-1);
    if (last && (page.more || page.lines.length === limit)) {
      cursor = { added: from * 1000 + last[0], place: last[1] };
      from = Math.max(from, Math.floor(cursor.added / 1000) - 1);
      // Errors that were fetched but did not fit are fetched again, so ask for about as many as fit.
      limit = page.more ? page.lines.length : Math.min(PAGE_ROWS, Math.ceil(limit * 1.25));
    } else {
      from = to;
    }
  }
}

function toFailure({ redact }: Reader, blocks: string[], from: number, line: z.output<typeof lineSchema>): Failure {
  const [added, , took, block, head, [tail, user, execution, run, cohort] = []] = line;
  const message = tail ? redact.ends(head ?? "", tail) : redact(head ?? "");
  return {
    block: blocks[block] ?? "",
    message: message.trim() === "" ? ownWords("no message") : message,
    addedAt: from + Math.ceil(added / 1000),
    finishedAt: from + Math.ceil((added + took) / 1000),
    user: user ?? undefined,
    ids: execution ? { execution, run: run ?? undefined } : undefined,
    cohort: cohort ?? undefined,
  };
}

function pageStatement(
  { tables }: Reader,
  scan: FailureScan,
  cursor: Cursor | undefined,
  limit: number,
  isFew: boolean,
): Statement {
  const { filter, value, parameters } = chooseBlocks(
    new Map(
      [...scan.blocks].map(([id, { share, users }], index) => [id, [index, Math.ceil(share * SAMPLE_STEPS), users]]),
    ),
  );
  const last = cursor && timeLiteral(Math.floor(cursor.added / 1000), cursor.added % 1000);
  // Hashing the id draws the same sample every time. Rows without one can be alike, so their place tells them apart.
  const draw = `hashtextextended(coalesce(id, place::text), ${tables.hasIds ? 0 : "place"}) & ${SAMPLE_STEPS - 1}`;
  // Counting all the characters of a huge error would be slow.
  const isLong = `length(left(message, ${2 * END_LENGTH + 1})) > ${2 * END_LENGTH}`;
  const microseconds = (interval: string): string => `(date_part('epoch', ${interval}) * 1e6)::bigint`;
  const sql = `
    SELECT added, place, concat(
      '[', ${microseconds(`added - ${timeLiteral(scan.added.from)}`)}, ',', place, ',', ${microseconds("finished - added")},
      ',', (wanted -> 0)::int, ',', to_json(CASE WHEN ${isLong} THEN left(message, ${END_LENGTH}) ELSE coalesce(message, '') END),
      CASE WHEN ${isFew} OR (wanted -> 2)::boolean OR ${isLong} OR cohort IS NOT NULL THEN ',' || to_json(ARRAY[
        CASE WHEN ${isLong} THEN right(message, ${END_LENGTH}) END,
        CASE WHEN (wanted -> 2)::boolean THEN left(md5(${tables.user}), 12) END,
        left(${tables.hasIds ? "id" : "NULL"}, ${MAX_ID_LENGTH}), left(run, ${MAX_ID_LENGTH}), left(cohort, ${MAX_ID_LENGTH})
      ]) END, ']') AS line
    FROM (
      SELECT *, ${tables.error} AS message FROM (
        SELECT * FROM (
          SELECT *, ${value} AS wanted, row_number() OVER (PARTITION BY added ORDER BY id) AS place
          FROM (${tables.executions((scan.finished ?? scan.added).from)}) e
          WHERE failed AND ${within("added", scan.added)} AND ${filter}
            ${scan.finished ? `AND ${within("finished", scan.finished)}` : ""}
        ) failures
        WHERE ${draw} < (wanted -> 1)::int ${cursor ? `AND (added, place) > (${last}, ${cursor.place})` : ""}
        ORDER BY added, place LIMIT ${limit}
      ) e OFFSET 0
    ) e`;
  return { sql, parameters, settings: ONE_PROCESS };
}
