import { onTestFinished } from "vitest";
import type { SqlEngine } from "../../lib/local/sql-engine.js";
import type { Execution } from "../../lib/source/source.js";
import { DAY } from "../../lib/text/duration.js";
import { openSource } from "./source.js";

/** The source's view of a database. It is closed after the test. */
export async function view(engine: SqlEngine, settings: object) {
  const { source, close } = await openSource(engine, settings);
  onTestFinished(close);
  return {
    source,
    /** The executions that were added in the day up to `now`. */
    async day(now: number) {
      const executions: Execution[] = [];
      for await (const page of source.read({ from: now - DAY, to: now })) executions.push(...page);
      return executions;
    },
    /** What `doctor` finds, by the name of the check. */
    doctor: async (now: number) =>
      Object.fromEntries((await source.examine(now)).map((finding) => [finding.check, finding])),
  };
}

/** Such as "mail retrying 2× Mailbox is full", in alphabetical order. */
export function describeAll(executions: readonly Execution[]) {
  const failed = ({ failures, error }: Execution) => (error ? ` ${failures}× ${error.message.split("\n")[0]}` : "");
  return executions.map((execution) => `${execution.block.name} ${execution.state}${failed(execution)}`).sort();
}
