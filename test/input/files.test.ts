import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readTextFile } from "../../lib/input/files.js";
import { scratchFolder } from "../support/scratch.js";

function read(bytes) {
  const path = join(scratchFolder(), "saved.txt");
  writeFileSync(path, bytes);
  return readTextFile(path, 2 ** 20);
}

const plainLines = "Error: connection refused\n".repeat(20_000);

describe("a text file", () => {
  it.each([
    ["nothing", ""],
    ["a replacement character", "Cannot parse \uFFFD here\n"],
    ["several scripts and emoji", "Größe 超时 Привет 😀\n"],
    ["terminal colours", "\u001B[31mfailed\u001B[0m\n"],
    ["text that looks like another encoding's escapes", "a+AGE-b ~{<:Ky2;S{#,~}\n"],
  ])("keeps %s in UTF-8", (_, text) => {
    expect(read(text)).toBe(text);
    expect(read(`\uFEFF${text}`)).toBe(text);
  });

  it("is read as UTF-8 when it was cut inside a character", () => {
    expect(read(Buffer.from("Größe 超时").subarray(0, -1))).toBe("Größe 超\uFFFD");
  });

  it("has Windows-1252's quotes and euro sign", () => {
    expect(read(Buffer.from("cost: \x93\x805\x94\n", "latin1"))).toBe("cost: “€5”\n");
  });

  it.each(["utf8", "latin1"])("is read whole when the only accent in %s comes late", (encoding) => {
    expect(read(Buffer.from(`${plainLines}Café\n`, encoding)).slice(plainLines.length)).toBe("Café\n");
  });
});
