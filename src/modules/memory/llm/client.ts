import type OpenAI from "openai";
import { expandWithSecrets, type SecretSource } from "../../../core/config/expand.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { MINUTE } from "../../../lib/clock.ts";

export type ChatMessage = OpenAI.ChatCompletionMessageParam;

interface ChatRequest {
  messages: ChatMessage[];
  /** Default: `llm.model`. */
  model?: string;
  temperature?: number;
  maxTokens?: number;
  signal: AbortSignal;
  /** Called with each piece of the reply as it arrives. */
  onText?(piece: string): void;
}

interface EmbedRequest {
  model: string;
  texts: string[];
  signal: AbortSignal;
  timeoutMs: number;
}

interface ChatReply {
  text: string;
  model: string;
  /** `stop` for a whole reply; `length` and `content_filter` mean that it was cut short. */
  finishReason: string;
  usage?: OpenAI.CompletionUsage;
  /** A sentence for the reader, when the server did not read all of the prompt. */
  unread?: string;
}

/** The OpenAI-compatible server in the config's `llm`. It never retries: that is for the call pipeline. */
export interface Llm {
  /** The models as the config names them now. */
  models(): { chat?: string; embedding?: string };
  /** One vector for each text, in order. No text may be empty. */
  embed(request: EmbedRequest): Promise<number[][]>;
  chat(request: ChatRequest): Promise<ChatReply>;
}

// Tokenizers first split text roughly as this pattern does, so each match costs at least one token.
const PIECE =
  /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]{1,2}|[^\s\p{L}\p{N}]?[\p{L}\p{M}']{1,16}|\p{N}{1,3}|[^\s\p{L}\p{N}]{1,64}/gu;
const MARGIN = 0.9;
const SMALLEST_CONTEXT = 2048;

function textOf({ content }: ChatMessage): string {
  if (typeof content === "string") return content;
  return (content ?? []).map((part) => (part.type === "text" ? part.text : "")).join(" ");
}

/** Returns a warning when the server counted fewer tokens than the prompt must have. Ollama truncates with no error. */
function truncationWarning(messages: ChatMessage[], counted = 0): string | undefined {
  let least = 0;
  for (const message of messages) for (const _piece of textOf(message).matchAll(PIECE)) least += MARGIN;
  // A server drops earlier turns whole, but keeps half a context of a single one. A lower count is therefore not to be
  // trusted.
  const turns = messages.filter(({ role }) => role === "user" || role === "assistant").length;
  const plausible = turns > 1 ? counted > 0 : counted >= SMALLEST_CONTEXT / 2;
  if (!plausible || least < SMALLEST_CONTEXT || counted >= least) return undefined;
  return `The LLM server read only ${counted} tokens of a prompt that has at least ${Math.floor(least)}. Shorten the prompt, or raise the server's context length (OLLAMA_CONTEXT_LENGTH for Ollama).`;
}

// A local model can take minutes to load before its first word.
const LONGEST_SILENCE_MS = 10 * MINUTE;

export function createLlm({ host, redactor }: Services, secrets: SecretSource): Llm {
  const variables = { env: host.env, homeFolder: host.machine?.homeFolder };

  function notConfigured(field: string): SpineError {
    return new SpineError("not_configured", `"${field}" is not set.`, {
      hint: `Add "llm": {"url": "http://127.0.0.1:11434/v1", "model": "..."} to Spine's config.json.`,
    });
  }

  /**
   * Runs a request that times out after `silenceMs` without data. The library's own timeout covers only the headers.
   */
  async function request<T>(
    cancelled: AbortSignal,
    silenceMs: number,
    work: (client: OpenAI, signal: AbortSignal, restartTimer: () => void) => Promise<T>,
  ): Promise<T> {
    const { llm } = host.config.current().config;
    if (!llm) throw notConfigured("llm");
    const { url, key } = await expandWithSecrets({ url: llm.url, key: llm.key }, variables, secrets);
    if (key) redactor.learn(key);
    const { toLlmError, openClient } = await import("./openai.ts");
    const timeout = new AbortController();
    const signal = AbortSignal.any([cancelled, timeout.signal]);
    const giveUp = (): void =>
      timeout.abort(new SpineError("timeout", `The LLM server gave no answer in ${silenceMs} ms.`));
    let cancel = host.clock.after(silenceMs, giveUp);
    try {
      return await work(openClient(url, key, host.fetch), signal, () => {
        cancel();
        cancel = host.clock.after(silenceMs, giveUp);
      });
    } catch (error) {
      signal.throwIfAborted();
      throw toLlmError(error, host.clock.now());
    } finally {
      cancel();
    }
  }

  function models(): ReturnType<Llm["models"]> {
    const { llm } = host.config.current().config;
    return { chat: llm?.model || undefined, embedding: llm?.embeddingModel || undefined };
  }

  return {
    models,

    embed: ({ model, texts, timeoutMs, signal }) =>
      request(signal, timeoutMs, async (client, signal) => {
        // Without the format the library asks for base64, and reads the floats of servers that ignore that as zeros.
        const { data } = await client.embeddings.create({ model, input: texts, encoding_format: "float" }, { signal });
        const vectors = Array.isArray(data)
          ? data.toSorted((a, b) => a.index - b.index).map((one) => one.embedding)
          : [];
        const isValid = (vector: unknown): boolean =>
          Array.isArray(vector) &&
          vector.length > 0 &&
          vector.length === vectors[0]?.length &&
          vector.every(Number.isFinite);
        if (vectors.length === texts.length && vectors.every(isValid)) return vectors;
        throw new SpineError("unavailable", "The LLM server did not answer with one embedding for each text.", {
          hint: 'Check that "llm.url" is the base of an OpenAI-compatible API. It usually ends in /v1.',
        });
      }),

    chat: ({ messages, model = models().chat, temperature, maxTokens, signal, onText }) =>
      request(signal, LONGEST_SILENCE_MS, async (client, signal, restartTimer) => {
        if (!model) throw notConfigured("llm.model");
        const { openStream } = await import("./openai.ts");
        const chunks = await openStream(client, { model, messages, temperature }, maxTokens, signal);
        const reply: ChatReply = { text: "", model, finishReason: "" };
        for await (const chunk of chunks) {
          restartTimer();
          reply.usage = chunk.usage ?? reply.usage;
          const choice = chunk.choices?.[0];
          const piece = choice?.delta?.content ?? choice?.delta?.refusal;
          reply.model = chunk.model || reply.model;
          reply.finishReason = choice?.finish_reason ?? reply.finishReason;
          reply.text += piece ?? "";
          if (piece) onText?.(piece);
        }
        if (reply.finishReason) return { ...reply, unread: truncationWarning(messages, reply.usage?.prompt_tokens) };
        throw new SpineError("network", "The LLM server's reply broke off before its end.", {
          fault: { ran: "maybe" },
        });
      }),
  };
}
