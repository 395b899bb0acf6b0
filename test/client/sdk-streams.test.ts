// Vitest fails the run on any unhandled rejection, so each test also shows that the host would have lived.
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { streamText } from "ai";
import OpenAI from "openai";
import { afterAll, describe, expect, it, vi } from "vitest";
import { guardReply, runChain } from "../../lib/client/index.js";
import { recordingReporter } from "../support/reporter.js";
import { REPLY, startProvider } from "./provider-server.js";

const provider = await startProvider();
afterAll(() => provider.close());

const connection = { apiKey: "none", baseURL: `${provider.url}/v1`, maxRetries: 0 };
const [openai, vercel] = [new OpenAI(connection), createOpenAI(connection)];
const anthropic = new Anthropic({ ...connection, baseURL: provider.url });
const messages = [{ role: "user", content: "Tell a story" }];
const quiet = { messages, maxRetries: 0, onError: () => {} };

const CALLS = {
  "streamText on chat": (model) => streamText({ ...quiet, model: vercel.chat(model) }),
  "streamText on responses": (model) => streamText({ ...quiet, model: vercel.responses(model) }),
  "chat.completions.create": (model) => openai.chat.completions.create({ model, messages, stream: true }),
  "chat.completions.stream": (model) => openai.chat.completions.stream({ model, messages }),
  "responses.create": (model) => openai.responses.create({ model, input: messages, stream: true }),
  "responses.stream": (model) => openai.responses.stream({ model, input: messages }),
  "messages.create": (model) => anthropic.messages.create({ model, messages, max_tokens: 9, stream: true }),
  "messages.stream": (model) => anthropic.messages.stream({ model, messages, max_tokens: 9 }),
};

/** As an application reads each of them. */
async function readText(stream) {
  let text = "";
  for await (const event of stream.textStream ?? stream) {
    const part = event.choices?.[0].delta.content ?? event.delta?.text ?? event.delta ?? event;
    if (typeof part === "string") text += part;
  }
  return text;
}

const options = (more = {}) => ({ fallback: "Ask me later.", retries: 0, reporter: recordingReporter(), ...more });

describe.each(Object.entries(CALLS))("%s", (_name, call) => {
  const candidates = (...models) => models.map((model) => ({ provider: "p", model, call: () => call(model) }));

  describe.each([
    ["without", undefined],
    ["with", readText],
  ])("in guardReply, %s `text`", (_with, text) => {
    it("gives a good reply, and leaves the stream readable", async () => {
      const reply = await guardReply(() => call("good"), options({ text }));

      expect(reply).toMatchObject({ ok: true, text: REPLY });
      expect(await readText(reply.value)).toBe(REPLY);
    });

    it.each([
      ["500", { class: "upstream" }],
      ["401", { class: "auth" }],
      ["broke", { class: "quota" }],
      ["busy", { class: "rate_limit", retryAfterMs: 45_500 }],
      ["fails-midway", { class: "upstream" }],
      ["drops", { class: "connection" }],
      ["ends-early", { class: "connection" }],
    ])("gives the fallback when the provider is %s", async (model, failure) => {
      const given = options({ text });

      expect(await guardReply(() => call(model), given)).toMatchObject({ ok: false, text: "Ask me later.", failure });
      expect(given.reporter.events).toMatchObject([{ type: "reply.failed" }]);
    });
  });

  it("times out in mid-stream", async () => {
    const { failure } = await guardReply(() => call("hangs"), options({ timeoutMs: 60 }));

    expect(failure.class).toBe("timeout");
  });

  it("is only reported in shadow mode", async () => {
    const reply = await guardReply(() => call("fails-midway"), options({ shadow: true }));

    expect(reply).toMatchObject({ ok: true, text: REPLY, failure: { class: "upstream" } });
  });

  it("makes a chain move on when it fails", async () => {
    const given = options();

    expect(await readText(await runChain("writer", candidates("500", "fails-midway", "good"), given))).toBe(REPLY);
    await expect(runChain("writer", candidates("fails-midway"), given)).rejects.toThrow("p/fails-midway (upstream)");
    expect(given.reporter.events.map(({ type }) => type)).toEqual(["chain.succeeded", "chain.failed"]);
  });

  it("is returned at its first words with `liveStream`, and reported at its end", async () => {
    const given = options({ liveStream: true });

    await runChain("writer", candidates("500", "drops", "good"), given);

    await vi.waitFor(() => expect(given.reporter.events).toHaveLength(1), { interval: 5 });
    expect(given.reporter.events).toMatchObject([{ type: "chain.failed", attempts: [{}, { model: "drops" }] }]);
  });
});

it("classifies a failed streamText by the provider's error, not by what its `text` rejects with", async () => {
  const reply = await guardReply(() => CALLS["streamText on chat"]("401"), options({ text: (result) => result.text }));

  expect(reply.failure.class).toBe("auth");
});

it("lets `text` listen to a helper's events", async () => {
  const text = async (stream) => {
    const parts = [];
    await stream.on("text", (part) => parts.push(part)).done();
    return parts.join("");
  };

  expect((await guardReply(() => CALLS["messages.stream"]("good"), options({ text }))).text).toBe(REPLY);
});

it.each(["chat.completions.create", "messages.stream"])(
  "reports nothing when the caller aborts a live %s",
  async (name) => {
    const given = options({ liveStream: true });
    const stream = await runChain("writer", [{ provider: "p", model: "m", call: () => CALLS[name]("hangs") }], given);

    stream.controller.abort();
    await readText(stream).catch(() => {});
    await new Promise(setImmediate);

    expect(given.reporter.events).toEqual([]);
  },
);

it.each([
  ["good", "chain.succeeded"],
  ["fails-midway", "chain.failed"],
])("reports a generator over a %s stream once the caller has read it", async (model, type) => {
  const given = options();
  async function* call() {
    yield* await CALLS["messages.create"](model);
  }

  const generator = await runChain("writer", [{ provider: "p", model, call }], given);
  expect(given.reporter.events).toEqual([]);
  await readText(generator).catch(() => {});

  expect(given.reporter.events).toMatchObject([{ type }]);
});
