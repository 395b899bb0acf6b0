import { type Candidate, runChain } from "../../client/chain.js";
import { statusOf } from "../../client/failure.js";
import { describeError } from "../../runtime/errors.js";
import { type ReadSecret, SecretError } from "../../runtime/secrets.js";
import { formatCount } from "../../text/numbers.js";
import { type Journal, tokensIn } from "../jobs/activity.js";
import { estimateTokens, type Prompt, promptTokens } from "./prompt.js";
import { type Completion, complete } from "./providers.js";
import type { ModelSettings } from "./settings.js";

export interface Limits {
  tokensLeft: number;
  maxOutputTokens: number;
  /** For all the models together. */
  timeoutMs: number;
}

/** The tokens that are left can't pay for another call. */
export class OverBudget extends Error {}

/** Fewer than this can't hold a test and an edit. */
const MIN_OUTPUT_TOKENS = 256;
const NEVER_SENT = /\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|CredentialsProviderError)\b/;

/** The first model's answer. Every call is recorded, and counts against the tokens that are left. */
export async function askModels(
  models: readonly ModelSettings[],
  prompt: Prompt,
  limits: Limits,
  { journal, readSecret }: { journal: Journal; readSecret: ReadSecret },
): Promise<Completion> {
  const inputEstimate = promptTokens(prompt);
  const affordableOutput = (): number => {
    const left = Math.max(0, limits.tokensLeft - tokensIn(journal.entries()));
    if (left - inputEstimate >= MIN_OUTPUT_TOKENS) return Math.min(limits.maxOutputTokens, left - inputEstimate);
    const needed = formatCount(inputEstimate + MIN_OUTPUT_TOKENS);
    throw new OverBudget(`An attempt needs about ${needed} tokens, and ${formatCount(left)} are left.`);
  };
  affordableOutput();

  // Each model has its share of the time, so that one that hangs leaves some for the next.
  const timeoutMs = Math.ceil(limits.timeoutMs / models.length);
  const timedOut = (): Error => new Error(`The call timed out after ${timeoutMs} ms`);
  const candidates = models.map((settings): Candidate<Completion> => {
    const { provider, model } = settings;
    let signal: AbortSignal | undefined;
    const call = async (): Promise<Completion> => {
      signal ??= AbortSignal.timeout(timeoutMs);
      if (signal.aborted) throw timedOut();
      const maxOutputTokens = affordableOutput();
      const question = { ...prompt, maxOutputTokens, timeoutMs, signal };
      const completion = await complete(settings, question, readSecret).catch((thrown: unknown) => {
        const error = question.signal.aborted ? timedOut() : thrown;
        const [inputTokens, outputTokens] = isFree(error) ? [0, 0] : [inputEstimate, maxOutputTokens];
        journal.record({ type: "model", provider, model, inputTokens, outputTokens, error: describeError(error) });
        throw error;
      });
      const inputTokens = completion.inputTokens || inputEstimate;
      const outputTokens = completion.outputTokens || estimateTokens(completion.text);
      const stop = completion.unusable ?? (completion.text.trim() ? undefined : "empty reply");
      const error = stop && `The model gave no usable answer (${stop}).`;
      journal.record({ type: "model", provider, model, inputTokens, outputTokens, error });
      if (error) throw new Error(error);
      return completion;
    };
    return { provider, model, call };
  });
  return runChain("blockwatch-repair", candidates, { task: "propose a fix" });
}

/** A call that was refused or never sent costs nothing. After any other failure, the model may have written it all. */
function isFree(error: unknown): boolean {
  const status = statusOf(error);
  if (status !== undefined) return status < 500 || status === 503 || status === 529;
  return error instanceof SecretError || NEVER_SENT.test(describeError(error));
}
