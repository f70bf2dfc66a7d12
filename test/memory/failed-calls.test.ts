import { expect, test, vi } from "vitest";
import { fillHistory } from "../browser/support/history.ts";
import { callFromCli, spine } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { notesServer } from "../support/dashboard.ts";
import { openTestHub, testCaller } from "../support/hub.ts";
import { Scratch } from "../support/scratch.ts";
import { createToken, serve } from "../support/serve.ts";

const person = testCaller({ person: true, access: "admin" });

test("each kind of failure is stored once, with its message", async () => {
  const scratch = new Scratch();
  const notes = notesServer(scratch);
  scratch.configure({ mcpServers: { notes, off: { ...notes, disabled: true } } });
  const { call } = await connect(scratch);
  await call("notes__read");
  const failing: [string, object][] = [
    ["memory_persist", { content: " " }],
    ["no such tool", {}],
    ["off__read", {}],
    ["tool_call", { name: "notes__raed" }],
    ["tool_call", {}],
  ];
  for (const [name, args] of failing) await call(name, args).catch(() => undefined);

  const { calls } = await callFromCli(scratch, "session_calls", { failed: true });
  expect(calls.reverse().map(({ tool, message }) => [tool, message])).toEqual([
    ["memory_persist", expect.stringContaining("Must not be empty")],
    ["(unknown)", expect.stringContaining('No tool is named "no such tool"')],
    ["off__read", expect.stringContaining('the server "off" is disabled')],
    ["notes__raed", expect.stringContaining('Did you mean "notes__read"')],
    ["tool_call", expect.stringContaining('"name" is required')],
  ]);
  expect((await callFromCli(scratch, "session_list", { failed: true, all_projects: true })).sessions).toMatchObject([
    { calls: 6, errors: 5 },
  ]);
});

test.each(["this machine", "a remote hub"])(
  "`spine call` of a tool that %s cannot find is a failed call, but asking for its help is not",
  async (where) => {
    const scratch = new Scratch();
    scratch.configure({ mcpServers: { off: { ...notesServer(scratch), disabled: true } } });
    const token = await createToken(scratch, "laptop", "--scope", "admin");
    const env = where === "this machine" ? {} : { SPINE_URL: (await serve(scratch)).url, SPINE_TOKEN: token };
    for (const words of [["nothing"], ["off__read", "--count", "1"], ["absent", "--help"]])
      expect((await spine(scratch, ["call", ...words], { env })).code).not.toBe(0);

    const { calls } = await callFromCli(scratch, "session_calls", { failed: true });
    expect(calls.reverse().map(({ tool, message }) => [tool, message])).toEqual([
      ["(unknown)", expect.stringContaining('No tool is named "nothing"')],
      ["off__read", expect.stringContaining('the server "off" is disabled')],
    ]);
  },
);

test("a message is for people, is not kept for a private server, and goes when anything is forgotten", async () => {
  const scratch = new Scratch();
  scratch.configure({ mcpServers: { diary: { ...notesServer(scratch), history: "names" } } });
  const { data, host } = openTestHub(scratch);
  const stored = () => JSON.stringify(host.db.all("SELECT * FROM calls"));
  await data("diary__read", { count: "wombat" });
  await data("diary__wombat");
  await data("memory_get", { id: "quokka" });
  expect(JSON.stringify(host.db.all("SELECT message, args, result FROM calls"))).not.toContain("wombat");
  expect((await data("session_calls", { query: "QUOKKA" }, person)).calls).toHaveLength(1);
  expect((await data("session_calls", { query: "quokka" })).calls).toEqual([]);
  expect(JSON.stringify([await data("session_calls"), await data("session_summary")])).not.toContain("quokka");

  await data("memory_forget", { id: (await data("memory_persist", { content: "The quokka" })).id });
  expect(stored()).not.toContain("quokka");
});

