import type { Redactor } from "../redaction/redact.js";
import type { Host } from "../runtime/host.js";
import { DAY } from "../text/duration.js";
import { autogptTables } from "./autogpt.js";
import { countCohorts, countSince, readHistory } from "./counts.js";
import { dataApi } from "./database.js";
import { examine } from "./examine.js";
import { readFailures } from "./failures.js";
import { pgBossTables } from "./pg-boss.js";
import type { Reader } from "./reader.js";
import type { SourceSettings } from "./settings.js";
import { estimatePerDay } from "./slices.js";
import type { FailureRequest, Source, Span } from "./source.js";
import { type Look, lookAtDay, lookAtRecent } from "./stats.js";
import type { Tables } from "./tables.js";
import { userTables } from "./user-query.js";

/** Their ids are sent with each page, and a request holds 4 MiB. */
const BLOCKS_AT_ONCE = 2_000;

/** `deadline` gives the milliseconds that are left. Creating the source sends nothing. */
export function dataApiSource(host: Host, settings: SourceSettings, redact: Redactor, deadline: () => number): Source {
  const database = dataApi(host, redact, deadline);
  // What the last look learned spares the calls that follow it some reading. Without it they read more.
  let last: (Omit<Look, "blocks"> & { reach: "lookback" | "day"; reader: Reader }) | undefined;

  const loadTables = async (): Promise<Tables> => {
    switch (settings.type) {
      case "autogpt":
        return autogptTables(settings.schema);
      case "pg-boss":
        return pgBossTables(settings.schema);
      case "sql":
        return userTables(database, settings.query, settings.lookback);
    }
  };

  const newReader = async (now: number, perDay?: number): Promise<Reader> => {
    const tables = await loadTables();
    return { database, tables, redact, perDay: perDay || (await estimatePerDay(database, tables, now)) };
  };
  const readerAt = async (now: number): Promise<Reader> => (last?.finished.to === now ? last.reader : newReader(now));

  const remember = ({ blocks, ...look }: Look, reach: "lookback" | "day", reader: Reader): Look["blocks"] => {
    last = { ...look, reach, reader };
    return blocks;
  };

  /** When the failures that finished in the window were added. */
  const addedSpan = (blocks: FailureRequest["blocks"], { from, to }: Span, reach: "lookback" | "day"): Span => {
    const look = last;
    const covers = look?.finished.to === to && look.finished.from <= from && (look.reach === "day" || reach !== "day");
    if (!covers) return { from: to - DAY, to };
    return { from: [...blocks.keys()].reduce((a, id) => Math.min(a, look.failuresAddedAfter.get(id) ?? to), to), to };
  };

  return {
    async recent(request) {
      const reader = await newReader(request.now, request.expectedPerDay);
      return remember(await lookAtRecent(reader, request), "lookback", reader);
    },

    async day(request) {
      const reader = await newReader(request.now, request.expectedPerDay);
      return remember(await lookAtDay(reader, request), "day", reader);
    },

    async *failures({ window, blocks }) {
      const all = [...blocks];
      for (let start = 0; start < all.length; start += BLOCKS_AT_ONCE) {
        const some = new Map(all.slice(start, start + BLOCKS_AT_ONCE));
        const spans =
          window.by === "added"
            ? { added: window.span }
            : { added: addedSpan(some, window.span, window.reach), finished: window.span };
        yield* readFailures(await readerAt(window.span.to), { blocks: some, ...spans });
      }
    },

    countSince: async (since, by, now) =>
      since.size === 0 ? new Map() : countSince(await readerAt(now), since, by, now),

    async cohorts(block, span) {
      const reader = await readerAt(span.to);
      return reader.tables.hasCohorts ? countCohorts(reader, block, span) : undefined;
    },

    async *history(span) {
      yield* readHistory(await readerAt(span.to), span);
    },

    examine: (now) => examine(database, loadTables, redact, now),
  };
}
