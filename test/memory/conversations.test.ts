import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { DAY } from "../../src/lib/clock.ts";
import { CHATS_ON, ClaudeChat, chatHub } from "../support/chats.ts";
import { ManualClock } from "../support/manual-clock.ts";

describe("taking chats in", () => {
  test("keeps what was said and done, and never output, thinking or injected context", async () => {
    const { scratch, chat, sync, read } = chatHub();
    chat()
      .user("Caveat: INJECTED", { isMeta: true })
      .user("<command-name>/clear</command-name> INJECTED")
      .user("<system-reminder>INJECTED</system-reminder>Fix the rounding of invoices")
      .record({ type: "attachment", attachment: { type: "hook_additional_context", content: ["INJECTED"] } })
      .assistant([{ type: "thinking", thinking: "INJECTED" }])
      .call("Edit", { file_path: "/shop/total.ts", new_string: "INJECTED" }, { output: "INJECTED" })
      .call("Bash", { command: "npm test" }, { ok: false, output: "INJECTED" })
      .record({ type: "attachment", attachment: { type: "queued_command", prompt: "Use banker's rounding" } })
      .assistant("<spine-context>INJECTED</spine-context>One test still fails.")
      .user("INJECTED", { isCompactSummary: true })
      .user("INJECTED", { isSidechain: true })
      .record({ type: "custom-title", customTitle: "Rounding" })
      .record({ type: "ai-title", aiTitle: "Generated" })
      .record({ type: "hologram", text: "INJECTED" })
      .save();
    expect(await sync()).toMatchObject({
      conversations: 1,
      turns: 3,
      calls: 2,
      unknown: { "claude-code: hologram": 1 },
    });
    expect(await read()).toMatchObject({
      title: "Rounding",
      turns: [
        {
          role: "user",
          text: "Fix the rounding of invoices",
          calls: [
            { tool: "Edit", ok: true, paths: ["/shop/total.ts"] },
            { tool: "Bash", ok: false, command: "npm test" },
          ],
        },
        { role: "user", text: "Use banker's rounding" },
        { role: "assistant", text: "One test still fails." },
      ],
    });
    expect(scratch.filesHolding("INJECTED")).toEqual([]);
    expect(await sync()).toMatchObject({ files: 1, read: 0, turns: 0 });
  });

  test("waits for a half-written line, and matches a late outcome to its call", async () => {
    const { chat, sync, read } = chatHub();
    const one = chat().user("Run the tests").call("Bash", { command: "make" }, { ok: false }).assistant("Größe ✓");
    const bytes = Buffer.from(one.text);
    one.save("");
    for (let at = 0; at < bytes.length; at += 97) {
      appendFileSync(one.file, bytes.subarray(at, at + 97));
      expect((await sync()).unknown).toEqual({});
    }
    expect((await read()).turns).toMatchObject([{ calls: [{ ok: false, command: "make" }] }, { text: "Größe ✓" }]);
    expect(readFileSync(one.file)).toEqual(bytes);
  });

  test.each(["\r", "\r\n"])("reads lines that end in %j", async (ending) => {
    const { chat, sync, read } = chatHub();
    const one = chat().user("One\rline").assistant("Two");
    one.save(one.text.replaceAll("\n", ending));
    expect((await sync()).unknown).toEqual({});
    expect((await read()).turns).toMatchObject([{ text: "One\rline" }, { text: "Two" }]);
  });

  test("a rewritten file, a fork and a resume add nothing twice", async () => {
    const { chat, sync, said, data } = chatHub();
    const parent = chat().user("First").assistant("Second, in pa").save();
    await sync();
    parent.save(`\uFEFF${parent.user("Third").text.replace("in pa", "in full").replaceAll("\n", "\r\n")}`);
    expect(await sync()).toMatchObject({ turns: 1 });
    expect(await said()).toEqual(["First", "Second, in full", "Third"]);
    expect((await data("memory_recall", { query: "full" })).memories[0].content).toBe("Second, in full");

    const fork = chat().repeat(parent).save();
    expect(await sync()).toMatchObject({ read: 1, conversations: 0, turns: 0 });
    fork.user("Fourth").save();
    expect(await sync()).toMatchObject({ conversations: 1, turns: 1 });
  });

  test("an export is named by its path, and a file that is none is refused", async () => {
    const { scratch, person, data } = chatHub({});
    const { file } = new ClaudeChat(scratch).user("Hello").save();
    expect((await data("conversation_sync", { path: file })).error.type).toBe("approval_required");
    expect(await data("conversation_sync", { path: file }, person)).toMatchObject({ turns: 1 });
    writeFileSync(scratch.path("notes.txt"), "Hello");
    const { error } = await data("conversation_sync", { path: scratch.path("notes.txt") }, person);
    expect(error.message).toContain("holds no transcript");
  });
});

