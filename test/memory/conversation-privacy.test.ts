import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadConfig } from "../../src/core/config/load.ts";
import { withoutPrivateText } from "../../src/modules/memory/conversations/filter.ts";
import { CHATS_ON, chatHub } from "../support/chats.ts";
import { openTestHub, testCaller } from "../support/hub.ts";

const text = (value: unknown) => JSON.stringify(value);

describe("what is never stored", () => {
  test("nothing is read before the person agrees", async () => {
    const { scratch, chat, data, person, runJobs } = chatHub({});
    chat().user("Marmalade").save();
    await runJobs();
    expect((await data("conversation_sync", {}, person)).error.type).toBe("not_configured");
    expect((await data("memory_recall", { query: "marmalade" })).memories).toEqual([]);
    expect(scratch.filesHolding("Marmalade")).toEqual([]);
  });

  test("a title or a recap that might retell private text", async () => {
    const { scratch, chat, data, person, said } = chatHub();
    const one = chat().user("Draft a letter. <private>I am leaving Quince Ltd.</private>");
    one.records.push({ type: "ai-title", sessionId: one.id, aiTitle: "Leaving Quince" });
    one.save();
    const recap = { event: "PostCompact", compact_summary: "They are leaving Quince." };
    await data("hook_event", recap, { ...person, connection: `chat:${one.id}` });
    expect(await said()).toEqual(["Draft a letter."]);
    expect(scratch.filesHolding("Quince")).toEqual([]);
  });

  test("private text and keys, in turns, commands and titles", async () => {
    const { scratch, chat, data, person, sync, said } = chatHub();
    const token = `ghp_${"a1B2".repeat(9)}`;
    await data("secret_set", { name: "db", value: "walrus-teapot-4711" }, person);
    chat()
      .user(`Use ${token} and walrus-teapot-4711 <private>Marmalade</private>to log in`)
      .call("Bash", { command: `login ${token} walrus-teapot-4711 <private>Marmalade` })
      .user("<PRIVATE>Marmalade</PRIVATE>")
      .record({ type: "ai-title", aiTitle: `${token} walrus-teapot-4711 <private>Marmalade` })
      .save();
    await sync();
    expect(await said()).toEqual(["Use [redacted] and [redacted] to log in"]);
    for (const secret of [token, "a1b2a1b2", "walrus", "armalad"]) expect(scratch.filesHolding(secret)).toEqual([]);
  });

  test.each([
    ["a<private>b<private>c</private>d</private>e", "ae"],
    ["a<private>\nb", "a"],
    ["a</private>b< private >c</ private>d", "abd"],
    ["a <privateer> b", "a <privateer> b"],
  ])("%j keeps %j", (given, kept) => expect(withoutPrivateText(given)).toBe(kept));

  test("a project, a folder of projects or a client is left out, until it no longer is", async () => {
    const { scratch, folder, chat, host, sync, data } = chatHub();
    const configure = (config: object) => host.config.replace(text(config));
    chat().user("Marmalade").save();
    chat({ cwd: scratch.mkdir("shop-2") })
      .user("Quince")
      .save();
    configure({ conversations: { enabled: true, excludeClients: ["claude-code"] } });
    expect(await sync()).toMatchObject({ turns: 0 });
    configure({ ...CHATS_ON, projects: { [scratch.folder]: { conversations: false } } });
    expect(await sync()).toMatchObject({ turns: 0 });
    const withoutShop = { ...CHATS_ON, projects: { [folder]: { conversations: false } } };
    configure(withoutShop);
    expect(await sync()).toMatchObject({ turns: 1 });
    expect(scratch.filesHolding("Marmalade")).toEqual([]);
    configure(CHATS_ON);
    expect((await data("memory_recall", { query: "marmalade" })).memories).toHaveLength(1);
    configure(withoutShop);
    expect((await data("memory_recall", { query: "marmalade" })).memories).toEqual([]);
  });

  test.each([
    { conversations: { enabled: true, exclude: ["codex"] } },
    { conversations: { enabled: true, excludeClients: ["codx"] } },
    { ...CHATS_ON, projects: { "/shop": { chats: false } } },
    { ...CHATS_ON, projects: { "/shop": { conversation: false } } },
  ])("a misspelt exclusion reads nothing: %j", (config) => {
    expect(loadConfig(text(config)).config.conversations.enabled).toBe(false);
  });

  test("SPINE_HISTORY=off leaves out a chat that names itself, and the time of one that does not", async () => {
    const { scratch, chat, sync, model } = chatHub();
    const named = chat().user("Marmalade").save();
    const off = openTestHub(scratch, { env: { SPINE_HISTORY: "off", CLAUDE_CODE_SESSION_ID: named.id } });
    const caller = { ...model, client: "claude-code" };
    off.hub.connected(caller, { capabilities: {} } as never);
    chat({ at: Date.now() }).user("Marmalade, after /clear").save();
    off.hub.disconnected(caller);
    chat().repeat(named).user("A fork").save();
    chat().user("Earlier").save();
    expect(await sync()).toMatchObject({ turns: 2 });
    expect(scratch.filesHolding("Marmalade")).toEqual([]);
  });
});

