import { randomUUID } from "node:crypto";
import { ownWords, type Redacted } from "../../redaction/redacted.js";
import { formatDuration, SECOND } from "../../text/duration.js";
import { shortHash } from "../../text/hash.js";
import { type Gate, personOf, tally } from "../approval/tally.js";
import { branchHead } from "../jobs/branch-head.js";
import type { PublishOutput } from "../jobs/contract.js";
import { approvalRequest } from "../notices.js";
import { applyMapping } from "../pipeline/mapping.js";
import { SKILLS } from "../pipeline/skills.js";
import type { Step } from "../pipeline/steps.js";
import { readAccess } from "../repository.js";
import { progressOf } from "../runs/messages.js";
import { timed } from "./attempt.js";
import { type Act, type Flow, Halt } from "./flow.js";

const MIN_POLL = 15 * SECOND;
const MAX_POLLS = 120;

export interface Input {
  values: Record<string, unknown>;
  /** The inputs that the skill does not know by name. */
  variables: Record<string, string>;
}

/** The one way for a step to get its input, so that none can start without passing its gate. */
export async function admit(flow: Flow, step: Step, published?: PublishOutput): Promise<Input> {
  const values = applyMapping(step.input, flow.document);
  const commit = published?.commit ?? shortHash(JSON.stringify(values));
  const pass = `${step.skill} ${commit}`;
  if (step.approval && !flow.approved.has(pass)) {
    const { groups, timeout } = step.approval;
    const work = (now: number): Promise<void> =>
      awaitApproval(flow, step, { step: step.skill, groups, commit, expiresAt: now + timeout }, published);
    await timed(flow, { step, part: "approval", timeout, work });
    flow.approved.add(pass);
  }
  return { values, variables: variablesOf(flow, step) };
}

/** One whose value no step has produced yet is empty. */
export function variablesOf({ document }: Flow, step: Step): Input["variables"] {
  const variables = Object.entries(applyMapping(step.input, document))
    .filter(([name]) => !Object.hasOwn(SKILLS[step.skill].from, name))
    .map(([name, value]) => [name, typeof value === "string" ? value : (JSON.stringify(value) ?? "")]);
  return Object.fromEntries(variables);
}

async function awaitApproval(
  flow: Flow,
  step: Step,
  terms: Omit<Gate, "id">,
  published?: PublishOutput,
): Promise<void> {
  const { services, run } = flow;
  // A step of its own, so that a replay of the next opens the same gate.
  const gate = { ...terms, id: await flow.act("auditor", "name the gate", async () => randomUUID()) };
  await flow.act("auditor", "ask for approval", async (act) => {
    await services.store.change(run.id, (current) => ({ ...current, gate }));
    act.record({ type: "approval", action: "requested", step: gate.step, commit: gate.commit, groups: gate.groups });
    await act.tell(approvalRequest(services, run, gate, progressOf(await services.store.messages(run.id))));
  });
  const timeout = step.approval?.timeout ?? 0;
  for (;;) {
    const decision = await flow.act("auditor", "count the votes", (act) => decide(flow, act, gate, timeout, published));
    if (decision?.action === "granted") return;
    if (decision) throw new Halt(decision.message);
    await flow.wait(Math.max(MIN_POLL, timeout / MAX_POLLS));
  }
}

interface Decision {
  action: "granted" | "denied" | "expired" | "voided";
  message: Redacted;
}

async function decide(
  flow: Flow,
  act: Act,
  gate: Gate,
  timeout: number,
  published?: PublishOutput,
): Promise<Decision | undefined> {
  const { store } = flow.services;
  const decision = (await voided(flow, published)) ?? (await voted(flow, gate, timeout, act.now));
  if (!decision) return undefined;
  if (decision.action === "voided") await act.send({ type: "rejection", payload: { reason: decision.message } });
  await store.change(flow.run.id, (run) => ({ ...run, gate: undefined }));
  act.record({ type: "approval", step: gate.step, commit: gate.commit, groups: gate.groups, ...decision });
  return decision;
}

async function voided({ services }: Flow, published: PublishOutput | undefined): Promise<Decision | undefined> {
  if (!published) return undefined;
  const { repository, token } = await readAccess(services);
  const head = await branchHead(repository, published.branch, token);
  if (head === published.commit) return undefined;
  const change = head ? `has a new commit, ${head.slice(0, 12)}, which was not tested here` : "is gone";
  const message = `The branch ${published.branch} ${change}, so any approval of ${published.commit.slice(0, 12)} is void.`;
  return { action: "voided", message: ownWords(message) };
}

async function voted({ services }: Flow, gate: Gate, timeout: number, now: number): Promise<Decision | undefined> {
  const count = tally(gate, (await services.store.votes.get(gate.id)) ?? [], services.settings.approvers, now);
  switch (count.status) {
    case "waiting":
      return undefined;
    case "approved": {
      const seats = Object.entries(count.by).map(([group, caller]) => `${personOf(caller)} for ${group}`);
      return { action: "granted", message: ownWords(seats.join(", ")) };
    }
    case "denied": {
      const { caller, comment } = count.vote;
      return { action: "denied", message: ownWords(`Denied by ${personOf(caller)}${comment ? `: ${comment}` : "."}`) };
    }
    case "expired": {
      const message = `No approval from ${count.missing.join(" or ")} within ${formatDuration(timeout)}, which denies it.`;
      return { action: "expired", message: ownWords(message) };
    }
  }
}
