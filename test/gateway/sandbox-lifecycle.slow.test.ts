import { spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findPrograms } from "../../src/cli/clients/paths.ts";
import { processTable } from "../../src/hosts/node/process/process-table.ts";
import { BIN, spine } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { hubPid } from "../support/hubs.ts";
import { configOf, probe, put, site, told } from "../support/sandbox.ts";
import { Scratch } from "../support/scratch.ts";
import { isAlive } from "../support/upstreams.ts";
import { connectTo, wrap } from "../support/wrapped.ts";

const launchers = ({ home }: Scratch) => readdirSync(join(home, "sandboxes/running")).map(Number);

async function treeOf(root: number) {
  const tree = new Set([root]);
  const table = await processTable();
  for (const member of tree) for (const { pid, parent } of table) if (parent === member) tree.add(pid);
  return [...tree];
}

test("secrets, arguments, questions and recovery work as without it, and no key is on a command line", async () => {
  const words = ["it's", '"$HOME" `id`', "two\nlines", ""];
  const env = { KEY: "${secret:probe}", "odd.name": "a'b" };
  const scratch = new Scratch({
    mcpServers: { probe: { ...probe, args: [...probe.args, ...words], env, sandbox: true } },
  });
  const secret = "k3y-0f-the-pr0be-77d1c2";
  await spine(scratch, ["secret", "set", "probe"], { input: secret });
  const { call } = await connect(scratch, {
    capabilities: { sampling: {} },
    prepare: (client) =>
      client.setRequestHandler("sampling/createMessage", () => ({
        role: "assistant",
        model: "test",
        content: { type: "text", text: "Hello." },
      })),
  });
  const about = await call("probe__about");
  expect(JSON.parse(about.content[0].text)).toMatchObject({ args: words, env: { "odd.name": "a'b" } });
  expect(told(about)).not.toContain(secret);
  const length = await call("probe__run", { command: "sh", args: ["-c", "echo ${#KEY}"] });
  expect(Number(told(length))).toBe(secret.length);
  expect(told(await call("probe__ask"))).toBe("Hello.");
  for (const pid of await treeOf(launchers(scratch)[0] as number))
    expect(readFileSync(`/proc/${pid}/cmdline`, "utf8")).not.toContain(secret);

  expect(told(await call("probe__crash"))).toMatch(/outcome_unknown.*exited with code 3/s);
  const after = told(await call("probe__read", { path: join(scratch.home, "config.json") }));
  expect(after).toMatch(/^ENOENT.*was restarted/s);
});

test.each(["closes", "is killed"])("nothing is left when the window %s", async (how) => {
  const scratch = new Scratch({ mcpServers: { probe: { ...probe, sandbox: true } } });
  const project = scratch.repository("shop");
  const { call, close, pid } = await connect(scratch, { cwd: project });
  await call("probe__run", { command: "sh", args: ["-c", "setsid sleep 600 >/dev/null 2>&1 &"] });
  const tree = await treeOf(launchers(scratch)[0] as number);
  expect(tree.some((member) => readFileSync(`/proc/${member}/comm`, "utf8") === "sleep\n")).toBe(true);
  if (how === "closes") await close();
  else process.kill(pid, "SIGKILL");
  await expect.poll(() => tree.filter(isAlive)).toEqual([]);
  expect(launchers(scratch)).toEqual([]);
  expect(readdirSync(project)).toEqual([".git"]);
});

test("a killed launcher takes its server with it, and the next one clears up after it", async () => {
  const scratch = new Scratch({ mcpServers: { probe: { ...probe, sandbox: true } } });
  const project = scratch.repository("shop");
  const { call, close } = await connect(scratch, { cwd: project });
  await call("probe__about");
  const [launcher = 0] = launchers(scratch);
  const tree = await treeOf(launcher);
  process.kill(launcher, "SIGKILL");
  await expect.poll(() => tree.filter(isAlive)).toEqual([]);
  expect(told(await call("probe__about"))).toContain("was restarted");
  await close();
  await expect.poll(() => [launchers(scratch), readdirSync(project)]).toEqual([[], [".git"]]);
});

