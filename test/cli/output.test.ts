import { expect, it } from "vitest";
import { formatTable } from "../../lib/cli/output.js";

it("aligns a table by the columns that its text takes in a terminal", () => {
  const rows = [
    ["发送邮件", "7"],
    ["Cafe\u0301", "12"],
    ["👩‍💻 bot", "三"],
  ];

  expect(formatTable(["BLOCK", ">FAILED"], rows).split("\n")).toEqual([
    "BLOCK     FAILED",
    "发送邮件       7",
    "Cafe\u0301          12",
    "👩‍💻 bot        三",
  ]);
});
