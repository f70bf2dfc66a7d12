import { once } from "node:events";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/lib/clock.ts";
import { spine } from "../support/cli.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { Scratch } from "../support/scratch.ts";
import { bearer, connectTo, createToken, openSocket, readEvents, serve, serveInProcess } from "../support/serve.ts";
import { workbench } from "../support/upstreams.ts";

test("a token is printed alone, stored as a hash, listed and revoked", async () => {
  const scratch = new Scratch();
  const flags = [
    "--scope",
    "read",
    "--user",
    " Ana ",
    "--tools",
    "memory_*, tool_search",
    "--tools",
    "x",
    "--expires",
    "30d",
  ];
  const created = await spine(scratch, ["token", "create", "laptop", ...flags]);
  expect(created).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^spine_[\w-]{43}\n$/),
    stderr: 'There was no user "ana", so one was added.\nNo tool matches "x".\n',
  });
  expect(scratch.filesHolding(created.stdout.trim())).toEqual([]);

  const list = async () => JSON.parse((await spine(scratch, ["token", "list", "--json"])).stdout).tokens;
  const [listed] = await list();
  expect(listed).toMatchObject({
    user: "ana",
    scope: "read",
    tools: ["memory_*", "tool_search", "x"],
    status: "active",
  });
  expect(Date.parse(listed.expires_at) - Date.parse(listed.created_at)).toBeCloseTo(30 * DAY, -4);
  expect((await spine(scratch, ["token", "revoke", "laptop"])).stdout).toContain(listed.id);
  expect(await list()).toMatchObject([{ status: "revoked" }]);
  expect((await spine(scratch, ["token", "create", "x", "--expires", "soon"])).code).toBe(2);
  expect((await spine(scratch, ["token", "create", "x", "--tools", ""])).code).toBe(2);
});

