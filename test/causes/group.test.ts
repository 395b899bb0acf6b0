import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { describeMessage } from "../../lib/causes/fingerprint.js";
import { causeCollector } from "../../lib/causes/group.js";
import { PROVIDER_ERRORS } from "./provider-errors.js";
import { causesOf, readSamples, score } from "./score.js";

const countCauses = (texts) => new Set(causesOf(texts)).size;
const pythonFrame = (file, name) => `  File "${file}", line 7, in ${name}\n    call()\n`;
const traceback = (frames, last) => `Traceback (most recent call last):\n${frames}${last}`;
const LIBRARY = pythonFrame("/venv/lib/python3.12/site-packages/sdk/client.py", "request");

function collect(texts, weight) {
  const collector = causeCollector();
  for (const text of texts) collector.add(text, weight);
  return collector.finish().causes;
}

describe("grouping", () => {
  it("finds exactly the true causes and classes of many providers' errors", () => {
    expect(score(PROVIDER_ERRORS)).toEqual({ accuracy: 1, falseMerges: 0, classes: 1 });
  });

  it("does the same for errors that quote users' data, or are terse, or not in English", () => {
    const { accuracy, falseMerges, classes } = score(readSamples(new URL("hard-errors.jsonl", import.meta.url)));

    expect(falseMerges).toBe(0);
    expect(Math.min(accuracy, classes)).toBeGreaterThan(0.95);
  });

  it.each([
    ["values of a setting", "Sync stopped: why=cancelled", "Sync stopped: why=forbidden"],
    ["words that touch a number", "订单1234库存不足", "订单5678支付失败"],
    ["outcomes joined to an id", "order_1234_cancelled", "order_5678_refunded"],
    ["statuses joined to a word", "http_429", "http_500"],
    [
      "places of a panic",
      "thread 'main' panicked at src/a.rs:1:2:\nboom",
      "thread 'main' panicked at src/b.rs:9:2:\nboom",
    ],
    [
      "folders of an index file",
      "Error: no\n    at run (/app/a/index.js:1:1)",
      "Error: no\n    at run (/app/b/index.js:1:1)",
    ],
    ["services that refuse", "connect ECONNREFUSED 10.0.0.1:5432", "connect ECONNREFUSED 10.0.0.1:6379"],
    [
      "reasons after a call's data",
      "Error in mail with {'body': 'Hi Ann'}: no sender",
      "Error in mail with {'body': 'Hi Bo'}: too big",
    ],
    ["unique keys", 'E11000 index: a_1 dup key: { nick: "x y" }', 'E11000 index: b_1 dup key: { slug: "x y" }'],
    ["statuses", "Request failed: 401", "Request failed: 429"],
    [
      "statuses before one message",
      "500 The request could not be served right now",
      "503 The request could not be served right now",
    ],
    ["a status and the type of another", "AuthenticationError: Request refused", "RateLimitError: 429 Request refused"],
    ["error codes", '{"error":{"code":"a_b","message":"No"}}', '{"error":{"code":"c_d","message":"No"}}'],
    [
      "numeric codes",
      "Error 1045: the server did not accept the statement it was sent",
      "Error 1062: the server did not accept the statement it was sent",
    ],
    ["SMTP replies", "SMTP 535 refused", "SMTP 550 refused"],
    ["enhanced SMTP statuses", "550 5.1.1 Message rejected", "550 5.7.1 Message rejected"],
    ["redirects", "HTTP 301 from the gateway", "HTTP 307 from the gateway"],
    ["statuses after a request line", "POST /v1/chat -> 500", "POST /v1/chat -> 429"],
    ["exit statuses", "Process exited with status 2", "Process exited with status 139"],
    ["signals", "Worker died, signal=SIGKILL", "Worker died, signal=SIGSEGV"],
    ["close codes", "WebSocket closed with 1006", "WebSocket closed with 1011"],
    ["codes in a driver's tuple", "(1205, 'try again')", "(1213, 'try again')"],
    ["constants with a digit", "ERR_HTTP2_INVALID_SESSION", "ERR_HTTP2_GOAWAY_SESSION"],
    ["missing keys with a digit", "KeyError: 's3_key'", "KeyError: 'line2'"],
    [
      "reasons behind a general message",
      '{"message":"Validation failed","details":"name is required"}',
      '{"message":"Validation failed","details":"date is in the past"}',
    ],
    [
      "codes below a Node trace",
      "Error: no reply\n    at f (/a/b.js:1:1) {\n  code: 'ECONNRESET'\n}",
      "Error: no reply\n    at f (/a/b.js:1:1) {\n  code: 'ENOTFOUND'\n}",
    ],
    [
      "operations that were denied",
      "An error occurred (AccessDenied) when calling the PutObject operation: Access Denied",
      "An error occurred (AccessDenied) when calling the ListBuckets operation: Access Denied",
    ],
    ["vendor codes", "ORA-00942 on insert", "ORA-01017 on insert"],
    ["exception types", "TypeError: bad operand", "ValueError: bad operand"],
    [
      "properties",
      "Cannot read properties of undefined (reading 'map')",
      "Cannot read properties of undefined (reading 'content')",
    ],
    [
      "fields at fault",
      '{"detail":[{"loc":["body","a"],"msg":"Field required"}]}',
      '{"detail":[{"loc":["body","b"],"msg":"Field required"}]}',
    ],
    [
      "callers of a short message",
      "Failed to open the cache: operation not permitted",
      "Failed to bind the port: operation not permitted",
    ],
    [
      "SDKs of a short message",
      "openai.APIConnectionError: Connection error.",
      "anthropic.APIConnectionError: Connection error.",
    ],
  ])("keeps apart different %s", (_, ...texts) => expect(countCauses(texts)).toBe(2));

  it.each([
    ["a name that a user gave", "Node 'Get Leads' has no output", "Node 'Daten holen' has no output"],
    ["the tenant", "sync tenant acme: disk full", "sync tenant globex: disk full"],
    ["an id that only one report has", "Upload was refused (Trace ID: 7f3a)", "Upload was refused"],
    ["the method of a Go request", 'Get "http://a/b": unexpected EOF', 'Post "http://c/d": unexpected EOF'],
    ["a code that only one client adds", "deadlock detected", "ERROR: deadlock detected (SQLSTATE 40P01)"],
    ["the file of a system error", "[Errno 5] Input/output error", "OSError: [Errno 5] Input/output error: '/a/b'"],
    ["a caller's words", "'int' object is not iterable", "Error in step plan: 'int' object is not iterable"],
    ["one more caller", "RPC error -32000: no reply came", "Failed to list tools: RPC error -32000: no reply came"],
    ["a logger's prefix", "No reply came", "ERROR:app.worker:No reply came"],
    ["a type in mid-sentence", "PoolError: No reply", "Retrying in 4 s as it raised PoolError: No reply"],
    ["where the type stands", "NoMethodError: undefined method", "undefined method (NoMethodError)"],
    ["the shape of an apostrophe", "That isn't supported", "That isn’t supported"],
    [
      "how closely a parameter is named",
      '{"error":{"message":"No reply to the tool call","param":"messages"}}',
      '{"error":{"message":"No reply to the tool call","param":"messages.[7].role"}}',
    ],
    ["a body printed as its type and message", "busy_error: Busy", '{"error":{"type":"busy_error","message":"Busy"}}'],
  ])("does not split a cause by %s", (_, ...texts) => expect(countCauses(texts)).toBe(1));

  it("counts every repeat of a message, however many others come between", () => {
    const texts = Array.from({ length: 3000 }, (_, at) => (at % 2 ? "disk full" : `job ${9000 - at} stalled`));

    expect(collect(texts).map(({ count }) => count)).toEqual([1500, 1500]);
  });

  it("keeps names in code apart, however many there are", () => {
    const names = ["map", "content", "length", "id", "data", "text"];

    expect(countCauses(names.map((name) => `Cannot read properties of null (reading '${name}')`))).toBe(6);
  });

  it("does not join two statuses through a message that has none", () => {
    expect(countCauses(["500 Try later", "503 Try later", "Try later"])).toBe(3);
  });

  it("never takes a word for a name because others fill its place", () => {
    expect(countCauses(["seats", "budget", "storage", "members"].map((word) => `team ${word} exceeded`))).toBe(4);
  });

  it("gives a message the same fingerprint in any batch as alone", () => {
    const collector = causeCollector();

    for (const { text } of PROVIDER_ERRORS) expect(collector.add(text)).toBe(describeMessage(text).fingerprint);
  });

  it("learns from the batch that a prefix is a wrapper", () => {
    const message = "the index is being rebuilt and accepts no writes for now";

    expect(countCauses([message, `Nightly import: ${message}`])).toBe(1);
  });

  it("gives the same causes, examples included, in any order", () => {
    const texts = PROVIDER_ERRORS.map(({ text }) => text);
    const expected = collect(texts);
    const orders = fc.shuffledSubarray(texts, { minLength: texts.length });

    fc.assert(
      fc.property(orders, (order) => void expect(collect(order)).toEqual(expected)),
      { seed: 1, numRuns: 10 },
    );
  });

  it("lists the most common first, with weights added up and rounded", () => {
    const causes = collect(["disk full", "job 1 stalled", "job 2 stalled"], 2.4);

    expect(causes.map(({ pattern, count }) => [pattern, count])).toEqual([
      ["job <n> stalled", 5],
      ["disk full", 2],
    ]);
  });

  it("names a merged cause as it does its fullest message alone", () => {
    const full = "Error code: 429 - {'error': {'message': 'Slow down a little', 'code': 'slow_down'}}";

    expect(collect(["Slow down a little", "429 Slow down a little", full])[0].fingerprint).toBe(
      describeMessage(full).fingerprint,
    );
  });
});

