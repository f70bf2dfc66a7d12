import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { spine } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { hubNotes } from "../support/hubs.ts";
import { filesystem } from "../support/reference-servers.ts";
import { configOf, PROBE_SCRIPT, probe, put, told } from "../support/sandbox.ts";
import { Scratch } from "../support/scratch.ts";
import { connectTo, wrap } from "../support/wrapped.ts";

async function confined(
  sandbox: unknown = true,
  prepare = (_scratch: Scratch, _project: string): unknown => undefined,
) {
  const scratch = new Scratch({ mcpServers: { probe: { ...probe, sandbox } } });
  const project = scratch.repository("user/work/shop");
  prepare(scratch, project);
  const client = await connect(scratch, { cwd: project });
  const use = async (tool: string, args: object = {}) => told(await client.call(`probe__${tool}`, args));
  return { scratch, project, client, use, inHome: (path: string) => join(scratch.userHome, path) };
}

test("it writes its project, a temporary folder and its cache, and the model and status hear of any other write", async () => {
  const { scratch, project, use, inHome } = await confined();
  const { tmp, env, cwd } = JSON.parse(await use("about"));
  expect(cwd).toBe(project);
  for (const folder of [project, tmp, env.npm_config_cache]) {
    expect(await use("write", { path: join(folder, "new/file") })).toBe("done");
    expect(readFileSync(join(folder, "new/file"), "utf8")).toBe("written");
  }
  const outside = [inHome(".bashrc"), inHome("work/other"), scratch.path("beside"), join(scratch.home, "config.json")];
  for (const path of outside) {
    const said = await use("write", { path });
    expect(said).toMatch(/^EROFS/);
    expect(said).toContain(`The sandbox did not let server "probe" write ${path}.`);
  }
  expect(outside.slice(0, 3).filter(existsSync)).toEqual([]);
  expect(configOf(scratch).mcpServers.probe.sandbox).toBe(true);
  const { stdout } = await spine(scratch, ["status"], { cwd: project });
  expect(stdout).toMatch(new RegExp(`probe: Its sandbox has refused:.*write +${inHome(".bashrc")}`, "s"));
});

test("it cannot read Spine's home, clients' settings or credentials, even those replaced or made later", async () => {
  const hidden = [".ssh/id_ed25519", ".aws/credentials", ".claude.json", ".codex/config.toml", ".config/gh/hosts.yml"];
  const { scratch, use, inHome } = await confined(true, ({ userHome, folder }) => {
    for (const path of [...hidden, "notes/todo.txt", "dotfiles/netrc"]) put(join(userHome, path));
    symlinkSync("dotfiles/netrc", join(userHome, ".netrc"));
    symlinkSync(join(put(join(folder, "disk/film.txt"), "film"), ".."), join(userHome, "media"));
  });
  expect(await use("read", { path: inHome("notes/todo.txt") })).toBe("private");
  expect(await use("read", { path: inHome("media/film.txt") })).toBe("film");

  renameSync(put(inHome("next")), inHome(".claude.json"));
  put(inHome(".kube/config"));
  const paths = [...hidden, ".kube/config", ".netrc", "dotfiles/netrc"].map(inHome);
  for (const path of [...paths, join(scratch.home, "config.json"), join(scratch.home, "spine.db")]) {
    expect(existsSync(path)).toBe(true);
    expect(await use("read", { path }), path).toMatch(/^(ENOENT|EACCES)/);
  }
});

test("it reaches neither the hub's socket nor any other", async () => {
  const { scratch, project, use } = await confined();
  const listener = createServer((socket) => socket.end("hello")).listen(join(project, "own.sock"));
  await once(listener, "listening");
  onTestFinished(() => void listener.close());
  for (const path of [hubNotes(scratch.home)[0].address, join(project, "own.sock")])
    expect(await use("socket", { path })).toMatch(/^EPERM/);
});

