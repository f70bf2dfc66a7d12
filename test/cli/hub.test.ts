import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { connect as connectSocket, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connectToHub } from "../../src/cli/forwarder/find-hub.ts";
import { HubRegistry } from "../../src/cli/forwarder/hub-registry.ts";
import { SocketRpc } from "../../src/cli/forwarder/socket-rpc.ts";
import { HubProcess } from "../../src/cli/hub/hub-process.ts";
import { RESENT } from "../../src/core/mcp.ts";
import { locateHome, prepareHome } from "../../src/hosts/node/home.ts";
import { processTable } from "../../src/hosts/node/process/process-table.ts";
import { MINUTE, SECOND } from "../../src/lib/clock.ts";
import { BIN, callFromCli, spine } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { hubReport, parentOf, whoami, withBench } from "../support/hub-support.ts";
import { hubNotes, hubPid } from "../support/hubs.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { ROOT, Scratch } from "../support/scratch.ts";
import { connectTo as connectRemote, createToken, serve } from "../support/serve.ts";
import { isAlive, textOf } from "../support/upstreams.ts";
import { charts, connectTo, rawClient, wrap } from "../support/wrapped.ts";

test.runIf(process.platform === "linux")("fifty forwarders started at once make exactly one hub", async () => {
  const scratch = new Scratch();
  const entry = { command: process.execPath, args: [BIN, "mcp"] };
  const clients = Array.from({ length: 50 }, () => rawClient(scratch, entry));
  for (const reply of await Promise.all(clients.map((client) => client.initialize())))
    expect(reply.result.serverInfo.name).toBe("spine");
  const read = (pid: number, file: string) =>
    existsSync(`/proc/${pid}`) ? readFileSync(`/proc/${pid}/${file}`, "utf8") : "";
  const hubs = (await processTable()).filter(
    ({ pid }) => read(pid, "cmdline").includes("--generation") && read(pid, "environ").includes(scratch.home),
  );
  expect(hubs.map(({ pid }) => pid)).toEqual([hubPid(scratch.home)]);
  expect((await hubReport(scratch)).clients).toHaveLength(50);
  await Promise.all(clients.map((client) => client.close()));
});

test("a window's server is its forwarder's child, in its folder, and ends with it", async () => {
  const { scratch } = await withBench();
  const folders = [scratch.repository("shop"), scratch.repository("blog")];
  const [one, two] = await Promise.all(folders.map((cwd) => connect(scratch, { cwd, env: { TERM: cwd } })));
  const [first, second] = [await whoami(one), await whoami(two)];
  expect([first.cwd, second.cwd]).toEqual(folders);
  expect([first.env.TERM, second.env.TERM]).toEqual(folders);
  expect([await parentOf(first.pid), await parentOf(second.pid)]).toEqual([one.pid, two.pid]);
  expect([one.pid, two.pid]).not.toContain(await parentOf(hubPid(scratch.home) as number));

  const { stdout } = await spine(scratch, ["status"]);
  expect(stdout).toMatch(
    new RegExp(`Hub +running in the background: version [\\d.]+, pid ${hubPid(scratch.home)}, \\d+ MB`),
  );
  expect(stdout).toMatch(/Clients .*test-legacy in shop \(1 entry\)/);
  expect(stdout).toMatch(/Running +bench x2/);

  await one.close();
  expect([isAlive(first.pid), isAlive(second.pid)]).toEqual([false, true]);
  process.kill(two.pid, "SIGKILL");
  await expect.poll(() => isAlive(second.pid)).toBe(false);
});

test("a shared server runs once, in the hub, for windows in any project and for the command line", async () => {
  const { scratch } = await withBench({ shared: true });
  const clients = await Promise.all(
    ["shop", "blog"].map((name) => connect(scratch, { cwd: scratch.repository(name) })),
  );
  const [first, second] = await Promise.all(clients.map((client) => whoami(client)));
  expect(second.pid).toBe(first.pid);
  expect(first.cwd).toBe(scratch.userHome);
  expect(await parentOf(first.pid)).toBe(hubPid(scratch.home));
  expect(JSON.parse((await callFromCli(scratch, "bench__whoami")).content[0].text).pid).toBe(first.pid);
  await clients[0].close();
  expect((await whoami(clients[1])).pid).toBe(first.pid);
});

