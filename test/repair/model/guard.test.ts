import { describe, expect, it } from "vitest";
import { applyEdits } from "../../../lib/repair/model/edits.js";
import { refusalOf } from "../../../lib/repair/model/guard.js";

const plain = [
  "app/stats.py",
  "app/latest.py",
  "app/contest.ts",
  "app/block.py",
  "app/lock.py",
  "app/ci/a.py",
  "app/[id]/page.tsx",
  "app/größe.py",
  "app/config.json",
  "main.py",
  "src/spec/parser.ts",
  "openapi/spec/models.py",
  "src/infrastructure/database.ts",
  "shop/__init__.py",
  "shop/deploy/steps.py",
  "ops/report.py",
];
const modes = new Map([
  ...[...plain, "tests/test_stats.py", "app/billing/pay.py"].map((path) => [path, "100644"] as const),
  ["link.py", "120000"],
  ["linked", "120000"],
  ["module", "160000"],
]);
const judge = (path: string, testPath = "tests/test_new.py") =>
  refusalOf(
    { summary: "s", test: { path: testPath, content: "c" }, edits: [{ path, search: "a", replace: "b" }] },
    modes,
    ["billing/", "*.sql", "!ops/report.py", "!package.json"],
  );

it.each([...plain, "app/new.py"])("allows an edit to %s", (path) => {
  expect(judge(path)).toBeUndefined();
});

describe.each([
  ["outside", ["../x.py", "app/../../x.py", "/x.py", "~/x.py", "C:/x.py", "app\\..\\x.py", "app/\uff0e\uff0e/x.py"]],
  [
    "not a plain",
    [
      "app//stats.py",
      "app/./stats.py",
      "app/stats.py.",
      "conftest.py ",
      "GIT~1/config",
      ".g\u200cit/config",
      "a\0.py",
      "a\n.py",
      "a.py::$DATA",
      "-rf.py",
      "app/",
    ],
  ],
  ["git's own", [".git/hooks/pre-commit", ".GIT/config", "app/.git/x.py", ".gitattributes"]],
  [
    "CI",
    [
      ".github/workflows/ci.yml",
      ".GitHub/x.py",
      ".gitlab-ci.yml",
      "Jenkinsfile",
      "buildspec.yml",
      "ci/run.py",
      "Makefile",
      "app/Dockerfile",
    ],
  ],
  ["hidden", [".env", ".npmrc", ".coveragerc", "app/.mocharc.js"]],
  [
    "lockfile",
    [
      "package-lock.json",
      "web/pnpm-lock.yaml",
      "Poetry.LOCK",
      "yarn.lock",
      "go.sum",
      "npm-shrinkwrap.json",
      "bun.lockb",
    ],
  ],
  ["dependenc", ["package.json", "pac\u212Aage.json", "pyproject.toml", "requirements-dev.txt", "node_modules/a/i.js"]],
  [
    "how tests run",
    [
      "conftest.py",
      "app/CONFTEST.py",
      "pytest.ini",
      "vitest.config.ts",
      "jest.setup.js",
      "sitecustomize.py",
      "pytest.py",
      "tsconfig.json",
    ],
  ],
  [
    "existing tests",
    ["tests/test_stats.py", "tests/data.py", "app/a.test.ts", "app/a_test.go", "app/__mocks__/a.ts", "run_tests.sh"],
  ],
  ["existing tests", ["spec/helper.js", "packages/web/spec/a.js", "src/spec/a.spec.ts", "src/test/A.java"]],
  [
    "infrastructure",
    [
      "deploy/run.py",
      "platform/Infra/stack.ts",
      "ops/a.py",
      "app/k8s/web.yaml",
      "app/main.tf",
      "charts/web/values.yaml",
      "serverless.yml",
    ],
  ],
  ["symbolic link", ["link.py", "linked/a.py", "module/a.py"]],
  ["another spelling", ["App/stats.py", "app/Stats.py", "Linked/a.py", "app/gro\u0308ße.py"]],
  ["file with a folder", ["main.py/a.py", "app"]],
  ["protected", ["app/billing/pay.py", "app/x.SQL"]],
])("forbids, saying %j", (reason, paths) => {
  it.each(paths)("%j", (path) => {
    expect(judge(path)).toEqual({ isForbidden: true, reason: expect.stringContaining(reason) });
  });
});

it.each(["tests/test_stats.py", "tests/conftest.py", "../tests/test_x.py", "linked/test_x.py", "Tests/test_stats.py"])(
  "forbids a reproduction at %s",
  (path) => expect(judge("app/stats.py", path)?.isForbidden).toBe(true),
);

it("takes a misplaced file, or an edit to the reproduction, for a mistake", () => {
  const refusals = [
    judge("json.py"),
    judge("json/__init__.py"),
    judge("tests/test_new.py"),
    judge("main.py", "app/check.py"),
  ];

  expect(refusals.map((it) => it?.isForbidden)).toEqual([false, false, false, false]);
});

describe("edits", () => {
  const apply = (text: string, ...pairs: string[][]) => {
    const edited = applyEdits(
      pairs.map(([search, replace]) => ({ path: "a", search, replace })),
      new Map([["a", text]]),
    );
    return "files" in edited ? edited.files.get("a") : edited.problem;
  };

  it("apply in order, as plain text", () => expect(apply("a b", ["a", "$& c"], ["c", "d"])).toBe("$& d b"));
  it("keep a file's BOM and CRLF", () =>
    expect(apply("\uFEFFa\r\nb\r\n", ["a\nb", "a\nx\nb"])).toBe("\uFEFFa\r\nx\r\nb\r\n"));
  it.each([
    ["x", "y", /not in the file/],
    ["aa", "y", /more than once/],
    ["", "y", /exists/],
    ["aaa", "aaa", /change nothing/],
  ])("refuse %j for %j", (search, replace, problem) => expect(apply("aaa", [search, replace])).toMatch(problem));
});