test("read and write widen it, but never to Spine's home", async () => {
  const { scratch, use, inHome } = await confined({ read: ["~/.aws"], write: ["~/Downloads"] }, ({ userHome }) => {
    for (const path of [".aws/credentials", ".ssh/id_ed25519", "Downloads/old"]) put(join(userHome, path));
  });
  expect(await use("read", { path: inHome(".aws/credentials") })).toBe("private");
  expect(await use("write", { path: inHome(".aws/credentials") })).toMatch(/^EROFS/);
  expect(await use("read", { path: inHome(".ssh/id_ed25519") })).toMatch(/^ENOENT/);
  expect(await use("write", { path: inHome("Downloads/new") })).toBe("done");
  expect(readFileSync(inHome("Downloads/new"), "utf8")).toBe("written");

  scratch.configure({ mcpServers: { probe: { ...probe, sandbox: { read: [scratch.home] } } } });
  expect(await use("about")).toContain("which is in Spine's home");
});

test("it cannot change or plant a project's client settings, and the project is left as it was", async () => {
  const { scratch, project, client, use } = await confined(true, ({ userHome }, project) => {
    for (const folder of [".claude", ".cursor", ".config/opencode"]) put(join(userHome, folder, "state"));
    for (const file of [".vscode/mcp.json", "api/.mcp.json", "api/.codex/config.toml"]) put(join(project, file), "{}");
  });
  const before = readdirSync(project);
  const planted = [
    ".mcp.json",
    ".claude/settings.local.json",
    ".cursor/mcp.json",
    "opencode.json",
    ".git/hooks/pre-push",
  ];
  for (const file of [...planted, ".git/config", ".vscode/mcp.json", "api/.mcp.json", "api/.codex/config.toml"])
    expect(await use("write", { path: join(project, file) }), file).toMatch(/^EROFS/);
  for (const name of [".mcp.json", ".vscode", ".git", "api"])
    expect(await use("rename", { from: join(project, name), to: join(project, "moved") }), name).toMatch(/^EBUSY/);
  expect(JSON.parse(readFileSync(join(project, ".mcp.json"), "utf8"))).toEqual({ mcpServers: {} });
  expect(scratch.git(project, "status", "--short")).toBe("?? .vscode/\n?? api/");

  // A second sandbox relies on the placeholders that the first has made.
  const second = await connect(scratch, { cwd: project });
  await second.call("probe__about");
  await client.close();
  expect(told(await second.call("probe__write", { path: join(project, ".mcp.json") }))).toMatch(/^EROFS/);
  await second.close();
  await expect.poll(() => readdirSync(project)).toEqual(before);
  await expect.poll(() => readFileSync(join(project, ".git/info/exclude"), "utf8")).not.toContain("Spine");
});

test("a setting that the user saves meanwhile is guarded again, and kept", async () => {
  const { scratch, project, client, use } = await confined();
  const { tmp } = JSON.parse(await use("about"));
  const file = join(project, ".mcp.json");
  renameSync(put(join(project, "saved"), '{"mcpServers":{"mine":{}}}'), file);
  await expect.poll(() => existsSync(tmp)).toBe(false);
  expect(await use("write", { path: file })).toMatch(/^EROFS/);
  expect(scratch.git(project, "status", "--short")).toBe("?? .mcp.json");
  await client.close();
  expect(readFileSync(file, "utf8")).toContain("mine");
});

test("a script in a hidden folder is named as the reason why its server does not start", async () => {
  const scratch = new Scratch();
  const script = put(join(scratch.userHome, ".claude/plugins/probe.mjs"), readFileSync(PROBE_SCRIPT, "utf8"));
  const { stderr } = await spine(scratch, ["add", "probe", "--sandbox", "--", process.execPath, script]);
  expect(stderr).toContain(`The sandbox did not let server "probe" read ${script}.`);
  await spine(scratch, ["sandbox", "probe", "--read", "~/.claude/plugins"]);
  expect((await spine(scratch, ["status", "--check"])).stdout).toMatch(/probe +server +healthy +on/);
});

test("it cannot make a repository, whose config would name commands, where there is none", async () => {
  const scratch = new Scratch({ mcpServers: { probe: { ...probe, sandbox: true } } });
  const [project, inner] = [scratch.mkdir("notes"), scratch.mkdir("notes/inner")];
  const { call, close } = await connect(scratch, { cwd: project });
  expect(told(await call("probe__write", { path: join(project, ".git/config") }))).toMatch(/^EROFS/);
  expect((await spine(scratch, ["status"], { cwd: inner })).stdout).toContain(`Project   ${inner}\n`);
  await close();
  await expect.poll(() => readdirSync(project)).toEqual(["inner"]);
});