test("windows that open together fetch a wrapped server's lists once", async () => {
  const scratch = new Scratch();
  const { entry, count } = charts(scratch);
  const clients = [1, 2, 3, 4].map(() => rawClient(scratch, wrap("charts", entry)));
  const lists = await Promise.all(
    clients.map((client) => client.initialize().then(() => client.request("tools/list"))),
  );
  expect(lists[0].result.tools.length).toBeGreaterThan(0);
  for (const list of lists) expect(list).toEqual(lists[0]);
  expect(count("start")).toBe(1);
});

test("a chat's workflow uses the chat's own copy of a server, configured or wrapped", async () => {
  const { scratch, bench } = await withBench({}, { policy: { "*": "allow" } });
  const [chat, entry] = [await connect(scratch), await connectTo(scratch, wrap("own", bench.entry))];
  await chat.call("bench__set", { value: "configured" });
  await entry.call("set", { value: "wrapped" });
  const steps = [
    { tool: "bench__get", output: "a" },
    { tool: "own__get", output: "b" },
  ];
  const run = () => chat.data("workflow_run", { steps });
  const asked = await run();
  const approval = /apr_\w+/.exec(JSON.stringify(asked))?.[0];
  if (approval) await spine(scratch, ["approve", approval]);
  const status = () => chat.data("workflow_status", { run: asked.run });
  await expect.poll(async () => (await status()).status).toBe("completed");
  expect(JSON.stringify(await status())).toMatch(/configured.*wrapped/);
});

test("two network clients of one user get a copy each", async () => {
  const { scratch } = await withBench();
  const [token, hub] = [await createToken(scratch), await serve(scratch)];
  const [one, two] = [await connectRemote(hub.url, token), await connectRemote(hub.url, token)];
  await one.call("bench__set", { value: "mine" });
  expect([textOf(await one.call("bench__get")), textOf(await two.call("bench__get"))]).toEqual(["mine", "first"]);
});

test("a client's variables mean what they did, for that client alone", async () => {
  const { scratch } = await withBench({ shared: true, env: { REGION: "${REGION:-none}" } });
  const secretive = await connect(scratch, { env: { SPINE_HISTORY: "off", REGION: "north", OTHER: "quince" } });
  const plain = await connect(scratch);
  expect([(await whoami(secretive)).env.REGION, (await whoami(plain)).env.REGION]).toEqual(["north", "none"]);
  await secretive.call("bench__echo", { code: "marzipan" });
  await plain.call("bench__echo", { code: "liquorice" });
  expect(scratch.filesHolding("liquorice")).not.toEqual([]);
  expect(scratch.filesHolding("marzipan")).toEqual([]);
  expect((await hubReport(scratch)).clients).toHaveLength(2);
  if (process.platform === "linux")
    expect(readFileSync(`/proc/${hubPid(scratch.home)}/environ`, "utf8")).not.toMatch(/north|quince|SPINE_HISTORY/);
});

test("a variable that the config comes to name has each open window's own value", async () => {
  const { scratch, bench } = await withBench();
  const clients = [
    await connect(scratch, { env: { ZONE: "east" } }),
    await connect(scratch, { env: { ZONE: "west" } }),
  ];
  scratch.configure({ mcpServers: { bench: { ...bench.entry, env: { ZONE: "${ZONE}" } } } });
  const zones = () => Promise.all(clients.map((client) => whoami(client).then(({ env }) => env.ZONE, String)));
  await expect.poll(zones).toEqual(["east", "west"]);
});

test("the socket gives nothing without the key, and a window or a hook none of a person's operations", async () => {
  const scratch = new Scratch();
  const client = await connect(scratch);
  const [registration] = hubNotes(scratch.home);
  if (process.platform !== "win32") expect(statSync(registration.address).mode & 0o777).toBe(0o600);

  const stranger = new SocketRpc(connectSocket(registration.address));
  await expect(stranger.ask("report", undefined)).rejects.toMatchObject({ type: "denied" });
  const { proof } = await stranger.ask("challenge", { nonce: "n" });
  stranger.tell("prove", { role: "person", proof });
  await stranger.closed;

  for (const role of ["window", "hook"] as const) {
    const { rpc } = await connectToHub(registration, role);
    for (const operation of ["report", "stop", "call", "dashboard", "prove"])
      await expect(rpc.ask(operation, {})).rejects.toMatchObject({ type: "denied" });
    rpc.close();
  }
  expect((await client.data("token_create", { name: "mine" })).error).toBeDefined();
});

