import { expect, it } from "vitest";
import { locate } from "../../../lib/repair/code/locate.js";
import { outlinesOf } from "../../../lib/repair/code/outline.js";
import { openTree } from "../../../lib/repair/code/tree.js";
import { jobBench, plainGit } from "../../support/jobs.js";
import { gitRepository } from "../../support/repositories.js";

const { path, commit } = jobBench().keep(
  gitRepository({
    "backend/shop/util.py": "import os\n\ndef load(row):\n    name = row['name']\n    return row['id']\n",
    "backend/mail/util.py":
      "def send(to):\n    # Invalid recipient address for the message\n    raise ValueError(f'Invalid recipient address {to} for the message')\n",
    "backend/blocks/weather.py":
      "class WeatherBlock:\n    def __init__(self):\n        super().__init__(id='b-123')\n\n    def run(self, data):\n        city = data.city\n        return city['wind']\n",
    "backend/costs.py": "COSTS = {'b-123': 1}\n",
    "web/src/cart.ts": "type A = 1;\n\nexport function total(a: A) {\n  return a;\n}\n",
    "java/com/acme/Main.java": "class Main {\n  void go() {\n    throw x;\n  }\n}\n",
    "tests/test_mail.py": "assert 'Invalid recipient address bob for the message'\n",
    "web/src/invoice.ts":
      "export const VAT = 1;\n\n\nexport function roundInvoiceTotals(lines) {\n  return lines;\n}\n",
    "web/src/no-late-fees.ts": "export default 1;\n",
    "web/bundle.js": "// This file is generated.\nfunction roundInvoiceTotals(invoice) { return invoice.totals; }\n",
    "examples/invoice-totals.js": "roundInvoiceTotals(invoice); // rounds the totals of an invoice\n",
    "backend/shop/invoice.py": "def totals(invoice):\n    pass\n",
    "README.md": "Invalid recipient address bob for the message\n",
  }),
);
const python = (...frames: string[]) => `Traceback (most recent call last):\n${frames.join("\n")}\nKeyError: 'id'`;
const frame = (file: string, line: number, name: string, source = "pass") =>
  `  File "${file}", line ${line}, in ${name}\n    ${source}`;

async function rank(text: string, block?: { id: string; name: string }, directory?: string) {
  const tree = await openTree(plainGit(path), "HEAD");
  const candidates = await locate(tree, outlinesOf(tree), { title: "It fails", text, block }, directory);
  return candidates.map(({ file, line, foundBy }) => `${file}:${line} ${foundBy}`);
}
const find = async (...report) => (await rank(...report))[0];

it.each([
  [
    "under a library's frame",
    python(frame("/app/shop/util.py", 5, "load"), frame("/v/site-packages/x/util.py", 1, "send")),
    "backend/shop/util.py:5",
  ],
  ["on Windows", python(frame("C:\\app\\shop\\util.py", 4, "load")), "backend/shop/util.py:4"],
  ["installed as a package", python(frame("/v/site-packages/shop/util.py", 4, "load")), "backend/shop/util.py:4"],
  [
    "with only its function to tell two files apart",
    python(frame("/app/util.py", 3, "send")),
    "backend/mail/util.py:3",
  ],
  [
    "whose line has moved",
    python(frame("/app/shop/util.py", 40, "load", "return row['id']")),
    "backend/shop/util.py:5",
  ],
  [
    "compiled from TypeScript",
    "TypeError: x\n    at total (/app/dist/cart.js:1:9)\n    at node:internal/x:1:1",
    "web/src/cart.ts:3",
  ],
  ["from Java", "java.lang.NullPointerException\n\tat com.acme.Main.go(Main.java:3)", "java/com/acme/Main.java:3"],
])("maps a frame %s", async (_, text, place) => {
  expect(await find(text)).toBe(`${place} stack`);
});

it("finds the string behind a message with values in it, not a comment, a test or a document", async () => {
  expect(await find("ValueError: Invalid recipient address bob for the message")).toBe(
    "backend/mail/util.py:3 message",
  );
});

it("finds a block by its id or its name, and in it the key that the error quotes", async () => {
  expect(await find("KeyError: 'wind'", { id: "b-123", name: "Renamed" })).toBe("backend/blocks/weather.py:7 block");
  expect(await find("Boom", { id: "unknown", name: "WeatherBlock" })).toBe("backend/blocks/weather.py:5 block");
});

it("follows an issue's mention of a line or a function", async () => {
  expect(await find("See https://example.com/o/r/blob/main/web/src/cart.ts#L4")).toBe("web/src/cart.ts:4 message");
  expect(await find("Calling `load` with no id blows up")).toBe("backend/shop/util.py:3 message");
});

it("finds a file that is named without its extension", async () => {
  expect(await find("The invoice breaks with no-late-fees on")).toMatch(/^(web.src.no-late-fees.ts)/);
});

it("matches prose to the words in names, and prefers source to an example or a build's output", async () => {
  expect(await find("Invoices are rounded to the wrong total")).toBe("web/src/invoice.ts:4 message");
});

it("prefers the part of a monorepo that is tested", async () => {
  expect(await find("Invoices are rounded to the wrong total", undefined, "backend")).toMatch(/^backend.shop.invoice/);
});

it("learns a file's words from the commits that changed it", async () => {
  commit({ "backend/costs.py": "COSTS = {'b-123': 2}\n" }, "Charge more credits");

  expect(await find("I was charged too many credits")).toMatch(/^backend.costs.py/);
});

it.each([
  "Something is wrong",
  python(frame("/v/site-packages/requests/util.py", 3, "load")),
  python(frame("/elsewhere/util.py", 3, "unknown")),
])("claims no frame in %j, and still gives every source file and no test", async (text) => {
  const ranked = await rank(text);

  expect(ranked).toHaveLength(11);
  expect(ranked.join()).not.toMatch(/stack|tests|README/);
});