test("missing, unknown, expired and revoked tokens get a 401 that says which", async () => {
  const clock = new ManualClock();
  const { hub, mint, request } = serveInProcess(new Scratch(), clock);
  const [good, brief, revoked] = [mint(), mint({ expiresAt: clock.now() + HOUR }), mint()];
  hub.tokens.revoke(revoked.id);
  expect((await request("/api/tools", brief.token)).status).toBe(200);
  await clock.advance(HOUR);
  const cases = {
    "needs a token": undefined,
    "not know": "spine_x",
    "expired at": brief.token,
    revoked: revoked.token,
  };
  for (const [message, token] of Object.entries(cases)) {
    for (const path of ["/api/tools", "/api/events", "/api/me", "/openapi.json", "/metrics", "/mcp", "/sse"]) {
      const response = await request(path, token);
      expect([path, response.status]).toEqual([path, 401]);
      expect(response.headers.get("www-authenticate")).toMatch(/^Bearer resource_metadata="http/);
      expect((await response.json()).error.message).toContain(message);
    }
  }
  expect((await request("/api/tools", good.token)).status).toBe(200);
  expect(await (await request("/health")).json()).toEqual({ status: "ok" });
});

test("scopes and tool globs hold through tool_call, batches and resources", async () => {
  const scratch = new Scratch();
  const bench = await workbench(scratch);
  scratch.configure({ mcpServers: { w: bench.entry } });
  const { url, data, request } = await serve(scratch);
  for (const flags of [
    ["--scope", "read"],
    ["--tools", "w__get"],
  ]) {
    const token = await createToken(scratch, "limited", ...flags);
    const write = { name: "w__set", arguments: { id: "write", value: "x" } };
    expect((await request("/api/tools/w__set", token, { body: write.arguments })).status).toBe(403);
    expect((await data(token, "tool_call", { name: "tool_call", arguments: write })).error.type).toBe("denied");
    const { results } = await data(token, "tool_batch", { calls: [write, { name: "w__get" }] });
    expect(results).toMatchObject([{ error: { type: "denied" } }, { status: "fulfilled" }]);
    const { client } = await connectTo(url, token);
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain("memory_persist");
    if (flags[0] !== "--tools") continue;
    expect((await client.listResources()).resources).toEqual([]);
    await expect(client.readResource({ uri: "bench://value" })).rejects.toThrow();
    await expect(client.readResource({ uri: "spine://services" })).rejects.toThrow("not among");
  }
  expect(bench.count("run write") + bench.count("read")).toBe(0);
});

test("tokens are managed over REST with an admin token, and never over MCP or through another tool", async () => {
  const scratch = new Scratch();
  const [admin, plain] = [await createToken(scratch, "a", "--scope", "admin"), await createToken(scratch)];
  const { url, data } = await serve(scratch);
  const { token } = await data(admin, "token_create", { name: "for ben", user: "ben" });
  expect(await data(token, "session_list")).toHaveProperty("sessions");
  expect(scratch.filesHolding(token)).toEqual([]);
  expect((await data(plain, "token_list")).error.type).toBe("denied");
  expect((await data(admin, "tool_call", { name: "token_list" })).error.type).toBe("denied");
  for (const over of ["http", "ws"] as const)
    expect((await (await connectTo(url, admin, { over })).data("token_list")).error.type).toBe("denied");
});

test("what a limited token mints is no wider, shares its rate limit and ends with it", async () => {
  const clock = new ManualClock();
  const { hub, mint, data, request } = serveInProcess(new Scratch({ limits: { requestsPerMinute: 3 } }), clock);
  const admin = mint({ access: "admin", tools: ["token_*"], expiresAt: clock.now() + HOUR });
  expect((await data(admin.token, "token_create", { name: "wide", tools: ["*"] })).error.type).toBe("denied");
  const made = await data(admin.token, "token_create", { name: "narrow", expires: "1y" });
  expect(hub.tokens.require(made.id)).toMatchObject({ tools: ["token_*"], expiresAt: clock.now() + HOUR });
  expect(() => mint({ parent: made.id, access: "admin" })).toThrow("the scope admin");
  expect(() => mint({ parent: made.id, user: "ben" })).toThrow("another user");

  const grandchild = mint({ parent: made.id });
  for (let count = 0; count < 3; count++) await request("/api/me", made.token);
  expect((await request("/api/me", grandchild.token)).status).toBe(429);
  expect(hub.tokens.revoke(admin.id)).toHaveLength(3);
  expect(hub.tokens.isValid(grandchild.id)).toBe(false);
});

const calls = (count: number) => Array.from({ length: count }, () => ({ name: "session_list" }));
const steps = (count: number) => Array.from({ length: count }, () => ({ tool: "session_list" }));

test.each([
  ["session_list", { in_session: "work" }, 1],
  ["tool_call", { name: "tool_read", arguments: { name: "session_list" } }, 1],
  ["tool_call", { name: "tool_batch", arguments: JSON.stringify({ calls: calls(8) }) }, 8],
  ["workflow_run", { steps: steps(5) }, 6],
  ["workflow_run", { steps: [{ tool: "tool_batch", args: { calls: calls(3) } }] }, 4],
])("%s with %j costs %i of the token's rate limit", async (name, body, cost) => {
  const { mint, request, rpc } = serveInProcess(new Scratch({ limits: { requestsPerMinute: 10 } }), new ManualClock());
  const overRest = (token: string) => request(`/api/tools/${name}`, token, { body });
  const overMcp = (token: string) => rpc(token, { id: 1, method: "tools/call", params: { name, arguments: body } });
  for (const send of [overRest, overMcp]) {
    const { token } = mint({ parent: mint().id });
    await (await send(token)).text();
    const rest = await Promise.all(Array.from({ length: 10 }, () => request("/api/me", token)));
    expect(rest.filter(({ status }) => status === 429)).toHaveLength(cost);
  }
});

test("a batch or a workflow stops at the rate limit, and the refusal says when to return", async () => {
  const clock = new ManualClock();
  const { mint, request, data } = serveInProcess(new Scratch({ limits: { requestsPerMinute: 10 } }), clock);
  const { token } = mint();
  const { results } = await data(token, "tool_batch", { calls: calls(20) });
  expect(results.filter(({ error }) => error?.type === "rate_limit")).toHaveLength(10);
  const run = await data(mint().token, "workflow_run", { steps: steps(20) });
  expect(run.steps.filter(({ status }) => status === "completed")).toHaveLength(9);
  const refused = await request("/api/tools/session_list", token, { body: {} });
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "6"]);
  await clock.advance(6000);
  expect(await data(token, "session_list")).toHaveProperty("sessions");
});