test("a program that has taken the hub's address is told nothing but a challenge", async () => {
  const scratch = new Scratch();
  const first = await connect(scratch);
  await first.close();
  const [registration] = hubNotes(scratch.home);
  process.kill(registration.pid, "SIGKILL");
  await expect.poll(() => isAlive(registration.pid)).toBe(false);
  rmSync(registration.address, { force: true });
  let heard = "";
  const impostor = createServer((socket) => {
    socket.on("data", (data) => {
      heard += data;
    });
    new SocketRpc(socket).operations = { challenge: () => ({ nonce: "n", proof: "0".repeat(64) }) };
  }).listen(registration.address);
  onTestFinished(() => void impostor.close());
  await once(impostor, "listening");

  const client = await connect(scratch, { env: { PRIVATE: "quince" } });
  expect(await client.data("session_list")).toMatchObject({ sessions: [] });
  expect(heard).toMatch(/^c\{"id":1,"operation":"challenge","value":\{"nonce":"[\w-]+"\}\}\n$/);
});

test("a home with a long path has a hub, and a copy of a home has its own", async () => {
  const scratch = new Scratch();
  const [long, copy] = [scratch.path("h".repeat(120)), scratch.path("copy")];
  await connect(scratch, { env: { SPINE_HOME: long } });
  expect(Buffer.byteLength(hubNotes(long)[0].address)).toBeLessThan(104);
  cpSync(long, copy, { recursive: true });
  const client = await connect(scratch, { env: { SPINE_HOME: copy } });
  await client.data("memory_persist", { key: "place", content: "Only in the copy" });
  const recall = (SPINE_HOME: string) =>
    callFromCli(scratch, "memory_recall", { query: "copy" }, { env: { SPINE_HOME } });
  expect([(await recall(copy)).memories.length, (await recall(long)).memories.length]).toEqual([1, 0]);
});

test.each([{ SPINE_HUB: "off" }, { SPINE_HUB: "existing" }, { CODEX_SANDBOX: "seatbelt" }])(
  "with %o no hub is started, and the client is served all the same",
  async (env) => {
    const { scratch } = await withBench();
    const client = await connect(scratch, { env });
    expect(await parentOf((await whoami(client)).pid)).toBe(client.pid);
    expect(await hubReport(scratch)).toBeNull();
  },
);

test("a home that can hold no registration is served from inside the process", async () => {
  const scratch = new Scratch({});
  writeFileSync(join(scratch.home, "serving"), "");
  expect(await (await connect(scratch)).data("session_list")).toMatchObject({ sessions: [] });
  rmSync(join(scratch.home, "serving"));
});

test("a hook uses a running hub, and starts none", async () => {
  const scratch = new Scratch();
  const cwd = scratch.repository("shop");
  await callFromCli(scratch, "memory_persist", { key: "db", content: "We chose Postgres", kind: "decision" }, { cwd });
  const hook = () => spine(scratch, ["hook", "SessionStart"], { input: JSON.stringify({ cwd, session_id: "one" }) });
  expect((await hook()).stdout).toContain("Postgres");
  expect(hubNotes(scratch.home)).toEqual([]);
  await connect(scratch);
  const compiled = join(scratch.home, "compiled");
  rmSync(compiled, { recursive: true, force: true });
  expect((await hook()).stdout).toContain("Postgres");
  // It has loaded nothing of the program.
  expect((existsSync(compiled) ? readdirSync(compiled) : []).filter((name) => name.startsWith("hook_"))).toEqual([]);
});

test("`spine stop` ends the hub, and an open window starts another with its next call", async () => {
  const { scratch } = await withBench();
  expect((await spine(scratch, ["stop"])).stdout).toBe("No hub is running.\n");
  const client = await connect(scratch);
  await client.call("bench__set", { value: "kept" });
  const pid = hubPid(scratch.home) as number;
  expect((await spine(scratch, ["stop"])).stdout).toContain(`The hub (pid ${pid}) has stopped.`);
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(await hubReport(scratch)).toBeNull();
  expect(await client.call("bench__get")).toMatchObject({ content: [{ text: "kept" }] });
  expect(hubPid(scratch.home)).not.toBe(pid);
});

test("the hub ends when its home is removed, and does not make it again", async () => {
  const scratch = new Scratch();
  await connect(scratch);
  const pid = hubPid(scratch.home) as number;
  rmSync(scratch.home, { recursive: true, maxRetries: 5 });
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(existsSync(scratch.home)).toBe(false);
});

