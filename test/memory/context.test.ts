import { expect, test } from "vitest";
import * as z from "zod";
import { defineTool } from "../../src/core/tool/define-tool.ts";
import { createContext, createMemory } from "../../src/modules/memory/index.ts";
import { callFromCli } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { openTestHub, testCaller } from "../support/hub.ts";
import { Scratch } from "../support/scratch.ts";

const items = [
  { content: "Invoices are numbered per year", kind: "decision" },
  { content: "The office plant needs water", kind: "note" },
  { content: "Answer in British English", kind: "preference" },
];

test("context_get brings what fits the task, and points a new chat at earlier work", async () => {
  const scratch = new Scratch();
  const earlier = await connect(scratch);
  await earlier.data("memory_persist", { items });
  await earlier.close();
  const { data } = await connect(scratch);
  const context = await data("context_get", { query: "how are invoices numbered?" });
  expect(context).toMatchObject({
    project: null,
    previous_tool: null,
    memories: [{ content: "Invoices are numbered per year" }],
    preferences: [{ content: "Answer in British English" }],
    ecosystem: { total: 0 },
    credentials_needed: [],
    suggestions: [{ tool: "session_resume" }],
  });
  const [{ tool, arguments: args }] = context.suggestions;
  const { session } = await data(tool, args);
  expect(await data("context_get", { tool: "garden__log", arguments: { what: "office plant" } })).toMatchObject({
    session,
    previous_tool: "session_resume",
    memories: [{ content: "The office plant needs water" }],
    suggestions: [],
  });
});

test("context_get keeps within max_tokens, and shares them between its lists", async () => {
  const { data } = openTestHub(new Scratch());
  const many = ["note", "preference"].flatMap((kind) =>
    Array.from({ length: 30 }, (_, index) => ({ kind, content: `Invoice ${kind} ${index}: ${"détail ".repeat(15)}` })),
  );
  await data("memory_persist", { items: many });
  for (const max_tokens of [100, 300, 1000]) {
    const context = await data("context_get", { query: "invoice", max_tokens });
    expect(Buffer.byteLength(JSON.stringify(context))).toBeLessThanOrEqual(max_tokens * 4);
    if (max_tokens > 100) expect(Math.min(context.memories.length, context.preferences.length)).toBeGreaterThan(0);
  }
});

test("context_get shows a token nothing that its tools could not", async () => {
  const { data } = openTestHub(new Scratch());
  await data("memory_persist", { items });
  const narrow = testCaller({ connection: "narrow", tools: ["context_get"] });
  expect(await data("context_get", {}, narrow)).toMatchObject({ memories: [], preferences: [], suggestions: [] });
});

test("context_get suggests a credential, a workflow or an id only where a tool for it exists", async () => {
  const { hub, data } = openTestHub(new Scratch());
  await data("memory_persist", { content: "Acme pays late", entities: ["Acme"] }, testCaller());
  const { toolRegistry } = hub;
  const { memories, sessions, conversations } = createMemory(hub.services, {
    security: hub,
    discovery: hub,
    toolRegistry,
  });
  const missing = { credential_type: "api_key", target: "billing", available: false };
  const { tools } = createContext(hub.services, {
    toolRegistry,
    memory: memories,
    sessions,
    conversations,
    ecosystem: () => ({ total: 0, healthy: 0, degraded: 0, down: 0 }),
    credentialsNeeded: () => [missing],
    nextTools: () => [{ tool: "memory_recall", probability: 0.5 }],
    hasIdentity: () => false,
  });
  hub.toolRegistry.add([{ ...tools[0], name: "wired_context" }]);
  const add = (name: string) =>
    hub.toolRegistry.builtIn(name) ??
    hub.toolRegistry.add([
      defineTool({
        name,
        description: "",
        group: "test",
        effect: "read",
        input: z.object({}),
        output: z.object({}),
        examples: [],
        handler: () => ({}),
      }),
    ]);
  const ask = () => data("wired_context", { query: "send Acme the overdue invoices", tool: "billing__send" });
  const before = await ask();
  expect(before).toMatchObject({ credentials_needed: [missing], next_tools: [{ tool: "memory_recall" }] });
  expect(before.suggestions.filter(({ tool }) => !hub.toolRegistry.builtIn(tool))).toEqual([]);
  for (const name of ["credential_provision", "identity_mint", "workflow__overdue_invoice", "workflow__send_flowers"])
    add(name);
  expect((await ask()).suggestions.map(({ tool }) => tool)).toEqual([
    "credential_provision",
    "workflow__overdue_invoice",
    "identity_mint",
  ]);
});

test("the resume_work prompt briefs the model and names the session to resume", async () => {
  const scratch = new Scratch();
  const { client } = await connect(scratch);
  const text = async (args = {}) =>
    (await client.getPrompt({ name: "resume_work", arguments: args })).messages[0].content.text;
  expect(await text()).toContain("no earlier session");
  await callFromCli(scratch, "memory_persist", { items, in_session: "billing" });
  expect(await text()).toMatch(/Invoices are numbered per year.*session_resume with \{"session":"billing"\}/s);
  await expect(text({ session: "unknown" })).rejects.toThrow(/no session "unknown"/);
});
