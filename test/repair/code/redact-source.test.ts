import { randomBytes } from "node:crypto";
import { expect, it } from "vitest";
import { createRedactor } from "../../../lib/redaction/redact.js";
import { redactSource } from "../../../lib/repair/code/redact-source.js";

const redact = createRedactor({ patterns: ["ACME-\\d+"] });
const secret = `hunter${randomBytes(2).toString("hex")}`;

it.each([
  ["a.py", "db_password: str = 'SECRET'"],
  ["a.py", 'x = os.getenv("DB_PASSWORD", "SECRET")'],
  ["a.py", 'x = os.environ.get("DB_PASSWORD") or "SECRET"'],
  ["a.py", 'é = "😀"; connect(user="bob", password="SECRET")'],
  ["a.py", 'secret = (\n    "SECRET"\n)'],
  ["a.py", 'url = "postgres://bob:SECRET@db/x"  # password: SECRET'],
  ["a.ts", 'const password: string = "SECRET";'],
  ["a.js", "const headers = { apiKey: process.env.API_KEY ?? `SECRET` };"],
  ["a.go", 'var password = "SECRET"'],
])("hides the secret in %s: %s", async (file, code) => {
  const hidden = await redactSource(file, code.replaceAll("SECRET", secret), redact);

  expect(hidden).toBe(code.replace("bob:SECRET", "SECRET").replaceAll("SECRET", "[redacted]"));
});

it("leaves code that only handles secrets as it is, to the byte", async () => {
  const code = 'user, passwd = find(realm, host)\r\napi_key = data["api_key"]\r\nnote = """a\u00a0b\r\nc"""\r\n';

  expect(await redactSource("a.py", code, redact)).toBe(code);
});

it("keeps the line numbers around a private key, and applies the operator's patterns", async () => {
  const body = randomBytes(48).toString("base64");
  const edge = (word) => `-----${word} PRIVATE KEY-----`;
  const code = `pem = """${edge("BEGIN")}\n${body}\n${edge("END")}"""\nlast = "ACME-12"`;

  expect((await redactSource("a.py", code, redact)).split("\n")).toEqual([
    'pem = """[redacted]"""',
    "",
    "",
    'last = "[redacted]"',
  ]);
});
