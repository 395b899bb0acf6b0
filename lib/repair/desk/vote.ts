import { UsageError } from "../../input/problems.js";
import { ownWords } from "../../redaction/redacted.js";
import { requireEnv } from "../../runtime/host.js";
import { formatTime } from "../../text/time.js";
import { identify, stsIn } from "../approval/proof.js";
import { groupsOf, tally, type Vote } from "../approval/tally.js";
import { audit } from "../audit/audit.js";
import type { AuditEvent } from "../audit/record.js";
import type { Run } from "../runs/run.js";
import type { Services } from "../services.js";
import { type DeskRequest, type Receipt, Refusal } from "./actions.js";

type VoteRequest = Extract<DeskRequest, { proof: unknown }>;

export async function castVote(services: Services, run: Run, request: VoteRequest): Promise<Receipt> {
  const { store, settings, host, redact } = services;
  const { action: decision } = request;
  const { gate } = run;
  if (!gate) throw new Refusal(`${run.id} is not waiting for approval.`);
  const at = host.clock.now();
  const record = (event: AuditEvent): Promise<void> =>
    audit(services, { run, role: "auditor", occasion: `vote-${at}`, at, events: [event] });

  const sts = stsIn(requireEnv(host, "AWS_REGION"), host.env);
  const ballot = { gate: gate.id, commit: gate.commit, decision };
  const caller = await identify(ballot, request.proof, sts).catch(async (error: unknown) => {
    if (error instanceof UsageError) {
      const message = ownWords(`Refused a vote to ${decision} by someone unknown. ${error.message}`);
      await record({ type: "security", severity: "medium", message });
    }
    throw error;
  });
  const refuse = async (severity: "low" | "medium", why: string): Promise<never> => {
    await record({
      type: "security",
      severity,
      message: ownWords(`Refused a vote to ${decision} by ${caller}. ${why}`),
    });
    throw new Refusal(why);
  };

  const groups = groupsOf(caller, gate, settings.approvers);
  if (groups.length === 0) await refuse("medium", `${caller} is not in ${gate.groups.join(" or ")}.`);
  if (at >= gate.expiresAt) await refuse("low", `The request expired at ${formatTime(gate.expiresAt)}.`);
  if (!gate.commit.startsWith(request.commit)) {
    await refuse(
      "low",
      `The request is for ${gate.commit.slice(0, 12)}, not ${request.commit.slice(0, 12)}. Review that commit.`,
    );
  }

  const comment = request.comment === undefined ? undefined : redact(request.comment, 500);
  const vote: Vote = { caller, decision, commit: gate.commit, at, comment };
  // On the record before it counts.
  const action = decision === "approve" ? "approved" : "denied";
  await record({ type: "approval", action, step: gate.step, commit: gate.commit, groups, caller, message: comment });
  const votes = await store.votes.update(gate.id, (cast = []) =>
    cast.some((other) => other.caller === caller && other.decision === decision) ? cast : [...cast, vote],
  );
  const count = tally(gate, votes ?? [], settings.approvers, at);
  if (count.status === "denied" && decision === "approve")
    throw new Refusal(`${count.vote.caller} has already denied it.`);
  return { ...vote, run: run.id, missing: "missing" in count ? count.missing : [] };
}