describe("stack traces", () => {
  it("count a provider's refusal once, wherever its SDK was called", () => {
    const from = (file) =>
      traceback(pythonFrame(file, "run") + LIBRARY, "sdk.RateLimitError: Error code: 429 - slow down");

    expect(countCauses([from("/app/a.py"), from("/app/b.py")])).toBe(1);
  });

  it("count a library's complaint once for each caller", () => {
    const from = (file) => traceback(pythonFrame(file, "run") + LIBRARY, "TypeError: expected str");

    expect(countCauses([from("/app/a.py"), from("/app/b.py")])).toBe(2);
  });

  it("group in Node by function, not by install path or line", () => {
    const at = (name, place) => `TypeError: x is not iterable\n    at ${name} (${place})`;

    expect(countCauses([at("merge", "/app/rows.js:4:1"), at("async Rows.merge", "C:\\srv\\rows.js:90:12")])).toBe(1);
    expect(countCauses([at("merge", "/app/rows.js:4:1"), at("split", "/app/rows.js:4:1")])).toBe(2);
  });

  it("keep the exception and the application's frames in a long example", () => {
    const text = traceback(
      LIBRARY.repeat(40) + pythonFrame("/app/llm.py", "parse") + LIBRARY.repeat(40),
      "KeyError: 'id'",
    );

    const { example, pattern } = describeMessage(text);

    expect(pattern).toBe("KeyError: 'id' (in llm.py:parse)");
    expect(example).toContain(pythonFrame("/app/llm.py", "parse"));
    expect(example).toMatch(/KeyError: 'id'$/);
    expect(example.length).toBeLessThanOrEqual(1500);
  });
});

