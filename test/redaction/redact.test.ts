import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createRedactor } from "../../lib/redaction/redact.js";
import {
  ALPHABETS,
  CARRIERS,
  draw,
  recognisableSecrets,
  SECRET_NAMES,
  SYNTAXES,
  seededRandom,
  survivingPart,
  weakPasswords,
} from "./planted-secrets.js";

const redact = createRedactor();
const carriers = Object.values(CARRIERS);

function expectGone(secret, text) {
  const redacted = redact(text);
  if (survivingPart(secret, redacted) || redact(redacted) !== redacted) expect.fail(`${text}\nbecame\n${redacted}`);
}

describe("planted secrets", () => {
  it.each(Object.keys(recognisableSecrets(Math.random)))("removes %s wherever it stands", (kind) => {
    for (let seed = 0; seed < 25; seed++) {
      const { text, secret } = recognisableSecrets(seededRandom(seed))[kind];
      for (const carry of carriers) expectGone(secret, carry(text));
    }
  });

  it.each(Object.entries(SYNTAXES))("removes a weak password written as %s, however that is carried", (_, write) => {
    for (const name of SECRET_NAMES) {
      for (const password of weakPasswords(seededRandom(1))) {
        for (const carry of carriers) expectGone(password, carry(write(name, password)));
      }
    }
  });

  it.each([
    `{"password": "one \\"two\\" zebracorn", "n": 1}`,
    "PASSWORD 'it''s zebracorn'",
    "db:\n  password: one two zebracorn\n  port: 1",
    "Server=a;Password=two zebracorn;Encrypt=true",
    "Pwd={a;zebracorn};Server=a",
    'password="never closed zebracorn',
    "pass\u200bword=zebra\u202ecorn",
    "<password><![CDATA[a<zebracorn]]></password>",
    '<input type="password" name="p" value="zebracorn">',
    "<key>password</key><string>zebracorn</string>",
    "- name: DB_PASSWORD\n  value: zebracorn",
    'Authorization: Digest username="a", response="zebracorn"',
    "cookies={'visitor': 'zebracorn'}",
    "machine a login b password zebracorn",
    "ENV DB_PASSWORD zebracorn",
    "API key 'zebracorn' is invalid",
    "echo zebracorn | docker login --password-stdin",
    "redis://:zebracorn@cache:6379/0",
    "https://a.example/cb?code=zebracorn42&state=1",
    "next=https%253A%252F%252Fa.example%253Ftoken%253Dzebracorn",
    "https://a.example/?a=1\\u0026token=zebracorn",
    "C:\\Users\\Ann zebracorn\\app.py",
    '{"ParameterKey":"AdminPassword","ParameterValue":"zebracorn"}',
    '<property name="orm.connection.password">zebracorn</property>',
    "<name>store.secret.key</name><value>zebracorn</value>",
    '<credentials token="zebracorn">abc</credentials>',
    "Key (api_key)=(zebracorn) already exists.",
    "the password for user ann is zebracorn",
    "unknown command 'AUTH', with args beginning with: 'zebracorn'",
  ])("removes the secret from %j", (text) => expectGone("zebracorn", text));
});

describe("a short token with no name or prefix", () => {
  it.each(Object.entries(ALPHABETS))("is removed whole, 99 times in 100, when drawn from %s", (_, alphabet) => {
    const random = seededRandom(4);
    const tokens = Array.from({ length: 1000 }, () => draw(random, alphabet, 20));

    const missed = tokens.filter((token) => survivingPart(token, redact(`refused ${token} again`)));

    expect(missed.length).toBeLessThan(10);
  });
});

