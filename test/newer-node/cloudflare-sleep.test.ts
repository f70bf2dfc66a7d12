import { once } from "node:events";
import { expect, test, vi } from "vitest";
import { nextSweep, nextWake } from "../../src/hosts/cloudflare/alarms.ts";
import { DAY, HOUR, MINUTE } from "../../src/lib/clock.ts";
import { delivery, githubStandIn, PRIVATE_KEY, pullEvent, refuse, WEBHOOK_SECRET } from "../support/github-stand-in.ts";
import { openTestHub, testCaller } from "../support/hub.ts";
import { patternTools, routines, work } from "../support/patterns.ts";
import { Scratch } from "../support/scratch.ts";
import { bearer, connectTo, openSocket, type RemoteOptions, readEvents } from "../support/serve.ts";
import { standIn } from "../support/stand-in.ts";
import { workbench } from "../support/upstreams.ts";
import { type Admin, asAdmin } from "./support/admin.ts";
import { HOME, startWorkerd } from "./support/workerd.ts";

// These wait for real alarms.
vi.setConfig({ testTimeout: 240_000 });
const PATIENT = { timeout: 120_000, interval: 250 };

const write = (id: string) => ({ tool: "w__set", args: { id, value: id } });

/** Gives a hub something of every kind to keep, and returns the check that it has. */
async function furnish(hub: Admin, bench: Awaited<ReturnType<typeof workbench>>) {
  const { ok, data, layer, url } = hub;
  await ok("secret_set", { name: "bench", value: "example-4f9c2e71b8" });
  const w = { ...bench.entry, headers: { "x-key": "${secret:bench}" } };
  const cached = { ...bench.entry, cache: { get: 600, big: 600 } };
  await hub.configure({ mcpServers: { w, cached }, policy: { w__grow: "ask" } });
  const { token } = await ok("token_create", { name: "model" });
  const client = await connectTo(url, token);
  const session = await client.session();
  // From here on its session is used by hand, which needs no connection to outlast a kill.
  const inSession = { "mcp-session-id": client.transport.sessionId };
  await client.client.close();
  const memory = await ok("memory_persist", { content: "Invoices are numbered by year" });
  const { modelId } = await patternTools(ok).train(routines());
  const steps = [write("before"), { tool: "w__grow", args: { name: "more" } }, write("after")];
  const { run, approval } = await data(token, "workflow_run", { steps });
  const layers = async () => [await layer("cached__get"), await layer("cached__big", { size: 20_000 })];
  expect(await layers()).toEqual(["miss", "miss"]);

  return async () => {
    const reply = await hub.rpc(token, { id: 9, method: "tools/call", params: { name: "session_list" } }, inSession);
    expect((await reply.json()).result._meta["spine/call"].session).toBe(session);
    expect((await ok("memory_recall", { query: "invoice numbering" })).memories[0].id).toBe(memory.id);
    expect((await patternTools(ok).predict({ history: ["ci__logs"] })).modelId).toBe(modelId);
    expect(await layers()).toEqual(["l2", "l3"]);
    await ok("approval_answer", { id: approval, decision: "once" });
    await expect.poll(async () => (await ok("workflow_status", { run })).status).toBe("completed");
    expect([bench.count("run before"), bench.count("run after")]).toEqual([1, 1]);
  };
}

