import { Command } from "commander";
import { describe, expect, it, vi } from "vitest";
import { register } from "../../../lib/cli/commands/repair.js";
import { UsageError } from "../../../lib/input/problems.js";
import { blame } from "../../../lib/repair/code/blame.js";
import { jobBench, plainGit } from "../../support/jobs.js";
import { gitRepository, pythonRepository } from "../../support/repositories.js";

const { keep, folder } = jobBench();
const lines = (name: string, count: number) => Array.from({ length: count }, (_, n) => `${name}_${n} = ${n}`);
const file = (...parts: (string | string[])[]) => `${parts.flat().join("\n")}\n`;

it("agrees with git on every line of a history with renames, a merge and long lines", async () => {
  const [first, second, last] = ['old "näme".py', "lib/mid.py", "src/新 name.py"];
  const body = [...lines("a", 6), `long = "${"x".repeat(300_000)}"`, "author Nobody", "\tfilename x", "", "crlf\r"];
  const repository = keep(gitRepository({ [first]: file(body), "lib/.keep": "", "src/.keep": "" }));
  const { git, commit } = repository;
  git("mv", first, second);
  commit({ [second]: file("top = 1", body) });
  git("switch", "--create", "side");
  commit({ [second]: file("top = 1", body, lines("side", 2)) });
  git("switch", "main");
  git("mv", second, last);
  repository.write({ [last]: file("higher = 0", "top = 1", body.with(3, "changed = 3")) });
  git("commit", "--all", "--message=Move", "--author=Zoë O'Neil <z@example.com>", "--date=2020-02-02T02:02:02+05:30");
  git("merge", "--no-edit", "side");

  const expected = git("-c", "core.quotePath=false", "blame", "-l", "--root", "-n", "-t", last)
    .split("\n")
    .map((row) => /^(\w+) (.+?) +(\d+) \((.+?) +(\d{9,}) /.exec(row)?.slice(1));
  const actual = [];
  for (let line = 1; line <= expected.length; line++) {
    const { commit, originalFile, originalLine, author, time } = await blame(plainGit(repository.path), last, line);
    actual.push([commit, originalFile, String(originalLine), author, String(time / 1000)]);
  }

  expect(actual).toEqual(expected);
  expect(new Set(actual.map(([commit]) => commit)).size).toBe(4);
  expect(new Set(actual.map(([, path]) => path))).toEqual(new Set([first, second, last]));
});

describe("an authorship note", () => {
  /** Who wrote each of the note's four lines, after the file was renamed and two lines were put above them. */
  async function authors(ref: string, ...notes: string[]) {
    const { git, commit, path } = keep(gitRepository({ "my app.py": file(lines("a", 4)) }));
    for (const note of notes) git("notes", `--ref=${ref}`, "append", "--message", note);
    git("mv", "my app.py", "app.py");
    commit({ "app.py": file("x", "y", lines("a", 4)) });
    return Promise.all([3, 4, 5, 6].map(async (line) => (await blame(plainGit(path), "app.py", line)).ai));
  }
  const trace = (contributor, ...ranges) => ({
    version: "0.1.0",
    tool: { name: "editor" },
    files: [{ path: "my app.py", conversations: [{ url: "https://example.com/c/1", contributor, ranges }] }],
  });

  it("from Agent Trace is read as of its commit, and a range's contributor outranks its conversation's", async () => {
    const ranges = [
      { start_line: 1, end_line: 1 },
      { start_line: 2, end_line: 2, contributor: { type: "human" } },
    ];
    const notes = [
      trace({ type: "ai", model_id: "m/1" }, ...ranges),
      trace({ type: "mixed" }, { start_line: 4, end_line: 4 }),
    ];

    const found = await authors("agent-traces", ...notes.map((note) => JSON.stringify(note, null, 2)));

    const common = { source: "agent-trace", tool: "editor", conversation: "https://example.com/c/1" };
    expect(found).toEqual([
      { ...common, contributor: "ai", model: "m/1" },
      undefined,
      undefined,
      { ...common, contributor: "mixed" },
    ]);
  });

  it("from git-ai is read as of its commit", async () => {
    const key = "0123456789abcdef";
    const prompts = { [key]: { agent_id: { tool: "editor", id: "s", model: "m" }, messages: [] } };
    const metadata = JSON.stringify({ schema_version: "authorship/3.0.0", prompts }, null, 2);

    const found = await authors("ai", `other.py\n  ${key} 2\n"my app.py"\n  ${key} 1,3-4\n---\n${metadata}`);

    const ai = { source: "git-ai", contributor: "ai", tool: "editor", model: "m" };
    expect(found).toEqual([ai, undefined, ai, ai]);
  });

  it.each(["ai", "agent-traces"])("that is damaged is ignored, under %s", async (ref) => {
    expect(await authors(ref, '{"files": [\n---\n{')).toEqual(Array(4).fill(undefined));
  });
});

describe("repair blame", () => {
  const repository = keep(pythonRepository());
  async function command(place: string, repo = repository.path) {
    const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
    const program = new Command();
    register(program);
    try {
      await program.parseAsync(["repair", "blame", place, "--repo", repo, "--json"], { from: "user" });
      return JSON.parse(String(write.mock.lastCall?.[0]));
    } finally {
      write.mockRestore();
    }
  }

  it("prints the hash and the impact, however the path is given", async () => {
    const expected = { file: "app/stats.py", commit: repository.git("rev-parse", "HEAD"), impact: { directCount: 1 } };

    expect(await command("./app/stats.py:2")).toMatchObject(expected);
    expect(await command(`${repository.path}/app/stats.py:2:5`)).toMatchObject(expected);
    expect(await command("stats.py:2", `${repository.path}/app`)).toMatchObject(expected);
  });

  it("numbers lines as the working tree has them", async () => {
    const { path, write, read } = keep(pythonRepository());
    write({ "app/stats.py": `import os\n\n\n${read("app/stats.py")}` });

    expect(await command("app/stats.py:5", path)).toMatchObject({
      originalLine: 2,
      impact: { function: { name: "average" } },
    });
    expect((await command("app/stats.py:1", path)).commit).toBe("0".repeat(40));
  });

  it.each([
    ["app/stats.py", /FILE:LINE/],
    ["app/stats.py:0", /from 1/],
    ["app/stats.py:3", /only 2 lines/],
    ["absent.py:1", /no such path/],
  ])("refuses %s", async (place, message) => {
    const refusal = await command(place).catch((error) => error);

    expect(refusal).toBeInstanceOf(UsageError);
    expect(refusal.message).toMatch(message);
  });

  it("says when the folder is no repository", async () => {
    await expect(command("a.py:1", folder())).rejects.toThrow(/not a git repository/);
  });
});
