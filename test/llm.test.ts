import { expect, onTestFinished, test, vi } from "vitest";
import { createLlm } from "../src/features/llm/client.ts";
import { connect } from "./support/clients.ts";
import { openTestHub } from "./support/hub.ts";
import { sendError, startOpenAi } from "./support/openai-stand-in.ts";
import { Scratch } from "./support/scratch.ts";
import { expectNoTrace, reference, setSecret } from "./support/secrets.ts";

const { signal } = new AbortController();
const messages = [{ role: "user" as const, content: "Hi" }];

function clientOf(llm?: object) {
  const { hub } = openTestHub(new Scratch({ llm }));
  return createLlm(hub.services, hub.vault);
}

test("a chat is streamed, and without a key none is sent", async () => {
  const server = await startOpenAi();
  const pieces: string[] = [];
  const onText = (piece: string) => void pieces.push(piece);
  const reply = await clientOf({ url: server.url, model: "big" }).chat({ messages, signal, onText });
  expect(reply).toMatchObject({ text: "Hello there", model: "big", finishReason: "stop" });
  expect(pieces).toEqual(["Hello", " there"]);
  expect(server.requests[0].headers.authorization).toBeUndefined();
});

test.each([undefined, "sample-4e1d"])("what the environment holds for OpenAI is not sent (key: %s)", async (key) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("OPENAI_CUSTOM_HEADERS", "Proxy-Key: elsewhere\nAuthorization: Bearer elsewhere");
  for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "elsewhere");
  const server = await startOpenAi();
  await clientOf({ url: server.url, model: "big", key }).chat({ messages, signal });
  expect(JSON.stringify(server.requests[0].headers)).not.toContain("elsewhere");
  expect(server.requests[0].headers.authorization).toBe(key && `Bearer ${key}`);
});

test("a stream that ends without a finish reason is an error", async () => {
  const server = await startOpenAi();
  server.breaksOff = true;
  await expect(clientOf({ url: server.url, model: "big" }).chat({ messages, signal })).rejects.toMatchObject({
    type: "network",
  });
});

test.each([
  [401, "invalid_api_key", "auth", undefined],
  [404, "model_not_found", "not_found", undefined],
  [429, "rate_limit_exceeded", "rate_limit", { ran: "no", retryAfterMs: 7000 }],
  [429, "insufficient_quota", "denied", undefined],
  [400, "context_length_exceeded", "too_large", undefined],
  [400, null, "validation", undefined],
  [503, null, "unavailable", { ran: "maybe", retryAfterMs: 7000 }],
])("%i %s is a %s error, after one request", async (status, code, type, fault) => {
  const server = await startOpenAi();
  server.intercept = (_, response) => sendError(response, status, code, "No", { "retry-after": "7" }) ?? true;
  await expect(clientOf({ url: server.url }).chat({ messages, model: "big", signal })).rejects.toMatchObject({
    type,
    fault,
  });
  expect(server.requests).toHaveLength(1);
});

test("no server, no model and a stopped server each say what is wrong", async () => {
  const server = await startOpenAi();
  const failure = (llm?: object) =>
    clientOf(llm)
      .chat({ messages, signal })
      .catch((error) => error);
  expect(await failure()).toMatchObject({ type: "not_configured", message: '"llm" is not set.' });
  expect(await failure({ url: server.url })).toMatchObject({
    type: "not_configured",
    message: '"llm.model" is not set.',
  });
  server.stop();
  expect(await failure({ url: server.url, model: "big" })).toMatchObject({ type: "network" });
});

test("openai_chat streams to a client, with usage, and a reply that broke off starts again", async () => {
  const key = "sk-standIn0123456789abcdefghijkl";
  const server = await startOpenAi({ key });
  server.intercept = () => {
    server.breaksOff = server.requests.length === 1;
  };
  const scratch = new Scratch({ llm: { url: server.url, key: reference("openai"), model: "big" } });
  await setSecret(scratch, "openai", key);
  const { client } = await connect(scratch);
  const updates: { progress: number; message?: string }[] = [];
  const result = await client.callTool(
    { name: "openai_chat", arguments: { messages, max_tokens: 50 } },
    { onprogress: (update) => void updates.push(update) },
  );
  expect(result.structuredContent).toEqual({
    content: "Hello there",
    model: "big",
    finish_reason: "stop",
    usage: { prompt_tokens: 9, completion_tokens: 2, total_tokens: 11 },
  });
  expect(server.requests.map(({ body }) => body)).toMatchObject(Array(2).fill({ messages, max_tokens: 50 }));
  expect(updates.map(({ message }) => message).join("")).toMatch(/^Hello there\n.*starts again.*\nHello/);
  expect(updates.every(({ progress }, index) => progress > (updates[index - 1]?.progress ?? 0))).toBe(true);
  expectNoTrace(scratch, key, result);
});

test("openai_chat waits out a rate limit, never retries an empty account, and gives an empty reply as it is", async () => {
  const server = await startOpenAi({ reply: [] });
  const { data } = openTestHub(new Scratch({ llm: { url: server.url, model: "big" } }));
  const codes = ["insufficient_quota", "rate_limit_exceeded"];
  server.intercept = (_, response) =>
    codes.length > 0 && (sendError(response, 429, codes.shift() ?? "", "No", { "retry-after": "0" }) ?? true);
  expect((await data("openai_chat", { messages })).error).toMatchObject({ type: "denied", recovery: [] });
  expect(await data("openai_chat", { messages })).toMatchObject({ content: "", finish_reason: "stop" });
  expect(server.requests).toHaveLength(3);
});
