/** The rows from which `test/runtime/format-1/history.jsonl` was written, by ticks up to minute 63. Never edit them. */
export async function addStoryRows(table) {
  // The platform deletes these before the upgrade, so only the stored history knows of them.
  await table.add(
    "SELECT 'Over', n / 4.0, n / 4.0, CASE WHEN n BETWEEN 0 AND 19 THEN 'boom' END, 63.5 FROM generate_series(-200, 250) n",
    "deleted",
  );
  await table.add(
    "SELECT 'Broken', n / 4.0, n / 4.0, CASE WHEN n BETWEEN 200 AND 280 THEN 'boom' END FROM generate_series(-200, 520) n",
  );
  await table.add("VALUES ('Long', 55, 80, 'boom')");
  await table.add("SELECT 'Bulk', 61.5, 66 + n / 16000.0, NULL FROM generate_series(1, 32000) n");
}
