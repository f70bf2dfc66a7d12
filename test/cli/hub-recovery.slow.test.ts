import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { BIN, callFromCli, spine } from "../support/cli.ts";
import { CLIENTS, connect } from "../support/clients.ts";
import { hubReport, installation, parentOf, whoami, withBench } from "../support/hub-support.ts";
import { hubPid } from "../support/hubs.ts";
import { Scratch } from "../support/scratch.ts";
import { serve } from "../support/serve.ts";
import { isAlive, textOf, workbench } from "../support/upstreams.ts";
import { connectTo, wrap } from "../support/wrapped.ts";

const sessionOf = (result) => result._meta["spine/call"].session;

test.each(CLIENTS)("a killed hub costs a %s client no safe call, no session and no server", async (kind) => {
  const { scratch, bench, signalHub } = await withBench();
  const client = await connect(scratch, { kind, cwd: scratch.repository("shop") });
  const before = await client.call("bench__set", { value: "kept" });
  const { pid } = await whoami(client);
  const safe = client.call("bench__wait_read", { id: "safe", ms: 700 });
  const inner = client.call("tool_call", { name: "bench__wait_read", arguments: { id: "inner", ms: 700 } });
  const unsafe = client.data("bench__wait_write", { id: "unsafe", ms: 700 });
  await expect
    .poll(() => ["safe", "inner", "unsafe"].map((id) => bench.count(`run ${id}`)), { interval: 5 })
    .toEqual([1, 1, 1]);
  signalHub("SIGKILL");

  expect([textOf(await safe), textOf(await inner)]).toEqual(["waited safe", "waited inner"]);
  expect((await unsafe).error.type).toBe("outcome_unknown");
  expect(bench.count("run unsafe")).toBe(1);
  const after = await client.call("bench__get");
  expect(after.content).toEqual([{ type: "text", text: "kept" }]);
  expect(sessionOf(after)).toBe(sessionOf(before));
  expect((await whoami(client)).pid).toBe(pid);
});

test.each(["stdio-legacy", "stdio-modern"] as const)(
  "a wrapped %s server keeps its state, subscriptions and news across hubs",
  async (mode) => {
    const scratch = new Scratch();
    const bench = await workbench(scratch, mode);
    const heard: string[] = [];
    const client = await connectTo(scratch, wrap("bench", bench.entry), {
      prepare(one) {
        for (const method of ["notifications/resources/updated", "notifications/tools/list_changed"] as const)
          one.setNotificationHandler(method, () => void heard.push(method));
      },
    });
    await client.client.listTools();
    await client.client.subscribeResource({ uri: "bench://value" });
    const { pid } = await whoami(client, "whoami");
    for (const round of ["one", "two"]) {
      process.kill(hubPid(scratch.home) as number, "SIGKILL");
      expect((await whoami(client, "whoami")).pid).toBe(pid);
      heard.length = 0;
      await client.call("set", { value: round });
      await client.call("grow", { name: round });
      await expect.poll(() => new Set(heard).size).toBe(2);
    }
  },
);

