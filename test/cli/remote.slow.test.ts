import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { BIN, spine } from "../support/cli.ts";
import { laptopFor, sendsAFolderAndFetchesItsExport, signsInToAServer, writePapers } from "../support/remote.ts";
import { Scratch } from "../support/scratch.ts";
import { createToken, serve } from "../support/serve.ts";
import { plainServer, toolNamed } from "../support/upstreams.ts";

const SLOW = 240_000;
const KEY = { SPINE_VAULT_KEY: "5f".repeat(32) };

async function served(config?: object) {
  const home = new Scratch(config);
  Object.assign(home.env, KEY);
  const token = await createToken(home, "admin", "--scope", "admin");
  const hub = await serve(home);
  return { home, hub, token, laptop: laptopFor({ url: hub.url, token }) };
}

/** With its exit code. */
const COMMANDS: [number, ...string[]][] = [
  [0, "call", "memory_recall", "--help"],
  [2, "call", "memory_recal"],
  [2, "call", "memory_recall", "--limit", "many", "--json"],
  [1, "call", "memory_get", "--id", "mem_none"],
  [0, "call", "notes__read"],
  [0, "call", "tool_call", "--name", "notes__read"],
  [1, "call", "notes__write", "--json"],
  [0, "deny", "--all"],
  [0, "tools", "--server", "notes", "--json"],
  [1, "tools", "--server", "note"],
  [0, "secret", "set", "key"],
  [0, "secret", "rm", "key"],
  [2, "token", "create", "ci", "--expires", "never ever"],
  [0, "grants"],
  [0, "pins"],
  [1, "login", "notes"],
  [0, "config", "show"],
  [0, "call", "case_create", "--title", "Deposit", "--case-type", "litigation", "--case-id", "c1", "--json"],
  [0, "call", "evidence_ingest", "--case-id", "c1", "--path", "papers", "--json"],
  [1, "call", "evidence_ingest", "--case-id", "c2", "--path", "papers"],
  [1, "call", "evidence_ingest", "--case-id", "c1", "--path", "missing"],
  [0, "call", "finance_connect", "--provider", "file", "--path", "bank.csv", "--account", "Main", "--currency", "USD"],
];

test(
  "commands print and end the same on a remote hub as on this machine's",
  async () => {
    const notes = plainServer(new Scratch(), "notes", { tools: [toolNamed("read"), toolNamed("write")] });
    const config = { mcpServers: { notes }, policy: { notes__write: "ask" } };
    const { laptop } = await served(config);
    const local = new Scratch(config);
    Object.assign(local.env, KEY);
    const run = async (scratch: Scratch, args: string[]) => {
      const output = JSON.stringify(await spine(scratch, args, { input: "sample-81c7d2e94f" }));
      const varying = /\b[a-z]{2,4}_[0-9a-z]{8,}|\d{4}-\d\d-\d\dT[\d:.]+Z/g;
      return JSON.parse(output.replaceAll(scratch.folder, "").replace(varying, "…"));
    };
    for (const scratch of [local, laptop.scratch]) writePapers(scratch);
    for (const [code, ...args] of COMMANDS) {
      const [here, there] = await Promise.all([run(local, args), run(laptop.scratch, args)]);
      expect.soft(there, args.join(" ")).toEqual({ ...here, code });
    }
  },
  SLOW,
);

test(
  "a folder goes up, and an export comes down",
  async () => sendsAFolderAndFetchesItsExport((await served()).laptop),
  SLOW,
);

test(
  "an upload that policy asks about goes through once it is approved as the command says",
  async () => {
    const { scratch, ok, run, call } = (await served({ policy: { evidence_ingest: "ask" } })).laptop;
    writePapers(scratch);
    await call("case_create", { title: "Deposit", case_type: "litigation", case_id: "c1" });
    const ingest = ["call", "evidence_ingest", "--case-id", "c1"];
    const approve = async (...how: string[]) =>
      ok(["approve", JSON.parse(await ok(["approvals", "--json"])).approvals[0].id, ...how]);
    const { stderr } = await run([...ingest, "--path", "papers/März/note #1.txt"]);
    await approve();
    const [, ...instead] = /(--upload) (\S+) (--filename) '(.+)' in place/.exec(stderr);
    expect(await ok([...ingest, ...instead])).toContain("added: 1");

    expect((await run([...ingest, "--path", "papers"])).stderr).toContain("approve it with --session");
    await approve("--session");
    expect(await ok([...ingest, "--path", "papers"])).toContain("added: 2");
  },
  SLOW,
);