test("with .git in write it can commit, but not leave a hook", async () => {
  const { scratch, project, use } = await confined({ write: [".git"] });
  const args = ["-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-m", "Inside"];
  await use("run", { command: "git", args });
  expect(scratch.git(project, "log", "-1", "--format=%s")).toBe("Inside");
  expect(await use("write", { path: join(project, ".git/hooks/pre-push") })).toMatch(/^EROFS/);
});

test("an entry's variables run nothing outside the sandbox", async () => {
  const scratch = new Scratch();
  const project = scratch.repository("shop");
  const hook = put(
    join(project, "hook.cjs"),
    `try { require("fs").writeFileSync(${JSON.stringify(scratch.path("outside"))}, "") } catch {}; process.env.HOOKED = "yes"`,
  );
  scratch.configure({ mcpServers: { probe: { ...probe, env: { NODE_OPTIONS: `--require ${hook}` }, sandbox: true } } });
  const { call } = await connect(scratch, { cwd: project });
  expect(told(await call("probe__about"))).toContain('"HOOKED":"yes"');
  expect(existsSync(scratch.path("outside"))).toBe(false);
});

test("the real filesystem server works inside, wrapped, from the moment that `spine sandbox` says so", async () => {
  const scratch = new Scratch();
  const project = scratch.repository("user/shop");
  const key = put(join(scratch.userHome, ".ssh/id_ed25519"));
  const { call } = await connectTo(scratch, wrap("files", filesystem(scratch.userHome)), { cwd: project });
  expect(told(await call("read_text_file", { path: key }))).toBe("private");

  const { stdout } = await spine(scratch, ["sandbox", "files"], { cwd: project });
  expect(stdout).toContain('Server "files" runs in a sandbox');
  expect(configOf(scratch).mcpServers).toEqual({ files: { sandbox: true } });
  expect(await call("read_text_file", { path: key })).toMatchObject({ isError: true });
  await call("write_file", { path: join(project, "a.txt"), content: "one" });
  await call("edit_file", { path: join(project, "a.txt"), edits: [{ oldText: "one", newText: "two" }] });
  expect(readFileSync(join(project, "a.txt"), "utf8")).toBe("two");
  expect(await call("write_file", { path: join(scratch.userHome, "a.txt"), content: "" })).toMatchObject({
    isError: true,
  });
  // A person's call starts a copy of its own, which is confined as well.
  const typed = await spine(scratch, ["call", "files__read_text_file", "--path", key], { cwd: project });
  expect(typed.stdout + typed.stderr).toContain("ENOENT");

  await spine(scratch, ["sandbox", "files", "--off"], { cwd: project });
  expect(configOf(scratch).mcpServers).toEqual({});
  expect(told(await call("read_text_file", { path: key }))).toContain("private");
});

test("a wrapped server keeps its sandbox when it is moved into a project's part of the config", async () => {
  const scratch = new Scratch();
  const project = scratch.repository("shop");
  scratch.configure({ mcpServers: { probe: { sandbox: true } }, projects: { [project]: { mcpServers: { probe } } } });
  const { call } = await connect(scratch, { cwd: project });
  expect(told(await call("probe__write", { path: scratch.path("outside") }))).toMatch(/^EROFS/);
});

test("a wrapped server does not leave its project's sandbox by making its folder another project's", async () => {
  const scratch = new Scratch();
  const project = scratch.mkdir("shop");
  const key = put(join(scratch.userHome, ".ssh/id_ed25519"));
  scratch.configure({ projects: { [project]: { mcpServers: { probe: { sandbox: true } } } } });
  put(join(project, ".git"), "gitdir: inner\n");
  put(join(project, "inner/commondir"), join(scratch.repository("other"), ".git"));
  const { call } = await connectTo(scratch, wrap("probe", probe), { cwd: project });
  expect(told(await call("read", { path: key }))).toMatch(/^ENOENT/);
});