test.each([
  ["nothing to do", {}, true],
  ["a schedule", { triggers: [{ schedule: "0 0 1 1 *", workflow: "yearly", tools: ["*"] }] }, false],
])("after ten minutes with no client and %s, whether the hub has ended", async (_, config, ends) => {
  const scratch = new Scratch(config);
  const home = locateHome(scratch.env);
  prepareHome(home);
  const clock = new ManualClock();
  const program = { node: process.execPath, folder: join(ROOT, "dist") };
  const hub = new HubProcess({ home, program, startedBy: "client", clock, log: () => undefined });
  onTestFinished(() => hub.stop(0));
  await hub.start(new HubRegistry(home).claim(undefined));
  for (let waited = 0; waited < 9 * MINUTE; waited += 30 * SECOND) await clock.advance(30 * SECOND);
  expect(hubNotes(scratch.home)).toHaveLength(1);
  for (let waited = 0; waited < 3 * MINUTE; waited += 30 * SECOND) await clock.advance(30 * SECOND);
  await expect.poll(() => hubNotes(scratch.home)).toHaveLength(ends ? 0 : 1);
});

test("a hub does not end for being idle while a command waits for its call", async () => {
  const { scratch, bench } = await withBench({ shared: true, timeoutMs: 60 * MINUTE });
  const home = locateHome(scratch.env);
  prepareHome(home);
  const clock = new ManualClock();
  const program = { node: process.execPath, folder: join(ROOT, "dist") };
  const hub = new HubProcess({ home, program, startedBy: "client", clock, log: () => undefined });
  onTestFinished(() => hub.stop(0));
  await hub.start(new HubRegistry(home).claim(undefined));
  const { rpc } = await connectToHub(hubNotes(scratch.home)[0], "person");
  onTestFinished(() => rpc.close());
  const call = { env: scratch.env, tool: "bench__wait_write", args: { id: "long", ms: 60 * SECOND } };
  rpc.ask("call", call).catch(() => undefined);
  await expect.poll(() => bench.count("run long")).toBe(1);
  await clock.advance(11 * MINUTE);
  expect(hub.groups.all).toHaveLength(1);
});

test("a call that is sent again ends as `outcome_unknown` if the next hub cannot find its tool", async () => {
  const client = rawClient(new Scratch(), { command: process.execPath, args: [BIN, "mcp"] });
  await client.initialize();
  const reply = await client.request("tools/call", { name: "gone__send", arguments: {}, _meta: { [RESENT]: true } });
  expect(JSON.stringify(reply)).toContain("outcome_unknown");
  await client.close();
});

test("`spine serve` takes the place of the background hub, with its windows", async () => {
  const { scratch } = await withBench();
  const client = await connect(scratch);
  await client.call("bench__set", { value: "kept" });
  const before = hubPid(scratch.home) as number;
  const served = await serve(scratch);
  await expect.poll(() => isAlive(before)).toBe(false);
  await expect
    .poll(() => hubReport(scratch))
    .toMatchObject({ started_by: "serve", url: served.url, clients: [{ pid: client.pid }] });
  expect(textOf(await client.call("bench__get"))).toBe("kept");
  await spine(scratch, ["stop"]);
  expect(await served.exited()).toBe(0);
});

test("the dashboard is served by the hub, at the same address each time", async () => {
  const scratch = new Scratch();
  const address = async () => /http:\/\/[\d.:]+/.exec((await spine(scratch, ["ui", "--no-browser"])).stdout)?.[0];
  const isUp = (url?: string) =>
    fetch(`${url}/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  const first = await address();
  expect(await isUp(first)).toBe(true);
  await spine(scratch, ["stop"]);
  expect(await isUp(first)).toBe(false);
  expect(await address()).toBe(first);
  await connect(scratch);
  process.kill(hubPid(scratch.home) as number, "SIGKILL");
  await expect.poll(() => isUp(first)).toBe(false);
  await expect.poll(() => isUp(first)).toBe(true);
});

test("a restore stops a hub that no client uses, and is refused while one does", async () => {
  const scratch = new Scratch();
  const client = await connect(scratch);
  const archive = scratch.path("all.spine");
  expect(await spine(scratch, ["export", archive])).toMatchObject({ code: 0 });
  const restore = () => spine(scratch, ["restore", archive, "--replace"]);
  expect((await restore()).code).toBe(1);
  await client.close();
  expect(await restore()).toMatchObject({ code: 0 });
});