describe("a message's description", () => {
  it.each([
    ["no message", "no message"],
    ["", "no message"],
    ['400 {"error":{"type":"bad_input","message":"Row 12 is empty"}}', "400 Row <n> is empty [bad_input]"],
    ["<html><head><title>502 Bad Gateway</title></head><body>nginx</body></html>", "502 Bad Gateway"],
    ["Task 6f1c9a52-3b7e-4d10-8c44-a2e95d7f0b13 took 3.5 s on db.internal", "Task <id> took <n> on <host>"],
    [
      "java.lang.RuntimeException: java.io.IOException: disk full\n\tat a.B.run(B.java:1)\nCaused by: java.io.IOException: disk full\n\tat a.C.save(C.java:9)\n\t... 3 more",
      "IOException: disk full (in C.java:save)",
    ],
    ["cannot open <b>orders</b> in /var/lib/shop", "cannot open <b>orders</b> in <path>"],
  ])("shows %j as %j", (text, pattern) => expect(describeMessage(text).pattern).toBe(pattern));

  it("has a fingerprint that changes only with its version", () => {
    expect(describeMessage("429 Slow down for 20s").fingerprint).toBe("v1-c3388dd09604");
  });

  it("is one short line of well-formed text, whatever the message", () => {
    const holds = (text) => {
      const { pattern, example } = describeMessage(text);
      return /^.{1,300}$/.test(pattern) && pattern.isWellFormed() && example.length <= 1500 && example.isWellFormed();
    };

    fc.assert(fc.property(fc.string({ unit: "grapheme", maxLength: 1500, size: "max" }), holds), {
      seed: 1,
      numRuns: 100,
    });
  });
});
