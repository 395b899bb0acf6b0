import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { parseConfig } from "../../../lib/config/config.js";
import { checkPipeline, loadPipeline } from "../../../lib/config/load-pipeline.js";
import { parseInput } from "../../../lib/input/problems.js";
import { pipelineGraph, toMermaid } from "../../../lib/repair/pipeline/graph.js";
import { pipelineSchema, versionId } from "../../../lib/repair/pipeline/pipeline.js";
import { withSuggestions } from "../../../lib/repair/pipeline/suggest.js";

const UNTIL_PUBLISHED = ["collect", "locate", "fix", "test", "publish"];
const DEPLOYING = [...UNTIL_PUBLISHED, "command", "verify"];
const command = { approval: { groups: ["lead", "security"] }, config: { canary: "a", promote: "b", rollback: "c" } };

function pipeline(skills, changes = {}, top = {}) {
  const steps = skills.map((skill) => ({ skill, ...(skill === "command" && command), ...changes[skill] }));
  return parseInput(pipelineSchema, { name: "default", version: 1, steps, ...top }, "pipeline");
}

describe("a pipeline file", () => {
  it.each([
    [
      UNTIL_PUBLISHED,
      { locate: { input: { bug: "$.patch" } } },
      /steps\[1\].input.bug: nothing produces \$.patch by then; the names there are run, bug/,
    ],
    [UNTIL_PUBLISHED, { test: { input: { FILE: "$.checkout.location.flie" } } }, /the names there are file, line/],
    [UNTIL_PUBLISHED, { test: { input: { ALL: "$..path" } } }, /cannot be checked/],
    [UNTIL_PUBLISHED, { test: { input: { X: "$.constructor" } } }, /nothing produces/],
    [UNTIL_PUBLISHED, { fix: { input: { bug: "bug" } } }, /expected a JSONPath/],
    [UNTIL_PUBLISHED, { fix: { input: { bug: "$.checkout" } } }, /expected a value like \$.bug/],
    [UNTIL_PUBLISHED, { fix: { output: { bug: "$" } } }, /an earlier step produces this name/],
    [UNTIL_PUBLISHED, { fix: { timeout: "1h" } }, /steps\[2\].timeout/],
    [["collect", "locate", "fix", "publish"], {}, /expected collect, locate, fix, test and publish/],
    [[...UNTIL_PUBLISHED, "command"], {}, /and verify/],
    [DEPLOYING, { command: { approval: undefined } }, /approval: is required before a deploy/],
    [DEPLOYING, { command: { approval: { groups: [] } } }, /approval.groups/],
    [DEPLOYING, { command: { input: { fix: "$.checkout.base" } } }, /takes VARIABLES in capitals/],
    [DEPLOYING, { verify: { config: { every: "2h" } } }, /at most the step's timeout/],
  ])("is refused, with the place and the reason: %j %j", (skills, changes, reason) => {
    expect(() => pipeline(skills, changes)).toThrow(reason);
  });

  it("is refused when the config lacks what it names, or would weaken a gate", () => {
    const repair = {
      models: { provider: "bedrock", model: "m" },
      concurrency: 2,
      approvers: { lead: "arn:aws:iam::111122223333:role/Ops" },
    };

    expect(() => checkPipeline(pipeline(DEPLOYING, {}, { channels: "eng" }), parseConfig({ repair }))).toThrow(
      /channel eng.*lead lists a role.*group security.*concurrency to 1/s,
    );
  });

  it("has a version id that follows its meaning, and not its spelling", () => {
    const id = (changes) => versionId(pipeline(UNTIL_PUBLISHED, { test: changes }));

    expect(id({ timeout: "1h", config: { env: { A: "1", B: "2" } } })).toBe(
      id({ config: { env: { B: "2", A: "1" } }, timeout: "60m" }),
    );
    expect(id({})).toBe(versionId(loadPipeline(undefined).pipeline));
    expect(id({})).not.toBe(id({ timeout: "21m" }));
  });
});

describe("the graph", () => {
  it("ends at the pull request by default", () => {
    expect(pipelineGraph(loadPipeline(undefined).pipeline).summary).toEqual({
      skills: 5,
      gates: 0,
      deploys: false,
      endsAt: "pull_request",
    });
  });

  it("reaches a deploy only through its gate, and rolls back from there on", () => {
    const graph = pipelineGraph(pipeline(DEPLOYING));
    const into = (id) => graph.edges.filter(({ to }) => to === id).map(({ from }) => from);

    expect(into("command")).toEqual(["command-gate"]);
    expect(into("rollback")).toEqual(["command", "verify", "promote"]);
    expect(graph.nodes.map(({ id }) => id)).toEqual(
      expect.arrayContaining(graph.edges.flatMap(({ from, to }) => [from, to])),
    );
    expect(toMermaid(graph)).toContain('command_gate{{"approval: lead and security (1 h)"}}');
  });
});

describe("a suggestion", () => {
  const text = `name: ours
version: 1
steps:
- skill: collect
- {skill: locate}
- skill: fix   # the model
- {skill: test,   timeout: 20m}   # slow
- skill: publish
  approval:
    groups: [lead]
`;
  const suggest = (step, minutes, gate = false) =>
    withSuggestions({ file: "repair.yaml", text, pipeline: pipelineSchema.parse(parse(text)) }, [
      { step, gate, timeout: minutes * 60_000 },
    ]);

  it.each([
    [
      ["test", 40],
      ["-- {skill: test,   timeout: 20m}   # slow", "+- {skill: test,   timeout: 40m}   # slow"],
    ],
    [
      ["locate", 30],
      ["-- {skill: locate}", "+- {timeout: 30m, skill: locate}"],
    ],
    [["fix", 10], ["+  timeout: 10m"]],
    [["publish", 120, true], ["+    timeout: 2h"]],
  ])("for %j changes that timeout, and nothing else", (suggestion, lines) => {
    const changed = suggest(...suggestion);

    expect(changed.diff.match(/^[+-].*/gm).slice(2)).toEqual(lines);
    expect(pipelineSchema.safeParse(parse(changed.text)).success).toBe(true);
  });

  it("is dropped once the file allows as long", () => {
    expect(suggest("test", 20)).toEqual({ text, diff: "" });
  });
});