test("a token's scope and tools hold inside workflows, and for their events", async () => {
  const { mint, data, request } = serveInProcess(new Scratch());
  const [wide, reader] = [mint().token, mint({ access: "read" }).token];
  const narrow = mint({ tools: ["workflow_*", "session_list"] }).token;
  const heard = readEvents(await request("/api/events?types=workflow.*", narrow));
  const write = { tool: "memory_persist", args: { content: "Invoices are numbered by year" } };
  await data(wide, "workflow_save", { name: "note", description: "Saves a note", steps: [write] });
  await data(wide, "workflow_save", { name: "look", description: "Lists sessions", steps: steps(1) });

  const wrapped = { tool: "tool_call", args: { name: write.tool, arguments: write.args } };
  for (const token of [narrow, reader]) {
    for (const step of [write, { tool: "workflow__note" }]) await data(token, "workflow_run", { steps: [step] });
    expect((await data(token, "workflow__note")).error.type).toBe("denied");
    expect((await data(token, "workflow__look")).status).toBe("completed");
  }
  expect((await data(narrow, "workflow_run", { steps: [wrapped] })).status).toBe("failed");
  expect((await data(wide, "memory_recall", { query: "invoices" })).memories).toEqual([]);
  const { paths } = await (await request("/openapi.json?tools=workflow__*", reader)).json();
  expect(paths["/api/tools/workflow__look"].post["x-openai-isConsequential"]).toBe(false);
  expect(paths).not.toHaveProperty(["/api/tools/workflow__note"]);

  const [theirs, own] = [await data(wide, "workflow__look"), await data(narrow, "workflow__look")];
  const runs = () => heard.events.map(({ data: event }) => event.data.run);
  await expect.poll(runs).toContain(own.run);
  expect(runs()).not.toContain(theirs.run);
});

test("calls over a socket count against the rate limit", async () => {
  const scratch = new Scratch({ limits: { requestsPerMinute: 4 } });
  const token = await createToken(scratch);
  const { data } = await connectTo((await serve(scratch)).url, token, { over: "ws" });
  const results = await Promise.all([1, 2, 3, 4].map(() => data("session_list")));
  expect(results[0]).toHaveProperty("sessions");
  expect(results[3].error).toMatchObject({ type: "rate_limit", retryable: true, retry_after: expect.any(Number) });
});

test("revoking from another process ends the token's streams, sockets and calls, and no other's", async () => {
  const scratch = new Scratch();
  const bench = await workbench(scratch);
  scratch.configure({ mcpServers: { w: bench.entry } });
  const [token, other] = [await createToken(scratch, "doomed"), await createToken(scratch)];
  const { url, request, initialize, metric } = await serve(scratch);
  const events = readEvents(await request("/api/events", token));
  const standing = readEvents(await request("/mcp", token, { headers: await initialize(token) }));
  const socket = openSocket(url, bearer(token));
  const closed = once(socket, "close");
  const [modern, bystander] = [
    await connectTo(url, token, { kind: "modern" }),
    await connectTo(url, other, { over: "ws" }),
  ];
  const overMcp = modern.data("w__wait_write", { id: "mcp", ms: 60_000 });
  const overRest = request("/api/tools/w__wait_write", token, { body: { id: "rest", ms: 60_000 } });
  await expect.poll(bench.lines).toEqual(expect.arrayContaining(["run mcp", "run rest"]));

  await spine(scratch, ["token", "revoke", "doomed"]);
  await Promise.all([events.ended, standing.ended]);
  expect(events.events.at(-1)).toMatchObject({ event: "stream.ended", data: { error: { type: "auth" } } });
  expect((await closed)[0]).toBe(1008);
  expect((await overMcp).error.type).toBe("auth");
  expect((await overRest).status).toBe(401);
  await expect.poll(bench.lines).toEqual(expect.arrayContaining(["cancelled mcp", "cancelled rest"]));
  expect(await bystander.data("session_list")).toHaveProperty("sessions");
  expect(await metric(other, 'spine_open{kind="session"}')).toBe(0);
});

test("a stream ends when its token expires", async () => {
  const clock = new ManualClock();
  const { mint, request } = serveInProcess(new Scratch(), clock);
  const { events, ended } = readEvents(await request("/api/events", mint({ expiresAt: clock.now() + HOUR }).token));
  await clock.advance(HOUR);
  await ended;
  expect(events.at(-1)?.data.error.message).toContain("expired");
});

test("a sign-in code works once and briefly, and signing out ends only that browser's token", async () => {
  const clock = new ManualClock();
  const { mint, request, data, runJobs } = serveInProcess(new Scratch(), clock);
  const admin = mint({ access: "admin" });
  const newCode = async () => (await data(admin.token, "token_sign_in_code")).code;
  const signIn = (code: string) => request("/api/sign-in", undefined, { body: { code } });
  const [code, stale] = [await newCode(), await newCode()];
  expect((await request("/api/me", code)).status).toBe(401);
  const { token } = await (await signIn(code)).json();
  expect(await (await request("/api/me", token)).json()).toMatchObject({ user: "owner", scope: "admin" });
  await clock.advance(5 * MINUTE);
  for (const refused of [code, stale, admin.token]) expect((await signIn(refused)).status).toBe(401);

  for (const one of [token, admin.token]) await request("/api/sign-out", one, { method: "POST" });
  expect((await request("/api/me", token)).status).toBe(401);
  await clock.advance(31 * DAY);
  await runJobs();
  expect((await data(admin.token, "token_list")).tokens).toMatchObject([{ id: admin.id, status: "active" }]);
});
