import { expect, test } from "vitest";
import { register } from "../../support/oauth-client.ts";
import { Scratch } from "../../support/scratch.ts";
import { connectTo, readEvents } from "../../support/serve.ts";
import { textOf, workbench } from "../../support/upstreams.ts";
import type { Admin, Start } from "../support/admin.ts";

/** Follows an invitation as its page does. Gives the person's sign-in, and the token that their assistant gets. */
async function join({ ok, request, data }: Admin, name: string, groups?: string[]) {
  const { code } = await ok("user_add", { name, groups });
  const { token: person } = await (await request("/api/sign-in", undefined, { body: { code } })).json();
  const { token: assistant } = await data(person, "token_create", { name: "laptop" });
  return { code, person, assistant };
}

export function people(start: Start) {
  test("an invitation signs a member in once, as a person who is no admin", async () => {
    const hub = await start({ policy: { memory_persist: "ask" } });
    const { request, data, ok } = hub;
    const [ana, ben] = [await join(hub, "ana"), await join(hub, "ben")];
    expect((await request("/api/sign-in", undefined, { body: { code: ana.code } })).status).toBe(401);
    expect((await request("/api/me", (await ok("user_invite", { name: "ana" })).code)).status).toBe(401);
    const refusal = async (token: string, tool: string, args: object = {}) =>
      (await data(token, tool, args)).error?.type;

    const save = () => data(ana.assistant, "memory_persist", { content: "The quillwort is mine" });
    const answer = { id: (await save()).error.approval, decision: "once" };
    expect(await refusal(ana.assistant, "approval_answer", answer)).toBe("denied");
    expect(await refusal(ben.person, "approval_answer", answer)).toBe("not_found");
    expect(await refusal(ana.person, "approval_answer", answer)).toBeUndefined();
    await save();
    expect((await data(ana.person, "memory_list")).memories).toHaveLength(1);
    expect([(await data(ben.person, "memory_list")).memories, (await ok("memory_list")).memories]).toEqual([[], []]);

    for (const tool of ["memory_list", "secret_list", "token_list", "audit_query"])
      expect(await refusal(ana.assistant, tool), tool).toBe("denied");
    for (const tool of ["user_list", "group_list", "config_read"])
      expect(await refusal(ana.person, tool)).toBe("denied");
    expect(await refusal(ana.person, "token_create", { name: "more", scope: "admin" })).toBe("denied");
    expect(await refusal(ana.person, "token_create", { name: "his", user: "ben" })).toBe("denied");
    expect(JSON.stringify(await (await connectTo(hub.url, ana.person)).call("secret_list"))).toContain("is for people");
  });

  test("a change to a group reaches the tokens and connections that exist", async () => {
    const scratch = new Scratch();
    const [a, b] = [await workbench(scratch, "http-modern"), await workbench(scratch, "http-modern")];
    const hub = await start({ mcpServers: { a: a.entry, b: b.entry }, list: ["a__*", "b__*"] });
    const { ok, data } = hub;
    const { version } = await ok("group_set", { name: "support", servers: ["a"] });
    const ana = await join(hub, "ana", ["support"]);
    let changes = 0;
    const { client, call } = await connectTo(hub.url, ana.assistant, {
      over: "ws",
      prepare: (one) => one.setNotificationHandler("notifications/tools/list_changed", () => void changes++),
    });
    const works = async (tool: string) => !(await call(tool).catch(() => ({ isError: true }))).isError;
    expect([await works("a__get"), await works("b__get"), await works("github_pull_get")]).toEqual([
      true,
      false,
      false,
    ]);
    expect((await data(ana.assistant, "services_status")).services.map(({ name }) => name)).toEqual(["a"]);

    const before = changes;
    await ok("group_set", { name: "support", servers: [], tools: ["b__g*"], version });
    await expect.poll(() => changes).toBeGreaterThan(before);
    expect([await works("a__get"), await works("b__get"), await works("b__set")]).toEqual([false, true, false]);
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["b__get", "b__grow"]);
    expect((await client.listResources()).resources.filter(({ uri }) => uri.includes("bench"))).toEqual([]);

    await ok("user_regroup", { name: "ana", join: ["default"], leave: ["support"] });
    expect(await works("b__set")).toBe(true);
    await ok("group_remove", { name: "default" });
    expect([await works("b__get"), await works("session_list")]).toEqual([false, true]);
  });

  test("a server gets each user's own key, and never the owner's in its place", async () => {
    const bench = await workbench(new Scratch(), "http-modern");
    const entry = { ...bench.entry, headers: { "x-key": "${user-secret:tracker}" }, cache: { get: 60 } };
    const hub = await start({ mcpServers: { w: entry, all: { ...entry, shared: true } } });
    const { ok, data } = hub;
    const [ana, ben] = [await join(hub, "ana"), await join(hub, "ben")];
    const keys = () => [...new Set(bench.lines().flatMap((line) => /"x-key":"(\w+)-/.exec(line)?.[1] ?? []))];
    const store = (token: string, whose: string) =>
      data(token, "secret_set", { name: "tracker", value: `${whose}-4f9c2e71b8d05a36` });
    await store(hub.token, "owners");
    expect((await data(ana.assistant, "w__get")).error.message).toContain('your own secret "tracker"');
    expect((await data(ana.person, "secret_uses")).secrets).toMatchObject([{ name: "tracker", stored: false }]);
    expect((await data(ana.assistant, "all__get")).error.message).toContain("It is shared");
    expect(keys()).toEqual([]);

    await store(ana.person, "anas");
    expect(textOf(await data(ana.assistant, "w__get", { id: "same" }))).toBe("first");
    expect(keys()).toEqual(["anas"]);
    expect((await data(ben.assistant, "w__get", { id: "same" })).error.type).toBe("not_configured");
    await store(ben.person, "bens");
    await data(ben.assistant, "w__get", { id: "same" });
    await ok("w__get", { id: "same" });
    expect([keys(), bench.count("run same")]).toEqual([["anas", "bens", "owners"], 3]);

    await store(ana.person, "newer");
    await data(ana.assistant, "w__get", { id: "same" });
    expect(keys()).toContain("newer");
    expect(JSON.stringify(await data(ana.assistant, "w__echo", { code: "newer-4f9c2e71b8d05a36" }))).not.toContain(
      "4f9c",
    );
    await data(ana.person, "secret_remove", { name: "tracker" });
    expect((await data(ana.assistant, "w__get", { id: "same" })).error.type).toBe("not_configured");
  });

  test("disabling ends every token, grant, connection and run, and erasing leaves nothing to come back to", async () => {
    const bench = await workbench(new Scratch(), "http-modern");
    const hub = await start({ mcpServers: { w: bench.entry }, policy: { w__set: "ask" } });
    const { ok, data, request } = hub;
    const [ana, ben] = [await join(hub, "ana"), await join(hub, "ben")];
    const { token: admin } = await ok("token_create", { name: "hers", user: "ana", scope: "admin" });
    const { token: kept } = await data(admin, "token_create", { name: "made by herself" });
    await data(ana.assistant, "memory_persist", { content: "The quillwort is mine" });
    const { approval } = (await data(ana.assistant, "w__set", { value: "x" })).error;
    await data(ana.person, "approval_answer", { id: approval, decision: "always" });
    const app = await register(hub);
    const { access_token: granted, refresh_token } = await app.redeem(await app.consent(ana.person));
    expect((await request("/api/me", granted)).status).toBe(200);
    const stream = readEvents(await request("/api/events", ana.assistant));
    // A run that a person starts in the browser depends on no token.
    const steps = [
      { tool: "w__wait_read", args: { id: "first", ms: 60_000 }, output: "waited" },
      { tool: "w__get", args: { id: "second", after: "{{waited}}" } },
    ];
    const running = data(ana.person, "workflow_run", { steps }).catch(() => undefined);
    await expect.poll(() => bench.count("run first")).toBe(1);

    expect(await ok("user_disable", { name: "ana" })).toEqual({ tokens_ended: 5 });
    await Promise.all([stream.ended, running]);
    await expect.poll(() => bench.count("cancelled first")).toBe(1);
    const statuses = () =>
      Promise.all(
        [ana.person, ana.assistant, admin, kept, ben.assistant].map(
          async (one) => (await request("/api/me", one)).status,
        ),
      );
    expect(await statuses()).toEqual([401, 401, 401, 401, 200]);
    expect((await hub.refused("token_create", { name: "again", user: "ana" })).type).toBe("conflict");

    await ok("user_enable", { name: "ana" });
    expect(await statuses()).toEqual([401, 401, 401, 401, 200]);
    const { token: back } = await ok("token_create", { name: "back", user: "ana" });
    expect([(await request("/api/me", granted)).status, (await app.refresh(refresh_token)).error]).toEqual([
      401,
      "invalid_grant",
    ]);
    expect((await data(back, "workflow_status")).runs).toMatchObject([{ status: "cancelled" }]);
    expect((await data(back, "w__set", { value: "x" })).error.type).toBe("approval_required");
    expect((await data(back, "memory_recall", { query: "quillwort" })).memories).toHaveLength(1);
    expect(bench.count("run second")).toBe(0);

    await ok("user_erase", { name: "ana" });
    expect((await ok("user_list")).users).toMatchObject([{ name: "ben", status: "active" }]);
    const namesake = await join(hub, "ana");
    expect((await data(namesake.assistant, "memory_recall", { query: "quillwort" })).memories).toEqual([]);
    expect((await data(namesake.assistant, "workflow_status")).runs).toEqual([]);
    expect((await ok("chronicle_verify")).ok).toBe(true);
  });

  test("the owner sees who used and did what, and none of their words", async () => {
    const bench = await workbench(new Scratch(), "http-modern");
    const hub = await start({ mcpServers: { w: bench.entry }, policy: { w__set: "ask", w__whoami: "deny" } });
    const { ok, data } = hub;
    const [ana, ben] = [await join(hub, "ana"), await join(hub, "ben")];
    for (const tool of ["w__echo", "w__echo", "w__whoami", "quillwort"])
      await data(ana.assistant, tool, { code: "quillwort" });
    await data(ben.assistant, "tool_call", { name: "w__echo", arguments: {} });
    await data(ana.assistant, "chronicle_log", {
      event_type: "quillwort",
      entity_id: "quillwort",
      data: { actor: { user: "ben" } },
    });
    await data(ana.assistant, "case_create", { case_id: "quillwort", title: "quillwort", case_type: "general" });
    const { approval } = (await data(ana.assistant, "w__set", { value: "quillwort" })).error;
    await ok("approval_answer", { id: approval, decision: "deny" });

    const { usage } = await ok("usage_report");
    expect(usage.filter(({ tool }) => /echo|whoami|tool_call/.test(tool))).toEqual(
      expect.arrayContaining([
        { user: "ana", server: "w", tool: "w__echo", calls: 2, errors: 0 },
        { user: "ana", server: "w", tool: "w__whoami", calls: 1, errors: 1 },
        { user: "ben", server: "w", tool: "w__echo", calls: 1, errors: 0 },
      ]),
    );
    expect((await data(ben.person, "usage_report", { by: ["user"] })).usage).toEqual([
      { user: "ben", calls: 1, errors: 0 },
    ]);
    const { entries } = await ok("audit_query", { user: "ana" });
    const said = entries.map(({ actor, action, target = "" }) => `${actor} ${action} ${target}`.trim());
    expect(said).toEqual(
      expect.arrayContaining([
        "owner user.added ana",
        "ana token.created laptop",
        "ana policy.denied w__whoami",
        "ana approval.requested w__set",
        "owner approval.denied w__set",
        "ana note",
        "ana case.created",
      ]),
    );
    expect((await ok("audit_query", { server: "w", tool: "*whoami" })).entries).toMatchObject([{ token: "laptop" }]);
    expect(JSON.stringify([usage, entries])).not.toContain("quillwort");
    expect((await ok("audit_query", { search: "quillwort" })).entries).toEqual([]);
    expect((await data(ana.person, "audit_query", { search: "quillwort" })).entries).not.toEqual([]);
    expect((await data(ben.person, "audit_query")).entries.filter(({ user }) => user !== "ben")).toEqual([]);
    expect((await ok("chronicle_verify")).chains.map(({ user, ok }) => [user, ok])).toEqual([
      ["owner", true],
      ["ana", true],
      ["ben", true],
    ]);
  });
}
