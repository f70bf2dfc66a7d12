import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { DomUtils, parseDocument } from "htmlparser2";
import { expect, onTestFinished, test } from "vitest";
import { BIN, spine } from "../support/cli.ts";
import { Scratch } from "../support/scratch.ts";

const PATIENT = { timeout: 30_000 };
const AWKWARD = `Zoë's %h $HOME & <"co">`;

// It notes its arguments, and knows only whether a service is registered.
const STAND_IN = `#!/bin/sh
here=\${0%/*}
echo "$*" >> "$here/calls"
[ -f "$here/broken" ] && { echo "Failed to connect" >&2; exit 1; }
case $1 in
  print | /Query) [ -f "$here/registered" ] ;;
  bootstrap | /Create) [ ! -f "$here/registered" ] && : > "$here/registered" ;;
  bootout | /Delete) rm "$here/registered" ;;
esac
`;

/** A machine of this kind, whose tools for services are stand-ins. */
function machine(platform: string) {
  const scratch = new Scratch();
  const tools = scratch.mkdir("tools");
  for (const name of ["systemctl", "launchctl", "schtasks"])
    writeFileSync(join(tools, name), STAND_IN, { mode: 0o700 });
  const preload = scratch.path("platform.cjs");
  writeFileSync(preload, `Object.defineProperty(process, "platform", { value: "${platform}" });`);
  const home = scratch.path(platform === "win32" ? AWKWARD.replace(/[<">]/g, "") : AWKWARD);
  const env = { PATH: tools + delimiter + process.env.PATH, SPINE_HOME: home, NODE_OPTIONS: `--require ${preload}` };
  const folder = {
    linux: join(scratch.userHome, ".config/systemd/user"),
    darwin: join(scratch.userHome, "Library/LaunchAgents"),
    win32: home,
  }[platform];
  return {
    scratch,
    home,
    spine: (...args: string[]) => spine(scratch, args, { env }),
    service: (args: string[], more = {}) => spine(scratch, ["service", ...args], { env: { ...env, ...more } }),
    calls: () => readFileSync(join(tools, "calls"), "utf8").trim().split("\n"),
    files: () => readdirSync(folder).map((name) => join(folder, name)),
    breakTools: () => writeFileSync(join(tools, "broken"), ""),
  };
}

/** Starts a command as a supervisor would, with no variable but these. */
function start([program, ...args]: string[], env: object) {
  const child = spawn(program, args, {
    env: { ...env },
    cwd: "/",
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const closed = once(child, "close");
  onTestFinished(async () => {
    process.kill(-child.pid, "SIGKILL");
    await closed;
  });
  return child;
}

async function expectHubOn(home: string, words: string[], env: object) {
  const greeting = String(await once(start(words, env).stdout, "data"));
  expect((await fetch(`${/http:\/\/[\d.:]+/.exec(greeting)[0]}/health`)).ok).toBe(true);
  expect(existsSync(join(home, "spine.db"))).toBe(true);
}

const elements = (xml: string, name: string) =>
  DomUtils.getElementsByTagName(name, parseDocument(xml, { xmlMode: true }));
const textsIn = (parent) => parent.children.filter(({ type }) => type === "tag").map(DomUtils.textContent);

test("a systemd unit starts the hub on its home, and holds no secret", async () => {
  const { scratch, home, service, calls, files } = machine("linux");
  const secrets = { SPINE_VAULT_KEY: "sample-key", HTTP_PROXY: "http://ana:sample-word@127.0.0.1:1" };
  const installed = await service(["install"], { ...secrets, NO_PROXY: "a,b" });
  expect(installed.stderr).toMatch(/SPINE_VAULT_KEY holds a secret.*HTTP_PROXY holds a secret/s);
  const [file] = files();
  const name = file.split("/").at(-1);
  expect(calls()).toEqual([`--user enable ${file}`, `--user restart ${name}`]);
  expect(readFileSync(file, "utf8")).toMatch(/"hub" "--service"\n.*"NO_PROXY=a,b".*Restart=on-failure/s);
  expect(readFileSync(file, "utf8")).not.toContain("sample");

  await service(["install", "--port", "0"]);
  const wordsOf = (key: string) =>
    [...readFileSync(file, "utf8").matchAll(new RegExp(`^${key}=(.*)`, "gm"))]
      .flatMap(([, line]) => line.match(/"(\\.|[^"\\])*"/g))
      .map((word) => JSON.parse(word).replace(/%(.)/g, (_, letter) => (letter === "%" ? "%" : "a specifier")));
  const command = wordsOf("ExecStart").map((word) => word.replace(/\$(.)/g, (_, next) => (next === "$" ? "$" : "")));
  await expectHubOn(home, command, Object.fromEntries(wordsOf("Environment").map((pair) => pair.split(/=(.*)/))));

  const env = { ...scratch.env, XDG_RUNTIME_DIR: scratch.mkdir("runtime") };
  const verified = spawnSync("systemd-analyze", ["--user", "verify", file], { env, encoding: "utf8" });
  // Not every machine has systemd.
  if (!verified.error) expect([verified.status, verified.stderr.includes(name)]).toEqual([0, false]);

  expect((await service(["uninstall"])).stdout).toContain("Removed");
  expect([calls().at(-1), files()]).toEqual([`--user disable --now ${name}`, []]);
  expect(await service(["uninstall"])).toMatchObject({ code: 0, stdout: expect.stringContaining("has no service") });
});

test("each home has a service of its own", async () => {
  const { service, files } = machine("linux");
  await service(["install"]);
  await service(["install"], { SPINE_HOME: "" });
  expect(files()).toHaveLength(2);
  await service(["uninstall"]);
  expect(files()).toEqual([expect.stringMatching(/\/spine\.service$/)]);
});

test("doctor warns of a service that is not running, and uninstall says that it stays", async () => {
  const { service, spine } = machine("linux");
  expect((await spine("doctor")).stdout).not.toContain("service");
  await service(["install"]);
  expect((await spine("doctor")).stdout).toMatch(/warn +service .*not running\.\s+Its log: journalctl/);
  expect((await spine("uninstall", "--yes")).stderr).toContain("`spine service uninstall`");
});

test("a launchd agent replaces the one that is loaded, and starts the hub on its home", async () => {
  const { home, service, calls, files } = machine("darwin");
  for (const flags of [[], ["--host", "127.0.0.1", "--port", "0"]])
    expect((await service(["install", ...flags])).code).toBe(0);
  const [file] = files();
  expect(calls().at(-1)).toBe(`bootstrap gui/${process.getuid()} ${file}`);
  const xml = readFileSync(file, "utf8");
  const pairs = textsIn(elements(xml, "dict")[1]);
  const env = Object.fromEntries(pairs.flatMap((key, index) => (index % 2 ? [] : [[key, pairs[index + 1]]])));
  await expectHubOn(home, textsIn(elements(xml, "array")[0]), env);

  await service(["uninstall"]);
  expect([calls().filter((call) => call.startsWith("bootout")).length, files()]).toEqual([2, []]);
});

test("a scheduled task starts the hub again after it has failed", async () => {
  const { home, service, calls, files } = machine("win32");
  const squatter = createServer().listen(0, "127.0.0.1");
  await once(squatter, "listening");
  const { port } = squatter.address();
  for (const flags of [[], ["--port", String(port)]]) expect((await service(["install", ...flags])).code).toBe(0);
  const name = calls().at(-1).replace("/Run /TN ", "");
  expect(calls().at(-2)).toBe(`/Create /TN ${name} /XML ${join(home, "service.xml")}`);
  const xml = readFileSync(join(home, "service.xml"), "utf16le");
  const [, node, script] = /^--headless "(.+)" "(.+)"$/.exec(DomUtils.textContent(elements(xml, "Arguments")));
  expect(readFileSync(script, "utf8")).toContain(BIN);

  start([node, script], {});
  await expect.poll(() => readFileSync(join(home, "service.log"), "utf8"), PATIENT).toContain("cannot listen");
  squatter.close();
  await expect.poll(async () => (await fetch(`http://127.0.0.1:${port}/health`)).ok, PATIENT).toBe(true);
  expect(existsSync(join(home, "spine.db"))).toBe(true);

  await service(["uninstall"]);
  expect(calls().slice(-2)).toEqual([`/End /TN ${name}`, `/Delete /TN ${name} /F`]);
  expect(files().filter((file) => /service\.(xml|cjs)$/.test(file))).toEqual([]);
});

test.each(["linux", "darwin", "win32"])("an install that %s refuses says why, and leaves no file", async (platform) => {
  const { service, files, breakTools } = machine(platform);
  breakTools();
  expect(await service(["install"])).toMatchObject({ code: 1, stderr: expect.stringContaining("Failed to connect") });
  expect(files()).toEqual([]);
});