test("SPINE_HISTORY=off leaves out a Codex chat, also without hooks", async () => {
  const { scratch, folder, sync, model } = chatHub();
  const save = (id: string, at: number, said: string) => {
    const timestamp = new Date(at).toISOString();
    const records = [
      { timestamp, type: "session_meta", payload: { id, cwd: folder } },
      { timestamp, type: "event_msg", payload: { type: "user_message", message: said } },
    ];
    const day = join(scratch.userHome, ".codex/sessions/2026/01/01");
    mkdirSync(day, { recursive: true });
    writeFileSync(join(day, `rollout-${id}.jsonl`), records.map((record) => `${text(record)}\n`).join(""));
  };
  const off = openTestHub(scratch, { env: { SPINE_HISTORY: "off" } });
  const caller = { ...model, client: "codex-mcp-client" };
  off.hub.connected(caller, { capabilities: {} } as never);
  save("secretive", Date.now(), "Marmalade");
  off.hub.disconnected(caller);
  save("earlier", Date.now() - 60_000, "Quince");
  expect(await sync()).toMatchObject({ turns: 1 });
  expect(scratch.filesHolding("Marmalade")).toEqual([]);
});

describe("who may read", () => {
  async function stored() {
    const hub = chatHub();
    hub.chat().user("Marmalade is the plan").call("Bash", { command: "make marmalade" }).save();
    const [{ id, session }] = (await hub.data("memory_recall", { query: "marmalade" })).memories;
    const attempts: [string, object][] = [
      ["memory_recall", { query: "marmalade" }],
      ["memory_recall", { query: "marmalade", scope: hub.folder }],
      ["memory_list", { scope: hub.folder }],
      ["context_get", { query: "plan" }],
      ["session_list", { all_projects: true }],
      ["session_summary", { session }],
      ["session_calls", { session }],
      ["memory_get", { id }],
      ["conversation_read", { session }],
      ["conversation_list", { project: hub.folder }],
      ["conversation_list", { all_projects: true, query: "plan" }],
      ["memory_forget", { id }],
      ["session_delete", { session }],
      ["session_resume", {}],
      ["session_resume", { session }],
      ["session_summary", {}],
      ["context_get", {}],
    ];
    const expectNothing = async (caller) => {
      for (const [tool, args] of attempts)
        expect(text(await hub.data(tool, args, caller)), tool).not.toMatch(/marmalade/i);
      expect((await hub.data("memory_get", { id })).content).toBe("Marmalade is the plan");
    };
    return { ...hub, id, session, expectNothing };
  }

  test("a model in another project, or in none, needs consent, by every tool", async () => {
    const { scratch, session, data, person, expectNothing } = await stored();
    const folder = scratch.mkdir("other");
    const other = testCaller({ connection: "other", platform: "code", project: { id: folder, folder } });
    await expectNothing(other);
    await expectNothing(testCaller({ connection: "desktop" }));
    const { error } = await data("conversation_read", { session }, other);
    await data("approval_answer", { id: error.approval, decision: "once" }, person);
    expect(text(await data("conversation_read", { session }, other))).toContain("Marmalade");
  });

  test("a token and another user get nothing, until the owner lets their own tokens", async () => {
    const { hub, host, id, data, model, person, expectNothing } = await stored();
    const token = { ...person, connection: "web", token: { id: "tok_1" } };
    const exported = async () => {
      let all = "";
      for await (const record of hub.archive.export(false, { overNetwork: true })) all += text(record);
      return all;
    };
    await expectNothing(token);
    expect(await exported()).not.toMatch(/marmalad/i);
    host.config.replace(text({ conversations: { enabled: true, network: true } }));
    await expectNothing({ ...model, user: "guest" });
    expect((await data("memory_get", { id }, token)).content).toContain("Marmalade");
    expect(await exported()).toContain("Marmalade");
  });

  test("a recap is read only where its chat may be, and goes with a forgotten turn", async () => {
    const { scratch, hub, host, chat, sync, data, model, person, folder } = chatHub();
    const one = chat().user("Quince").save();
    await sync();
    const hook = { ...person, connection: `chat:${one.id}` };
    await data("hook_event", { event: "PostCompact", compact_summary: "Marmalade is the plan" }, hook);
    const [{ id, session }] = (await data("memory_recall", { query: "quince" })).memories;
    expect((await data("session_summary", { session })).summary).toContain("Marmalade");
    const elsewhere = scratch.mkdir("other");
    const other = { ...model, connection: "other", project: { id: elsewhere, folder: elsewhere } };
    const token = { ...person, connection: "web", token: { id: "tok_1" } };
    for (const caller of [other, testCaller({ connection: "desktop" }), token]) {
      for (const [tool, args] of [
        ["session_list", { all_projects: true }],
        ["session_summary", { session }],
        ["memory_list", { scope: folder }],
        ["memory_recall", { query: "session summary plan", scope: folder }],
        ["session_resume", { session }],
      ] as const)
        expect(text(await data(tool, args, caller)), tool).not.toContain("Marmalade");
    }
    for await (const record of hub.archive.export(false, { overNetwork: true }))
      expect(text(record)).not.toContain("Marmalade");
    await data("memory_forget", { id });
    expect(scratch.filesHolding("Marmalade")).toEqual([]);
    const again = { event: "PostCompact", compact_summary: "Marmalade again" };
    await data("hook_event", again, hook);
    host.config.replace(text({ conversations: { enabled: true }, projects: { [folder]: { conversations: false } } }));
    await data("hook_event", again, { ...person, connection: "chat:another" });
    expect(scratch.filesHolding("Marmalade")).toEqual([]);
  });

  test("a recap that release 0.1.0 wrote into a recallable summary stays until its session is deleted", async () => {
    const { host, data, runJobs, person } = chatHub();
    const content = "Summary of session old: 12 calls.\nFiles: tariff.ts\nThe client's recap:\nMarmalade is the plan";
    const { id } = await data("memory_persist", { content, kind: "interaction" });
    host.db.run("UPDATE memories SET summary_of = 'old' WHERE id = ?", id);
    host.db.run("INSERT INTO session_notes (user, session, recap) SELECT user, 'old', '' FROM memories");
    const recall = async (query: string) => (await data("memory_recall", { query })).memories;
    await runJobs();
    expect(await recall("marmalade")).toMatchObject([{ id, content }]);
    await data("session_delete", { session: "old" }, person);
    expect(await recall("marmalade")).toEqual([]);
  });

  test("a workflow gets no turns, since its run is shown to others, and a batch leaves no copy", async () => {
    const { scratch, session, data } = await stored();
    for (const step of [
      { tool: "memory_recall", args: { query: "plan" } },
      { tool: "conversation_read", args: { session } },
    ]) {
      const run = await data("workflow_run", { steps: [step] });
      expect(run.run).toBeDefined();
      expect(text(run)).not.toContain("Marmalade");
      expect(text(await data("tool_batch", { calls: [{ name: step.tool, arguments: step.args }] }))).toContain(
        "Marmalade",
      );
    }
    await data("session_delete", { session });
    expect(scratch.filesHolding("Marmalade")).toEqual([]);
  });

  test("a chat with no project is read only where there is none, and one whose folder is gone is not", async () => {
    const { scratch, chat, data } = chatHub();
    chat({ cwd: undefined }).user("Marmalade").save();
    chat({ cwd: scratch.path("gone") })
      .user("Marmalade, gone")
      .save();
    expect((await data("memory_recall", { query: "marmalade" })).memories).toEqual([]);
    const { memories } = await data("memory_recall", { query: "marmalade" }, testCaller());
    expect(memories).toMatchObject([{ content: "Marmalade" }]);
  });

  test("chats follow their project when it moves", async () => {
    const { scratch, host, chat, sync, data, model } = chatHub();
    const [from, to] = [scratch.repository("before"), scratch.path("after")];
    chat({ cwd: from }).user("Marmalade").save();
    await sync();
    renameSync(from, to);
    const moved = host.projects.follow({ ...model, project: { id: to, folder: to } });
    chat({ cwd: from }).user("More marmalade").save();
    expect((await data("memory_recall", { query: "marmalade" }, moved)).memories).toHaveLength(2);
  });
});