describe("what an engineer needs", () => {
  it.each([
    "max_tokens=4096, prompt_tokens: 12, token_count=5",
    "{'code': 'invalid_api_key', 'type': 'invalid_request_error', 'param': 'api_key'}",
    "Invalid token: expired",
    "Failed to refresh token: HTTP 401",
    `Unexpected token '<', "<html>" is not valid JSON`,
    "missing fields: ['password', 'username']",
    'password authentication failed for user "app" (using password: YES)',
    "OPENAI_API_KEY environment variable is not set",
    '"password": null, "token": "", api_key=None',
    "meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8 us.anthropic.claude-3-5-sonnet-20241022-v2:0 claude-3@20240620",
    "Qwen/QwQ-32B-AWQ MiniMax-M2-230B-A10B Standard_NC24ads_A100_v4",
    "AITextGeneratorBlock Llama3_1Block InvokeModelWithResponseStreamCommand hf_hub_download_url",
    "run-6f1c9a52-3b7e-4d10-8c44-a2e95d7f0b13 1180000000000000123 01HZXK3M9QW7R2T5V8YB4C6D0E",
    "req_011CCueQpBenQtYh5Xj8TPQx, request_id: 5f0c1d7be2a94c6f8d3b17a09e4c2f61",
    "secretArn: arn:aws:secretsmanager:us-east-1:111122223333:secret:prod/db-AbC123",
    "Could not read secret blockwatch/discord:\n\texpected { secret: NAME }",
    "https://registry.example:8443/@scope/pkg git@github.com:acme/repo.git",
    "at getPassword(Auth.java:12)\n    at refreshToken (/app/token.js:10:5)",
    "order 4000000000000001 at 1714564800123",
    "配额已用完 ⚠️ échec",
  ])("keeps %j", (text) => expect(redact(text)).toBe(text));

  it.each([
    ["postgres://app:swordfish@db.example.com:5432/shop", "postgres://[redacted]@db.example.com:5432/shop"],
    ['{"api_key":"swordfish","model":"gpt-4o"}', '{"api_key":"[redacted]","model":"gpt-4o"}'],
    ["GET /v1?token=swordfish&limit=5 gave 401", "GET /v1?token=[redacted]&limit=5 gave 401"],
    ["Authorization: Bearer swordfish was refused", "Authorization: Bearer [redacted] was refused"],
    ["refused (password: one two three) code=E401", "refused (password: [redacted]) code=E401"],
    ["user=ann passphrase=the cat is out status=401", "user=ann passphrase=[redacted] status=401"],
    ["password=open sesame was refused", "password=[redacted] was refused"],
    ["password=swordfish ECONNREFUSED", "password=[redacted] ECONNREFUSED"],
    ["PGPASSWORD=swordfish psql -h db", "PGPASSWORD=[redacted] psql -h db"],
    ["The verification code is 481516", "The verification code is [redacted]"],
    ["cafe\u0301 password:\u00a0swordfish", "café password: [redacted]"],
    ["ann@example.com opened /home/ann/app.py", "[email] opened /home/[user]/app.py"],
    ["\u001b[31mred\u001b[0m\r\nnext\u0000\ud800", "red\nnext\ufffd"],
  ])("takes only the secret out of %j", (text, expected) => expect(redact(text)).toBe(expected));
});

describe("any text", () => {
  const pieces = [
    "password",
    "token",
    "key",
    "Cookie",
    "Bearer ",
    "=",
    ": ",
    " ",
    "\n",
    '"',
    "'",
    "\\",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    "&",
    ";",
    "%3D",
    "@",
    "://",
    "/home/",
    "a.com",
    "sk-",
    "x7Kq2ZpW9",
    "4111",
    "word",
    "[redacted]",
    "\ud83d",
    "\u0000",
  ];
  const texts = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ unit: fc.constantFrom(...pieces), maxLength: 25, size: "max" }),
  );

  it("is redacted once and for all, to well-formed text without NUL", () => {
    const holds = (text) => {
      const once = redact(text);
      return redact(once) === once && once.isWellFormed() && !once.includes("\0");
    };
    fc.assert(fc.property(texts, holds), { seed: 1, numRuns: 5000 });
  });

  it("is cut to the length asked for", () => {
    const holds = (text, length) => redact(text, length).length <= length && redact(text, length).isWellFormed();
    fc.assert(fc.property(texts, fc.nat(40), holds), { seed: 2, numRuns: 1000 });
  });
});

describe("a user's patterns", () => {
  it("are removed too, also from escaped text", () => {
    expect(createRedactor({ patterns: ["ACME \\d+"] })("for ACME 42 at /x?id=ACME%2042")).toBe(
      "for [redacted] at /x?id=[redacted]",
    );
  });

  it("leave the labels alone, and may match nothing", () => {
    expect(createRedactor({ patterns: ["[a-z]{8}", "x*"] })("A abcdefgh B")).toBe("A [redacted] B");
  });
});

describe("a long message", () => {
  const random = seededRandom(3);
  const padding = "lorem ipsum dolor ".repeat(30);
  const planted = [
    ...Object.values(recognisableSecrets(random)),
    ...Object.values(SYNTAXES).map((write) => ({ text: write("password", "swordfish"), secret: "swordfish" })),
    { text: '"password": "correct horse battery staple"', secret: "correct horse battery staple" },
  ];

  it("leaves no part of a secret at either edge, wherever the cut falls", () => {
    for (const { text, secret } of planted) {
      for (let cut = 0; cut <= text.length; cut++) {
        for (const rest of [` ${padding}`, "\nValueError: no"]) {
          const result = redact.ends(`${padding}${text.slice(0, cut)}`, text.slice(cut) + rest);
          if (survivingPart(secret, result)) expect.fail(`${text} cut at ${cut} left ${result}`);
        }
      }
    }
  });

  it("keeps its first line and a traceback's last", () => {
    const result = redact.ends(
      "Traceback (most recent call last):\n  File",
      'line 3, in run\n    go()\nKeyError: "id"\n',
    );

    expect(result).toBe('Traceback (most recent call last): …\nKeyError: "id"\n');
  });

  it("is redacted before it is cut", () => {
    expect(redact(`refused ${draw(random, ALPHABETS.base62, 40)} and more`, 20)).toBe("refused [redacted] …");
  });
});
