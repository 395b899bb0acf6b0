/** The second half of a run: from the pull request to a verified deploy, or back. */
import { ownWords, type Redacted } from "../../redaction/redacted.js";
import type { Source } from "../../source/source.js";
import type { DeployOutput, JobRequest, Rollout } from "../jobs/contract.js";
import type { DeployTarget } from "../jobs/settings.js";
import { stepOf } from "../pipeline/pipeline.js";
import type { Step } from "../pipeline/steps.js";
import type { Bug } from "../runs/bug.js";
import type { Progress } from "../runs/messages.js";
import { isLive } from "../runs/state.js";
import { measure } from "../verify/measure.js";
import { judge, type Verdict } from "../verify/verdict.js";
import { expectBy, jobBasics, retried, runJob, timed } from "./attempt.js";
import { enter, type Flow, Halt, produce, reasonFor } from "./flow.js";
import { admit } from "./gate.js";

type DeployStep = Step<"k8s-deploy" | "command">;

export interface Outcome {
  state: "tested" | "verified" | "failed" | "rolled_back";
  reason: Redacted;
  /** The rollback failed, so patched code may still be serving traffic. */
  stranded?: boolean;
}

/** What the verdict will be measured with. */
export interface Gauge {
  source: Source;
  cause: NonNullable<Bug["cause"]>;
}

export async function release(
  flow: Flow,
  step: DeployStep,
  progress: Required<Progress>,
  gauge: Gauge,
): Promise<Outcome> {
  const verifyStep = stepOf(flow.services.settings.pipeline, "verify");
  const { variables } = await admit(flow, step, progress.publish);
  const target: DeployTarget =
    step.skill === "command"
      ? { skill: step.skill, config: { ...step.config, env: { ...step.config.env, ...variables } } }
      : { skill: step.skill, config: step.config };
  const rollout = { target, base: progress.locate.base, fix: progress.publish.fix };

  try {
    await enter(flow, "deployer", "deploying", { type: "rollout", payload: rollout });
    // Neither a canary nor a promotion is tried twice: after a failure, nobody knows how far it got.
    const { canary, began } = await timed(flow, {
      step,
      part: "canary",
      work: async (began) => ({ began, canary: await deploy(flow, step, "canary", rollout) }),
    });
    produce(flow, step, canary);
    await enter(flow, "deployer", "deployed", { type: "canary", payload: canary });
    const { warning } = canary;
    if (warning) {
      await flow.act("deployer", "warn", ({ tell }) =>
        tell({ severity: "info", summary: ownWords(`has a canary, but: ${warning}`) }),
      );
    }

    await admit(flow, verifyStep, progress.publish);
    const verdict = await verify(flow, verifyStep, gauge, { began, weight: canary.weight ?? step.config.weight });
    if (verdict.verdict === "fail") {
      const payload = {
        proposal: progress.fix.proposal,
        reason: ownWords(`It passed its tests, but failed in production. ${verdict.reason}`),
      };
      await flow.act("auditor", "reject the patch", (act) => act.send({ type: "rejection", payload }));
    }
    if (verdict.verdict !== "pass") throw new Halt(ownWords(`The verdict is ${verdict.verdict}. ${verdict.reason}`));
    await timed(flow, { step, part: "promote", work: () => deploy(flow, step, "promote", rollout) });
    return { state: "verified", reason: verdict.reason };
  } catch (error) {
    if (!isLive(flow.state)) throw error;
    return rollBack(flow, step, rollout, reasonFor(flow, error));
  }
}

/** For a run whose execution died with its canary live. It undoes what was deployed, whatever the pipeline now says. */
export async function rescue(flow: Flow, step: DeployStep | undefined, rollout: Rollout | undefined): Promise<Outcome> {
  const reason = ownWords("Its execution stopped making progress after the deploy began.");
  if (step && rollout) return rollBack(flow, step, rollout, reason);
  return { state: "failed", reason: ownWords(`${reason} This stack no longer deploys.`), stranded: true };
}

function deploy(
  flow: Flow,
  step: DeployStep,
  action: JobRequest<"deploy">["action"],
  rollout: Rollout,
): Promise<DeployOutput> {
  return runJob<"deploy">(flow, step, { job: "deploy", ...jobBasics(flow, step), action, ...rollout });
}

async function verify(
  flow: Flow,
  step: Step<"verify">,
  gauge: Gauge,
  canary: { began: number; weight: number },
): Promise<Verdict> {
  const { every, cohort, minSample, tolerance } = step.config;
  const looks = Math.floor(step.timeout / every);
  const work = async (since: number): Promise<Verdict> => {
    for (let look = 1; ; look++) {
      // A canary that nobody watches must be noticed within one look, and not at the step's timeout.
      await flow.act("auditor", "plan a look", ({ now }) => expectBy(flow, step.skill, now + every));
      await flow.wait(every);
      const verdict = await flow.act("auditor", "judge the canary", async ({ now, record, send }) => {
        const comparison = await measure(gauge.source, gauge.cause, { began: canary.began, since, now, cohort });
        const verdict = judge(comparison, { minSample, tolerance, weight: canary.weight, looks });
        record({ type: "note", message: ownWords(`Look ${look} of ${looks}: ${verdict.verdict}. ${verdict.reason}`) });
        await send({ type: "verdict", payload: verdict });
        return verdict;
      });
      if (verdict.verdict !== "inconclusive" || look >= looks) return verdict;
    }
  };
  return timed(flow, {
    step,
    work,
    flaw: ({ verdict }) => (verdict === "pass" ? undefined : ownWords(`the verdict is ${verdict}`)),
  });
}

async function rollBack(flow: Flow, step: DeployStep, rollout: Rollout, reason: Redacted): Promise<Outcome> {
  // Whatever stopped it, another try is better than leaving the canary.
  const work = (): Promise<DeployOutput> =>
    deploy(flow, step, "rollback", rollout).catch((error: unknown) =>
      Promise.reject(new Halt(reasonFor(flow, error), true)),
    );
  try {
    const { warning } = await retried(flow, { step, part: "rollback", work });
    return { state: "rolled_back", reason: warning ? ownWords(`${reason} ${warning}`) : reason };
  } catch (error) {
    const both = `The rollback failed: ${reasonFor(flow, error)}\nIt was needed because: ${reason}`;
    return { state: "failed", reason: ownWords(both), stranded: true };
  }
}
