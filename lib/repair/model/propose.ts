import { ChainExhaustedError } from "../../client/chain.js";
import type { Redacted } from "../../redaction/redacted.js";
import type { ReadSecret } from "../../runtime/secrets.js";
import { type Briefing, briefingSchema } from "../code/briefing.js";
import type { BugReport } from "../code/location.js";
import { type Activity, createJournal, tokensIn } from "../jobs/activity.js";
import { type Artifacts, requireArtifact } from "../jobs/artifacts.js";
import type { CheckoutOutput } from "../jobs/contract.js";
import { guardSecrets } from "../jobs/known-secrets.js";
import { askModels, OverBudget } from "./ask.js";
import { applyEdits } from "./edits.js";
import { forbiddenEdit, type Refusal, refusalOf } from "./guard.js";
import { buildPrompt, readReply } from "./prompt.js";
import type { Proposal, Rejection } from "./proposal.js";
import type { Completion } from "./providers.js";
import type { FixSettings, ModelSettings } from "./settings.js";

export interface FixRequest {
  bug: BugReport;
  checkout: CheckoutOutput;
  models: readonly ModelSettings[];
  settings: Pick<FixSettings, "maxOutputTokens" | "protect">;
  tokensLeft: number;
  failed: readonly Rejection[];
  /** For all the models together. */
  timeoutMs: number;
  redact?: readonly string[];
}

interface Spent {
  tokens: number;
  activity: Activity[];
}

export type FixResult = Spent &
  (
    | { outcome: "proposed"; proposal: Proposal }
    | ({ outcome: "forbidden" | "invalid" } & Rejection)
    | { outcome: "over_budget"; reason: Redacted }
    | { outcome: "unavailable"; reason: Redacted; retryable: boolean }
  );

const MAX_REASON = 2000;
const CUT_OFF = "The reply was cut off at its limit of tokens. Make a smaller change.";

/** One attempt: asks the first model that answers, and checks its proposal as far as is possible without git. */
export async function proposeFix(
  request: FixRequest,
  ports: { artifacts: Artifacts; readSecret: ReadSecret },
): Promise<FixResult> {
  const { bug, checkout, models, settings, tokensLeft, timeoutMs } = request;
  const { redact, readSecret } = guardSecrets(ports.readSecret, request.redact);
  const journal = createJournal(redact);
  const spent = (): Spent => ({ tokens: tokensIn(journal.entries()), activity: journal.entries() });
  const report = (reason: string): Spent & { reason: Redacted } => ({ reason: redact(reason, MAX_REASON), ...spent() });

  const briefing = briefingSchema.parse(JSON.parse(String(await requireArtifact(ports.artifacts, checkout.briefing))));
  for (const { file } of briefing.excerpts) journal.record({ type: "file", access: "read", path: file });
  const prompt = buildPrompt(bug, checkout.location, briefing, request.failed);

  let completion: Completion;
  try {
    const limits = { tokensLeft, timeoutMs, maxOutputTokens: settings.maxOutputTokens };
    completion = await askModels(models, prompt, limits, { journal, readSecret });
  } catch (error) {
    const last = error instanceof ChainExhaustedError ? error.cause : error;
    if (last instanceof OverBudget) return { outcome: "over_budget", ...report(last.message) };
    if (!(error instanceof ChainExhaustedError)) throw error;
    const reasons = error.failures.map(({ provider, model, message }) => `${provider}/${model}: ${message}`);
    const retryable = error.failures.some(({ transient }) => transient);
    return { outcome: "unavailable", retryable, ...report(`No model answered. ${reasons.join("; ")}`) };
  }

  const reply = readReply(completion.text);
  if ("problem" in reply) return { outcome: "invalid", ...report(completion.isCutOff ? CUT_OFF : reply.problem) };
  const { proposal } = reply;
  const refusal = refusalOf(proposal, new Map(briefing.modes), settings.protect) ?? misfit(proposal, briefing);
  if (!refusal) return { outcome: "proposed", proposal, ...spent() };
  if (refusal.isForbidden) journal.record(forbiddenEdit(refusal));
  return { outcome: refusal.isForbidden ? "forbidden" : "invalid", proposal, ...report(refusal.reason) };
}

/** Finding here that an edit doesn't apply saves a test job. Only files that the briefing has as they are can be tried. */
function misfit({ edits }: Proposal, { excerpts }: Briefing): Refusal | undefined {
  const exact = excerpts.filter(({ isWhole, isRedacted }) => isWhole && !isRedacted);
  const originals = new Map(exact.map(({ file, text }) => [file, text]));
  const edited = edits.every(({ path }) => originals.has(path)) ? applyEdits(edits, originals) : undefined;
  return edited && "problem" in edited ? { isForbidden: false, reason: edited.problem } : undefined;
}