test("an idle hub sleeps, wakes only for cause, and loses nothing when its object is evicted", async () => {
  const { create, status, behind, scratch, log } = await startWorkerd();
  const bench = await workbench(scratch, "http-modern");
  const [hub, timed, learner, watcher] = await Promise.all(
    [HOME, "timed.localhost", "learner.localhost", "watcher.localhost"].map(async (host) =>
      asAdmin(await create(host)),
    ),
  );
  const check = await furnish(hub, bench);
  const ways = ["legacy", "modern"].flatMap((kind) => ["ws", "http"].map((over) => ({ kind, over }) as RemoteOptions));
  const clients = await Promise.all(
    ways.map(async ({ kind, over }) => {
      const heard: string[] = [];
      const { client, session } = await connectTo(hub.url, hub.token, { kind, over });
      client.onerror = (error) => heard.push(error.message);
      client.setNotificationHandler("notifications/resources/updated", ({ params }) => void heard.push(params.uri));
      const uri = "spine://patterns";
      await (kind === "modern" ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }));
      return { heard, session, before: await session() };
    }),
  );
  const guest = await hub.ok("token_create", { name: "guest" });
  const headers = await hub.initialize(guest.token);
  const quiet = await connectTo(hub.url, guest.token, { over: "ws" });
  let toolsChanged = 0;
  quiet.client.setNotificationHandler("notifications/tools/list_changed", () => void toolsChanged++);
  const standing = readEvents(await hub.request("/mcp", guest.token, { headers }));
  await readEvents(await hub.request("/api/events", hub.token)).close();
  await work(
    (name, args, caller) => learner.ok(name, args, { "spine-session": caller?.session }),
    Array(30).fill(["session_list", "services_status", "token_list"]),
  );

  let probes = 0;
  const shop = await standIn(({ url }) => new Response(String(url.endsWith("/watcher") && ++probes)));
  await learner.configure({ services: { shop: { health: `${shop.origin}/learner` } } });
  await watcher.configure({ services: { shop: { health: `${shop.origin}/watcher` } } });
  await once(openSocket(hub.url, { ...bearer(watcher.token), host: "watcher.localhost" }), "open");

  const mcpServers = { w: bench.entry };
  await timed.configure({ mcpServers });
  await timed.ok("workflow_save", { name: "timed", description: "On time", steps: [write("timed")] });
  const slot = new Date(Math.ceil(Date.now() / 1000 + 40) * 1000);
  const triggers = [{ schedule: slot.toISOString(), workflow: "timed", tools: ["w__*"] }];
  await timed.configure({ mcpServers, triggers });
  await expect
    .poll(() => status("timed.localhost"), PATIENT)
    .toMatchObject({ awake: false, next_alarm: slot.toISOString() });
  await behind("evict", "timed.localhost");
  await expect.poll(() => status("watcher.localhost"), PATIENT).toMatchObject({ awake: false });
  const probesAwake = probes;
  await expect.poll(() => bench.count("run timed"), PATIENT).toBe(1);

  await expect.poll(status, PATIENT).toMatchObject({ awake: false });
  await behind("evict");
  for (const token of [undefined, `${hub.token}x`, timed.token])
    expect((await hub.request("/api/me", token)).status).toBe(401);
  for (const path of ["/", "/health"]) expect((await hub.request(path)).status).toBe(200);
  expect(await status()).toMatchObject({ awake: false, rows_read: 0 });

  expect(await clients[0].session()).toBe(clients[0].before);
  await check();
  await patternTools(hub.ok).train(routines(30));
  for (const { heard, session, before } of clients) {
    expect(await session()).toBe(before);
    await expect.poll(() => [...new Set(heard)]).toEqual(["spine://patterns"]);
  }

  // Clients that have asked nothing since the hub slept still hear of changes, and a stream ends with its token.
  await hub.configure({});
  await expect.poll(() => standing.events.map(({ data }) => data.method)).toContain("notifications/tools/list_changed");
  await expect.poll(() => toolsChanged).toBeGreaterThan(0);
  await hub.ok("token_revoke", { id: guest.id });
  await standing.ended;

  // Only the hub with a client connected goes on probing.
  await expect.poll(() => probes, PATIENT).toBeGreaterThan(probesAwake);
  await expect.poll(() => status("learner.localhost"), PATIENT).toMatchObject({ awake: false });
  const { next_alarm, used_at } = await status("learner.localhost");
  expect(Date.parse(next_alarm) - Date.parse(used_at)).toBe(DAY + HOUR);
  expect(JSON.stringify(await patternTools(learner.ok).act("analyze"))).toContain("model_");
  expect(log()).not.toMatch(/"level":"(warn|error)"|Uncaught/);
});

