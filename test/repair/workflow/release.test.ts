import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { signBallot, stsIn } from "../../../lib/repair/approval/proof.js";
import { tick } from "../../../lib/repair/collect/tick.js";
import { HOUR, MINUTE } from "../../../lib/text/duration.js";
import { deployRepair, START, startWorld, statesOf, user, type World } from "../../support/repair.js";

let world: World;
beforeAll(async () => {
  world = await startWorld();
});
afterAll(() => world.close());

const NEW_BUG = "RangeError: Invalid array length\n    at pad (file:///srv/platform/src/pad.js:3:9)";
const deploying = (options = {}) => deployRepair(world, { deploys: true, publishes: false, ...options });

/** Does this at the gate's first wait, and then lets the gate's hour pass. */
function atGate(repair, act) {
  const outcome = {};
  repair.onWait = async () => {
    repair.onWait = async () => repair.clock.set(repair.clock.now() + HOUR);
    outcome.value = await act().catch((error) => error.message);
  };
  return outcome;
}

describe("an approval gate", () => {
  it("denies when its time is up, and its request holds the evidence but nothing that approves", async () => {
    const repair = await deploying({ publishes: true });
    const seen = atGate(repair, async () => ({ gate: await repair.gate(), receipt: await repair.vote("lead") }));

    const run = await repair.execute();

    expect(seen.value.receipt.missing).toEqual(["security"]);
    expect(run).toMatchObject({ state: "failed", reason: "No approval from security within 1 h, which denies it." });
    expect(repair.deploys()).toEqual([]);
    const [request] = await repair.notices();
    expect(request).toMatchObject({
      kind: "approval",
      severity: "info",
      links: [{ url: world.github.pulls[0].html_url }],
    });
    expect(request.facts.map(({ label }) => label)).toEqual(expect.arrayContaining(["Location", "Tests", "Branch"]));
    expect(JSON.stringify(request)).not.toContain(seen.value.gate.id);
  });

  it("refuses a late vote, an outsider, another commit and a claimed identity, and audits them", async () => {
    const repair = await deploying();
    const refusal = (attempt) =>
      attempt.then(
        (answer) => answer.refused,
        ({ message }) => message,
      );
    const seen = atGate(repair, async () => {
      const { id, commit, expiresAt } = await repair.gate();
      const request = { action: "approve", run: repair.run, commit };
      const signed = (decision) =>
        signBallot({ gate: id, commit, decision }, world.sts.signIn(user("lead")), stsIn("us-east-1", repair.host.env));
      const answers = [
        await refusal(repair.vote("intern")),
        await refusal(repair.vote("lead", { commit: "abcdef0" })),
        await refusal(repair.vote("lead", { commit: undefined })),
        await refusal(repair.desk({ ...request, proof: await signed("approve"), caller: user("security") })),
        await refusal(repair.desk({ ...request, proof: await signed("deny") })),
      ];
      repair.clock.set(expiresAt);
      return [...answers, await refusal(repair.vote("lead"))];
    });

    const run = await repair.execute();

    expect(seen.value).toEqual(
      [
        /intern is not in lead or security/,
        /not abcdef0/,
        /Name what you reviewed/,
        /unknown key "caller"/,
        /SignatureDoesNotMatch/,
        /expired/,
      ].map((text) => expect.stringMatching(text)),
    );
    expect(run.reason).toContain("No approval from lead or security");
    expect(
      run.timeline.filter(({ type, message }) => type === "security" && message.startsWith("Refused")),
    ).toHaveLength(4);
  });

  it("does not let one person stand for two groups", async () => {
    const repair = await deploying();
    atGate(repair, async () => [await repair.vote("both"), await repair.vote("both")]);

    expect((await repair.execute()).reason).toContain("No approval");
    expect(repair.deploys()).toEqual([]);
  });

  it("voids the approvals when the branch gets a new commit", async () => {
    const repair = await deploying();
    atGate(repair, async () => {
      for (const name of ["lead", "security"]) await repair.vote(name);
      const { branch, commit } = (await repair.show()).published;
      const as = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
      world.github.git(
        "update-ref",
        `refs/heads/${branch}`,
        world.github.git(...as, "commit-tree", "-p", commit, "-m", "More", `${commit}^{tree}`),
      );
    });

    const run = await repair.execute();

    expect(run).toMatchObject({ state: "failed", reason: expect.stringMatching(/has a new commit.*is void/) });
    expect(repair.deploys()).toEqual([]);
  });

  it("stops at one denial, and a retry must be approved afresh by everyone", async () => {
    const repair = await deploying({ publishes: true });
    atGate(repair, async () => [
      await repair.vote("lead"),
      await repair.vote("security", { decision: "deny", comment: "Not today." }),
    ]);
    expect(await repair.execute()).toMatchObject({ state: "failed", reason: "Denied by security: Not today." });

    atGate(repair, () => repair.vote("security"));
    const retried = await repair.retry();

    expect(retried.reason).toContain("No approval from lead");
    expect(repair.deploys()).toEqual([]);
    expect(world.github.pulls).toHaveLength(1);
  });

  it("stands before any skill, and asks again for each patch", async () => {
    const { badFix, goodFix } = world.repository;
    const repair = await deployRepair(world, {
      replies: [badFix, goodFix],
      steps: { test: { approval: { groups: "lead" } } },
    });
    const subjects = [];
    repair.onWait = async () => void subjects.push([(await repair.vote("lead")).commit, repair.requests.size]);

    expect((await repair.execute()).state).toBe("tested");

    // The checkout and the set-up test come first. Neither runs a model's code.
    expect(subjects.map(([, jobsSoFar]) => jobsSoFar)).toEqual([2, 3]);
    expect(subjects[0][0]).not.toBe(subjects[1][0]);
  });
});

