import { once } from "node:events";
import { createServer } from "node:http";

const WORDS = ["Once", " upon", " a time"];
const MESSAGE = { id: "m", type: "message", role: "assistant", model: "m", content: [], usage: { input_tokens: 1 } };
const RESPONSE = { id: "r", object: "response", created_at: 1, model: "m", output: [] };
const ITEM = { id: "i", type: "message", role: "assistant", content: [] };
const PLACE = { item_id: "i", output_index: 0, content_index: 0 };
const chunk = (delta, finish_reason = null) => ({ id: "c", model: "m", choices: [{ index: 0, delta, finish_reason }] });

/** For each API: the events up to the last word, those that end a good stream, and the one that ends a failed one. */
const STREAMS = {
  "/v1/chat/completions": {
    start: WORDS.map((content) => chunk({ role: "assistant", content })),
    end: [chunk({}, "stop")],
    error: { error: { type: "server_error", message: "The server had an error while processing your request" } },
  },
  "/v1/responses": {
    start: [
      { type: "response.created", response: RESPONSE },
      { type: "response.output_item.added", output_index: 0, item: ITEM },
      { type: "response.content_part.added", ...PLACE, part: { type: "output_text", text: "", annotations: [] } },
      ...WORDS.map((delta) => ({ type: "response.output_text.delta", ...PLACE, delta })),
    ],
    end: [{ type: "response.completed", response: { ...RESPONSE, usage: { input_tokens: 1, output_tokens: 3 } } }],
    error: {
      type: "response.failed",
      sequence_number: 9,
      response: { ...RESPONSE, error: { code: "server_error", message: "The model failed to generate a response" } },
    },
  },
  "/v1/messages": {
    start: [
      { type: "message_start", message: MESSAGE },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      ...WORDS.map((text) => ({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } })),
    ],
    end: [
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 3 } },
      { type: "message_stop" },
    ],
    error: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
  },
};

const REFUSALS = {
  500: [500, { type: "server_error", message: "Something broke" }],
  401: [401, { type: "authentication_error", message: "Who are you?" }],
  broke: [429, { type: "insufficient_quota", code: "insufficient_quota", message: "See your plan" }],
  busy: [429, { type: "requests", message: "Not so fast" }, { "retry-after-ms": "45500", "retry-after": "46" }],
};

export const REPLY = WORDS.join("");

/** Speaks OpenAI's and Anthropic's streaming APIs. The name of the model says how the request ends. */
export async function startProvider() {
  const server = createServer(async (request, response) => {
    const { model } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    if (REFUSALS[model]) {
      const [status, error, headers] = REFUSALS[model];
      response.writeHead(status, { "content-type": "application/json", ...headers });
      return response.end(JSON.stringify({ error }));
    }
    const { start, end, error } = STREAMS[request.url];
    const events = [...start, ...({ good: end, "fails-midway": [error] }[model] ?? [])];
    const frames = events.map(
      (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );
    response.writeHead(200, { "content-type": "text/event-stream" }).write(frames.join(""), () => {
      if (model === "drops") setTimeout(() => response.destroy(), 10);
      else if (model !== "hangs") response.end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}