test("after workerd is killed, a half-finished workflow resumes by alarm with no request, and nothing is lost", async () => {
  const first = await startWorkerd();
  const bench = await workbench(first.scratch, "http-modern");
  const hub = asAdmin(await first.create());
  const check = await furnish(hub, bench);
  const steps = [write("one"), { tool: "w__wait_read", args: { id: "two", ms: 3000 } }, write("three")];
  hub.attempt("workflow_run", { steps, key: "cut" }).catch(() => undefined);
  await expect.poll(() => bench.count("run two")).toBe(1);
  await first.kill();
  expect(bench.count("run three")).toBe(0);

  await startWorkerd({ scratch: first.scratch, port: first.port });
  await expect.poll(() => bench.count("run three"), PATIENT).toBe(1);
  expect([bench.count("run one"), bench.count("run two")]).toEqual([1, 2]);
  expect((await hub.ok("workflow_run", { steps, key: "cut" })).status).toBe("completed");
  await check();
});

test("a hub sleeps between a webhook's tries, and an alarm makes the one that succeeds", async () => {
  const { create, status, behind } = await startWorkerd();
  const gh = await githubStandIn();
  let down = true;
  gh.on(/./, (run) => (down ? refuse(503) : run()), Number.POSITIVE_INFINITY);
  const hub = asAdmin(await create());
  await hub.configure({
    github: { ...gh.github, privateKey: PRIVATE_KEY, webhookSecret: WEBHOOK_SECRET },
    triggers: [{ on: "github.pull_request.opened", workflow: "pull_request_summary", tools: ["github_*"] }],
  });
  await hub.request("/webhooks/github", undefined, await delivery("pull_request", pullEvent()));
  await expect.poll(status, { ...PATIENT, timeout: 180_000 }).toMatchObject({ awake: false });
  await behind("evict");
  down = false;
  await expect.poll(() => gh.comments, PATIENT).toHaveLength(1);
});

test("an unused hub is swept after a day, then weekly until its sessions have expired, and then never", () => {
  const days: number[] = [];
  const config = { retention: { sessionDays: 90, patternDays: 30 } } as never;
  for (let at = nextSweep(config, 0, 0); at !== undefined; at = nextSweep(config, 0, at))
    days.push(Math.floor(at / DAY));
  expect(days).toEqual(Array.from({ length: 14 }, (_, week) => 1 + 7 * week));
});

test("a hub wakes when an approval lapses, a webhook is due or evidence is half stored, and ever more rarely for work that is stuck", async () => {
  const { hub, data } = openTestHub(new Scratch({ policy: { memory_persist: "ask" } }));
  const { db } = hub.services.host;
  const now = Date.now();
  const wake = (idleMs = 0, awakeMs = 0) =>
    nextWake(hub, { usedAt: now - idleMs, wokeAt: now - awakeMs }, []) as number;
  await data(
    "workflow_run",
    { steps: [{ tool: "memory_persist", args: { content: "Asked" } }] },
    testCaller({ platform: "web" }),
  );
  expect(wake()).toBe(db.get("SELECT expires_at FROM approvals").expires_at);

  db.run(
    "INSERT INTO github_deliveries (id, type, at, data, state, due_at) VALUES ('1', 'github.push', 0, '{}', 'queued', ?)",
    now + MINUTE,
  );
  expect(wake()).toBe(now + MINUTE);
  db.run("UPDATE github_deliveries SET due_at = 0");
  expect(wake(HOUR)).toBeLessThanOrEqual(Date.now());
  expect(wake(HOUR, 2 * MINUTE)).toBeGreaterThanOrEqual(now + 6 * MINUTE);

  db.run("DELETE FROM github_deliveries");
  expect(wake()).toBeGreaterThan(now + HOUR);
  db.run("INSERT INTO evidence_erasing VALUES ('evd_1')");
  expect(wake()).toBeLessThanOrEqual(Date.now());
});

test("a member's socket is still held to their groups after the hub has slept", async () => {
  const { create, status, scratch } = await startWorkerd();
  const { entry } = await workbench(scratch, "http-modern");
  const hub = asAdmin(await create());
  await hub.configure({ mcpServers: { a: entry, b: entry }, list: ["a__get", "b__get"] });
  await hub.ok("group_set", { name: "default", servers: ["a"], tools: [] });
  const { token } = await hub.ok("token_create", { name: "laptop", user: "ana" });
  const { client, call } = await connectTo(hub.url, token, { over: "ws" });
  await call("a__get");
  await expect.poll(async () => (await status()).awake, PATIENT).toBe(false);
  expect((await call("services_status")).structuredContent).toMatchObject({ services: [{ name: "a" }] });
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["a__get"]);
});
