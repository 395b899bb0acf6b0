import { describe, expect, it } from "vitest";
import { classify } from "../../lib/causes/classify.js";
import { ownWords } from "../../lib/redaction/redacted.js";
import { ignoring, withoutIgnored } from "../../lib/rules/ignore.js";
import { ruleSettingsSchema } from "../../lib/rules/settings.js";
import { statsAt } from "../bench/detection-watch.js";
import { track } from "./stories.js";

const BAD_KEY = ownWords("Error code: 401 - Incorrect API key provided");
const TIMEOUT = ownWords("Request timed out");

function ignored(...ignore: object[]) {
  const found = ignoring(ruleSettingsSchema.parse({ ignore }).ignore, { id: "b1", name: "AITextBlock" });
  return found.of === "some" ? [BAD_KEY, TIMEOUT].filter(found.matches) : found.of;
}

describe("ignore", () => {
  it("takes a whole block by its name or id", () => {
    expect([ignored({ block: "ai*" }), ignored({ block: "b1" }), ignored({ block: "Http*" })]).toEqual([
      "all",
      "all",
      "none",
    ]);
  });

  it("takes failures that match all of one entry", () => {
    const auth = classify(BAD_KEY).class;

    expect(ignored({ class: auth })).toEqual([BAD_KEY]);
    expect(ignored({ class: auth, pattern: "timed out" })).toEqual([]);
    expect(ignored({ class: auth }, { pattern: "TIMED out" })).toEqual([BAD_KEY, TIMEOUT]);
  });

  it("counts as if the ignored failures had never run", () => {
    const block = withoutIgnored(statsAt(track([[1, 10, 0.6]]), 1, true), { minutes: [1], hours: [1] });

    expect(block.minutes[0]).toEqual({ finished: 5, succeeded: 4, failed: 1 });
    expect(block.hours?.[0]).toMatchObject({ total: 5, finished: 5, failed: 1 });
  });
});
