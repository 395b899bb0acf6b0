import { describe, expect, it } from "vitest";
import { classify } from "../../lib/causes/classify.js";
import { describeMessage } from "../../lib/causes/fingerprint.js";
import { createRedactor } from "../../lib/redaction/redact.js";
import { readSamples, scoreRedaction } from "../causes/score.js";

/** Model-written and model-labelled. */
const SAMPLES = readSamples(new URL("../causes/hard-errors.jsonl", import.meta.url));
const redact = createRedactor();

describe("users' data", () => {
  it("goes from many libraries' errors, and their own words stay", () => {
    expect(scoreRedaction(SAMPLES)).toMatchObject({ privateLeft: [], neededLost: [] });
  });

  it("goes from the same errors inside a JSON string", () => {
    const wrapped = SAMPLES.map((sample) => ({ ...sample, text: JSON.stringify({ error: sample.text }) }));
    const { privateLeft, privateCount } = scoreRedaction(wrapped);

    expect(privateLeft.length).toBeLessThan(privateCount / 10);
  });

  it("is removed once and for all", () => {
    const once = SAMPLES.map(({ text }) => redact(text));

    expect(once.map((text) => redact(text))).toEqual(once);
  });

  it.each([
    [
      "litellm.APIError: upstream 500 Messages: `[{'role': 'user', 'content': 'Draft a letter for`\nmodel_group: `chat`",
      "litellm.APIError: upstream 500 Messages: `[redacted]`\nmodel_group: `chat`",
    ],
    ["[parameters: {'body': 'a ] b'}]\n(Background on", "[parameters: [redacted]]\n(Background on"],
    ["DETAIL: Failing row contains (1, (a), b).", "DETAIL: Failing row contains ([redacted])."],
    [
      "UPDATE t SET a = 'It''s me', b = $1 WHERE c = 'x'",
      "UPDATE t SET a = '[redacted]', b = $1 WHERE c = '[redacted]'",
    ],
    ["cannot save User(id=7, name='Ann Lee', role='admin')", "cannot save User(id=7, name='[redacted]', role='admin')"],
    [
      "短信发送失败：手机号13800138000格式不正确，用户：张伟",
      "短信发送失败：手机号[redacted]格式不正确，用户：[redacted]",
    ],
    [
      "failed on {'role': 'user', 'content': 'Error in my tax return?'}",
      "failed on {'role': 'user', 'content': '[redacted]'}",
    ],
    ["cannot save {ID:4 Name:Ann Lee Plan:pro}: disk full", "cannot save {ID:4 Name:[redacted] Plan:pro}: disk full"],
    ["Customer Ann Lee has no card", "Customer [redacted] has no card"],
    ["transfer to GB82 WEST 1234 5698 7654 32 bounced", "transfer to [redacted] bounced"],
  ])("in %j leaves %j", (text, expected) => expect(redact(text)).toBe(expected));

  it.each([
    "Salesforce: INVALID_SESSION_ID: Session expired or invalid",
    "Invalid prompt: your prompt was flagged as potentially violating our usage policy",
    "Input should be a valid string [type=string_type, input_value=None, input_type=NoneType]",
    'invalid input syntax for type uuid: "undefined"',
    '400 {"address":["This field is required."],"content":["can\'t be blank"]}',
    '{"content":[{"type":"text","text":"No repository has that name"}],"isError":true}',
    'Expected a list but got: {"error":"The plan does not include this endpoint"}',
    "INSERT INTO notes (title, body) VALUES ($1, $2) failed",
    "Failed to parse response: Expecting value: line 1 column 1 (char 0)",
    'Traceback (most recent call last):\n  File "a.py", line 3, in ask\n    chat(prompt="Say hello to " + name)\nKeyError: \'id\'',
    "HTTPError(status=503, text='No server is ready for you')",
    "Unsupported params: ['tools']",
    // Names of blocks, and values of labels
    "Prompt: Summarise the ticket",
    "Customer Welcome Mail for trials",
    "Dr Pepper Ltd",
    "User: Import Contacts",
    "Send(channel='Sales Team')",
    "Update orders set status",
    "Acme Holdings",
  ])("is not in %j", (text) => expect(redact(text)).toBe(text));

  it("goes from the end of a message whose middle was cut out", () => {
    const tail = `${"and so on ".repeat(60)}tell Marta the news'}]\n(Background on this error)`.replace("\n", " ");

    const redacted = redact.ends("insert failed [parameters: {'body': 'Dear all, this", tail);

    expect(redacted).not.toContain("Marta");
    expect(redacted).toContain("(Background on this error)");
  });

  it("stays when the switch is off, while secrets still go and the cause is the same", () => {
    const text = "bad row password=hunter2x [type=int_parsing, input_value='Ann Lee', input_type=str]";

    const kept = createRedactor({ userData: false })(text);

    expect(kept).toBe(text.replace("hunter2x", "[redacted]"));
    expect(describeMessage(kept).fingerprint).toBe(describeMessage(redact(text)).fingerprint);
  });

  it("never decides the class", () => {
    expect(classify("Error code: 500 - failed. Messages: `[{'content': 'What is a rate limit?'}]`").class).toBe(
      "upstream",
    );
  });
});
