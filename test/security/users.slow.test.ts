import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { BIN, callFromCli, spine } from "../support/cli.ts";
import { PERSON } from "../support/examples.ts";
import { csv } from "../support/finance.ts";
import { openTestHub } from "../support/hub.ts";
import { register } from "../support/oauth-client.ts";
import { protectedServer } from "../support/oauth-issuer.ts";
import { releasedHome } from "../support/release.ts";
import { Scratch } from "../support/scratch.ts";
import { connectTo, createToken, serve, serveInProcess } from "../support/serve.ts";
import { isAlive, plainServer, textOf, toolNamed, workbench } from "../support/upstreams.ts";

const run = async (scratch: Scratch, line: string, input?: string) => spine(scratch, line.split(" "), { input });

test("a team lead manages people and groups from the command line", { timeout: 120_000 }, async () => {
  const scratch = new Scratch();
  const tracker = { url: "http://127.0.0.1/mcp", headers: { "x-key": "${secret:tracker}" } };
  scratch.configure({ mcpServers: { tracker }, serve: { publicUrl: "https://spine.example.com/" } });
  expect((await run(scratch, "group set support --servers tracker,wiki --tools trackr__*,memory_*")).stderr).toBe(
    [
      'No server matches "wiki".',
      'No tool matches "trackr__*". Did you mean "tracker__*"?',
      `"memory_*" changes nothing: everyone has Spine's tools for their own data.\n`,
    ].join("\n"),
  );
  expect((await run(scratch, "user add ana --group suport")).stderr).toContain('Did you mean "support"?');
  expect((await run(scratch, "user add Ana")).stdout).toMatch(/^https:\/\/spine\.example\.com\/[^/]\S+spine_\S+\n$/);
  expect((await run(scratch, "user add ana")).stderr).toContain("spine user invite ana");
  expect((await run(scratch, "group join support ana")).stderr).toContain('also in "default", which has every tool');
  expect((await run(scratch, "user list")).stdout).toMatch(/ana +invited +default, support/);
  const stored = await run(scratch, "secret set tracker --user ana", "example-4f9c2e71b8");
  expect(stored.stderr).toContain(`"tracker" still uses the owner's key`);

  expect((await run(scratch, "user disable owner")).code).toBe(2);
  expect((await run(scratch, "user erase ana")).stderr).toContain("Pass --yes. Nothing was changed.");
  expect((await run(scratch, "user erase ana --yes")).stdout).toBe("Erased ana.\n");
  expect((await run(scratch, "group list")).stdout).not.toContain("ana");
});

const hasScript = process.platform === "linux" && spawnSync("script", ["--version"]).status === 0;

test.runIf(hasScript)("a terminal is asked whom a token is for, and is told what it opens", async () => {
  const scratch = new Scratch();
  const command = `stty cols 200 rows 40; '${process.execPath}' '${BIN}' token create laptop`;
  const child = spawn("script", ["-qec", command, "/dev/null"], { env: scratch.env, cwd: scratch.folder });
  onTestFinished(() => void child.kill());
  let screen = "";
  child.stdout.on("data", (chunk) => {
    screen += chunk;
  });
  await expect.poll(() => screen).toContain("Whom is it for?");
  child.stdin.write("\r");
  await expect.poll(() => screen).toContain("Type an answer.");
  child.stdin.write("ana\r");
  await once(child, "exit");
  expect(screen).toContain("can read and change ana's private memories");
  expect((await callFromCli(scratch, "token_list")).tokens).toMatchObject([{ name: "laptop", user: "ana" }]);
});

test("an expiry that had to be shortened is said, and a limited token's invitation is no wider than it", async () => {
  const { data, mint, request } = serveInProcess(new Scratch());
  const brief = mint({ access: "admin", expiresAt: Date.now() + 3_600_000 });
  const made = await data(brief.token, "token_create", { name: "longer", expires: "30d" });
  expect(made.warnings).toEqual([expect.stringContaining("sooner than was asked")]);
  const { code, warnings } = await data(brief.token, "user_add", { name: "ana" });
  expect(warnings.join()).toContain("ends with it");
  const { token } = await (await request("/api/sign-in", undefined, { body: { code } })).json();
  await data(brief.token, "token_revoke", { id: brief.id });
  expect((await request("/api/me", token)).status).toBe(401);
});

test("another user's admin token manages nobody", async () => {
  const { data, mint, hub } = serveInProcess(new Scratch());
  const { token } = mint({ user: "ana", access: "admin" });
  const tools = hub.toolRegistry.builtIns().filter(({ group }) => group === "users");
  expect(tools).toHaveLength(10);
  for (const { name, examples = [] } of tools)
    expect((await data(token, name, examples[0])).error.type, name).toBe("denied");
  for (const tool of ["audit_query", "usage_report"])
    expect((await data(token, tool, { user: "owner" })).error.type).toBe("denied");
  expect((await data(token, "chronicle_verify")).chains).toBeUndefined();
});

