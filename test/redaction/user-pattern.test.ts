import { describe, expect, it } from "vitest";
import { createRedactor } from "../../lib/redaction/redact.js";
import { compileUserPattern } from "../../lib/redaction/user-pattern.js";

const SENTENCE = "The upstream service answered with something that nobody here expected to see today";

describe("a user's pattern", () => {
  it("may use lookarounds and backreferences", () => {
    expect(compileUserPattern(String.raw`(?<=id )(\w)\1(?!x)`).findAll("id aax id bb")).toEqual([[10, 12]]);
    expect(compileUserPattern("^(?!.*retry).*QUOTA", "i").test("Over quota")).toBe(true);
    expect(compileUserPattern("^(?!.*retry).*QUOTA", "i").test("Over quota, retry")).toBe(false);
  });

  it("gives no answer where it is too slow, and still answers elsewhere", () => {
    const pattern = compileUserPattern(String.raw`^(\w+\s?)+quota$`, "i");

    expect(pattern.test(SENTENCE)).toBeUndefined();
    expect(pattern.test("over quota")).toBe(true);
  });

  it("does not add up to a hang over many texts, even if it is compiled again for each", () => {
    const test = (text) => compileUserPattern(String.raw`^(\w+\s?)+limit$`).test(text);

    const answers = new Set(Array.from({ length: 20_000 }, (_, n) => test(`${SENTENCE} ${n}`)));

    expect([...answers]).toEqual([undefined]);
    expect(test("rate limit")).toBe(true);
  });

  it("is never restricted while it is fast", () => {
    const pattern = compileUserPattern(String.raw`(nobody|no one) \w+`);

    expect(Array.from({ length: 3000 }, () => pattern.test(SENTENCE)).every(Boolean)).toBe(true);
  });

  it("hides the whole text if it is too slow to redact it, and is named by its position", () => {
    const redact = createRedactor({ patterns: ["unrelated", String.raw`^(\w+\s?)+!|ACME\d+`] });

    const redacted = redact(`${SENTENCE} ACME4711`);

    expect(redacted).toMatch(/^\[redacted\] redact\.patterns\[1\] is too slow/);
    expect(redacted).not.toContain("ACME");
    expect(redact("see ACME4711")).toBe("see [redacted]");
  });
});
