import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import Sqlite from "better-sqlite3";
import { strToU8, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { settingsFolder } from "../../src/hosts/node/settings-folder.ts";
import { chatHub } from "../support/chats.ts";
import { jsonLines, stored, writeFile } from "../support/transcripts.ts";

const AT = Date.parse("2026-03-02T10:00:00Z");
const iso = (seconds = 0) => new Date(AT + 1000 * seconds).toISOString();

function open() {
  const hub = chatHub();
  const { userHome, env } = hub.scratch;
  const syncPath = (path: string) => hub.data("conversation_sync", { path }, hub.person);
  const database = (path: string, schema: string) => new Sqlite(writeFile(path, "")).exec(schema);
  return { ...hub, home: userHome, settings: settingsFolder({ env, userHome }), syncPath, database };
}

describe("Codex", () => {
  const event = (payload: object) => ({ type: "event_msg", payload });
  const response = (payload: object) => ({ type: "response_item", payload });
  const header = (id: string, cwd: string, more = {}) => ({ type: "session_meta", payload: { id, cwd, ...more } });
  const stamped = (records: object[], from = 0) =>
    jsonLines(records.map((record, index) => ({ timestamp: iso(from + index), ...record })));
  const call = (call_id: string, name: string, args: object, output: string) => [
    response({ type: "function_call", call_id, name, arguments: JSON.stringify(args) }),
    response({ type: "function_call_output", call_id, output }),
  ];
  const work = [
    response({ type: "message", role: "user", content: [{ text: "# AGENTS.md instructions" }] }),
    event({ type: "user_message", message: "# Context from my IDE setup:\nopen.ts\n## My request for Codex:\nFix it" }),
    event({ type: "agent_reasoning", text: "Thinking" }),
    ...call("a", "shell", { command: ["bash", "-lc", "ls"] }, '{"output":"a.ts","metadata":{"exit_code":0}}'),
    ...call("b", "exec_command", { cmd: "npm test" }, "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"),
    ...call("c", "write_stdin", { session_id: 7 }, "Chunk ID: 2\nProcess exited with code 1\nOutput:\nFAIL"),
    response({ type: "custom_tool_call", call_id: "d", name: "apply_patch", input: "*** Update File: a.ts\n+x" }),
    event({ type: "agent_message", message: "Fixed." }),
    response({ type: "message", role: "assistant", content: [{ text: "Fixed." }] }),
  ];
  const WORK = [
    "user: Fix it",
    "  shell ls ok",
    "  exec_command npm test failed",
    "  apply_patch a.ts",
    "assistant: Fixed.",
  ];

  /** A Zstandard frame of one uncompressed block, since Node 20 cannot compress. */
  function zstd(text: string) {
    const block = Buffer.alloc(3);
    block.writeUIntLE((Buffer.byteLength(text) << 3) | 1, 0, 3);
    return Buffer.concat([Buffer.from("28b52ffd0058", "hex"), block, Buffer.from(text)]);
  }

  test.each([
    ["with", [event({ type: "task_started", turn_id: "t1" }), ...work]],
    ["without", work],
  ])("a file %s turn ids adds nothing twice when it is forked, or archived and compressed", async (_, records) => {
    const hub = open();
    const parent = stamped([header("parent", hub.folder), ...records]);
    const own = [header("fork", hub.folder, { forked_from_id: "parent" }), header("parent", hub.folder)];
    writeFile(join(hub.home, ".codex/session_index.jsonl"), jsonLines([{ id: "parent", thread_name: "The fix" }]));
    writeFile(join(hub.home, ".codex/archived_sessions/rollout-1.jsonl.zst"), zstd(parent));
    expect(await hub.sync()).toMatchObject({ turns: 2, failed: [] });
    writeFile(join(hub.home, ".codex/sessions/2026/03/02/rollout-1.jsonl"), parent);
    const fork = stamped([...own, ...records, event({ type: "user_message", message: "Fix it" })], 100);
    writeFile(join(hub.home, ".codex/sessions/2026/03/02/rollout-2.jsonl"), fork);
    expect((await hub.sync()).unknown).toEqual({});
    expect(await stored(hub)).toMatchObject([
      { client: "codex", project: hub.folder, title: "The fix", lines: WORK },
      { lines: ["user: Fix it"] },
    ]);
  });

  test("today's items are read, a subagent's prompt is not, and an unknown item is counted", async () => {
    const hub = open();
    const item = (fields: object) => event({ type: "item_completed", item: fields });
    const prompt = (text: string) => item({ type: "UserMessage", content: [{ type: "text", text }] });
    const records = [
      header("main", hub.folder, { history_mode: "paginated" }),
      prompt("Run it"),
      ...call("a", "exec_command", { cmd: "make" }, "Process exited with code 2"),
      item({ type: "CommandExecution", id: "a", command: ["/bin/sh", "-lc", "make"], status: "failed", exit_code: 2 }),
      item({ type: "McpToolCall", id: "b", server: "shop", tool: "stock", status: "completed" }),
      item({ type: "Novelty" }),
    ];
    const source = { subagent: { thread_spawn: { parent_thread_id: "main" } } };
    writeFile(join(hub.home, ".codex/sessions/2026/03/02/rollout-1.jsonl"), stamped(records));
    const child = stamped([header("child", hub.folder, { source }), prompt("Count.")]);
    writeFile(join(hub.home, ".codex/sessions/2026/03/02/rollout-2.jsonl"), child);
    expect(Object.keys((await hub.sync()).unknown)).toEqual([expect.stringContaining("item/Novelty")]);
    const lines = ["user: Run it", "  exec_command make failed", "  mcp__shop__stock ok"];
    expect(await stored(hub)).toMatchObject([{ lines }]);
  });

  test("the first format, which has no events, is read", async () => {
    const hub = open();
    const message = (role: string, text: string) => ({ type: "message", role, content: [{ text }] });
    const context = message("user", `<environment_context>\n<cwd>${hub.folder}</cwd>\n</environment_context>`);
    const records = [
      { id: "old" },
      { record_type: "state" },
      context,
      message("user", "Hi"),
      message("assistant", "Hello"),
    ];
    writeFile(join(hub.home, ".codex/sessions/rollout-old.jsonl"), jsonLines(records));
    await hub.sync();
    expect(await stored(hub)).toMatchObject([{ project: hub.folder, lines: ["user: Hi", "assistant: Hello"] }]);
  });
});

test("Gemini CLI: a chat goes on from its old file into a log, without what the client adds or repeats", async () => {
  const hub = open();
  const header = { sessionId: "g1", projectHash: "0" };
  const user = (id: string, ...texts: string[]) => ({ id, type: "user", content: texts.map((text) => ({ text })) });
  const shell = (status: string, output?: string) => ({
    ...{ id: "m2", type: "gemini", content: "Testing.", thoughts: [{ description: "Thinking" }] },
    toolCalls: [
      {
        id: "c",
        name: "run_shell_command",
        args: { command: "npm test" },
        status,
        result: [{ functionResponse: { response: { output } } }],
      },
    ],
  });
  const messages = [
    user("m0", "<session_context>Today"),
    user("m1", "/tmp/a fails", "<hook_context>Old</hook_context>"),
  ];
  writeFile(join(hub.home, ".gemini/tmp/shop/.project_root"), hub.folder);
  const file = writeFile(join(hub.home, ".gemini/tmp/shop/chats/session-1.json"), { ...header, messages });
  await hub.sync();
  writeFile(`${file}l`, jsonLines([header, ...messages, shell("scheduled")]));
  await hub.sync();
  const rest = [
    shell("success", "<untrusted_context>\nOutput: FAIL\nExit Code: 1\nProcess Group PGID: 9\n</untrusted_context>"),
    ...[user("m3", "/compress"), user("m4", "<state_snapshot>All</state_snapshot>"), user("m5", "/tmp/a fails")],
    ...[{ $patch: { removeIds: ["m1"] } }, { $set: { summary: "A failing file" } }],
    user("m6", "Read @a.ts", "--- Content from referenced files ---", "const a = 1"),
  ];
  appendFileSync(`${file}l`, jsonLines(rest));
  expect((await hub.sync()).unknown).toEqual({});
  const lines = [
    "user: /tmp/a fails",
    "assistant: Testing.",
    "  run_shell_command npm test failed",
    "user: Read @a.ts",
  ];
  expect(await stored(hub)).toMatchObject([{ client: "gemini", project: hub.folder, title: "A failing file", lines }]);
});

test("opencode: rows that change are read again, a fork adds only its own turns, and the database is not written", async () => {
  const hub = open();
  const path = join(hub.home, ".local/share/opencode/opencode.db");
  const db = hub.database(
    path,
    `CREATE TABLE session (id, parent_id, directory, title); CREATE TABLE part (id PRIMARY KEY, message_id, data);
     CREATE TABLE message (id PRIMARY KEY, session_id, time_updated, data); PRAGMA journal_mode = WAL`,
  );
  const addSession = (id: string, parent?: string) =>
    db.prepare("INSERT INTO session VALUES (?, ?, ?, 'The cart')").run(id, parent, hub.folder);
  function put(session: string, second: number, role: string, parts: object[], more = {}) {
    const id = `${session}-${second}`;
    const data = JSON.stringify({ role, time: { created: AT + 1000 * second }, ...more });
    const upsert =
      "INSERT INTO message VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET time_updated = excluded.time_updated";
    db.prepare(upsert).run(id, session, Date.now(), data);
    for (const [index, part] of parts.entries())
      db.prepare("REPLACE INTO part VALUES (?, ?, ?)").run(`${id}-${index}`, id, JSON.stringify(part));
  }
  const text = (words: string, more = {}) => ({ type: "text", text: words, ...more });
  const bash = (state: object) => ({
    type: "tool",
    tool: "bash",
    callID: "c",
    state: { input: { command: "make" }, ...state },
  });
  const prompt = [text("Build it"), text("The file holds", { synthetic: true })];
  addSession("main");
  put("main", 0, "user", prompt);
  put("main", 1, "assistant", [bash({ status: "running" }), text("It fa")]);
  await hub.sync();
  const answer = [bash({ status: "completed", metadata: { exit: 2 } }), text("It fails.", { time: { end: 1 } })];
  put("main", 1, "assistant", answer);
  put("main", 2, "assistant", [text("So far", { time: { end: 1 } })], { summary: true });
  addSession("child", "main");
  put("child", 3, "user", [text("Count.")]);
  addSession("fork");
  put("fork", 0, "user", prompt);
  put("fork", 1, "assistant", answer);
  put("fork", 4, "user", [text("Another way")]);
  db.close();
  const before = readFileSync(path);
  await hub.sync();
  expect(await stored(hub)).toMatchObject([
    { project: hub.folder, title: "The cart", lines: ["user: Build it", "  bash make failed", "assistant: It fails."] },
    { lines: ["user: Another way"] },
  ]);
  expect(readFileSync(path).equals(before)).toBe(true);
  expect((await hub.sync()).read).toBe(0);
});

test("Cursor: the agent's transcript and the editor's database are read, and a chat in both or a copy only once", async () => {
  const hub = open();
  const folder = hub.scratch.mkdir("my-shop.v2");
  const transcripts = join(hub.home, ".cursor/projects", folder.replace(/\W+/g, "-").slice(1), "agent-transcripts");
  const records = [
    {
      role: "user",
      message: {
        content: [{ type: "text", text: "<timestamp>Tuesday, 8:41 PM</timestamp><user_query>\nList\n</user_query>" }],
      },
    },
    {
      role: "assistant",
      message: {
        content: [
          { type: "text", text: "Listing.\n\n[REDACTED]" },
          { type: "tool_use", name: "Shell", input: { command: "ls" } },
        ],
      },
    },
  ];
  for (const id of ["agent", "both", "copy"]) writeFile(join(transcripts, id, `${id}.jsonl`), jsonLines(records));
  const user = join(hub.settings, "Cursor/User");
  const db = hub.database(
    join(user, "globalStorage/state.vscdb"),
    "CREATE TABLE cursorDiskKV (key UNIQUE, value BLOB)",
  );
  const toolFormerData = {
    name: "run_terminal_cmd",
    params: '{"command":"make"}',
    status: "completed",
    result: '{"exitCode":2}',
  };
  const bubbles = [
    { type: 1, text: "Build", createdAt: iso() },
    { type: 2, toolFormerData },
    { type: 2, text: "It fails." },
  ];
  const fullConversationHeadersOnly = bubbles.map((_, index) => ({ bubbleId: `b${index}` }));
  const insert = db.prepare("INSERT INTO cursorDiskKV VALUES (?, ?)");
  insert.run("composerData:both", JSON.stringify({ name: "The build", createdAt: AT, fullConversationHeadersOnly }));
  insert.run("composerData:deleted", null);
  for (const [index, bubble] of bubbles.entries()) insert.run(`bubbleId:both:b${index}`, JSON.stringify(bubble));
  const conversation = bubbles.map((bubble, index) => ({ ...bubble, bubbleId: `copy${index}` }));
  insert.run("composerData:duplicate", JSON.stringify({ name: "(1) The build", createdAt: AT, conversation }));
  db.close();
  writeFile(join(user, "workspaceStorage/1/workspace.json"), { folder: pathToFileURL(folder) });
  const listed = `CREATE TABLE ItemTable (key, value);
    INSERT INTO ItemTable VALUES ('composer.composerData', '{"allComposers":[{"composerId":"both"}]}')`;
  hub.database(join(user, "workspaceStorage/1/state.vscdb"), listed).close();
  expect(await hub.sync()).toMatchObject({ failed: [] });
  expect(await stored(hub)).toMatchObject([
    {
      project: folder,
      title: "The build",
      lines: ["user: Build", "  run_terminal_cmd make failed", "assistant: It fails."],
    },
    { project: folder, lines: ["user: List", "assistant: Listing.", "  Shell ls"] },
  ]);
});

test("VS Code: its log is replayed, and a copy in another workspace adds nothing", async () => {
  const hub = open();
  const storage = join(hub.settings, "Code/User/workspaceStorage");
  const request = {
    timestamp: AT,
    message: { text: "Fix it" },
    response: [{ value: "Look" }],
    renderedUserMessage: "Rules",
  };
  const toolSpecificData = { commandLine: { original: "make" }, terminalCommandState: { exitCode: 1 } };
  const response = [
    ...[{ kind: "thinking", value: "Thinking" }, { value: "Looking at " }],
    ...[{ kind: "inlineReference", inlineReference: { path: "/shop/a.ts" } }, { value: "." }],
    { kind: "toolInvocationSerialized", toolId: "run_in_terminal", isComplete: true, toolSpecificData },
    ...[{ value: "\n```\n" }, { kind: "textEditGroup", uri: { path: "/shop/a.ts" } }, { value: "\n```\n" }],
    { value: "Fixed:\n```\nx\n```" },
  ];
  const start = [
    { kind: 0, v: { sessionId: "v1", requests: [] } },
    { kind: 2, k: ["requests"], v: [request] },
  ];
  writeFile(join(storage, "1/workspace.json"), { folder: pathToFileURL(hub.folder) });
  const file = writeFile(join(storage, "1/chatSessions/v1.jsonl"), jsonLines(start));
  await hub.sync();
  const changes = [
    { kind: 2, k: ["requests", 0, "response"], i: 0, v: response },
    { kind: 1, k: ["customTitle"], v: "The fix" },
  ];
  appendFileSync(file, `${jsonLines(changes)}{"kind":1,"k":["cust`);
  await hub.sync();
  writeFile(join(storage, "2/chatSessions/v1.json"), { sessionId: "v1", requests: [{ ...request, response }] });
  expect(await hub.sync()).toMatchObject({ read: 1, turns: 0, calls: 0 });
  const lines = [
    ...["user: Fix it", "assistant: Looking at `a.ts`.", "  run_in_terminal make failed", "  edit /shop/a.ts ok"],
    "assistant: Fixed:\n```\nx\n```",
  ];
  expect(await stored(hub)).toMatchObject([{ client: "vscode", project: hub.folder, title: "The fix", lines }]);
});

test("a transcript is read whatever the case of its ending", async () => {
  const hub = open();
  const gemini = jsonLines([
    { sessionId: "g", projectHash: "0" },
    { id: "a", type: "user", content: "Hello" },
  ]);
  writeFile(hub.scratch.path("in/A.JSONL"), hub.chat().user("Hi").text);
  writeFile(hub.scratch.path("in/B.JSONL"), gemini);
  expect(await hub.syncPath(hub.scratch.path("in"))).toMatchObject({ turns: 2, failed: [] });
});

describe("data exports", () => {
  function chatGpt(id: string, padding = "") {
    const node = (name: string, parent: string | null, role: string, text: string, more = {}) => {
      const message = { id: id + name, author: { role }, content: { content_type: "text", parts: [text] }, ...more };
      return [name, { parent, message }];
    };
    const mapping = Object.fromEntries([
      node("a", null, "user", "About me", { metadata: { is_visually_hidden_from_conversation: true } }),
      node("b", "a", "user", "Où est Zürich ?"),
      node("c", "b", "assistant", "An answer that was regenerated"),
      node("d", "b", "assistant", "search", { recipient: "web" }),
      node("e", "d", "tool", `A page ${padding}`),
      node("f", "e", "assistant", "En Suisse.\ue200cite\ue202turn0search1\ue201【7†source】"),
    ]);
    return { id, title: "Zürich", create_time: AT / 1000, mapping, current_node: "f" };
  }
  const CHATGPT = {
    client: "chatgpt",
    project: null,
    lines: ["user: Où est Zürich ?", "  web", "assistant: En Suisse."],
  };
  const zip = (files: Record<string, unknown>) =>
    zipSync(Object.fromEntries(Object.entries(files).map(([name, value]) => [name, strToU8(JSON.stringify(value))])));

  test("ChatGPT's zip is read over several files and pages, and its unpacked file adds nothing", async () => {
    const hub = open();
    const long = ["1", "2", "3"].map((id) => chatGpt(id, "x".repeat(4_500_000)));
    const files = { "user.json": {}, "conversations-000.json": long, "conversations-001.json": [chatGpt("4")] };
    expect(await hub.syncPath(writeFile(hub.scratch.path("export.zip"), zip(files)))).toMatchObject({
      turns: 8,
      failed: [],
    });
    const unpacked = writeFile(
      hub.scratch.path("out/conversations.json"),
      `\uFEFF${JSON.stringify([chatGpt("4")], null, 2)}`,
    );
    expect(await hub.syncPath(unpacked)).toMatchObject({ read: 1, turns: 0, failed: [] });
    expect(await stored(hub)).toMatchObject(Array(4).fill({ ...CHATGPT, title: "Zürich", started_at: iso() }));
  });

  test("ChatGPT's times may be in milliseconds, and a role that is not known is counted", async () => {
    const hub = open();
    const text = JSON.stringify([{ ...chatGpt("1"), create_time: AT }]).replace('"tool"', '"critic"');
    const { unknown } = await hub.syncPath(writeFile(hub.scratch.path("conversations.json"), text));
    expect(Object.keys(unknown)).toEqual([expect.stringContaining("message/critic")]);
    expect(await stored(hub)).toMatchObject([{ ...CHATGPT, started_at: iso() }]);
  });

  test("claude.ai's zip gives no thinking, attachment or tool result", async () => {
    const hub = open();
    const content = [
      { type: "thinking", thinking: "Thinking" },
      ...[
        { type: "tool_use", name: "web_search" },
        { type: "tool_result", is_error: true, content: "A page" },
      ],
      { type: "text", text: 'I found nothing.<antArtifact title="A file">Its text</antArtifact>' },
    ];
    const chat_messages = [
      { uuid: "a", sender: "human", text: "Look it up", content: [], attachments: [{ extracted_content: "A file" }] },
      { uuid: "b", sender: "assistant", text: "Thinking I found nothing.", content },
    ];
    const files = { "data/conversations.json": [{ uuid: "c", name: "A search", chat_messages }] };
    await hub.syncPath(writeFile(hub.scratch.path("data.zip"), zip(files)));
    const lines = ["user: Look it up", "  web_search failed", "assistant: I found nothing."];
    expect(await stored(hub)).toMatchObject([{ client: "claude-ai", title: "A search", lines }]);
  });

  test("a download that was cut short is reported, and does not stop the files beside it", async () => {
    const hub = open();
    const whole = JSON.stringify([chatGpt("1"), chatGpt("2")]);
    writeFile(hub.scratch.path("in/cut.json"), whole.slice(0, -50));
    writeFile(hub.scratch.path("in/whole.json"), [chatGpt("3")]);
    writeFile(hub.scratch.path("in/cut.zip"), zip({ "conversations.json": [chatGpt("4")] }).subarray(0, -30));
    const { failed } = await hub.syncPath(hub.scratch.path("in"));
    expect(failed.toSorted((a, b) => a.path.localeCompare(b.path))).toEqual([
      { path: expect.stringContaining("cut.json"), reason: "It is not valid JSON." },
      { path: expect.stringContaining("cut.zip"), reason: expect.stringContaining("cut short") },
    ]);
    expect(await stored(hub)).toMatchObject([CHATGPT]);
  });
});
