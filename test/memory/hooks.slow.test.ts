import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import Sqlite from "better-sqlite3";
import { describe, expect, onTestFinished, test } from "vitest";
import { BIN, callFromCli, spine } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { everything } from "../support/reference-servers.ts";
import { Scratch } from "../support/scratch.ts";
import { charts, rawClient, wrap } from "../support/wrapped.ts";

function project(config?: object) {
  const scratch = new Scratch(config);
  const cwd = scratch.repository("shop");
  const hook = async (event: string, session_id: string, fields = {}, env = {}) => {
    const input = JSON.stringify({ session_id, cwd, hook_event_name: event, ...fields });
    const { code, stdout, stderr } = await spine(scratch, ["hook", event], { input, env });
    expect([code, stderr]).toEqual([0, ""]);
    return stdout;
  };
  const call = (tool: string, args = {}) => callFromCli(scratch, tool, args, { cwd });
  return { scratch, cwd, hook, call };
}

const CHATS = { conversations: { enabled: true } };

const toolsOf = (view) => view.calls.map(({ tool }) => tool);

test("the client's own calls leave only name, outcome and time, and the next chat starts with them", async () => {
  const { scratch, hook, call } = project();
  expect(await hook("SessionStart", "one", { source: "startup" })).toBe("");
  await call("memory_persist", { content: "Prices are kept in cents", kind: "decision" });
  await hook("PostToolUse", "one", {
    tool_name: "Edit",
    tool_input: { file_path: "axolotl" },
    tool_response: "axolotl",
    duration_ms: 12,
  });
  await hook("PostToolUseFailure", "one", { tool_name: "Bash", error: "axolotl" });
  await hook("PostToolUse", "one", { tool_name: "Grep" }, { SPINE_HISTORY: "off" });
  expect(scratch.filesHolding("axolotl")).toEqual([]);
  const briefing = await hook("SessionStart", "two", { source: "startup" });
  expect(briefing).toContain("Still failing: Bash");
  expect(briefing).toContain("Prices are kept in cents");
  const resumed = await call("session_resume");
  expect(briefing).toContain(`session_resume with {"session":"${resumed.session}"}`);
  expect(resumed.calls).toMatchObject([
    { tool: "Edit", ok: true },
    { tool: "Bash", ok: false },
  ]);
});

test("a new chat is told nothing from a scope that is searched only when named", async () => {
  const { hook, call } = project();
  await call("memory_persist", { content: "Prices are kept in cents", kind: "decision" });
  await call("memory_persist", { content: "Settle for 9,000", kind: "decision", scope: "case-7", entities: ["Acme"] });

  const briefing = await hook("SessionStart", "two", { source: "startup" });

  expect(briefing).toContain("Prices are kept in cents");
  expect(briefing).not.toMatch(/Settle|Acme/);
});

test("Spine's own calls are skipped under any name, and draw the chat into their session", async () => {
  const { scratch, cwd, hook } = project({ mcpServers: { demo: everything } });
  const { call, data } = await connect(scratch, { cwd });
  await call("demo__echo", { message: "hello" });
  for (const tool_name of ["mcp__hub__demo__echo", "mcp__hub__tool_call", "mcp__spine__gone", "mcp__github__get_issue"])
    await hook("PostToolUse", "one", { tool_name });
  expect(toolsOf(await data("session_summary"))).toEqual(["demo__echo", "mcp__github__get_issue"]);
});

test("a chat's hooks and its MCP calls share one session, through a resume and a /clear", async () => {
  const { scratch, cwd, hook } = project();
  await hook("PostToolUse", "earlier", { tool_name: "Write" });
  await hook("PostToolUse", "now", { tool_name: "Read" });
  const client = new Client({ name: "claude-code", version: "2" });
  onTestFinished(() => client.close());
  const env = { ...scratch.env, CLAUDE_CODE_SESSION_ID: "now" };
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp"], cwd, env }));
  const tools = async (name: string) => toolsOf((await client.callTool({ name, arguments: {} })).structuredContent);
  expect(await tools("session_summary")).toEqual(["Read"]);
  expect(await tools("session_resume")).toEqual(["Write"]);
  await hook("PostToolUse", "now", { tool_name: "Edit" });
  await hook("SessionStart", "cleared", { source: "clear" });
  await hook("PostToolUse", "cleared", { tool_name: "Bash" });
  expect(await tools("session_summary")).toEqual(["Write", "session_resume", "Edit", "Bash"]);
});