describe("a canary", () => {
  it("is promoted when the cause stops in it", async () => {
    const canary = 'echo "canary $FILE" >> "$LOG"';
    const repair = await deploying({
      steps: { command: { input: { FILE: "$.checkout.location.file" }, config: { canary } } },
    });
    repair.host.env.LOG = repair.log;
    repair.approveAndServe();

    const run = await repair.execute();

    expect(statesOf(run).slice(-4)).toEqual(["tested", "deploying", "deployed", "verified"]);
    expect(run.reason).toContain("0% (0/100) in the canary, 50% (450/900) in the rest");
    expect(repair.deploys()).toEqual(["canary src/stats.js", "promote"]);
  });

  it("is rolled back when it breaks another block, and the next attempt is told why", async () => {
    const repair = await deploying();
    repair.approveAndServe();
    const { onWait } = repair;
    repair.onWait = async () => {
      await onWait();
      await repair.serve("canary", 20, { [NEW_BUG]: 20 }, { block: "PadBlock" });
      await repair.serve("stable", 180, {}, { block: "PadBlock" });
    };

    const run = await repair.execute();
    expect(run).toMatchObject({
      state: "rolled_back",
      reason: expect.stringContaining("Another cause rose: RangeError"),
    });
    expect(repair.deploys()).toEqual(["canary", "rollback"]);

    repair.onWait = async () => repair.clock.set(repair.clock.now() + HOUR);
    await repair.retry();
    expect(repair.model.prompts[1]).toMatch(/failed in production.*RangeError/);
  });

  it("is rolled back, and never promoted, on too little traffic", async () => {
    const repair = await deploying({ steps: { verify: { timeout: "30m" } } });
    repair.approveAndServe(10);

    const run = await repair.execute();

    expect(run).toMatchObject({
      state: "rolled_back",
      reason: expect.stringMatching(/inconclusive. Too few executions: 20 in the canary/),
    });
    expect(repair.deploys()).toEqual(["canary", "rollback"]);
    expect(run.reflection).toMatchObject({ lastGoodStep: "publish", suggestions: [{ step: "verify", timeout: HOUR }] });
  });

  it("is judged by before and after without a cohort column, and says so", async () => {
    const repair = await deploying({ cohorts: false, steps: { command: { config: { weight: 0.5 } } } });
    const { text } = world.repository.bug;
    await repair.serve(null, 1000, { [text]: 400 }, { after: -10 * MINUTE });
    repair.onWait = async () => {
      if (await repair.gate()) for (const name of ["lead", "security"]) await repair.vote(name);
      else await repair.serve(null, 1000, { [text]: 205 });
    };

    expect(await repair.execute()).toMatchObject({
      state: "verified",
      reason: expect.stringContaining("compares before with after"),
    });
  });

  it("is rolled back when its own deploy fails, without a second try", async () => {
    const repair = await deploying({ steps: { command: { config: { canary: 'echo canary >> "$LOG"; exit 3' } } } });
    repair.host.env.LOG = repair.log;
    repair.approveAndServe();

    expect(statesOf(await repair.execute()).slice(-2)).toEqual(["deploying", "rolled_back"]);
    expect(repair.deploys()).toEqual(["canary", "rollback"]);
  });

  it("pages as critical when the rollback fails, whatever the pipeline says of failures and channels", async () => {
    const pipeline = { onFailure: "record", channels: "eng", retries: 1 };
    const repair = await deploying({
      pipeline,
      steps: { command: { config: { rollback: "echo no cluster; exit 1" } } },
    });
    repair.approveAndServe(100, { [world.repository.bug.text]: 50 });

    const run = await repair.execute();

    expect(run).toMatchObject({
      state: "failed",
      reason: expect.stringMatching(/rollback failed.*no cluster.*did not stop/s),
    });
    expect((await repair.notices()).at(-1)).toMatchObject({ severity: "critical", audience: undefined });
    expect(run.timeline.filter(({ part }) => part === "rollback")).toHaveLength(2);
  });

  it("is not started for a bug that the database does not show", async () => {
    const repair = await deploying();
    await repair.queue({ cause: undefined });

    expect(await repair.execute()).toMatchObject({
      state: "tested",
      reason: expect.stringContaining("nothing could verify it"),
    });
  });
});

