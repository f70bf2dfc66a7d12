// A server that has a sandbox keeps it, and its project is left as it was.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LOCKED, run } from "../support/archive.ts";
import { spine } from "../support/cli.ts";
import { dataOf, machine, put as putJson } from "../support/client-files.ts";
import { connect } from "../support/clients.ts";
import { configOf, probe, site, told } from "../support/sandbox.ts";
import { Scratch } from "../support/scratch.ts";
import { connectTo as connectOverHttp, createToken, serve } from "../support/serve.ts";
import { isAlive } from "../support/upstreams.ts";
import { connectTo, wrap } from "../support/wrapped.ts";

const launchers = ({ home }: Scratch) => readdirSync(join(home, "sandboxes/running")).map(Number);

test("a folder with no repository stays the same project, whichever placeholder is its .git", async () => {
  const scratch = new Scratch();
  const project = scratch.mkdir("notes");
  scratch.configure({ projects: { [project]: { mcpServers: { probe: { ...probe, sandbox: true } } } } });
  const { call, close } = await connect(scratch, { cwd: project });
  await call("probe__about");
  await spine(scratch, ["status"], { cwd: project });
  await close();
  await expect.poll(() => readdirSync(project)).toEqual([]);
  scratch.git(project, "init");
  await spine(scratch, ["status"], { cwd: project });
  expect(Object.keys(configOf(scratch).projects)).toEqual([project]);
});

test("launchers that end together leave no placeholder, and neither does one that is killed", async () => {
  const scratch = new Scratch({ mcpServers: { a: { ...probe, sandbox: true }, b: { ...probe, sandbox: true } } });
  const project = scratch.repository("shop");
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    const { call, close } = await connect(scratch, { cwd: project });
    await Promise.all([call("a__about"), call("b__about")]);
    const running = launchers(scratch);
    for (const pid of running) process.kill(pid, signal);
    await close();
    await expect.poll(() => running.filter(isAlive)).toEqual([]);
    if (signal === "SIGKILL") await spine(scratch, ["status"], { env: { SPINE_HUB: "off" } });
    await expect.poll(() => readdirSync(project), { message: signal }).toEqual([".git"]);
    expect(readFileSync(join(project, ".git/info/exclude"), "utf8")).not.toContain("Spine");
  }
});

test("a sandbox that is written with a mistake stops its server in a running hub, and no other", async () => {
  const scratch = new Scratch({ mcpServers: { probe, other: probe } });
  const { call } = await connect(scratch);
  await call("probe__about");
  const entry = JSON.stringify(probe);
  scratch.configure(`{ "mcpServers": { "probe": ${entry.slice(0, -1)} "sandbox": true }, "other": ${entry} } }`);
  await expect.poll(async () => told(await call("probe__about"))).toContain("may need a sandbox");
  expect(told(await call("other__about"))).toContain("cwd");
});

test("a sandbox that is misplaced, or mistyped under a former name, stops a wrapped server", async () => {
  const scratch = new Scratch({ sandbox: true });
  await expect(connectTo(scratch, wrap("probe", probe))).rejects.toThrow("may need a sandbox");
  const renamed = new Scratch();
  await (await connectTo(renamed, wrap("old", probe))).call("about");
  renamed.configure({ mcpServers: { old: { sandbox: { network: ["https://a.example"] } } } });
  await expect(connectTo(renamed, wrap("new", probe))).rejects.toThrow("may need a sandbox");
});

test("hiding, importing and uninstalling lose no sandbox unsaid", async () => {
  const { scratch, run, claude, cursor, gemini, config } = machine();
  const other = { ...probe, args: [...probe.args, "other"] };
  putJson(claude, { mcpServers: { probe } });
  putJson(cursor, { mcpServers: { probe: other } });
  putJson(gemini, { mcpServers: { probe } });
  await run("install --yes");
  await run("sandbox probe");
  for (const client of ["claude-code", "cursor"]) await run(`install ${client} --yes --hide probe`);
  putJson(scratch.path("copy.json"), { mcpServers: { probe } });
  await run(`import ${scratch.path("copy.json")}`);
  const sandboxes = () => Object.entries(dataOf(config).mcpServers).map(([name, entry]) => [name, entry.sandbox]);
  expect(Object.fromEntries(sandboxes())).toEqual({ probe: true, "probe-cursor": true });

  expect(await run("uninstall claude-code --yes")).toContain('"probe" loses its sandbox');
  expect(dataOf(config).mcpServers.probe).toEqual({ sandbox: true });
});