test("a window's sandbox outlives its hub, and asks the next one", async () => {
  const { url, host } = await site();
  const scratch = new Scratch({ mcpServers: { probe: { sandbox: { network: [host] } } } });
  const { call } = await connectTo(scratch, wrap("probe", probe));
  await call("about");
  const [before, hub] = [launchers(scratch), hubPid(scratch.home) as number];
  process.kill(hub, "SIGKILL");
  await expect.poll(() => hubPid(scratch.home) ?? hub).not.toBe(hub);
  await expect.poll(async () => told(await call("fetch", { url }))).toBe("reached");
  expect(launchers(scratch)).toEqual(before);
});

/** A PATH with only these programs, and a server that leaves a mark if it ever runs. */
function machineWith(scratch: Scratch, programs: string[]) {
  const PATH = scratch.mkdir("bin");
  for (const name of programs) symlinkSync(findPrograms(name, process.env)[0] as string, join(PATH, name));
  const project = scratch.repository("shop");
  const mark = join(project, "ran");
  const server = [process.execPath, "-e", `require("fs").writeFileSync(${JSON.stringify(mark)}, "")`];
  // Spine adds the folder of its own Node to the PATH, and that may be the system's.
  copyFileSync(process.execPath, join(PATH, "node"));
  const options = { cwd: project, env: { ...scratch.env, PATH }, encoding: "utf8" } as const;
  const run = (...args: string[]) => spawnSync(join(PATH, "node"), [BIN, ...args], options);
  return { PATH, mark, run, add: () => run("add", "probe", "--sandbox", "--", ...server) };
}

test("without its programs the server does not start, and the message says what to install", () => {
  const scratch = new Scratch();
  const { add, run, mark } = machineWith(scratch, ["bash", "which", "rg"]);
  expect(add().stderr).toContain("sudo apt install bubblewrap socat");
  expect(run("doctor")).toMatchObject({ status: 1, stdout: expect.stringContaining("Cannot start: probe.") });
  expect(existsSync(mark)).toBe(false);
});

test("without user namespaces the server does not start, and the message says what to do", () => {
  const scratch = new Scratch();
  const { PATH, add, mark } = machineWith(scratch, ["bash", "which", "rg", "socat"]);
  const refusal = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n";
  chmodSync(put(join(PATH, "bwrap"), refusal), 0o755);
  expect(add().stderr).toMatch(/could not be made.*It needs user namespaces/s);
  expect(existsSync(mark)).toBe(false);
});

test.each([
  ["a misspelt setting", '{ "mcpServers": { "probe": { "sandbx": true } } }', 'Did you mean "sandbox"'],
  ["a misspelt list", '{ "mcpServers": { "probe": { "sandbox": { "networks": [] } } } }', "networks"],
  [
    "a URL for a host",
    '{ "mcpServers": { "probe": { "sandbox": { "network": ["https://a.example"] } } } }',
    "Write a host as",
  ],
  ["a config that cannot be read", '{ "mcpServers": { "probe": { "sandbox": true } ', "may need a sandbox"],
])("a wrapped server does not run unconfined after %s", async (_what, config, message) => {
  await expect(connectTo(new Scratch(config), wrap("probe", probe))).rejects.toThrow(message);
});

test("the commands turn it on, widen it and list who has none", async () => {
  const scratch = new Scratch({ mcpServers: { open: probe, far: { url: "http://127.0.0.1:1/mcp", disabled: true } } });
  const { command, args } = wrap("unstarted", probe);
  const env = { SPINE_HOME: scratch.home };
  put(
    join(scratch.userHome, ".cursor/mcp.json"),
    JSON.stringify({ mcpServers: { unstarted: { command, args, env } } }),
  );
  const run = (...words: string[]) => spine(scratch, words);
  await run("add", "closed", "--sandbox", "--", probe.command, ...probe.args);
  const { stdout } = await run("doctor");
  expect(stdout).toContain("In a sandbox: closed.");
  expect(stdout).toMatch(/Without a sandbox.*: open, unstarted\./);

  await run("sandbox", "unstarted");
  await run("sandbox", "closed", "--network", "a.example", "--write", "out");
  await run("sandbox", "closed", "--network", "b.example:22");
  expect(configOf(scratch).mcpServers).toMatchObject({
    unstarted: { sandbox: true },
    closed: { sandbox: { write: [scratch.path("out")], network: ["a.example", "b.example:22"] } },
  });
  expect((await run("sandbox")).stdout).toMatch(/closed +on .*a\.example.*open +off/s);
  expect((await run("sandbox", "opne")).stderr).toContain('Did you mean "open"?');
  expect((await run("sandbox", "far")).stderr).toContain("is remote");
});