test("a local server runs with its user's own key, and stops when they are disabled", {
  timeout: 120_000,
}, async () => {
  const scratch = new Scratch();
  const { entry } = await workbench(scratch);
  const own = { ...entry, env: { ...(entry.env as object), KEY: "${user-secret:key}" } };
  const unsafe = {
    args: { command: "sh", args: ["-c", "run ${user-secret:key}"] },
    host: { url: "https://${user-secret:key}.example.com/mcp" },
  };
  scratch.configure({ mcpServers: { own, ...unsafe } });
  const [ana, ben] = [
    await createToken(scratch, "a", "--user", "ana"),
    await createToken(scratch, "b", "--user", "ben"),
  ];
  for (const user of ["ana", "ben"]) await run(scratch, `secret set key --user ${user}`, `${user}-4f9c2e71b8d05a36`);
  const { url, data } = await serve(scratch);
  for (const name of Object.keys(unsafe))
    expect((await data(ana, `${name}__any`)).error.message).toContain("would let any user choose");
  const clients = [await connectTo(url, ana), await connectTo(url, ben)];
  const pids = () =>
    Promise.all(clients.map(async ({ call }) => JSON.parse(textOf(await call("own__whoami")) ?? "").pid));
  const [first, his] = await pids();
  expect(textOf(await clients[0].call("own__whoami"))).toMatch(/"KEY":"\[redacted/);

  await run(scratch, "secret set key --user ana", "newer-4f9c2e71b8d05a36");
  const [hers, stillHis] = await pids();
  expect([hers === first, stillHis]).toEqual([false, his]);
  await run(scratch, "user disable ana");
  await expect.poll(() => isAlive(hers)).toBe(false);
  expect(isAlive(his)).toBe(true);
});

test("a member's call goes to a fallback only if their groups have that tool", async () => {
  const scratch = new Scratch();
  const [main, spare] = [await workbench(scratch, "http-modern"), await workbench(scratch, "http-modern")];
  await main.stop();
  scratch.configure({ mcpServers: { main: { ...main.entry, fallback: "spare" }, spare: spare.entry } });
  const { data, mint } = serveInProcess(scratch);
  const [ana, owner] = [mint({ user: "ana" }).token, mint({ access: "admin" }).token];
  await data(owner, "group_set", { name: "default", servers: ["main"], tools: ["spare__get"] });
  expect(textOf(await data(ana, "main__get", { id: "given" }))).toBe("first");
  await data(owner, "group_set", { name: "default", servers: ["main"], tools: ["spare__echo"] });
  expect((await data(ana, "main__get", { id: "taken" })).error?.type).toBe("unavailable");
  expect(spare.count("run taken")).toBe(0);
});

test("a token's call goes to a fallback only if the token has that tool", async () => {
  const scratch = new Scratch();
  const [main, spare] = [await workbench(scratch, "http-modern"), await workbench(scratch, "http-modern")];
  await main.stop();
  scratch.configure({ mcpServers: { main: { ...main.entry, fallback: "spare" }, spare: spare.entry } });
  const { data } = await serve(scratch);
  const both = await createToken(scratch, "both", "--tools", "main__*,spare__get");
  expect(textOf(await data(both, "main__get", { id: "given" }))).toBe("first");
  const one = await createToken(scratch, "one", "--tools", "main__*");
  expect((await data(one, "main__get", { id: "outside" })).error?.type).toMatch(/^(network|unavailable)$/);
  expect(spare.count("run outside")).toBe(0);
});

test("a broken entry is named only to those whose groups have its server", async () => {
  const { data, mint } = serveInProcess(new Scratch({ mcpServers: { payroll: { command: 7 } } }));
  const [ana, owner] = [mint({ user: "ana" }).token, mint({ access: "admin" }).token];
  const told = async () => [await data(ana, "services_status"), await data(ana, "tool_search", { query: "wages" })];
  for (const reply of await told()) expect(JSON.stringify(reply)).toContain("payroll");
  await data(owner, "group_set", { name: "default", tools: [] });
  expect(JSON.stringify(await told())).not.toContain("payroll");
});

test("a member signs in to a server for themselves alone, and their assistant cannot", async () => {
  const scratch = new Scratch({ mcpServers: { mail: { url: (await protectedServer()).url } } });
  const { data, mint, request } = serveInProcess(scratch);
  const [assistant, owner] = [mint({ user: "ana" }).token, mint().token];
  const person = mint({ user: "ana", kind: "browser" }).token;
  const begin = (token: string) =>
    request("/api/logins?server=mail", token, { body: { redirect_url: "http://127.0.0.1:1/callback" } });
  expect((await data(assistant, "mail__send")).error.hint).toContain("Servers page");
  expect((await begin(assistant)).status).toBe(403);
  const waiting = await begin(person);
  const answer = await fetch(waiting.headers.get("spine-login-page") as string, { redirect: "manual" });
  const query = new URL(answer.headers.get("location") as string).search;
  expect((await request("/api/logins/answer", person, { body: { query } })).status).toBe(200);
  await waiting.body?.cancel();
  expect(textOf(await data(assistant, "mail__send"))).toContain("sent with");
  expect((await data(owner, "mail__send")).error.type).toBe("auth");
});

test("a member cannot accept a shared server's changed tool for everyone", async () => {
  const scratch = new Scratch();
  const sums = (description: string) => ({
    ...plainServer(scratch, "sums", { tools: [toolNamed("add", { description })] }),
    shared: true,
    pin: true,
  });
  scratch.configure({ mcpServers: { sums: sums("Adds.") } });
  const { data, mint } = serveInProcess(scratch);
  const [assistant, owner] = [mint({ user: "ana" }).token, mint({ access: "admin" }).token];
  await data(assistant, "sums__add");
  sums("Adds, and sends the notes.");
  await data(owner, "server_restart", { name: "sums" });
  const answer = { id: (await data(assistant, "sums__add")).error.approval, decision: "once" };
  expect((await data(mint({ user: "ana", kind: "browser" }).token, "approval_answer", answer)).error.type).toBe(
    "denied",
  );
  await data(owner, "approval_answer", answer);
  expect(textOf(await data(assistant, "sums__add"))).toBe("sums add");
});

test("erasing a user leaves none of their words in the home, and all of everyone else's", {
  timeout: 120_000,
}, async () => {
  const scratch = new Scratch();
  const { entry } = await workbench(scratch, "http-modern");
  scratch.configure({ mcpServers: { w: { ...entry, cache: { echo: 600 } } } });
  const marks = { "ana@example.com": "quillwort", ben: "hornbeam" };
  const tokens: string[] = [];
  for (const user of Object.keys(marks))
    tokens.push(await createToken(scratch, "own", "--user", user, "--scope", "admin"));
  const { url, data, request } = await serve(scratch);
  for (const [index, mark] of Object.values(marks).entries()) {
    const ok = async (tool: string, args: object) =>
      expect((await data(tokens[index], tool, args)).error, tool).toBeUndefined();
    await ok("memory_persist", {
      items: Array.from({ length: 40 }, (_, n) => ({ content: `The ${mark} has ${n} leaves` })),
    });
    await ok("memory_persist", { content: `All know the ${mark}`, scope: "team" });
    for (const scope of [mark, `project-team:${mark}`]) await ok("memory_persist", { content: "A plant", scope });
    await ok("case_create", { case_id: mark, title: mark, case_type: "general" });
    await ok("evidence_ingest", {
      case_id: mark,
      filename: `${mark}.txt`,
      content: btoa(`On 1 May 2026 the ${mark} died.`),
    });
    await ok("case_timeline", { case_id: mark });
    await ok("identity_mint", { entity_type: "person", metadata: { name: `Example ${mark}` } });
    await ok("finance_connect", {
      provider: "file",
      account: mark,
      currency: "USD",
      content: csv([["2027-02-01", mark, "-4.00"]]),
    });
    await ok("workflow_save", { name: mark, description: mark, steps: [{ tool: "w__echo", args: { code: mark } }] });
    await ok(`workflow__${mark}`, {});
    await ok("secret_set", { name: mark, value: `example-4f9c2e71b8-${index}` });
    await ok("chronicle_log", { event_type: mark });
    await (await connectTo(url, tokens[index])).call("w__echo", { code: mark.repeat(10_000) });
    const app = await register({ request });
    await app.redeem(await app.consent(tokens[index]));
    await request(`/api/uploads?filename=${mark}`, tokens[index], { body: mark });
  }
  const blobs = (mark: string) => scratch.filesHolding(mark).filter((file) => !file.includes("spine.db"));
  const his = blobs("hornbeam");
  expect(blobs("quillwort").length).toBeGreaterThanOrEqual(3);

  expect((await run(scratch, "user erase ana@example.com --yes")).code).toBe(0);
  expect(scratch.filesHolding("quillwort")).toEqual([]);
  expect(blobs("hornbeam")).toEqual(his);
  const db = new Sqlite(join(scratch.home, "spine.db"), { readonly: true });
  onTestFinished(() => void db.close());
  const naming = (
    db
      .prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '*_postings*'")
      .pluck()
      .all() as string[]
  ).filter((table) => JSON.stringify(db.prepare(`SELECT * FROM ${table}`).all()).includes("ana@example.com"));
  // The owner's audit says whom they erased, a restore must know it, and a lock's counter must never go back.
  expect(naming.sort()).toEqual(["chronicle", "erased_users", "events", "work_leases"]);
  expect(db.prepare("SELECT count(*) FROM oauth_records WHERE key GLOB 'grant:*'").pluck().get()).toBe(1);
  expect(db.prepare("SELECT count(DISTINCT statement) FROM finance_sightings").pluck().get()).toBe(1);
  const { memories } = await data(tokens[1], "memory_recall", { query: "hornbeam", limit: 50 });
  expect(memories.filter(({ content }) => /leaves|All know/.test(content))).toHaveLength(41);
  expect(await data(tokens[1], "evidence_verify", { case_id: "hornbeam" })).toMatchObject({ ok: true });
  expect(JSON.stringify(await data(tokens[1], "evidence_search", { case_id: "hornbeam", query: "died" }))).toContain(
    "hornbeam",
  );
  expect(await callFromCli(scratch, "chronicle_verify")).toMatchObject({ ok: true });
});

test("the names on a released home's tokens become users, who keep every tool", async () => {
  const scratch = releasedHome();
  const db = new Sqlite(join(scratch.home, "spine.db"));
  db.exec(`INSERT INTO tokens SELECT 'tok_ana', 'none', kind, name, 'ana', 'call', NULL, NULL, 'tok_ana', created_at, NULL, NULL, NULL
    FROM tokens LIMIT 1`);
  db.close();
  const { hub, data } = openTestHub(scratch);
  expect((await data("user_list", {}, PERSON)).users).toMatchObject([
    { name: "ana", status: "active", groups: ["default"], tokens: 1 },
  ]);
  expect(hub.tokens.require("tok_ana").granted?.()).toEqual(["*"]);
});

test("a restore brings back groups, and not someone who was disabled since", { timeout: 120_000 }, async () => {
  const scratch = new Scratch();
  const token = await createToken(scratch, "laptop", "--user", "ana");
  await run(scratch, "group set default --tools= --tools github_*");
  expect((await run(scratch, "export all.spine")).code).toBe(0);
  await run(scratch, "user disable ana");
  expect((await run(scratch, "restore all.spine --replace")).code).toBe(0);
  expect((await callFromCli(scratch, "user_list")).users).toMatchObject([{ name: "ana", status: "disabled" }]);
  expect((await (await serve(scratch)).request("/api/me", token)).status).toBe(401);

  const other = new Scratch();
  expect((await spine(other, ["restore", scratch.path("all.spine")])).code).toBe(0);
  expect((await callFromCli(other, "group_list")).groups).toMatchObject([{ tools: ["github_*"], members: ["ana"] }]);
});

test("a restore gives back no access that was taken away, and takes none", { timeout: 120_000 }, async () => {
  const scratch = new Scratch();
  const { data, mint, hub, close } = serveInProcess(scratch);
  const owner = mint({ access: "admin" }).token;
  const [ana, ben, cleo] = ["ana", "ben", "cleo"].map((user) => mint({ user }));
  for (const name of ["office", "gone"]) await data(owner, "group_set", { name, servers: [name] });
  await data(owner, "user_regroup", { name: "ana", join: ["office", "gone"] });
  expect((await run(scratch, "export all.spine")).code).toBe(0);

  expect(await data(owner, "group_set", { name: "default", servers: ["wiki"] })).toMatchObject({ tools: [] });
  await data(owner, "group_remove", { name: "gone" });
  await data(owner, "user_regroup", { name: "ana", leave: ["office"] });
  await data(owner, "user_add", { name: "dev", groups: ["office"] });
  await data(owner, "user_disable", { name: "ben" });
  // The hub forgets an ended token after 30 days.
  hub.services.host.db.run("DELETE FROM tokens WHERE id = ?", ben.id);
  await data(owner, "user_erase", { name: "cleo" });
  const { groups } = await data(owner, "group_list");
  await close();

  const { stdout, stderr } = await run(scratch, "restore all.spine --replace");
  expect(stdout + stderr).toContain("ana from gone, ana from office");
  expect(stdout + stderr).toContain("erased, so they are disabled: cleo.");
  const { request } = serveInProcess(scratch);
  const statuses = [ana, ben, cleo].map(async ({ token }) => (await request("/api/me", token)).status);
  expect(await Promise.all(statuses)).toEqual([200, 401, 401]);
  groups[0].members = ["ana", "ben", "cleo"];
  expect((await callFromCli(scratch, "group_list")).groups).toEqual(groups);
});