test("paging through the failures of all sessions gives each once, newest first", async () => {
  const { hub, host, data } = openTestHub(new Scratch());
  fillHistory(hub.services, 5000);
  const ids: string[] = [];
  for (let offset = 0; offset !== null; ) {
    const page = await data("session_calls", { failed: true, query: "files__ item", limit: 7, offset }, person);
    ids.push(...page.calls.map(({ id }) => id));
    offset = page.next_offset;
  }
  const all = host.db.all<{ id: string }>(
    "SELECT id FROM calls WHERE NOT ok AND tool GLOB 'files__*' ORDER BY at DESC",
  );
  expect(all.length).toBeGreaterThan(14);
  expect(ids).toEqual(all.map(({ id }) => id));
  const { sessions } = await data("session_list", { failed: true, query: "cursor github__", limit: 1000 }, person);
  const sql = `SELECT DISTINCT s.id FROM sessions s JOIN calls c ON c.key >> 32 = s.number
    WHERE client = 'cursor' AND NOT ok AND tool GLOB 'github__*' ORDER BY used_at DESC`;
  expect(sessions.length).toBeGreaterThan(0);
  expect(sessions.map(({ id }) => ({ id }))).toEqual(host.db.all(sql));
});

test("a search reads many sessions in a few statements, and gives what reading each call would", async () => {
  const { hub, host, data } = openTestHub(new Scratch());
  fillHistory(hub.services, 20_000);
  const statements = vi.spyOn(host.db, "all");
  for (const tool of ["session_calls", "session_list"]) await data(tool, { failed: true, query: "walrus" }, person);
  expect(statements.mock.calls.length).toBeLessThan(100);

  const found = async (query: string) => (await data("session_calls", { query, limit: 500 }, person)).calls;
  const sql = `SELECT id FROM calls WHERE tool = 'files__search_files' AND instr(args, '77') ORDER BY at DESC`;
  const all = host.db.all(sql);
  expect(all.length).toBeGreaterThan(20);
  expect(await found("77 FILES__SEARCH_files")).toMatchObject(all);
  for (const wildcard of ["ord%r", "ord_r"]) expect(await found(wildcard)).toEqual([]);
});

test("one long session is searched to its first call, with other work let in", async () => {
  const { host, data } = openTestHub(new Scratch());
  await data("memory_get", { id: "quokka" });
  const { session } = (await data("session_calls", { failed: true })).calls[0];
  host.db.run(`WITH RECURSIVE places(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM places WHERE n < 30000)
    INSERT INTO calls (key, user, id, tool, at, ok) SELECT key + n, user, id || n, 'a__b', at + n, 0 FROM calls, places`);
  host.db.run("UPDATE sessions SET calls = 30001, used_at = used_at + 30000");
  const asker = { ...person, connection: "other" };
  let turns = 0;
  const count = () => {
    turns++;
    waiting = setImmediate(count);
  };
  let waiting = setImmediate(count);
  const { calls } = await data("session_calls", { session, failed: true, query: "quokka" }, asker);
  clearImmediate(waiting);
  expect(calls).toMatchObject([{ place: 1 }]);
  expect(turns).toBeGreaterThan(10);
  const page = await data("session_calls", { session, before: 2600, offset: 2498, limit: 4 }, asker);
  expect(page.calls.map(({ place }) => place)).toEqual([101, 100, 99, 98]);
  expect((await data("session_list", { query: "quokka" }, asker)).sessions).toMatchObject([{ id: session }]);
});

test("calls stay counted when their session is deleted before anyone has looked", async () => {
  const { data } = openTestHub(new Scratch());
  await Promise.all(Array.from({ length: 2500 }, (_, index) => data(index < 5 ? "memory_get" : "workflow_status")));
  const { session } = (await data("session_calls", { limit: 1 })).calls[0];
  await data("session_delete", { session }, testCaller({ connection: "other" }));
  expect(await data("call_statistics")).toMatchObject({ any_calls: true, total: { calls: 2501, errors: 5 } });
});
