import { expect, test } from "vitest";
import { readSecrets } from "../../src/core/config/planned-secrets.ts";
import { BIN } from "../browser/support/serving.ts";
import { callFromCli } from "../support/cli.ts";
import { dataOf, machine, put, textOf } from "../support/client-files.ts";
import { connect } from "../support/clients.ts";
import { notesServer } from "../support/dashboard.ts";
import { PERSON } from "../support/examples.ts";
import { openTestHub } from "../support/hub.ts";
import { Scratch } from "../support/scratch.ts";
import { serveInProcess } from "../support/serve.ts";
import { plainServer, toolNamed } from "../support/upstreams.ts";

function hubWith(config: (scratch: Scratch) => object | string) {
  const scratch = new Scratch();
  scratch.configure(config(scratch));
  const { data } = openTestHub(scratch);
  return { file: `${scratch.home}/config.json`, admin: (tool: string, args = {}) => data(tool, args, PERSON) };
}

test("a setting that a wider pattern would override is refused, and names that pattern", async () => {
  const { admin, file } = hubWith((scratch) => ({
    mcpServers: { notes: { ...notesServer(scratch), disabledTools: ["wr*"] } },
    policy: { "*__read": "deny" },
  }));
  await admin("server_test", { name: "notes" });
  const before = textOf(file);
  const refusal = async (setting: object) => (await admin("server_tool_set", { name: "notes", ...setting })).error;
  expect((await refusal({ tool: "write", on: true })).message).toBe('"wr*" in the config keeps it off.');
  expect((await refusal({ tool: "read", action: "allow" })).message).toBe('"*__read" in the config denies it.');
  expect(textOf(file)).toBe(before);
  expect((await admin("server_get", { name: "notes" })).tools).toMatchObject([
    { name: "read", on: true, action: "deny" },
    { name: "write", on: false },
  ]);
});

test("allowing a tool that is named * allows no other, and a list of enabled tools grows", async () => {
  const { admin } = hubWith((scratch) => {
    const server = plainServer(scratch, "odd", { tools: ["*", "drop", "new"].map((name) => toolNamed(name)) });
    return { mcpServers: { odd: { ...server, enabledTools: ["drop"] } }, policy: { "odd__*": "ask_writes" } };
  });
  await admin("server_test", { name: "odd" });
  await admin("server_tool_set", { name: "odd", tool: "*", on: true, action: "allow" });
  expect((await admin("server_get", { name: "odd" })).tools).toMatchObject([
    { name: "*", on: true, action: "allow" },
    { name: "drop", on: true, action: "ask" },
    { name: "new", on: false },
  ]);
});

test("a wrapped server's tool is switched off for its client, and on again without a trace", async () => {
  const scratch = new Scratch({});
  const { command, args } = notesServer(scratch);
  const server = { command: process.execPath, args: [BIN, "mcp", "--server", "notes", "--", command, ...args] };
  const { client } = await connect(scratch, { server });
  const listed = async () => (await client.listTools()).tools.map(({ name }) => name);
  expect(await listed()).toEqual(["read", "write"]);
  await callFromCli(scratch, "server_tool_set", { name: "notes", tool: "write", on: false });
  await expect.poll(listed).toEqual(["read"]);
  await callFromCli(scratch, "server_tool_set", { name: "notes", tool: "write", on: true });
  await expect.poll(listed).toEqual(["read", "write"]);
  expect(dataOf(`${scratch.home}/config.json`)).toEqual({ mcpServers: {} });
});

test("an edit keeps comments and other settings, and a refused one stores no key", async () => {
  const { admin, file } = hubWith(
    () => '{ "mcpServers": { "a": {\n// why\n"command": "old", "cwd": "/", "disabled": true } } }',
  );
  const { version } = await admin("server_get", { name: "a" });
  const env = { API_KEY: "sample-81c7d2e94f" };
  const update = (changes: object) => admin("server_update", { name: "a", changes, version });
  expect((await update({ env, timeoutMs: "30s" })).error.type).toBe("validation");
  expect((await admin("secret_list")).secrets).toEqual([]);
  expect(await update({ env, command: "new", cwd: null })).toEqual({ secrets: ["a-API_KEY"] });
  expect(textOf(file)).toContain("// why");
  expect(dataOf(file).mcpServers.a).toEqual({
    command: "new",
    disabled: true,
    env: { API_KEY: "${secret:a-API_KEY}" },
  });
  expect((await update({ command: "older" })).error.type).toBe("conflict");
});

const [OLD_KEY, NEW_KEY] = ["sample-81c7d2e94f", "sample-5b0e7a13c6"];

