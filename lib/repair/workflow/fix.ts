/** From a located bug to a patch that passed its tests. */
import { ownWords, type Redacted } from "../../redaction/redacted.js";
import { plural } from "../../text/numbers.js";
import { type Baseline, describeBaseline } from "../jobs/baseline.js";
import type { CheckoutOutput, JobRequest, TestOutput } from "../jobs/contract.js";
import type { Conversation, Turn } from "../model/prompt.js";
import type { Rejection, Trial } from "../model/proposal.js";
import { FIX_DEFAULTS } from "../model/settings.js";
import { type TurnOutcome, takeTurn } from "../model/turn.js";
import { stepOf } from "../pipeline/pipeline.js";
import { SKILLS } from "../pipeline/skills.js";
import type { Step } from "../pipeline/steps.js";
import { type Patch, type Progress, rejectionsIn } from "../runs/messages.js";
import { runId } from "../runs/run.js";
import { jobBasics, retried, runJob } from "./attempt.js";
import { enter, type Flow, Halt, produce } from "./flow.js";
import { admit, variablesOf } from "./gate.js";

/** What the attempts of one run share. */
interface Fixing {
  flow: Flow;
  fixStep: Step<"fix">;
  testStep: Step<"test">;
  checkout: CheckoutOutput;
  tokensLeft: number;
  baseline?: Baseline;
}

export async function fixUntilTested(
  flow: Flow,
  checkout: CheckoutOutput,
  kept: Progress,
): Promise<{ fix: Patch; test: TestOutput }> {
  const { pipeline } = flow.services.settings;
  const [fixStep, testStep] = [stepOf(pipeline, "fix"), stepOf(pipeline, "test")];
  const fixing: Fixing = { flow, fixStep, testStep, checkout, tokensLeft: fixStep.config.maxTokens };
  for (let attempt = 1; ; attempt++, kept = {}) {
    if (!kept.fix) fixing.baseline ??= await checkSetup(fixing);
    if (flow.state !== "fixing") await enter(flow, "fixer", "fixing");
    let outcome = kept.fix ?? (await converse(fixing));
    if (!("reason" in outcome)) {
      const fix = outcome;
      produce(flow, fixStep, fix.proposal);
      await enter(flow, "fixer", "fixed", { type: "patch", payload: fix });
      await enter(flow, "tester", "testing");
      const test = kept.test ?? (await testPatch(fixing));
      if (test.verdict === "passed") return { fix, test };
      outcome = { proposal: fix.proposal, reason: test.reason };
    }
    const payload = outcome;
    const sender = flow.state === "testing" ? "tester" : "fixer";
    await flow.act(sender, "reject the patch", (act) => act.send({ type: "rejection", payload }));
    if (attempt >= fixStep.config.attempts) {
      throw new Halt(
        ownWords(`No patch passed in ${plural(attempt, "attempt")}. The last: ${firstLine(payload.reason)}`),
      );
    }
  }
}

/** It runs none of the model's code, so it does not wait at the test step's gate. */
async function checkSetup(fixing: Fixing): Promise<Baseline> {
  const { flow, testStep: step, checkout } = fixing;
  const request = { job: "setup", ...sandboxBasics(fixing), file: checkout.location.file } as const;
  const baseline = await retried(flow, { step, purpose: "set-up", work: () => runJob<"setup">(flow, step, request) });
  await flow.act("tester", "record the baseline", async ({ record }) => {
    record({ type: "note", message: ownWords(describeBaseline(baseline)) });
  });
  return baseline;
}

/** One attempt: the model searches, reads and runs tests until it proposes. Each turn is a durable step. */
async function converse(fixing: Fixing): Promise<Patch | Rejection> {
  const { flow, fixStep, testStep } = fixing;
  const input = SKILLS.fix.inputs.parse((await admit(flow, fixStep)).values);
  const { turns: maxTurns = FIX_DEFAULTS.turns, testRuns = FIX_DEFAULTS.testRuns } = fixStep.config;
  // A gate before the test step means that a person reads the model's code before any of it runs.
  let testRunsLeft = testStep.approval ? 0 : testRuns;
  const turns: Turn[] = [];
  for (;;) {
    const result = await askModel(fixing, { ...input, turns, turnsLeft: maxTurns - turns.length, testRunsLeft });
    if (result.outcome === "continued") {
      turns.push(result.turn);
    } else if (result.outcome === "wants_test") {
      testRunsLeft--;
      turns.push({ reply: result.reply, result: await runTrial(fixing, result.trial) });
    } else if (result.outcome === "proposed") {
      return { proposal: result.proposal, run: flow.run.id, at: result.at };
    } else {
      return { proposal: result.proposal, reason: result.reason };
    }
  }
}

type Answer = Exclude<TurnOutcome, { outcome: "over_budget" | "unavailable" }> & { at: number };

function askModel(fixing: Fixing, conversation: Omit<Conversation, "failed" | "tokensLeft">): Promise<Answer> {
  const { flow, fixStep: step, baseline } = fixing;
  const { models, redact } = flow.services.settings;
  const work = async (at: number): Promise<Answer> => {
    const result = await flow.act("fixer", "ask the model", async ({ record }) => {
      const limits = { settings: step.config, tokensLeft: fixing.tokensLeft, timeoutMs: step.timeout };
      const failed = await earlierRejections(flow);
      const request = { ...conversation, ...limits, baseline, models, failed, redact: redact.patterns };
      const result = await takeTurn(request, flow.services);
      record(...result.activity);
      return { ...result, activity: [] };
    });
    fixing.tokensLeft -= result.tokens;
    if (result.outcome === "over_budget") throw new Halt(result.reason);
    if (result.outcome === "unavailable") throw new Halt(result.reason, result.retryable);
    return { ...result, at };
  };
  return retried(flow, { step, work, flaw: (answer) => ("reason" in answer ? firstLine(answer.reason) : undefined) });
}

/** From this run and every one before it at the same bug. */
async function earlierRejections({ services, run }: Flow): Promise<Rejection[]> {
  const ids = Array.from({ length: run.number }, (_, index) => runId(run.bug, index + 1));
  const mailboxes = await Promise.all(ids.map((id) => services.store.messages(id)));
  return rejectionsIn(mailboxes.flat());
}

async function runTrial(fixing: Fixing, trial: Trial): Promise<string> {
  const { flow, testStep: step } = fixing;
  const request = { job: "trial", ...sandboxBasics(fixing), trial } as const;
  const { result } = await retried(flow, {
    step,
    purpose: "for the model",
    work: () => runJob<"trial">(flow, step, request),
  });
  return result;
}

async function testPatch(fixing: Fixing): Promise<TestOutput> {
  const { flow, testStep: step } = fixing;
  const { checkout, patch } = SKILLS.test.inputs.parse((await admit(flow, step)).values);
  const request = { job: "test", ...sandboxBasics(fixing), base: checkout.base, proposal: patch } as const;
  return retried(flow, {
    step,
    work: () => runJob<"test">(flow, step, request),
    flaw: ({ verdict, reason }) => (verdict === "passed" ? undefined : firstLine(reason)),
  });
}

function sandboxBasics({ flow, fixStep, testStep, checkout }: Fixing): Omit<JobRequest<"test">, "job" | "proposal"> {
  const settings = { ...testStep.config, env: { ...testStep.config.env, ...variablesOf(flow, testStep) } };
  return { ...jobBasics(flow, testStep), base: checkout.base, protect: fixStep.config.protect, settings };
}

function firstLine(text: Redacted): Redacted {
  return ownWords(text.split("\n", 1).join("").slice(0, 400));
}