describe("erasing", () => {
  test("a deleted chat does not come back, by growing, being rewritten or being forked", async () => {
    const { scratch, chat, sync, list, data } = chatHub();
    const one = chat().record({ type: "ai-title", aiTitle: "Marmalade" });
    for (let turn = 0; turn < 60; turn++) one.user(`Marmalade ${turn}`).call("Bash", { command: "echo Marmalade" });
    one.save();
    await sync();
    const { session } = (await list())[0];
    expect(await data("session_delete", { session })).toMatchObject({
      turns: 60,
      backups: expect.stringContaining("backups"),
    });
    one.save(`\n${one.user("Marmalade again").text}`);
    await sync();
    chat().repeat(one).user("A fork").save();
    expect(await sync()).toMatchObject({ turns: 1, calls: 0 });
    expect(scratch.filesHolding("armalad")).toEqual([]);
    expect((await data("session_summary", { session })).error.type).toBe("not_found");
  });

  test("nor does a forgotten turn, or the title that was made of it", async () => {
    const { scratch, chat, sync, said, data } = chatHub();
    const one = chat().user("Marmalade").assistant("Noted").record({ type: "ai-title", aiTitle: "Marmalade" }).save();
    const [{ id }] = (await data("memory_recall", { query: "marmalade" })).memories;
    expect(await data("memory_forget", { id })).toEqual({ forgotten: 1 });
    one.save(`\n${one.user("Go on").text}`);
    await sync();
    expect(await said()).toEqual(["Noted", "Go on"]);
    expect(scratch.filesHolding("armalad")).toEqual([]);
  });
});
