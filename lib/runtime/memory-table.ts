import { isInRange, type Row, type Table } from "./table.js";

/**
 * A table that is forgotten afterwards: for dry runs and replays, which must leave no trace.
 * It starts out as a copy of `original`, if there is one.
 */
export function memoryTable(original?: Table): Table {
  const partitions = new Map<string, Promise<Map<string, Row>>>();
  const copy = async (partition: string): Promise<Map<string, Row>> =>
    new Map((await original?.list(partition))?.map((row) => [row.id, row]));
  const rowsOf = (partition: string): Promise<Map<string, Row>> => {
    const rows = partitions.get(partition) ?? copy(partition);
    partitions.set(partition, rows);
    return rows;
  };

  return {
    get: async ({ partition, id }) => (await rowsOf(partition)).get(id),
    list: async (partition, range = {}) =>
      [...(await rowsOf(partition)).values()]
        .filter(({ id }) => isInRange(id, range))
        .sort((a, b) => (a.id < b.id ? -1 : 1)),
    async delete({ partition, id, version }) {
      const rows = await rowsOf(partition);
      if (rows.get(id)?.version === version) rows.delete(id);
      return !rows.has(id);
    },
    async swap({ isNew, ...row }) {
      const rows = await rowsOf(row.partition);
      if ((rows.get(row.id)?.version ?? 0) !== (isNew ? 0 : row.version - 1)) return false;
      rows.set(row.id, row);
      return true;
    },
    async put(rows) {
      for (const row of rows) (await rowsOf(row.partition)).set(row.id, row);
    },
  };
}