test("a client is told when a shared server lost its state with the hub", async () => {
  const { scratch, signalHub } = await withBench({ shared: true });
  const client = await connect(scratch);
  const { pid } = await whoami(client);
  signalHub("SIGKILL");
  expect(JSON.stringify(await client.call("bench__get"))).toContain("was restarted, so its state was lost");
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test.skipIf(process.platform === "win32")("a hub that a signal has stopped is replaced", async () => {
  const { scratch, signalHub } = await withBench();
  const client = await connect(scratch);
  await client.call("bench__set", { value: "kept" });
  const stopped = signalHub("SIGSTOP");
  const [answer, newcomer] = await Promise.all([client.call("bench__get"), connect(scratch)]);
  expect(textOf(answer)).toBe("kept");
  expect(isAlive(stopped)).toBe(false);
  expect((await hubReport(scratch)).clients.map(({ pid }) => pid).sort()).toEqual([client.pid, newcomer.pid].sort());
});

test.skipIf(process.platform === "win32")(
  "a pause of every process, as in a laptop's sleep, replaces nothing",
  async () => {
    const { scratch, bench } = await withBench();
    const [client, other] = [await connect(scratch), await connect(scratch)];
    const [hub, server] = [hubPid(scratch.home) as number, (await whoami(client)).pid];
    const waiting = client.call("bench__wait_write", { id: "slow", ms: 4500 });
    await expect.poll(() => bench.count("run slow")).toBe(1);
    for (const pid of [client.pid, hub]) process.kill(pid, "SIGSTOP");
    await new Promise((resolve) => setTimeout(resolve, 3500));
    process.kill(hub, "SIGCONT");
    // A window that stays stopped holds up no other.
    expect(textOf(await other.call("bench__get"))).toBe("first");
    process.kill(client.pid, "SIGCONT");
    expect(textOf(await waiting)).toBe("waited slow");
    expect([hubPid(scratch.home), (await whoami(client)).pid]).toEqual([hub, server]);
  },
);

test("a run goes on in its project when its client has gone, and so does one that waits for approval", async () => {
  const { scratch, bench } = await withBench({}, { policy: { bench__set: "ask" } });
  const cwd = scratch.repository("shop");
  const client = await connect(scratch, { cwd });
  const steps = [
    { tool: "bench__wait_write", args: { id: "first", ms: 500 } },
    { tool: "bench__set", args: { id: "second", value: "x" } },
    { tool: "bench__whoami", output: "where" },
  ];
  void client.data("workflow_run", { steps }).catch(() => undefined);
  await expect.poll(() => bench.count("run first"), { interval: 5 }).toBe(1);
  await client.close();
  const latest = async () => (await callFromCli(scratch, "workflow_status")).runs[0];
  await expect.poll(async () => (await latest()).status).toBe("waiting");

  await spine(scratch, ["stop"]);
  const approval = /apr_\w+/.exec((await spine(scratch, ["approvals"])).stdout)?.[0] as string;
  expect(await spine(scratch, ["approve", approval])).toMatchObject({ code: 0 });
  await expect.poll(async () => (await latest()).status).toBe("completed");
  expect([bench.count("run first"), bench.count("run second")]).toEqual([1, 1]);
  expect(JSON.stringify(await callFromCli(scratch, "workflow_status", { run: (await latest()).run }))).toContain(cwd);
});

test("a run goes on with the variables that it began with, or else with nobody's", async () => {
  const { scratch } = await withBench({ env: { REGION: "${REGION:-none}" } }, { policy: { bench__set: "ask" } });
  const steps = [
    { tool: "bench__set", args: { value: "x" } },
    { tool: "bench__whoami", output: "where" },
  ];
  const open = (REGION: string) => connect(scratch, { env: { REGION } });
  const startRun = async () => {
    const client = await open("south");
    const { run } = await client.data("workflow_run", { steps });
    await client.close();
    return run;
  };
  const regionAfterApproval = async (run: string) => {
    const status = () => callFromCli(scratch, "workflow_status", { run });
    // An approval covers a server with the variables that it had, so a step with others asks again.
    const approveWaiting = async () => {
      const now = await status();
      if (now.approval) await spine(scratch, ["approve", now.approval]);
      return now.status;
    };
    await expect.poll(approveWaiting).toBe("completed");
    return /north|south|none/.exec(JSON.stringify(await status()))?.[0];
  };
  const north = await open("north");
  expect(await regionAfterApproval(await startRun())).toBe("south");

  for (const [comesBack, region] of [
    [false, "none"],
    [true, "south"],
  ]) {
    const run = await startRun();
    await spine(scratch, ["stop"]);
    await north.data("workflow_status");
    if (comesBack) await open("south");
    expect(await regionAfterApproval(run)).toBe(region);
  }
});

test("a trigger has no client's variables", async () => {
  const triggers = [{ schedule: "* * * * * *", workflow: "where", tools: ["bench__*"] }];
  const { scratch } = await withBench({ env: { REGION: "${REGION:-none}" } }, { triggers });
  await callFromCli(scratch, "workflow_save", { name: "where", steps: [{ tool: "bench__whoami", output: "where" }] });
  await connect(scratch, { env: { REGION: "north" } });
  const completed = async () =>
    (await callFromCli(scratch, "workflow_status")).runs.filter(({ status }) => status === "completed");
  await expect.poll(async () => (await completed()).length).toBeGreaterThan(2);
  for (const { run } of await completed())
    expect(/north|none/.exec(JSON.stringify(await callFromCli(scratch, "workflow_status", { run })))?.[0]).toBe("none");
});

test("a newer program takes over after the calls in flight, and an older one then uses it", async () => {
  const { scratch, bench } = await withBench();
  const old = await connect(scratch);
  await old.call("bench__set", { value: "kept" });
  const before = hubPid(scratch.home) as number;
  const unsafe = old.call("bench__wait_write", { id: "unsafe", ms: 2500 });
  await connect(scratch, { server: installation(scratch, "newer", 1).server });
  const after = hubPid(scratch.home);
  expect(after).not.toBe(before);
  expect(textOf(await unsafe)).toBe("waited unsafe");
  await expect.poll(() => isAlive(before)).toBe(false);
  expect(textOf(await old.call("bench__get"))).toBe("kept");
  await connect(scratch);
  expect(await hubReport(scratch)).toMatchObject({ pid: after, clients: { length: 3 } });
  expect(bench.count("run unsafe")).toBe(1);
});

test("a hub whose files are replaced under it keeps working, and then gives way to them", async () => {
  const scratch = new Scratch();
  const { dist, install, server } = installation(scratch, "global");
  const client = await connect(scratch, { server });
  const before = hubPid(scratch.home);
  rmSync(dist, { recursive: true });
  expect((await client.data("tool_search", { query: "remember a decision" })).tools.length).toBeGreaterThan(0);
  install(1);
  await expect.poll(() => hubPid(scratch.home) ?? before).not.toBe(before);
  expect(await client.data("session_list")).toHaveProperty("sessions");
});

test("`spine serve` keeps its port and its process when a newer program takes over", async () => {
  const scratch = new Scratch();
  const served = await serve(scratch);
  const supervised = hubPid(scratch.home) as number;
  const client = await connect(scratch, { server: installation(scratch, "newer", 1).server });
  const report = await hubReport(scratch);
  expect(report).toMatchObject({ started_by: "serve", url: served.url, clients: [{ pid: client.pid }] });
  expect(await parentOf(report.pid)).toBe(supervised);
  expect((await served.request("/health")).status).toBe(200);
  expect(await served.stop()).toBe(0);
  expect(isAlive(report.pid)).toBe(false);
});

test("a service's hub serves windows, and ends well on `spine stop`", async () => {
  const scratch = new Scratch();
  const service = spawn(process.execPath, [BIN, "hub", "--service"], { env: scratch.env, stdio: "ignore" });
  const exited = once(service, "exit");
  onTestFinished(() => void service.kill());
  await expect.poll(() => hubPid(scratch.home)).toBe(service.pid);
  await connect(scratch);
  expect(await hubReport(scratch)).toMatchObject({ started_by: "service", clients: { length: 1 } });
  await spine(scratch, ["stop"]);
  expect(await exited).toEqual([0, null]);
});

test("`spine call` of a shared server repeats a safe call when the hub is killed, and no other", async () => {
  const scratch = new Scratch();
  const bench = await workbench(scratch);
  scratch.configure({ mcpServers: { bench: { ...bench.entry, shared: true } } });
  await whoami(await connect(scratch));
  const call = (tool: string, id: string) => spine(scratch, ["call", tool, "--args", JSON.stringify({ id, ms: 4000 })]);
  const [safe, unsafe] = [call("bench__wait_read", "safe"), call("bench__wait_write", "unsafe")];
  await expect.poll(() => [bench.count("run safe"), bench.count("run unsafe")]).toEqual([1, 1]);
  process.kill(hubPid(scratch.home) as number, "SIGKILL");
  expect((await unsafe).stderr).toContain("may or may not have run");
  expect((await safe).stdout).toContain("waited safe");
  expect(bench.count("run unsafe")).toBe(1);
});
