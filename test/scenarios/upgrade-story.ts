/** A day on a platform that is upgraded at minute 30. Commit 1816bb1 ran these rows up to then. Never edit them. */
import { at, flow } from "../support/timeline.js";

const steady = (block, from, to, failing = 0) => flow({ block, from, to, failing, perMinute: 4 });
const broken = (block, from, to, error) => flow({ block, from, to, failing: 1, perMinute: 4, error });

export const EXECUTIONS = [
  // Open at the upgrade, and ends after it.
  [steady("Writer", -360, 20), broken("Writer", 20, 40, "401 Incorrect API key provided"), steady("Writer", 40, 90)],
  // Over before the upgrade, although most of its day has failed.
  [broken("Reader", -200, 2, "disk full"), steady("Reader", 2, 90)],
  // Acknowledged, and never ends.
  [steady("Scraper", -360, 90, 0.7)],
  // Silenced until minute 120.
  [steady("Muted", -360, 10), broken("Muted", 10, 90, "no such table")],
  // Has always failed this often.
  [steady("Flaky", -360, 90, 0.25)],
  // Stuck at the upgrade.
  [steady("Queue", -360, 90), { block: "Queue", added: at(2), status: "QUEUED", count: 80 }],
].flat(2);
