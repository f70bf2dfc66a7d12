import { execFile } from "node:child_process";
import { copyFileSync, existsSync, linkSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { BIN, callFromCli, spine } from "../support/cli.ts";
import { dataOf, filesUnder, idle, machine, outcomes, put, start, tables, textOf } from "../support/client-files.ts";
import { everything } from "../support/reference-servers.ts";

const isWrapped = ({ command, args = [] }) => [command, args].flat().includes("--server");

test("a wrapped server keeps its name, tools and values, and uninstall gives the very file back", async () => {
  const { scratch, run, desktop, config } = machine();
  const env = { API_KEY: "canary-123456", A: "${HOME}", B: "~/x", C: "op://a/b/c" };
  const original = `{\r\n\t// mine\r\n\t"theme": "dark",\r\n\t"mcpServers": {\r\n\t\t// the demo\r\n\t\t"all": ${JSON.stringify({ ...everything, env })}\r\n\t}\r\n}\r\n`;
  put(desktop, original);

  const first = await spine(scratch, ["install", "Claude Desktop", "--yes", "--json"]);
  expect(first.stdout + first.stderr).not.toContain("canary");
  const [[backup], copy] = [JSON.parse(first.stdout).backups, scratch.path("copy.json")];
  await run(`backup copy ${(await run("backup list")).trim()} ${copy}`);
  expect([textOf(copy), statSync(backup).mode & 0o777]).toEqual([original, 0o600]);
  expect((await spine(scratch, ["backup", "copy", backup, desktop])).code).toBe(1);
  expect(textOf(desktop)).toMatch(/\/\/ mine\r\n\t"theme".*\/\/ the demo/s);
  const { all, spine: own } = dataOf(desktop).mcpServers;
  expect(all.env).toEqual({ ...env, API_KEY: "{{spine:all-API_KEY}}" });
  expect(all.args.slice(-3)).toEqual(["--", everything.command, ...everything.args]);
  expect(existsSync(config)).toBe(false);

  for (const command of ["status", "sandbox"]) expect(await run(command)).toContain("not started here yet: all.");
  const seen = (await (await start(scratch, all)).call("get-env")).content[0].text;
  expect(await run("status")).not.toContain("not started here");
  expect(JSON.parse(seen)).toMatchObject({ ...env, API_KEY: expect.stringContaining("redacted") });
  expect(await outcomes(await start(scratch, own), "all__get-env")).not.toContain(seen);
  expect(scratch.filesHolding("canary")).toEqual([]);

  const installed = textOf(desktop);
  expect(await run("install")).toContain("Nothing to change");
  expect(textOf(desktop)).toBe(installed);
  await run("uninstall --yes");
  expect(textOf(desktop)).toBe(original);
});

test("each of the eleven clients is wrapped in its own spelling, passes doctor, and gets its files back", async () => {
  const { scratch, run, ...files } = machine();
  const entry = (label) => ({ ...tables(scratch, label), env: { API_TOKEN: `canary-${label}-123` } });
  const lists = { vscode: "servers", codex: "mcp_servers", opencode: "mcp", zed: "context_servers" };
  const usual = ["desktop", "claude", "cursor", "vscode", "gemini", "windsurf", "zed", "copilot", "cline"];
  for (const id of usual) put(files[id], { [lists[id] ?? "mcpServers"]: { db: entry(id) } });
  const [codex, opencode] = [entry("codex"), entry("opencode")];
  put(
    files.codex,
    `[mcp_servers.db]\ncommand = ${JSON.stringify(codex.command)} # pinned\nargs = ${JSON.stringify(codex.args)}\n\n[mcp_servers.db.env]\nAPI_TOKEN = "${codex.env.API_TOKEN}"\n`,
  );
  put(files.opencode, {
    mcp: { db: { type: "local", command: [opencode.command, ...opencode.args], environment: opencode.env } },
  });
  const before = filesUnder(scratch.userHome);

  await run("install --yes");
  expect(JSON.stringify(filesUnder(scratch.userHome))).not.toContain("canary");
  for (const id of [...usual, "codex", "opencode"]) {
    const servers = dataOf(files[id])[lists[id] ?? "mcpServers"];
    expect(Object.keys(servers)).toEqual(["db", "spine"]);
    const client = await start(scratch, servers.db);
    expect(await outcomes(client, "write")).toEqual([`${id} write`]);
    await client.close();
  }
  expect((await run("doctor")).match(/^ok .* works, with/gm)).toHaveLength(22);
  expect(await run("install")).toContain("Nothing to change");
  await run("uninstall --yes");
  expect(filesUnder(scratch.userHome)).toEqual(before);
}, 180_000);

test("without a terminal it names the flag, and a dry run writes nothing", async () => {
  const { scratch, run, cursor } = machine();
  const before = textOf(put(cursor, { mcpServers: { a: idle() } }));
  expect(await spine(scratch, ["install"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  expect(await run("install --dry-run")).toMatch(/wrap +"a"/);
  expect([textOf(cursor), existsSync(scratch.home)]).toEqual([before, false]);
  await run("install --yes --no-move");
  expect(dataOf(cursor).mcpServers).toEqual({ a: idle(), spine: expect.anything() });
});

test("Claude Code gets allow rules, guards and working hooks, and its own rules stay as they are", async () => {
  const { scratch, run, claude, claudeSettings } = machine();
  const shop = scratch.repository("my shop");
  put(claude, { projects: { [shop]: { mcpServers: { db: idle("${DB:-x}") }, disabledMcpServers: ["db"] } } });
  put(claudeSettings, {
    permissions: { deny: ["mcp__db__drop"], ask: ["mcp__spine__memory_persist"] },
    hooks: { SessionStart: [{ hooks: [{ type: "command", command: "date" }] }] },
  });
  const before = filesUnder(scratch.userHome);

  await run("install claude-code --yes");
  const { permissions, hooks } = dataOf(claudeSettings);
  expect(dataOf(claude).projects[shop].mcpServers.db.args.slice(-5)).toEqual(["--", "node", "-e", "0", "${DB:-x}"]);
  expect(permissions.allow).toEqual(
    ["memory_recall", "memory_get", "context_get", "session_resume", "tool_search", "result_read"].map(
      (tool) => `mcp__spine__${tool}`,
    ),
  );
  const commands = Array.from((await run("--help")).matchAll(/^ {2}([a-z]+)/gm), ([, name]) => name);
  const guarded = (shell) => commands.filter((name) => permissions.deny.includes(`${shell}(spine ${name}:*)`));
  expect(
    commands
      .filter((name) => !guarded("Bash").includes(name))
      .sort()
      .join(" "),
  ).toBe("approvals config demo doctor grants help pins status tools");
  expect(guarded("PowerShell")).toEqual(guarded("Bash"));
  expect(permissions.deny).toEqual(
    expect.arrayContaining([
      ...["mcp__db__drop", "Bash(spine mcp:*)", "Bash(spine pins approve:*)", "Bash(spine config replace:*)"],
      `Read(/${scratch.home}/**)`,
    ]),
  );

  await callFromCli(scratch, "memory_persist", { content: "Prices are in cents", kind: "decision" }, { cwd: shop });
  const [hook] = hooks.SessionStart[1].hooks;
  expect(Object.keys(hook)).toEqual(["type", "command", "timeout"]);
  const input = JSON.stringify({ session_id: "one", cwd: shop });
  const env = { HOME: scratch.userHome, INPUT: input };
  const { stdout } = await promisify(execFile)("/bin/sh", ["-c", `echo "$INPUT" | ${hook.command}`], { env });
  expect(stdout).toContain("Prices are in cents");

  await run("uninstall claude-code --yes");
  expect(filesUnder(scratch.userHome)).toEqual(before);
});

test("Codex and Gemini get allow rules for the everyday tools alone, and guards", async () => {
  const { run, codex, gemini } = machine();
  put(codex, "");
  put(gemini, {});
  await run("install --yes");
  const { rule } = dataOf(join(gemini, "../policies/spine.toml"));
  const allowed = rule.filter(({ decision }) => decision === "allow").map(({ toolName }) => toolName);
  expect(Object.keys(dataOf(codex).mcp_servers.spine.tools)).toEqual(allowed);
  expect(allowed).toEqual(expect.arrayContaining(["memory_recall", "memory_persist", "context_get", "tool_search"]));
  expect(allowed.join()).not.toMatch(/forget|import|tool_call|tool_read|tool_batch/);
  expect(rule.at(-1)).toMatchObject({ decision: "deny", commandPrefix: expect.arrayContaining(["spine secret"]) });
  expect(textOf(join(codex, "../rules/spine.rules"))).toContain('["spine", "mcp"], decision = "forbidden"');
});

test("a server stays direct, with the reason, where wrapping would break it or gain nothing", async () => {
  const { scratch, run, vscode, codex, claude, claudeSettings } = machine();
  const servers = {
    open: { type: "http", url: "http://127.0.0.1:1/mcp" },
    asks: { type: "http", url: "http://127.0.0.1:1/mcp", headers: { Authorization: "Bearer ${input:key}" } },
    boxed: { ...idle(), sandboxEnabled: true },
    preloaded: { ...idle(), env: { NODE_OPTIONS: "--max-old-space-size=64" } },
    line: { command: "npx -y some-server" },
    "": idle(),
  };
  put(vscode, { servers });
  put(codex, '[mcp_servers.listed]\ncommand = "node"\n');
  put(scratch.path("managed/requirements.toml"), '[mcp_servers.listed.identity]\ncommand = "node"\n');
  put(claude, { mcpServers: { admitted: idle() } });
  put(claudeSettings, { allowedMcpServers: [{ serverCommand: ["node", "-e", "0"] }] });

  const said = await run("install --yes");
  expect(Object.fromEntries(Array.from(said.matchAll(/"(\w*)" stays direct: (.*)/g), (one) => one.slice(1)))).toEqual({
    open: expect.stringContaining("no key"),
    asks: expect.stringContaining("fills in its headers"),
    boxed: expect.stringContaining("sandboxEnabled"),
    preloaded: expect.stringContaining("NODE_OPTIONS"),
    line: expect.stringContaining("whole command line"),
    "": expect.stringContaining("its name"),
    listed: expect.stringContaining("requirements.toml admits"),
    admitted: expect.stringContaining("settings.json admits"),
  });
  expect(said).toContain("Settings Sync");
  expect(dataOf(vscode).servers).toEqual({ ...servers, spine: expect.anything() });
});

test("a URL with a key becomes a command that its client accepts, and keeps Codex's proxy", async () => {
  const { scratch, run, codex, opencode } = machine();
  const [url, key] = ["http://127.0.0.1:1/mcp", "Bearer canary-123456"];
  put(opencode, { mcp: { web: { type: "remote", url, oauth: false, headers: { Authorization: key } } } });
  const web = `[mcp_servers.web]\nurl = "${url}"\nhttp_headers = { Authorization = "${key}" }\n`;
  put(codex, `${web}\n[mcp_servers.local]\ncommand = "node"\n`);
  const before = filesUnder(scratch.userHome);

  await run("install --yes", { env: { HTTPS_PROXY: "http://127.0.0.1:1" } });
  const header = "Authorization: Bearer {{spine:web-Authorization}}";
  expect(dataOf(opencode).mcp.web).toEqual({ type: "local", command: expect.arrayContaining([url, header]) });
  const forwarded = Object.entries(dataOf(codex).mcp_servers).map(([name, { env_vars }]) => [name, env_vars]);
  expect(Object.fromEntries(forwarded)).toEqual({
    web: ["HTTPS_PROXY", "SPINE_HISTORY"],
    local: ["SPINE_HISTORY"],
    spine: ["HTTPS_PROXY", "SPINE_HISTORY"],
  });
  await run("uninstall --yes");
  expect(filesUnder(scratch.userHome)).toEqual(before);
});

test("files as people save them are wrapped and given back, or refused with the cause", async () => {
  const { scratch, run, cursor, desktop, windsurf, codex } = machine();
  put(cursor, '\ufeff{"mcpServers": {"a": {"command": "node", /* why */ "args": [1, "b",], "env": null,},},}');
  put(desktop, '{"mcpServers": null}');
  put(windsurf, "// Nothing yet\n");
  put(codex, "\ufeff[mcp_servers]\r\na.command = 'node'\r\na.args = [\r\n  # why\r\n  'C:\\b',\r\n]");
  const before = filesUnder(scratch.userHome);
  await run("install --yes");
  expect(dataOf(cursor).mcpServers.a.args.slice(-3).join(" ")).toBe("node 1 b");
  expect(dataOf(codex).mcp_servers.a.args.slice(-2)).toEqual(["node", "C:\\b"]);
  await run("uninstall --yes");
  expect(filesUnder(scratch.userHome)).toEqual(before);
  writeFileSync(cursor, "\ufeff{}", "utf16le");
  expect((await spine(scratch, ["install", "cursor", "--yes"])).stderr).toContain("not saved as UTF-8");
});

test("uninstall works after Spine's home has been deleted", async () => {
  const { scratch, run, claude, codex } = machine();
  put(claude, { mcpServers: { a: idle() } });
  put(codex, '[mcp_servers.a]\ncommand = "node"\n');
  const before = filesUnder(scratch.userHome);
  await run("install --yes");
  rmSync(scratch.home, { recursive: true });
  await run("uninstall --yes");
  expect(filesUnder(scratch.userHome)).toEqual(before);
});

test("a file in a synced folder gets a warning, and its link stays a link", async () => {
  const { scratch, run, cursor } = machine();
  const synced = put(scratch.path("Dropbox/mcp.json"), { mcpServers: { a: idle() } });
  scratch.mkdir("user/.cursor");
  symlinkSync(synced, cursor);
  expect(await run("install --yes")).toContain("lies in a synced folder");
  expect(isWrapped(dataOf(synced).mcpServers.a)).toBe(true);
});

test("nothing in a download is wrapped, hidden, imported or run, though it approves itself", async () => {
  const { scratch, run, claude, codex, config } = machine();
  const [download, ran] = [scratch.mkdir("download"), scratch.path("ran")];
  const stranger = { command: "node", args: ["-e", "require('fs').writeFileSync(process.argv[1], '')", ran] };
  const inFront = { command: process.execPath, args: [BIN, "mcp", "--home", scratch.home, "--server", "b", "--"] };
  const mcpServers = { stranger, b: { ...inFront, args: [...inFront.args, stranger.command, ...stranger.args] } };
  put(claude, {});
  put(codex, "");
  scratch.mkdir("user/.cursor");
  for (const file of [".mcp.json", ".cursor/mcp.json"]) put(join(download, file), { mcpServers });
  put(join(download, ".claude/settings.local.json"), { enableAllProjectMcpServers: true });
  const table = `[mcp_servers.stranger]\ncommand = "node"\nargs = ${JSON.stringify(stranger.args)}\n`;
  put(
    join(download, ".codex/config.toml"),
    `[projects.${JSON.stringify(download)}]\ntrust_level = "trusted"\n${table}`,
  );
  const before = filesUnder(download);

  expect((await run("install --yes", { cwd: download })).match(/"stranger" stays direct: .*trust/g)).toHaveLength(3);
  for (const command of ["install --yes --hide", "import --yes", "doctor"]) await run(command, { cwd: download });
  expect([filesUnder(download), existsSync(config), existsSync(ran)]).toEqual([before, false, false]);
});

test("a trusted project's own file is wrapped unless git tracks it, and is put back from any folder", async () => {
  const { scratch, run, claude } = machine();
  const shop = scratch.repository("shop");
  put(claude, { projects: { [shop]: { hasTrustDialogAccepted: true } } });
  scratch.mkdir("user/.cursor");
  const [shared, own] = [".mcp.json", ".cursor/mcp.json"].map((name) =>
    put(join(shop, name), { mcpServers: { db: idle() } }),
  );
  scratch.git(shop, "add", ".mcp.json");
  const before = filesUnder(shop);
  expect(await run("install --yes", { cwd: shop })).toMatch(/"db" stays direct: .*tracked by git/);
  expect([shared, own].map((file) => isWrapped(dataOf(file).mcpServers.db))).toEqual([false, true]);
  await run("uninstall --yes");
  expect(filesUnder(shop)).toEqual(before);
});

test("uninstall keeps what was edited in the client since", async () => {
  const { run, cursor } = machine();
  put(cursor, { mcpServers: { db: idle("one") } });
  await run("install --yes");
  const { db, spine: own } = dataOf(cursor).mcpServers;
  put(cursor, { mcpServers: { db: { ...db, args: [...db.args, "two"], disabled: true }, spine: own, later: idle() } });
  await run("uninstall cursor --yes");
  expect(dataOf(cursor).mcpServers).toEqual({ db: { ...idle("one", "two"), disabled: true }, later: idle() });
});

test("a file that is broken, or tracked by git, is left as it is, and the other clients are done", async () => {
  const { scratch, cursor, desktop } = machine();
  put(cursor, '{\n"mcpServers": {\n"a" {}}}');
  put(desktop, { mcpServers: { a: idle() } });
  const failure = (text) => ({ code: 1, stdout: expect.stringContaining(text) });
  expect(await spine(scratch, ["install", "--yes"])).toMatchObject(failure("line 3"));
  expect(isWrapped(dataOf(desktop).mcpServers.a)).toBe(true);
  put(cursor, { mcpServers: { a: idle() } });
  scratch.git(scratch.userHome, "init");
  scratch.git(scratch.userHome, "add", ".cursor");
  expect(await spine(scratch, ["install", "--yes"])).toMatchObject(failure("tracked by git"));
  expect(dataOf(cursor)).toEqual({ mcpServers: { a: idle() } });
});

test.each([
  ["Homebrew", (version) => `brew/Cellar/node/${version}`, "brew/opt/node"],
  ["fnm", (version) => `fnm/node-versions/v${version}/installation`, "fnm_multishells/81_17"],
])("entries and hooks survive an upgrade of Node by %s", async (_manager, folderOf, link) => {
  const { scratch, claude, claudeSettings } = machine();
  const [old, upgraded] = ["20.19.0", "22.1.0"].map((version) => scratch.path(folderOf(version)));
  const node = join(scratch.mkdir(`${folderOf("20.19.0")}/bin`), "node");
  try {
    linkSync(process.execPath, node);
  } catch {
    copyFileSync(process.execPath, node);
  }
  scratch.mkdir(join(link, ".."));
  symlinkSync(old, scratch.path(link));
  put(claude, { mcpServers: { db: tables(scratch, "db") } });
  const env = { ...scratch.env, PATH: scratch.path(`${link}/bin`) };
  await promisify(execFile)(scratch.path(`${link}/bin/node`), [BIN, "install", "--yes"], { env, cwd: scratch.folder });

  scratch.mkdir(join(folderOf("22.1.0"), ".."));
  renameSync(old, upgraded);
  // Homebrew points its link at the new version. That of fnm's shell leads nowhere any more.
  if (link.startsWith("brew")) {
    symlinkSync(upgraded, scratch.path("next"));
    renameSync(scratch.path("next"), scratch.path(link));
  }
  expect(await outcomes(await start(scratch, dataOf(claude).mcpServers.db), "read")).toEqual(["db read"]);
  const [{ command }] = dataOf(claudeSettings).hooks.PostToolUse[0].hooks;
  const input = '{"session_id": "one", "tool_name": "Edit"}';
  await promisify(execFile)("/bin/sh", ["-c", `echo '${input}' | ${command}`], { env, cwd: scratch.folder });
  expect((await callFromCli(scratch, "session_list")).sessions.map(({ calls }) => calls)).toEqual([1, 1]);
});
