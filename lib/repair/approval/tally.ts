import * as z from "zod";
import { redactedSchema } from "../../redaction/redacted.js";
import { isMember, parsePrincipal } from "./identity.js";

export const gateSchema = z.object({
  /** Random, so that no vote carries over to another commit, step, run or deployment. */
  id: z.string(),
  step: z.string(),
  groups: z.array(z.string()),
  /** What is approved: the pull request's commit or, before there is one, a digest of the step's input. */
  commit: z.string(),
  expiresAt: z.number(),
});
export type Gate = z.output<typeof gateSchema>;

export const voteSchema = z.object({
  /** The ARN that STS gave. */
  caller: z.string(),
  decision: z.enum(["approve", "deny"]),
  commit: z.string(),
  at: z.number(),
  comment: redactedSchema.optional(),
});
export type Vote = z.output<typeof voteSchema>;

/** Each group's members. */
export type Approvers = Readonly<Record<string, readonly string[]>>;

export type Tally =
  | { status: "approved"; by: Record<string, string> }
  | { status: "denied"; vote: Vote }
  | { status: "waiting" | "expired"; missing: string[] };

export function groupsOf(caller: string, gate: Gate, approvers: Approvers): string[] {
  return gate.groups.filter((group) => isMember(caller, approvers[group] ?? []));
}

export function tally(gate: Gate, votes: readonly Vote[], approvers: Approvers, now: number): Tally {
  const valid = votes.filter(
    ({ caller, commit, at }) =>
      commit === gate.commit && at < gate.expiresAt && groupsOf(caller, gate, approvers).length > 0,
  );
  const denial = valid.find(({ decision }) => decision === "deny");
  if (denial) return { status: "denied", vote: denial };

  const seats = seat(gate.groups, valid, approvers);
  const missing = gate.groups.filter((group) => !seats.has(group));
  if (missing.length === 0) return { status: "approved", by: Object.fromEntries(seats) };
  return { status: now < gate.expiresAt ? "waiting" : "expired", missing };
}

/** Fills as many groups as can be filled, each by a different person, whatever the order of the votes. */
function seat(groups: readonly string[], votes: readonly Vote[], approvers: Approvers): Map<string, string> {
  const [group, ...rest] = groups;
  if (group === undefined) return new Map();
  let best = seat(rest, votes, approvers);
  for (const { caller } of votes.filter(({ caller }) => isMember(caller, approvers[group] ?? []))) {
    const others = votes.filter((vote) => personOf(vote.caller) !== personOf(caller));
    const seats = new Map([[group, caller], ...seat(rest, others, approvers)]);
    if (seats.size > best.size) best = seats;
    if (best.size === groups.length) break;
  }
  return best;
}

export function personOf(caller: string): string {
  const principal = parsePrincipal(caller);
  return principal?.person ?? principal?.id ?? caller;
}