async function hubWithKey(name: string, entry: object, rest: object = {}) {
  const scratch = new Scratch({ ...rest, mcpServers: { a: { command: "a", disabled: true, ...entry } } });
  const { data, hub } = openTestHub(scratch);
  await hub.vault.set(name, OLD_KEY);
  const update = (changes: object, more = {}) => data("server_update", { name: "a", changes, ...more }, PERSON);
  const vault = async () => Object.fromEntries(await readSecrets(hub.vault));
  return { update, vault, entry: () => dataOf(`${scratch.home}/config.json`).mcpServers.a };
}

test.each([
  ["a-API_KEY", (key: string) => ({ env: { API_KEY: key } })],
  ["my-own-name", (key: string) => ({ env: { API_KEY: key } })],
  ["my-own-name", (key: string) => ({ args: ["--token", key] })],
])("a key typed over %s replaces it, once that is agreed to", async (name, holding) => {
  const { update, vault, entry } = await hubWithKey(name, holding(`\${secret:${name}}`));
  const before = entry();
  expect((await update(holding(NEW_KEY))).error).toMatchObject({ type: "conflict", secrets: [name] });
  expect(await vault()).toEqual({ [name]: OLD_KEY });
  expect(await update(holding(NEW_KEY), { replace_secrets: [name] })).toEqual({ secrets: [name] });
  expect([await vault(), entry()]).toEqual([{ [name]: NEW_KEY }, before]);
});

const REFERENCE = "${secret:a-API_KEY}";

test.each([
  ["a project's server", {}, { projects: { shop: { mcpServers: { a: { command: "a", env: { KEY: REFERENCE } } } } } }],
  ["a broken entry", {}, { projects: { shop: { mcpServers: { b: { command: 7, env: { KEY: REFERENCE } } } } } }],
  ["a setting", {}, { notion: { token: REFERENCE } }],
  ["the same entry", { args: [REFERENCE] }, {}],
])("a secret that %s also uses is kept", async (_user, own, rest) => {
  const { update, vault, entry } = await hubWithKey("a-API_KEY", { env: { API_KEY: REFERENCE }, ...own }, rest);
  await update({ env: { API_KEY: NEW_KEY } }, { replace_secrets: ["a-API_KEY"] });
  expect(await vault()).toEqual({ "a-API_KEY": OLD_KEY, "a-API_KEY-2": NEW_KEY });
  expect(entry().env).toEqual({ API_KEY: "${secret:a-API_KEY-2}" });
});

test("a key for another variable replaces nothing", async () => {
  const { update, vault } = await hubWithKey("a-API_KEY", { env: { API_KEY: REFERENCE } });
  await update({ env: { OTHER_TOKEN: NEW_KEY } });
  expect(await vault()).toEqual({ "a-API_KEY": OLD_KEY, "a-OTHER_TOKEN": NEW_KEY });
});

test("a server that was broken already does not hold up another edit of the config", async () => {
  const mcpServers = { a: { command: "a", timeoutMs: "30s" } };
  const { admin } = hubWith(() => ({ mcpServers }));
  const saved = await admin("config_replace", { text: JSON.stringify({ mcpServers, policy: { x: "deny" } }) });
  expect(saved).toMatchObject({ losses: [], problems: [{ message: expect.stringContaining("timeoutMs") }] });
});

test("a secret that has changed meanwhile is not replaced", async () => {
  const { admin } = hubWith(() => ({}));
  const set = (replaces: string | null) => admin("secret_set", { name: "a", value: "sample-81c7d2e94f", replaces });
  const { updated_at } = await set(null);
  for (const stale of [null, "2020-01-01T00:00:00.000Z"]) expect((await set(stale)).error.type).toBe("conflict");
  expect((await set(updated_at)).state).toBe("active");
});

test("a client is changed only as it was shown, and only from the hub's own machine", async () => {
  const { scratch, cursor } = machine();
  const { data, mint, hub } = serveInProcess(scratch);
  put(cursor, { mcpServers: {} });
  const { version } = await callFromCli(scratch, "client_connect", { client: "cursor", dry_run: true });
  const before = textOf(put(cursor, { mcpServers: { late: notesServer(scratch) } }));
  expect((await callFromCli(scratch, "client_connect", { client: "cursor", version })).error.type).toBe("conflict");
  expect((await callFromCli(scratch, "client_connect", { client: "curser" })).error.message).toContain('"cursor"');

  const { token } = mint({ access: "admin" });
  expect(await data(token, "client_list")).toEqual({ local: false, clients: [] });
  const signedIn = hub.tokens.signIn((await data(token, "token_sign_in_code")).code).token;
  for (const remote of [token, signedIn, mint({ kind: "browser", user: "ana" }).token])
    expect((await data(remote, "client_connect", { client: "cursor" })).error.type).toBe("denied");
  expect(textOf(cursor)).toBe(before);
});
