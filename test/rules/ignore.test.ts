import { describe, expect, it } from "vitest";
import { onSchedule, story, together } from "./stories.js";

const BAD_KEY = "Error code: 401 - Incorrect API key provided";
const failing = (error: string, customer: string) =>
  story([[10, 10, 1, { error, labels: { customer } }]], undefined, "AITextBlock");
const table = together(failing(BAD_KEY, "acme"), failing("Request timed out", "globex"));

describe("ignore", () => {
  it.each([
    [[{ block: "ai*" }], []],
    [[{ block: "Http*" }], ["auth", "timeout"]],
    [[{ class: "auth" }], ["timeout"]],
    [[{ class: "auth", pattern: "timed out" }], ["auth", "timeout"]],
    [[{ class: "auth" }, { pattern: "TIMED out" }], []],
    [[{ labels: { customer: "glob*" } }], ["auth"]],
    [[{ labels: { model: "*" } }], ["auth", "timeout"]],
  ])("%j leaves the causes %j", async (ignore, classes) => {
    const episodes = await onSchedule(table, 10, { rules: { ignore } });

    expect(episodes.flatMap(({ messages }) => messages[0].causes.map((cause) => cause.class)).sort()).toEqual(classes);
  });

  it("counts as if the ignored failures had never run, and says how many there were", async () => {
    const [{ summary, messages }] = await onSchedule(table, 10, { rules: { ignore: [{ class: "auth" }] } });

    expect(summary).toBe("100% failed (100/100)");
    expect(messages[0].facts).toContainEqual({ label: "Ignored", value: "100 failures" });
  });
});