describe("an execution that dies with its canary live", () => {
  /** Runs until the first wait after the deploy, where the execution stops until it is woken. */
  async function orphan(options = {}) {
    const repair = await deploying(options);
    await repair.services.store.schedule(() => ({ admitted: { [repair.run]: START } }));
    repair.approveAndServe();
    const { onWait } = repair;
    let first: Promise<unknown>;
    const wake = await new Promise((stopped) => {
      repair.onWait = async () => {
        await onWait();
        if (repair.deploys().length === 1) await new Promise((wake) => stopped(wake));
      };
      first = repair.execute();
    });
    repair.onWait = async () => {};
    const collect = async (minutes) => {
      repair.clock.set(repair.clock.now() + minutes * MINUTE);
      return (await tick({ ...repair.services, source: undefined, launch: async () => {} })).started;
    };
    return { repair, collect, wake: () => Promise.all([first, wake()]) };
  }

  it("is rolled back by a new one within an hour of its last sign, and cannot promote if it wakes", async () => {
    const { repair, collect, wake } = await orphan({ steps: { verify: { timeout: "12h" } } });

    expect([await collect(59), await collect(2)]).toEqual([[], [repair.run]]);
    await expect(wake()).rejects.toThrow("taken the run over");
    // The stack has been deployed anew meanwhile, with other scripts.
    repair.services.settings.pipeline.steps[5].config.rollback = "exit 1";
    const run = await repair.execute("second");

    expect(run).toMatchObject({ state: "rolled_back", finished: true });
    expect(repair.deploys()).toEqual(["canary", "rollback"]);
    expect((await repair.notices()).slice(1)).toMatchObject([
      { severity: "warning", summary: expect.stringContaining("stopped making progress at verify") },
      { severity: "warning", summary: "was rolled back" },
    ]);
    expect(await collect(600)).toEqual([]);
  });

  it("pages as critical when the new one never starts", async () => {
    const { repair, collect } = await orphan();

    await collect(61);
    await collect(31);

    expect((await repair.notices()).at(-1)).toMatchObject({
      severity: "critical",
      advice: expect.stringContaining("by hand"),
    });
  });
});
