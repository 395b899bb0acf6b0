import { describe, expect, it } from "vitest";
import { startScriptedModel } from "../../../lib/local/repair/scripted-model.js";
import { fixSettingsSchema } from "../../../lib/repair/model/settings.js";
import { takeTurn } from "../../../lib/repair/model/turn.js";
import { jobBench } from "../../support/jobs.js";
import { hasPytest, hasSandbox, pythonRepository, typescriptRepository } from "../../support/repositories.js";

const { keep, run, environment } = jobBench();

describe.skipIf(!hasSandbox).each([
  { language: "Python", create: pythonRepository, canRun: hasPytest, file: "app/stats.py", broken: "test_average" },
  {
    language: "TypeScript",
    create: typescriptRepository,
    canRun: true,
    file: "src/stats.ts",
    broken: "averages [1, 3]",
  },
])("in a $language repository", ({ create, canRun, file, broken }) => {
  it.skipIf(!canRun)("a first patch fails, the model hears why, and the second ends on a branch", async () => {
    const { path, bug, badFix, goodFix, git, settings } = keep(create());
    const model = keep(await startScriptedModel([badFix, goodFix]));
    const repository = { path };
    const checkout = await run("checkout", { repository, bug });
    const tryOnce = async (failed) => {
      const request = {
        bug,
        checkout,
        models: [model.settings],
        settings: fixSettingsSchema.parse({}),
        tokensLeft: 50_000,
        failed,
        turns: [],
        turnsLeft: 1,
        timeoutMs: 60_000,
      };
      const { proposal } = await takeTurn(request, environment());
      return { proposal, test: await run("test", { base: checkout.base, proposal, settings, dependenciesFrom: path }) };
    };

    const first = await tryOnce([]);
    const second = await tryOnce([{ proposal: first.proposal, reason: first.test.reason }]);
    const { branch } = await run("publish", { repository, bug, checkout, ...second, at: 0 });

    expect(checkout.location).toMatchObject({ file, line: 2, foundBy: "stack", impact: { directCount: 1 } });
    expect(first.test.verdict).toBe("suite_fails");
    expect(first.test.reason).toContain(broken);
    expect(model.prompts[1]).toContain(first.test.reason);
    expect(second.test.runs.map(({ stage, exitCode }) => `${stage} ${exitCode}`)).toEqual([
      "before 1",
      "after 0",
      "suite 0",
    ]);
    expect(git("diff", "--name-only", "main", branch).split("\n")).toEqual([file, goodFix.test.path]);
  });
});
