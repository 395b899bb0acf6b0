import type { ReadSecret } from "../../runtime/secrets.js";
import type { Prompt } from "./prompt.js";
import type { ModelSettings } from "./settings.js";

export interface Question extends Prompt {
  maxOutputTokens: number;
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Completion {
  text: string;
  isCutOff: boolean;
  /** Why a reply with HTTP 200 is no answer: a refusal, a guardrail or a full context window. */
  unusable: string | undefined;
  /** Some OpenAI-compatible servers don't count. */
  inputTokens: number | undefined;
  outputTokens: number | undefined;
}

type SettingsOf<Provider> = Extract<ModelSettings, { provider: Provider }>;

/** Bedrock's and Anthropic's stop reasons for a reply that the model really wrote. Any other, even a new one, is not. */
const ANSWERED = ["end_turn", "stop_sequence", "max_tokens"];
/** OpenAI's and Azure's hosts, with Azure's government and China clouds and API Management. */
const OPENAI_HOST = /\.(openai\.com|azure\.(com|us|cn)|azure-api\.(net|us|cn)|cognitive\.microsoft\.(com|us))$/;

/** One call, with no retry: the chain does that. Each SDK loads only if its provider is asked. */
export function complete(settings: ModelSettings, question: Question, readSecret: ReadSecret): Promise<Completion> {
  switch (settings.provider) {
    case "bedrock":
      return askBedrock(settings, question);
    case "anthropic":
      return askAnthropic(settings, question, readSecret);
    case "openai":
      return askOpenAi(settings, question, readSecret);
  }
}

async function askBedrock({ model, region, url }: SettingsOf<"bedrock">, question: Question): Promise<Completion> {
  const { BedrockRuntimeClient, ConverseCommand } = await import("@aws-sdk/client-bedrock-runtime");
  const client = new BedrockRuntimeClient({ region, endpoint: url, maxAttempts: 1 });
  const command = new ConverseCommand({
    modelId: model,
    system: [{ text: question.system }],
    messages: question.messages.map(({ role, content }) => ({ role, content: [{ text: content }] })),
    inferenceConfig: { maxTokens: question.maxOutputTokens },
  });
  try {
    const { output, stopReason, usage } = await client.send(command, { abortSignal: question.signal });
    return {
      text: output?.message?.content?.map(({ text }) => text ?? "").join("") ?? "",
      isCutOff: stopReason === "max_tokens",
      unusable: unlessAnswered(stopReason),
      inputTokens: usage?.inputTokens,
      outputTokens: usage?.outputTokens,
    };
  } finally {
    client.destroy();
  }
}

async function askAnthropic(
  { model, apiKey, url }: SettingsOf<"anthropic">,
  { system, messages, maxOutputTokens, timeoutMs, signal }: Question,
  readSecret: ReadSecret,
): Promise<Completion> {
  const { Anthropic } = await import("@anthropic-ai/sdk");
  const credentials = { apiKey: await readSecret(apiKey), authToken: null };
  const client = new Anthropic({ ...credentials, baseURL: url ?? null, maxRetries: 0, timeout: timeoutMs });
  const { content, stop_reason, usage } = await client.messages.create(
    { model, system, messages, max_tokens: maxOutputTokens },
    { signal },
  );
  return {
    text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    isCutOff: stop_reason === "max_tokens",
    unusable: unlessAnswered(stop_reason),
    inputTokens: usage.input_tokens,
    outputTokens: usage.output_tokens,
  };
}

async function askOpenAi(
  { model, apiKey, url }: SettingsOf<"openai">,
  { system, messages, maxOutputTokens, timeoutMs, signal }: Question,
  readSecret: ReadSecret,
): Promise<Completion> {
  const { OpenAI } = await import("openai");
  // Without a key of ours, the SDK would send the environment's OpenAI key to whatever server this is.
  const credentials = { apiKey: apiKey ? await readSecret(apiKey) : "none", organization: null, project: null };
  const client = new OpenAI({ ...credentials, baseURL: url ?? null, maxRetries: 0, timeout: timeoutMs });
  // OpenAI's reasoning models refuse the older name, and some compatible servers ignore the newer.
  const isOpenAi = OPENAI_HOST.test(new URL(client.baseURL).hostname);
  const limit = isOpenAi ? { max_completion_tokens: maxOutputTokens } : { max_tokens: maxOutputTokens };
  const body = { model, messages: [{ role: "system", content: system } as const, ...messages], ...limit };
  const reply = await client.chat.completions.create(body, { signal });
  const choice = reply.choices?.[0];
  // Proxies put errors in a 200.
  if (!choice) throw new Error(`The server's reply had no choices: ${JSON.stringify(reply)}`);
  const { finish_reason, message } = choice;
  const isCutOff = finish_reason === "length";
  // "length" stands for both limits. A reply that stopped well short of its own met the context window's.
  const isFull = isCutOff && (reply.usage?.completion_tokens || Infinity) < maxOutputTokens * 0.9;
  const flaws = [
    message?.refusal && "refusal",
    finish_reason === "content_filter" && finish_reason,
    isFull && "full context window",
  ];
  return {
    text: message?.content ?? "",
    isCutOff,
    unusable: flaws.find(Boolean) || undefined,
    inputTokens: reply.usage?.prompt_tokens,
    outputTokens: reply.usage?.completion_tokens,
  };
}

function unlessAnswered(stopReason: string | null | undefined): string | undefined {
  return stopReason && !ANSWERED.includes(stopReason) ? stopReason : undefined;
}