test("restoring an older backup keeps the sandboxes of the servers that can still start", async () => {
  const scratch = new Scratch({ mcpServers: { old: probe, moved: { url: "http://127.0.0.1:1/mcp", disabled: true } } });
  const archive = scratch.path("hub.spine");
  await run(scratch, ["export", archive], LOCKED);
  const confined = { ...probe, sandbox: true };
  const wrapped = { sandbox: { network: ["a.example"] } };
  const mcpServers = { old: confined, moved: confined, later: confined, wrapped };
  scratch.configure({ mcpServers, projects: { [scratch.folder]: { mcpServers: { wrapped } } } });
  await run(scratch, ["restore", archive, "--replace"], LOCKED);
  expect(configOf(scratch)).toEqual({
    mcpServers: { old: confined, moved: { url: "http://127.0.0.1:1/mcp", disabled: true }, wrapped },
    projects: { [scratch.folder]: { mcpServers: { wrapped } } },
  });
});

test("removing a wrapped server's options is refused while they hold its sandbox", async () => {
  const mcpServers = { wrapped: { sandbox: true }, own: { ...probe, sandbox: true } };
  const scratch = new Scratch({ mcpServers });
  for (const words of ["remove wrapped", "call server_remove --name wrapped"])
    expect((await spine(scratch, words.split(" "))).stderr).toContain("would run unconfined");
  await spine(scratch, ["remove", "own"]);
  expect(configOf(scratch).mcpServers).toEqual({ wrapped: { sandbox: true } });
});

test("add --sandbox holds over an earlier false", async () => {
  const scratch = new Scratch({ mcpServers: { probe: { sandbox: false } } });
  await spine(scratch, ["add", "probe", "--sandbox", "--", probe.command, ...probe.args]);
  expect(configOf(scratch).mcpServers.probe.sandbox).toBe(true);
});

test("a home with thousands of entries is named as the reason why a server does not start", async () => {
  const scratch = new Scratch();
  for (let index = 0; index < 3100; index++) mkdirSync(join(scratch.userHome, `folder-${index}`));
  const { stderr } = await spine(scratch, ["add", "probe", "--sandbox", "--", probe.command, ...probe.args]);
  expect(stderr).toContain("each entry in your home folder");
});

test("a member's blocked host is for the owner alone to allow", async () => {
  const { url, host, requests } = await site();
  const scratch = new Scratch({ mcpServers: { probe: { ...probe, sandbox: true } } });
  const token = await createToken(scratch, "ana's", "--user", "ana", "--scope", "admin");
  const hub = await serve(scratch);
  const asked: unknown[] = [];
  const { call } = await connectOverHttp(hub.url, token, {
    capabilities: { elicitation: { form: {} } },
    prepare: (client) =>
      client.setRequestHandler("elicitation/create", (request) => {
        asked.push(request);
        return { action: "accept", content: { decision: "always" } };
      }),
  });
  expect(told(await call("probe__fetch", { url }))).toMatch(/^EACCES.*Only the hub's owner can allow that/s);
  const [id = ""] = /apr_\w+/.exec((await spine(scratch, ["approvals"])).stdout) ?? [];
  const asAna = { env: { SPINE_URL: hub.url, SPINE_TOKEN: token } };
  expect((await spine(scratch, ["approve", id, "--always"], asAna)).code).toBe(1);
  expect([asked, requests]).toEqual([[], []]);

  expect(await spine(scratch, ["approve", id])).toMatchObject({ code: 0 });
  expect(told(await call("probe__fetch", { url }))).toBe("reached");
  const [again = ""] = told(await call("probe__fetch", { url })).match(/^EACCES/) ?? [];
  const [next = ""] = /apr_\w+/.exec((await spine(scratch, ["approvals"])).stdout) ?? [];
  expect([again, (await spine(scratch, ["approve", next, "--always"])).code]).toEqual(["EACCES", 0]);
  expect(configOf(scratch).mcpServers.probe.sandbox).toEqual({ network: [host] });
  await expect.poll(async () => told(await call("probe__fetch", { url }))).toBe("reached");
});
