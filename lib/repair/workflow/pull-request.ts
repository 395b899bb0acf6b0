/** The first half of a run: from the bug to a tested pull request. */
import type { CheckoutOutput, PublishOutput } from "../jobs/contract.js";
import { stepOf } from "../pipeline/pipeline.js";
import { SKILLS } from "../pipeline/skills.js";
import type { Step } from "../pipeline/steps.js";
import { access } from "../repository.js";
import type { Patch, Progress } from "../runs/messages.js";
import { jobBasics, retried, runJob } from "./attempt.js";
import { fixUntilTested } from "./fix.js";
import { enter, type Flow, produce } from "./flow.js";
import { admit } from "./gate.js";

/** `kept` is what a retry takes over. It passes through the same states, but its steps are not run again. */
export async function fixAndPublish(flow: Flow, kept: Progress): Promise<Required<Progress>> {
  const { pipeline } = flow.services.settings;
  const collect = flow.run.bug.report;
  if (!kept.collect) await admit(flow, stepOf(pipeline, "collect"));
  produce(flow, stepOf(pipeline, "collect"), collect);
  await enter(flow, "collector", "triaged", { type: "bug", payload: collect });

  await enter(flow, "locator", "locating");
  const locate = kept.locate ?? (await locateBug(flow, stepOf(pipeline, "locate")));
  produce(flow, stepOf(pipeline, "locate"), locate);
  await enter(flow, "locator", "located", { type: "location", payload: locate });

  const { fix, test } = await fixUntilTested(flow, locate, kept);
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
    directory: stepOf(flow.services.settings.pipeline, "test").config.directory,
  } as const;
  return retried(flow, { step, work: () => runJob<"checkout">(flow, step, request) });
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
