/** The first half of a run: from the bug to a tested pull request. */
import { ownWords, type Redacted } from "../../redaction/redacted.js";
import { plural } from "../../text/numbers.js";
import type { CheckoutOutput, PublishOutput, TestOutput } from "../jobs/contract.js";
import type { Rejection } from "../model/proposal.js";
import { proposeFix } from "../model/propose.js";
import { stepOf } from "../pipeline/pipeline.js";
import { SKILLS } from "../pipeline/skills.js";
import type { Step } from "../pipeline/steps.js";
import { access } from "../repository.js";
import { type Patch, type Progress, rejectionsIn } from "../runs/messages.js";
import { runId } from "../runs/run.js";
import { jobBasics, retried, runJob } from "./attempt.js";
import { enter, type Flow, Halt, produce } from "./flow.js";
import { admit } from "./gate.js";

/** `kept` is what a retry takes over. It passes through the same states, but its steps are not run again. */
export async function mend(flow: Flow, kept: Progress): Promise<Required<Progress>> {
  const { pipeline } = flow.services.settings;
  const collect = flow.run.bug.report;
  if (!kept.collect) await admit(flow, stepOf(pipeline, "collect"));
  produce(flow, stepOf(pipeline, "collect"), collect);
  await enter(flow, "collector", "triaged", { type: "bug", payload: collect });

  await enter(flow, "locator", "locating");
  const locate = kept.locate ?? (await locateBug(flow, stepOf(pipeline, "locate")));
  produce(flow, stepOf(pipeline, "locate"), locate);
  await enter(flow, "locator", "located", { type: "location", payload: locate });

  const { fix, test } = await fixUntilTested(flow, kept);
  produce(flow, stepOf(pipeline, "test"), test);
  await enter(flow, "tester", "tested", { type: "evidence", payload: test });

  const publish = kept.publish ?? (await publishPatch(flow, stepOf(pipeline, "publish"), fix));
  produce(flow, stepOf(pipeline, "publish"), publish);
  await flow.act("deployer", "published", async (act) => {
    const published = { branch: publish.branch, commit: publish.commit, url: publish.pullRequest?.url };
    await flow.services.store.change(flow.run.id, (run) => ({ ...run, published }));
    await act.send({ type: "pull_request", payload: publish });
  });
  return { collect, locate, fix, test, publish };
}

async function locateBug(flow: Flow, step: Step<"locate">): Promise<CheckoutOutput> {
  const { bug } = SKILLS.locate.inputs.parse((await admit(flow, step)).values);
  const request = {
    job: "checkout",
    ...jobBasics(flow, step),
    ...access(flow.services.settings, "read"),
    bug,
  } as const;
  return retried(flow, { step, work: () => runJob<"checkout">(flow, step, request) });
}

async function fixUntilTested(flow: Flow, kept: Progress): Promise<{ fix: Patch; test: TestOutput }> {
  const { pipeline } = flow.services.settings;
  const [fixStep, testStep] = [stepOf(pipeline, "fix"), stepOf(pipeline, "test")];
  const budget = { tokens: fixStep.config.maxTokens };
  for (let attempt = 1; ; attempt++, kept = {}) {
    if (flow.state !== "fixing") await enter(flow, "fixer", "fixing");
    let outcome = kept.fix ?? (await propose(flow, fixStep, budget));
    if (!("reason" in outcome)) {
      const fix = outcome;
      produce(flow, fixStep, fix.proposal);
      await enter(flow, "fixer", "fixed", { type: "patch", payload: fix });
      await enter(flow, "tester", "testing");
      const test = kept.test ?? (await testPatch(flow, testStep, fixStep.config.protect));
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

async function propose(flow: Flow, step: Step<"fix">, budget: { tokens: number }): Promise<Patch | Rejection> {
  const { services, run } = flow;
  const input = SKILLS.fix.inputs.parse((await admit(flow, step)).values);
  const work = async (at: number): Promise<Patch | Rejection> => {
    const result = await flow.act("fixer", "ask the model", async ({ record }) => {
      const { models, redact } = services.settings;
      const limits = { settings: step.config, tokensLeft: budget.tokens, timeoutMs: step.timeout };
      const failed = await earlierRejections(flow);
      const result = await proposeFix({ ...input, ...limits, models, failed, redact: redact.patterns }, services);
      record(...result.activity);
      return { ...result, activity: [] };
    });
    budget.tokens -= result.tokens;
    if (result.outcome === "proposed") return { proposal: result.proposal, run: run.id, at };
    if (result.outcome === "over_budget") throw new Halt(result.reason);
    if (result.outcome === "unavailable") throw new Halt(result.reason, result.retryable);
    return { proposal: result.proposal, reason: result.reason };
  };
  return retried(flow, { step, work, flaw: (result) => ("reason" in result ? firstLine(result.reason) : undefined) });
}

/** From this run and every one before it at the same bug. */
async function earlierRejections({ services, run }: Flow): Promise<Rejection[]> {
  const ids = Array.from({ length: run.number }, (_, index) => runId(run.bug, index + 1));
  const mailboxes = await Promise.all(ids.map((id) => services.store.messages(id)));
  return rejectionsIn(mailboxes.flat());
}

async function testPatch(flow: Flow, step: Step<"test">, protect: string[]): Promise<TestOutput> {
  const { values, variables } = await admit(flow, step);
  const { checkout, patch } = SKILLS.test.inputs.parse(values);
  const settings = { ...step.config, env: { ...step.config.env, ...variables } };
  const request = {
    job: "test",
    ...jobBasics(flow, step),
    base: checkout.base,
    proposal: patch,
    protect,
    settings,
  } as const;
  return retried(flow, {
    step,
    work: () => runJob<"test">(flow, step, request),
    flaw: ({ verdict, reason }) => (verdict === "passed" ? undefined : firstLine(reason)),
  });
}

async function publishPatch(flow: Flow, step: Step<"publish">, { run, at }: Patch): Promise<PublishOutput> {
  const { settings } = flow.services;
  const { bug, checkout, patch, test } = SKILLS.publish.inputs.parse((await admit(flow, step)).values);
  const work = (): Promise<PublishOutput> =>
    runJob<"publish">(flow, step, {
      job: "publish",
      ...jobBasics(flow, step),
      ...access(settings, "write"),
      runId: run,
      at,
      bug,
      checkout,
      proposal: patch,
      protect: stepOf(settings.pipeline, "fix").config.protect,
      test,
      settings: step.config,
    });
  return retried(flow, { step, work });
}

function firstLine(text: Redacted): Redacted {
  return ownWords(text.split("\n", 1).join("").slice(0, 400));
}