describe("finding what was said", () => {
  test("recall catches up by itself, and puts a memory that fits before the turns", async () => {
    const { chat, data } = chatHub();
    chat().user("Which library parses the invoice dates?").assistant("We ruled out moment, as it is too large.").save();
    await data("memory_persist", { content: "The office library closes at six." });
    const contents = async () =>
      (await data("memory_recall", { query: "library for invoice dates" })).memories.map(({ content }) => content);
    expect((await contents())[0]).toBe("Which library parses the invoice dates?");
    expect(await contents()).toContain("We ruled out moment, as it is too large.");
    await data("memory_persist", { content: "Invoice dates are parsed with the Temporal library." });
    expect((await contents())[0]).toContain("Temporal");
    expect((await data("memory_recall", { query: "moment", kind: "decision" })).memories).toEqual([]);
    expect((await data("memory_recall", { query: "moment", until: "2020" })).memories).toEqual([]);
  });

  test("the prompt that is being answered is no hit", async () => {
    const { chat, data, model } = chatHub();
    chat().user("Pick a queue for the mailer").assistant("The mailer's queue is BullMQ.").save();
    chat({ at: Date.now() - 1000 })
      .user("Which queue does the mailer use?")
      .save();
    const { memories } = await data("memory_recall", { query: "mailer queue" }, { ...model, client: "claude-code" });
    expect(memories.map(({ content }) => content).sort()).toEqual([
      "Pick a queue for the mailer",
      "The mailer's queue is BullMQ.",
    ]);
  });

  test("conversation_read gives the exchange around a hit, and pages from there", async () => {
    const { chat, data } = chatHub();
    const long = chat();
    for (let step = 1; step <= 10; step++) long.user(`Question ${step}`).assistant(step === 4 ? "Zebra" : "Yes");
    long.save();
    const [{ id, session, author }] = (await data("memory_recall", { query: "zebra" })).memories;
    expect(author).toBe("assistant");
    const texts = ({ turns }) => turns.map(({ text }) => text);
    const around = await data("conversation_read", { session, around: id, limit: 3 });
    expect(texts(around)).toEqual(["Question 4", "Zebra", "Question 5"]);
    const first = await data("conversation_read", { session, before: around.earlier, limit: 50 });
    expect([first.turns.length, first.earlier]).toEqual([6, null]);
    const last = await data("conversation_read", { session, after: around.later, limit: 50 });
    expect([last.turns.length, last.later]).toEqual([11, null]);
    expect((await data("memory_get", { id })).content).toBe("Zebra");
  });
});

describe("chats as sessions", () => {
  test("a Claude Code chat shares the session of its calls, whichever comes first", async () => {
    const { chat, sync, list, data, model, person } = chatHub();
    const sessionOf = async ({ id }: ClaudeChat) =>
      (await data("session_summary", {}, { ...model, client: "claude-code", connection: `chat:${id}` })).session;
    const early = chat().user("Called first");
    const session = await sessionOf(early);
    early.save();
    const late = chat({ at: Date.now() - 1000 })
      .user("Read first")
      .save();
    await sync();
    expect((await list()).map((one) => one.session)).toEqual([await sessionOf(late), session]);
    const { sessions } = await data("session_list", {}, person);
    expect(sessions.find(({ id }) => id === session).summary).toContain("Called first");
  });

  test("a Codex chat joins the session that has its call, though it was read while the call ran", async () => {
    const { scratch, folder, sync, list, data, model, person } = chatHub();
    const file = join(scratch.mkdir("user/.codex/sessions/2027/01/03"), "rollout-1.jsonl");
    const write = (type: string, payload: object) =>
      appendFileSync(file, `${JSON.stringify({ timestamp: new Date(), type, payload })}\n`);
    const item = (fields: object) => write("event_msg", { type: "item_completed", item: fields });
    write("session_meta", { id: "thread-1", cwd: folder, history_mode: "paginated" });
    item({ type: "UserMessage", id: "a", content: [{ type: "text", text: "Where were we?" }] });
    item({ type: "McpToolCall", id: "b", server: "spine", tool: "session_summary" });
    await sync();
    await data("session_summary", {}, { ...model, client: "gemini-cli-mcp-client", connection: "another" });
    const { session } = await data("session_summary", {}, { ...model, client: "codex-mcp-client" });
    item({ type: "AgentMessage", id: "c", content: [{ type: "text", text: "At the start." }] });
    await sync();
    expect(await list()).toMatchObject([{ session, client: "codex", turns: 2 }]);
    expect((await data("session_list", {}, person)).sessions.filter(({ calls }) => calls === 0)).toEqual([]);
  });

  test("a conversation outlives sessionDays, and its session's calls do not", async () => {
    const clock = new ManualClock();
    const { chat, sync, said, data, model, runJobs, scratch } = chatHub(CHATS_ON, { clock });
    const one = chat({ at: clock.now() - 5000 })
      .user("Keep me")
      .save();
    await data("tool_search", { query: "ARGUMENT" }, { ...model, connection: `chat:${one.id}` });
    await sync();
    const [{ session }] = (await data("conversation_list")).conversations;
    expect((await data("session_summary", { session })).total_calls).toBe(1);
    rmSync(scratch.path("user/.claude"), { recursive: true });
    await clock.advance(200 * DAY);
    await runJobs();
    expect(await said()).toEqual(["Keep me"]);
    expect((await data("session_summary", { session })).total_calls).toBe(0);
  });

  test("one long chat is enough to train on", async () => {
    const { chat, data, runJobs } = chatHub();
    const long = chat().user("Mend the tests");
    for (let round = 0; round < 30; round++) long.call("Read").call("Edit").call("Bash", { command: "make" });
    long.save();
    await runJobs();
    const trained = await data("neural_train", { epochs: 10 });
    expect(trained.training_metadata).toMatchObject({ examples: 90, sessions: 1, split_by: "stretch" });
    expect(trained.accuracy).toBeGreaterThan(0.8);
  });
});
