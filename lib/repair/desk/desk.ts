import { parseInput, UsageError } from "../../input/problems.js";
import { readAudit } from "../audit/log.js";
import { type KeptStep, keptStepSchema, lastGoodStep } from "../runs/messages.js";
import { hasFailed, newRun, type Run } from "../runs/run.js";
import type { Services } from "../services.js";
import {
  type DeskRequest,
  type Detail,
  deskRequestSchema,
  type Receipt,
  Refusal,
  type Retry,
  type Summary,
} from "./actions.js";
import { castVote } from "./vote.js";

/** What a reader of runs needs: no repository and no model. */
export type Records = Pick<Services, "store" | "archive" | "host">;

/** Lambda's answer holds 6 MB. */
const MAX_LISTED = 1000;

/** Answers the operator's commands. */
export async function serveDesk(services: Services, event: unknown): Promise<unknown> {
  try {
    return await answer(services, parseInput(deskRequestSchema, event, "request"));
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof Refusal)) throw error;
    return { refused: error.message, usage: error instanceof UsageError };
  }
}

async function answer(
  services: Services,
  request: DeskRequest,
): Promise<{ runs: Summary[] } | Detail | Receipt | Retry> {
  switch (request.action) {
    case "list":
      return listRuns(services);
    case "show":
      return showRun(services, request.run);
    case "retry":
      return retry(services, await findRun(services, request.run), request.from);
    case "approve":
    case "deny":
      return castVote(services, await findRun(services, request.run), request);
  }
}

export async function listRuns({ store, host }: Records): Promise<{ runs: Summary[] }> {
  const runs = [...(await store.runs.all()).values()].sort((a, b) => b.createdAt - a.createdAt || b.number - a.number);
  return { runs: runs.slice(0, MAX_LISTED).map((run) => summarize(run, host.clock.now())) };
}

export async function showRun(records: Records, id: string): Promise<Detail> {
  const run = await findRun(records, id);
  const [messages, timeline] = await Promise.all([records.store.messages(id), readAudit(records.archive, id)]);
  return {
    ...summarize(run, records.host.clock.now()),
    reflection: run.reflection,
    // A payload may quote the repository's code, which a reader of runs need not be allowed to see.
    messages: messages.map(({ payload: _, ...envelope }) => envelope),
    timeline,
  };
}

async function findRun({ store }: Records, id: string): Promise<Run> {
  const run = await store.runs.get(id);
  if (!run) throw new UsageError(`There is no run ${id}. blockwatch repair list shows them.`);
  return run;
}

function summarize(run: Run, now: number): Summary {
  const { id, bug, state, createdAt, end, pipeline, published, gate } = run;
  return {
    id,
    title: bug.report.title,
    priority: bug.priority,
    state,
    finished: end !== undefined,
    doing: end ? undefined : (run.doing?.step ?? "queued"),
    createdAt,
    elapsedMilliseconds: (end?.at ?? now) - createdAt,
    reason: end?.reason,
    pipeline,
    published,
    gate,
  };
}

/** Queues a new run, under the same caps as any other. Results carry over; approvals never do. */
async function retry({ store, host }: Services, run: Run, from: KeptStep | undefined): Promise<Retry> {
  if (!run.end) throw new UsageError(`${run.id} has not finished.`);
  if (!hasFailed(run) && !from) {
    throw new UsageError(`${run.id} did not fail. To do it over all the same, name a step with --from.`);
  }
  const steps = keptStepSchema.options;
  const lastGood = lastGoodStep(await store.messages(run.id));
  const next = lastGood ? steps.indexOf(lastGood) + 1 : 0;
  if (from && steps.indexOf(from) > next)
    throw new UsageError(`${run.id} never got as far as ${from}. Start from ${steps[next]}.`);
  const keeps = from ? steps[steps.indexOf(from) - 1] : lastGood;

  const fresh = { ...newRun(run.bug, host.clock.now(), run.number + 1), keeps };
  const stored = await store.runs.update(fresh.id, (existing) => existing ?? fresh);
  if (stored?.execution || stored?.keeps !== keeps)
    throw new UsageError(`${run.id} was already retried, as ${fresh.id}.`);
  return { run: fresh.id, keeps };
}