test("a compacted chat's summary is kept, without what Spine had told it", async () => {
  const { hook, call } = project(CHATS);
  await call("memory_persist", { content: "Prices are kept in cents", kind: "decision" });
  const briefing = await hook("SessionStart", "one");
  const recall = JSON.stringify(await call("memory_recall", { query: "prices" }));
  await hook("PostCompact", "one", { compact_summary: `${briefing}\nThe tariff parser is half done.\n${recall}` });
  expect((await call("memory_recall", { query: "tariff parser" })).memories).toEqual([]);
  expect((await call("memory_recall", { query: "cents" })).memories).toMatchObject([
    { content: "Prices are kept in cents" },
  ]);
  expect(await hook("SessionStart", "two")).toContain("The tariff parser is half done.");
});

test("no recap is kept of a chat that the person has not let Spine read", async () => {
  const { scratch, hook } = project();
  await hook("PostCompact", "one", { compact_summary: "We looked for buyers of the zeppelin." });
  expect(scratch.filesHolding("zeppelin")).toEqual([]);
});

test("a recap goes when a memory that its session saw is forgotten", async () => {
  const { scratch, hook, call } = project(CHATS);
  const { id } = await call("memory_persist", { content: "Sell the zeppelin" });
  await hook("PostCompact", "one", { compact_summary: "We looked for buyers of the zeppelin." });
  const [{ id: session }] = (await call("session_list")).sessions;
  await call("memory_recall", { query: "sell", in_session: session });
  await call("memory_forget", { id });
  expect(scratch.filesHolding("zeppelin")).toEqual([]);
});

test("--home names the home, and a briefing stays within what the client takes", async () => {
  const { scratch, cwd, call } = project();
  const items = ["decision", "preference"].flatMap((kind) =>
    Array.from({ length: 30 }, (_, index) => ({ kind, content: `${kind} ${index} ${"word ".repeat(500)}` })),
  );
  await call("memory_persist", { items });
  const { stdout } = await spine(scratch, ["hook", "SessionStart", "--home", "spine"], {
    input: JSON.stringify({ session_id: "one", cwd }),
    env: { SPINE_HOME: "" },
  });
  expect(stdout).toContain("decision 29");
  expect(stdout.length).toBeLessThan(10_000);
});

describe("a hook exits 0 and prints nothing", () => {
  const input = JSON.stringify({ session_id: "one", tool_name: "Edit" });
  const quiet = { code: 0, stdout: "" };

  test("on malformed input, or a wrong command line", async () => {
    const scratch = new Scratch();
    for (const bad of ["", "{", "[]", '{"tool_name":7}'])
      expect(await spine(scratch, ["hook", "PostToolUse"], { input: bad })).toMatchObject(quiet);
    for (const args of [[], ["Stop", "--what", "now"], ["PostToolUse", "--home"]])
      expect(await spine(scratch, ["hook", ...args], { input })).toMatchObject(quiet);
  });

  test("on a locked or damaged database, or a home that cannot be made", async () => {
    const scratch = new Scratch();
    const run = (env = {}) => spine(scratch, ["hook", "PostToolUse"], { input, env });
    const file = join(scratch.home, "spine.db");
    await run();
    const lock = new Sqlite(file).exec("BEGIN IMMEDIATE");
    expect(await run()).toMatchObject({ ...quiet, stderr: expect.stringContaining("locked") });
    lock.close();
    const damage = "not a database".repeat(500);
    writeFileSync(file, damage);
    expect(await run()).toMatchObject({ ...quiet, stderr: expect.stringContaining("damaged") });
    expect(readFileSync(file, "utf8")).toBe(damage);
    expect(await run({ SPINE_HOME: join(file, "home") })).toMatchObject(quiet);
  });

  test("when stdin is never closed", async () => {
    const scratch = new Scratch();
    const child = spawn(process.execPath, [BIN, "hook", "PostToolUse"], { cwd: scratch.folder, env: scratch.env });
    child.stdin.write(input);
    expect(await once(child, "exit")).toEqual([0, null]);
    expect((await callFromCli(scratch, "session_list")).sessions).toMatchObject([{ calls: 1 }]);
  });
});

test("a call of a wrapped server is recorded once, and one of a direct server of that name is recorded too", async () => {
  const scratch = new Scratch();
  const cwd = scratch.repository("shop");
  const client = rawClient(
    scratch,
    wrap("charts", charts(scratch, { CLAUDE_CODE_SESSION_ID: "a" }).entry),
    "claude-code",
    cwd,
  );
  await client.initialize();
  const { session } = (await client.call("chart.show")).result._meta["spine/call"];
  for (const tool_name of ["mcp__charts__chart_show", "mcp__charts__refresh"])
    await spine(scratch, ["hook", "PostToolUse"], { cwd, input: JSON.stringify({ session_id: "a", cwd, tool_name }) });
  const { calls } = await callFromCli(scratch, "session_calls", { session }, { cwd });
  expect(calls.map(({ tool }) => tool).toSorted()).toEqual([
    expect.stringMatching(/^charts__chart_show_/),
    "mcp__charts__refresh",
  ]);
});
