import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { findBrowser } from "../../src/hosts/node/dashboard/browser.ts";
import { openRelay } from "../../src/hosts/node/dashboard/relay.ts";
import { startUi } from "../browser/support/serving.ts";
import { callFromCli, spine } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { browserStandIn, notesServer } from "../support/dashboard.ts";
import { Scratch } from "../support/scratch.ts";
import { serve, serveInProcess } from "../support/serve.ts";

const onLinux = process.platform === "linux";

async function redeem(link: string) {
  const body = JSON.stringify({ code: link.split("code=")[1] });
  return (await (await fetch(new URL("/api/sign-in", link), { method: "POST", body })).json()).token as string;
}

describe("spine ui", () => {
  test("uses the home's running hub, and ends", async () => {
    const scratch = new Scratch();
    const hub = await serve(scratch);
    const { stdout, code } = await spine(scratch, ["ui", "memory"]);
    const link = /http\S+/.exec(stdout)?.[0] as string;
    expect([code, link.split("?")[0]]).toEqual([0, `${hub.url}/#/memory`]);
    expect(await (await hub.request("/api/me", await redeem(link))).json()).toMatchObject({
      user: "owner",
      scope: "admin",
    });
  });

  test("gives nothing to a program that has taken a hub's port, and its own sign-ins end with it", async () => {
    const scratch = new Scratch();
    const heard: string[] = [];
    const squatter = createServer(({ url = "" }, response) => heard.push(url) && response.end('{"status":"ok"}'));
    onTestFinished(() => void squatter.close());
    await once(squatter.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${squatter.address().port}`;
    mkdirSync(join(scratch.home, "serving"), { recursive: true });
    // As if the hub had been killed, and its process id were in use again.
    writeFileSync(
      join(scratch.home, `serving/${process.pid}-0.note`),
      JSON.stringify({ url, key: "old", dashboardOnly: false }),
    );
    const ui = await startUi(scratch.env);
    onTestFinished(ui.stop);
    expect(ui.url).not.toBe(url);
    expect(heard).toEqual(["/health"]);

    const headers = { authorization: `Bearer ${await redeem(ui.link)}`, "spine-dashboard": "open" };
    await fetch(`${ui.url}/api/events`, { headers });
    await ui.stop();
    expect((await callFromCli(scratch, "token_list")).tokens).toMatchObject([{ kind: "browser", status: "revoked" }]);
  });
});

describe("opening the page for a client", () => {
  test("no display, CI, a remote shell and BROWSER=none all mean no browser", () => {
    expect(findBrowser({}, "linux")).toBeUndefined();
    expect(findBrowser({ CI: "true" }, "darwin")).toBeUndefined();
    expect(findBrowser({ SSH_CONNECTION: "yes" }, "win32")).toBeUndefined();
    expect(findBrowser({ DISPLAY: ":0", BROWSER: "none" }, "linux")).toBeUndefined();
    expect(findBrowser({ DISPLAY: ":0" }, "linux")).toBeDefined();
  });

  test.each(["none", "no-such-browser"])(
    "with BROWSER=%s the model is told that nothing was opened",
    async (BROWSER) => {
      const { data } = await connect(new Scratch({ policy: { memory_persist: "ask" } }), { env: { BROWSER } });
      expect(await data("dashboard_open")).toMatchObject({
        opened: false,
        message: expect.stringContaining("spine ui"),
      });
      expect((await data("memory_persist", { content: "x" })).error.hint).not.toContain("opened");
    },
  );

  test.runIf(onLinux)("the link reaches no model, log, file or command line, and a flood opens one tab", async () => {
    const scratch = new Scratch();
    scratch.configure({ mcpServers: { notes: notesServer(scratch) }, policy: { "notes__*": "ask" } });
    const browser = browserStandIn(scratch);
    const { call, stderr, close } = await connect(scratch, { env: { ...browser.env, SPINE_DEBUG: "1" } });
    const results = await Promise.all([1, 2, 3, 4].map((count) => call("notes__write", { count })));
    results.push(await call("dashboard_open", { page: "Approvals" }));
    expect(results.at(-1)?.structuredContent).toMatchObject({ opened: true });
    await expect.poll(browser.opened).toHaveLength(1);

    const link = (await fetch(browser.opened()[0], { redirect: "manual" })).headers.get("location") as string;
    const [address, code] = link.split("?code=");
    expect(address).toMatch(/#\/approvals$/);
    expect(JSON.stringify([results, stderr(), browser.opened()])).not.toContain(code);
    expect(scratch.filesHolding(code)).toEqual([]);
    expect(await redeem(link)).toMatch(/^spine_/);
    await expect(fetch(browser.opened()[0])).rejects.toThrow();
    await close();
    await spine(scratch, ["stop"]);
    await expect(fetch(address)).rejects.toThrow();
  });

  test.runIf(onLinux)("the address on the browser's command line is of no use to another system user", async () => {
    const relay = await openRelay(async () => "http://127.0.0.1/link", (process.getuid?.() ?? 0) + 1);
    onTestFinished(() => relay?.close());
    const reply = await fetch(relay?.url as string, { redirect: "manual" });
    expect([reply.status, reply.headers.get("location")]).toEqual([403, null]);
  });

  test("a caller on the network opens nothing", async () => {
    const scratch = new Scratch({ policy: { memory_persist: "ask" } });
    const browser = browserStandIn(scratch);
    const { data } = await serve(scratch, { flags: ["--no-auth"], env: browser.env });
    expect((await data(undefined, "dashboard_open")).opened).toBe(false);
    expect((await data(undefined, "memory_persist", { content: "x" })).error.type).toBe("approval_required");
    expect(browser.opened()).toEqual([]);
  });
});

describe("servers and the config", () => {
  const configOf = (scratch: Scratch) => readFileSync(join(scratch.home, "config.json"), "utf8");

  test("server_add writes what spine add does, and a refusal stores nothing", async () => {
    const [byTool, byCommand] = [new Scratch("{\n  // mine\n}\n"), new Scratch("{\n  // mine\n}\n")];
    const entry = (key: string) =>
      JSON.stringify({ mcpServers: { notes: { ...notesServer(byTool), env: { API_KEY: key } } } });
    const added = await callFromCli(byTool, "server_add", { entry: entry("sample-81c7d2e94f") });
    expect(added).toEqual({ added: ["notes"], secrets: ["notes-API_KEY"] });
    await spine(byCommand, ["add", entry("sample-81c7d2e94f")]);
    expect(configOf(byTool)).toBe(configOf(byCommand));
    expect(byTool.filesHolding("sample-81c7d2e94f")).toEqual([]);

    expect((await callFromCli(byTool, "server_add", { entry: entry("sample-0a9b8c7d6e") })).error.type).toBe(
      "conflict",
    );
    expect((await callFromCli(byTool, "secret_list")).secrets).toHaveLength(1);
    await callFromCli(byTool, "server_switch", { name: "notes", disabled: true });
    expect((await callFromCli(byTool, "server_list")).servers).toMatchObject([{ name: "notes", status: "disabled" }]);
    await callFromCli(byTool, "server_switch", { name: "notes", disabled: false });
    expect(configOf(byTool)).toBe(configOf(byCommand));
  });

  test.each([
    ["server_remove", (scratch: Scratch, name: string) => callFromCli(scratch, "server_remove", { name })],
    ["spine remove", (scratch: Scratch, name: string) => spine(scratch, ["remove", name])],
  ])("%s takes away the rule that a server came with, unless another rests on it", async (_way, remove) => {
    const off = { command: "true", disabled: true };
    const scratch = new Scratch({ policy: { a__drop: "deny" }, projects: { shop: { mcpServers: { b: off } } } });
    await callFromCli(scratch, "server_add", { entry: JSON.stringify({ a: off, b: off }) });
    for (const name of ["a", "b"]) await remove(scratch, name);
    expect(JSON.parse(configOf(scratch)).policy).toEqual({ a__drop: "deny", "b__*": "ask_writes" });
  });

  test("spine add takes an OpenAPI document by a relative path, and its key", async () => {
    const scratch = new Scratch();
    await spine(scratch, ["add", "billing", "--openapi", "billing.yaml", "--auth", "sample-81c7d2e94f"]);
    const { billing } = JSON.parse(configOf(scratch)).mcpServers;
    expect(billing).toEqual({ openapi: scratch.path("billing.yaml"), auth: "${secret:billing-auth}" });
  });

  test("another process shows a client's server's stderr, and restarts it", async () => {
    const scratch = new Scratch();
    const { command, args } = notesServer(scratch);
    const script = `echo "pid $$" >&2; echo $$ >> '${scratch.path("pids")}'; exec "$0" "$@"`;
    scratch.configure({ mcpServers: { notes: { command: "sh", args: ["-c", script, command, ...args] } } });
    const { call } = await connect(scratch);
    await call("notes__read");
    const pid = readFileSync(scratch.path("pids"), "utf8").trim().split("\n").at(-1);
    await expect
      .poll(async () => (await callFromCli(scratch, "server_list")).servers[0].output)
      .toContain(`pid ${pid}`);
    expect(await callFromCli(scratch, "server_restart", { name: "notes" })).toEqual({ running: true, tools: 2 });
    const isAlive = async () => process.kill(Number(pid), 0);
    await expect.poll(() => isAlive().catch(() => false)).toBe(false);
    expect(JSON.stringify((await call("notes__read")).content)).toMatch(/done.*lost/);
  });

  test("a config that is unusable, out of date or has lost a key is refused", async () => {
    const scratch = new Scratch({ llm: { url: "http://127.0.0.1:9", model: "m", key: "sample-81c7d2e94f" } });
    await callFromCli(scratch, "secret_set", { name: "same", value: "sample-81c7d2e94f" });
    const before = configOf(scratch);
    const { text, version } = await callFromCli(scratch, "config_read");
    const refused = async (args: object) => (await callFromCli(scratch, "config_replace", args)).error;
    expect(await refused({ text: '{\n"limits": 3}', version })).toMatchObject({ type: "validation", line: 2 });
    expect((await refused({ text: "{}", version: "older" })).type).toBe("conflict");
    expect((await refused({ text, version })).message).toContain("would lose it");
    expect(configOf(scratch)).toBe(before);
  });

  test("only the owner changes them, only a signed-in admin reads a secret, and no token hides a write", async () => {
    const { data, mint, request, hub } = serveInProcess(new Scratch());
    const [owner, ana, model] = [{ access: "admin" }, { access: "admin", user: "ana" }, {}].map(
      (more) => mint(more).token,
    );
    const changes = {
      config_read: {},
      config_replace: { text: "{}" },
      server_add: { name: "a", entry: '{"command": "true"}' },
      server_switch: { name: "a", disabled: true },
      server_restart: { name: "a" },
      server_get: { name: "a" },
      server_update: { name: "a", changes: { command: "false" } },
      server_test: { name: "a" },
      server_tool_set: { name: "a", tool: "b", action: "allow" },
      client_list: {},
      client_connect: { client: "cursor", dry_run: true },
      client_disconnect: { client: "cursor", dry_run: true },
      server_remove: { name: "a" },
    };
    for (const [tool, args] of Object.entries(changes))
      for (const token of [ana, model]) expect((await data(token, tool, args)).error.type, tool).toBe("denied");

    await data(owner, "secret_set", { name: "key", value: "sample-81c7d2e94f" });
    const signedIn = async (token: string) => hub.tokens.signIn((await data(token, "token_sign_in_code")).code).token;
    const reveal = async (token: string) => (await request("/api/secrets/key", token, { method: "POST" })).json();
    for (const token of [owner, model]) expect((await reveal(token)).error.type).toBe("denied");
    expect((await reveal(await signedIn(ana))).error.type).toBe("not_found");
    expect(await reveal(await signedIn(owner))).toEqual({ value: "sample-81c7d2e94f" });
    expect((await data(owner, "credential_audit", { event: "revealed" })).entries).toHaveLength(1);

    await data(model, "memory_recall", { query: "x" }, { "spine-history": "off" });
    await data(model, "memory_persist", { content: "x" }, { "spine-history": "off" });
    await data(model, "notion_query", {}, { "spine-history": "off" });
    const tools = (await data(model, "session_calls")).calls.map(({ tool }) => tool);
    expect(["memory_recall", "memory_persist", "notion_query"].map((name) => tools.includes(name))).toEqual([
      false,
      true,
      true,
    ]);
    expect((await data(model, "session_calls", { contents: true })).error.type).toBe("denied");
  });

  test("only an admin for all tools passes an ask rule as the page does, and only for the call itself", async () => {
    const { data, mint } = serveInProcess(new Scratch({ policy: { memory_recall: "ask" } }));
    const asPage = (limits: object, tool = "memory_recall", args: object = { query: "x" }) =>
      data(mint(limits).token, tool, args, { "spine-history": "off" });
    expect(await asPage({ access: "admin" })).toHaveProperty("memories");
    const asked = [
      await asPage({}),
      await asPage({ access: "admin", tools: ["memory_*"] }),
      await asPage({ access: "admin" }, "tool_read", { name: "memory_recall", arguments: { query: "x" } }),
    ];
    expect(asked.map(({ error }) => error.type)).toEqual(Array(3).fill("approval_required"));
  });
});