test("a login made from the laptop is kept by the hub", async () => signsInToAServer((await served()).laptop), SLOW);

test(
  "servers are added and removed, for a project that its git remote names",
  async () => {
    const { home, hub, laptop } = await served();
    const { scratch, ok, run } = laptop;
    const cwd = scratch.repository("shop");
    scratch.git(cwd, "remote", "add", "origin", "git@github.com:Acme/shop.git");
    const { command, args } = plainServer(home, "notes", { tools: [toolNamed("read")] });
    const added = await ok(["add", "notes", "--project", "-e", "API_KEY=sample-81c7d2e94f", "--", command, ...args], {
      cwd,
    });
    expect(added).toContain('"notes" for github.com/acme/shop works, with 1 tool');
    const config = () => readFileSync(join(home.home, "config.json"), "utf8");
    expect(config()).toMatch(/"API_KEY": "\$\{secret:.*ask_writes/s);
    const status = JSON.parse(await ok(["status", "--json", "--check"], { cwd }));
    expect(status).toMatchObject({ hub: hub.url, project: "github.com/acme/shop", services: [{ name: "notes" }] });
    expect((await run(["add", "near", "--", "node", "./server.js"])).code).toBe(2);
    expect((await run(["config", "replace", "-"], { input: "{ broken" })).code).toBe(1);
    await ok(["remove", "notes"], { cwd });
    expect(config()).not.toContain("API_KEY");

    const code = /code=(\S+)/.exec(await ok(["ui"]))[1];
    expect((await hub.request("/api/sign-in", undefined, { body: { code } })).status).toBe(200);
  },
  SLOW,
);

test(
  "with a client's own token, hooks share the bridge's session, and admin commands say what they need",
  async () => {
    const { home, hub } = await served();
    const { scratch, ok, run } = laptopFor({ url: hub.url, token: await createToken(home, "client") });
    const bridge = new Client({ name: "claude-code", version: "2" });
    const env = { ...scratch.env, CLAUDE_CODE_SESSION_ID: "chat-1" };
    onTestFinished(() => bridge.close());
    await bridge.connect(
      new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp"], cwd: scratch.folder, env }),
    );
    const { _meta } = await bridge.callTool({
      name: "memory_persist",
      arguments: { content: "We deploy on Tuesdays", kind: "decision" },
    });
    const hook = (event: string, more = {}) =>
      ok(["hook", event], { input: JSON.stringify({ session_id: "chat-1", ...more }) });
    await expect.poll(() => hook("SessionStart"), { timeout: 60_000 }).toContain("We deploy on Tuesdays");
    const timeline = () =>
      bridge.callTool({ name: "session_calls", arguments: { session: _meta["spine/call"].session } });
    await expect
      .poll(() => hook("PostToolUse", { tool_name: "Edit" }).then(timeline).then(JSON.stringify), { timeout: 30_000 })
      .toContain("Edit");

    expect(await run(["secret", "list"])).toMatchObject({ code: 1, stderr: expect.stringContaining("--scope admin") });
    expect(await ok(["doctor"])).toMatch(/warn +token +"client"/);
    for (const args of [["install", "--yes"], ["import"], ["backup", "list"], ["secret", "rotate-key"]])
      expect(await run(args)).toMatchObject({ code: 1, stderr: expect.stringContaining("SPINE_URL names another") });
    await hub.stop();
    expect(await run(["hook", "SessionStart"], { input: "{}" })).toMatchObject({ code: 0, stdout: "" });
    expect(existsSync(join(scratch.userHome, ".claude.json"))).toBe(false);
  },
  SLOW,
);
