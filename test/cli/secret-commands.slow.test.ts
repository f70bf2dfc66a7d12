import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sha256 } from "../../src/lib/ids.ts";
import { callFromCli, spine } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { openTestHub } from "../support/hub.ts";
import { Scratch } from "../support/scratch.ts";
import { CANARY, expectNoTrace, leakyServer, reference, setSecret } from "../support/secrets.ts";
import { textOf } from "../support/upstreams.ts";

const config = { mcpServers: { leaky: leakyServer({ SECRET: reference("key") }), other: leakyServer() } };
const keyFiles = (scratch) => readdirSync(scratch.home).filter((name) => name.endsWith(".key"));

test("a secret reaches its own server only, and is readable nowhere", async () => {
  const scratch = new Scratch(config);
  const env = { SPINE_VAULT_KEY: "correct horse battery" };
  await setSecret(scratch, "key", CANARY, ["--type", "API key"], { env });

  expect(textOf(await callFromCli(scratch, "leaky__digest", {}, { env }))).toBe(sha256(CANARY));
  expect(textOf(await callFromCli(scratch, "other__environment", {}, { env }))).not.toMatch(/SECRET|VAULT/);
  const listed = JSON.parse((await spine(scratch, ["secret", "list", "--json"])).stdout);
  expect(listed.secrets).toMatchObject([{ name: "key", credential_type: "api_key", target: "key", state: "active" }]);
  const shown = await spine(scratch, ["secret", "get", "key"], { env });
  expect(shown).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("terminal") });
  expect(keyFiles(scratch)).toEqual([]);
  expectNoTrace(scratch, CANARY, listed);
});

test("a running client follows a secret that is added, changed and removed", async () => {
  const scratch = new Scratch(config);
  const { call, data } = await connect(scratch);
  expect((await data("leaky__digest")).error).toMatchObject({
    type: "not_configured",
    hint: expect.stringContaining("spine secret set key"),
  });
  for (const value of ["first-value-1", "second-value-2"]) {
    await setSecret(scratch, "key", value);
    expect(textOf(await call("leaky__digest"))).toBe(sha256(value));
  }
  await spine(scratch, ["secret", "rotate-key"]);
  await setSecret(scratch, "key", "third-value-3");
  expect(textOf(await call("leaky__digest"))).toBe(sha256("third-value-3"));
  await spine(scratch, ["secret", "rm", "key"]);
  expect((await data("leaky__digest")).error.type).toBe("not_configured");
  expect((await data("secret_list")).error.type).toBe("denied");
});

test("a missing or wrong key is an error and never a new key, until the vault is reset", async () => {
  const scratch = new Scratch(config);
  await setSecret(scratch, "key", CANARY);
  const file = join(scratch.home, keyFiles(scratch)[0]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  rmSync(file);

  const set = (env = {}) => spine(scratch, ["secret", "set", "more"], { input: "another-value", env });
  expect(await set()).toMatchObject({ code: 1, stderr: expect.stringContaining(`missing from ${file}`) });
  expect((await set({ SPINE_VAULT_KEY: "guess" })).stderr).toContain("SPINE_VAULT_KEY is not this vault's");
  expect((await callFromCli(scratch, "leaky__digest")).error.message).toContain("key is missing");
  expect(textOf(await callFromCli(scratch, "other__digest"))).toBe(sha256(""));
  expect(keyFiles(scratch)).toEqual([]);

  expect((await spine(scratch, ["secret", "reset"])).code).toBe(1);
  await spine(scratch, ["secret", "reset", "--yes"]);
  expect((await set()).code).toBe(0);
});

test("processes that create and rotate the vault at once agree on one key", async () => {
  const scratch = new Scratch();
  const store = (name) => setSecret(scratch, name, `value-of-${name}`);
  const rotate = async () => expect((await spine(scratch, ["secret", "rotate-key"])).stderr).toBe("");
  await Promise.all(["a", "b", "c", "d"].map(store));
  await Promise.all([rotate(), store("e"), rotate(), store("f")]);
  const { hub, runJobs } = openTestHub(scratch);
  for (const name of "abcdef") expect(await hub.vault.reveal(name)).toBe(`value-of-${name}`);
  await runJobs();
  expect(keyFiles(scratch)).toHaveLength(1);
});

test.each([
  ["a byte order mark and CRLF", "\ufeffvalue 12345\r\n", "value 12345"],
  ["no line end", "value 12345", "value 12345"],
  ["several lines", "line one\r\nline two \n \n", "line one\nline two"],
])("a value with %s is stored as meant", async (_what, input, value) => {
  const scratch = new Scratch();
  await spine(scratch, ["secret", "set", "key"], { input });
  expect(await openTestHub(scratch).hub.vault.reveal("key")).toBe(value);
});

test.each([
  ["key", "\n", "empty"],
  ["key", "x".repeat(70_000), "64 KB"],
  ["key", "v\0a\0l\0u\0e\0", "UTF-8"],
  ["a}b", "value-12345", "letters"],
])("bad input for %s is refused (%#)", async (name, input, problem) => {
  const run = await spine(new Scratch(), ["secret", "set", name], { input });
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining(problem) });
});

test("a chat's summary from a hook is kept without the vault's secrets", async () => {
  const scratch = new Scratch({ conversations: { enabled: true } });
  await setSecret(scratch, "shop", CANARY);
  const compact_summary = `The tariff parser uses ${CANARY}, or ${Buffer.from(CANARY).toString("base64")}.`;
  await spine(scratch, ["hook", "PostCompact"], { input: JSON.stringify({ session_id: "one", compact_summary }) });
  expect(scratch.filesHolding("The tariff parser uses [redacted], or [redacted].")).not.toEqual([]);
  expectNoTrace(scratch, CANARY, await spine(scratch, ["hook", "SessionStart"], { input: "{}" }));
});
