import { expect, test } from "vitest";
import { expectExamplesToSucceed } from "../../support/examples.ts";
import { patternTools, routines } from "../../support/patterns.ts";
import { Scratch } from "../../support/scratch.ts";
import type { Start } from "../support/admin.ts";

/** Their examples are set up with a local program, folder or key, so only test/package runs them. */
const NEED_A_MACHINE = [
  "conversation_list",
  "conversation_read",
  "conversation_sync",
  "client_connect",
  "client_disconnect",
  "login_remove",
  "pin_approve",
  "result_read",
  "secret_rotate_key",
  "sync_trigger",
];

export function tools(start: Start) {
  test("the built-ins' examples succeed, with results that fit their output schemas", async () => {
    const { request, token, attempt } = await start();
    const { tools } = await (await request("/api/tools", token)).json();
    const common = tools.filter(({ name }) => !NEED_A_MACHINE.includes(name) && !name.startsWith("workflow__"));
    await expectExamplesToSucceed(common, attempt, new Scratch());
  });

  test("conversations are not read for a token, or on Cloudflare at all", async () => {
    const { refused } = await start();
    for (const tool of ["conversation_sync", "conversation_list"])
      expect(["denied", "not_configured"]).toContain((await refused(tool, {})).type);
  });

  test("failed calls are found by a word of any length, and a stale edit of a note is refused", async () => {
    const { ok, refused } = await start();
    const word = "𠮷".repeat(30);
    await refused("memory_get", { id: word });
    const wanted = { failed: true, query: word };
    expect((await ok("session_calls", wanted)).calls).toMatchObject([{ tool: "memory_get" }]);
    expect((await ok("session_list", wanted)).sessions).toMatchObject([{ errors: 1 }]);

    const { id: case_id } = await ok("case_create", { title: "Flat 4", case_type: "general" });
    await ok("case_update", { case_id, note: "Draft" });
    const [{ id: note_id, version }] = (await ok("case_get", { case_id })).notes;
    await ok("case_update", { case_id, note_id, version, note: "Theirs" });
    expect((await refused("case_update", { case_id, note_id, version, note: "Mine" })).type).toBe("conflict");
  });

  test("sessions, memories, models and the chronicle keep what they are given, and erase it", async () => {
    const { ok, refused } = await start();
    const inOld = { "spine-session": "old" };
    const first = await ok("memory_persist", { content: "We release on Mondays", key: "day", kind: "decision" }, inOld);
    const { id } = await ok("memory_persist", { content: "We release on Tuesdays", key: "day" }, inOld);
    expect((await ok("memory_recall", { query: "when are releases?" })).memories).toMatchObject([{ id }]);
    expect((await ok("memory_get", { id: first.id })).superseded_by).toBe(id);
    expect((await ok("session_resume", { session: "old" })).total_calls).toBe(2);
    await ok("memory_forget", { id });
    expect((await refused("memory_get", { id })).type).toBe("not_found");
    await ok("session_delete", { session: "old" }, { "spine-session": "new" });
    expect((await refused("session_summary", { session: "old" })).type).toBe("not_found");

    const { train, predict } = patternTools(ok);
    await train(routines());
    expect((await predict({ history: ["ci__logs", "git__diff"] })).next[0].tool).toBe("ci__rerun");
    await ok("chronicle_log", { event_type: "notice.served", entity_id: "flat-4" });
    expect((await ok("chronicle_verify")).ok).toBe(true);
  });

  test("workflows run, wait for approval, are cancelled, and start on events and schedules", async () => {
    const { ok, configure, data } = await start();
    const note = (content: string) => ({ tool: "chronicle_log", args: { event_type: content, entity_id: "e" } });
    const notes = async (event_type: string) => (await ok("chronicle_query", { event_type })).entries.length;
    for (const name of ["heard", "timed"])
      await ok("workflow_save", { name, description: name, steps: [note(`note.${name}`)] });
    const triggers = [
      { on: "memory.*", workflow: "heard", tools: ["chronicle_log"] },
      { schedule: "* * * * * *", workflow: "timed", tools: ["chronicle_log"] },
    ];
    await configure({ triggers, policy: { memory_forget: "ask" } });
    await expect.poll(() => notes("note.timed")).toBeGreaterThan(0);
    const { id } = await ok("memory_persist", { content: "Something happened" });
    await expect.poll(() => notes("note.heard")).toBe(1);

    const { token } = await ok("token_create", { name: "model" });
    const begin = (tag: string) =>
      data(token, "workflow_run", { steps: [{ tool: "memory_forget", args: { id } }, note(tag)] });
    expect((await ok("workflow_control", { run: (await begin("note.never")).run, action: "cancel" })).status).toBe(
      "cancelled",
    );
    const { run, approval } = await begin("note.after");
    await ok("approval_answer", { id: approval, decision: "once" });
    await expect.poll(async () => (await ok("workflow_status", { run })).status).toBe("completed");
    expect([await notes("note.after"), await notes("note.never")]).toEqual([1, 0]);
  });
}
