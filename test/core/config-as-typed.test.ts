import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/core/config/load.ts";
import { spine } from "../support/cli.ts";
import { Scratch } from "../support/scratch.ts";

const entry = '{"command": "true"}';

test.each([
  ["policy", '{"policy": {"a__drop": "deny"},\n"policy": {"b__*": "ask"}}'],
  ["a__drop", '{"policy": {"a__drop": "deny",\n"a__drop": "allow"}}'],
  ["mcpServers", `{"mcpServers": {"a": ${entry}},\n"mcpServers": {"b": ${entry}}}`],
  ["mcpServers", `{"projects": {"shop": {"mcpServers": {"a": ${entry}},\n"mcpServers": {}}}}`],
  ["shop", '{"projects": {"shop": {"policy": {"*": "deny"}},\n"shop": {}}}'],
])("a second %s keeps the last good config", (key, text) => {
  const lastGood = loadConfig('{"policy": {"a__drop": "deny"}}');
  expect(loadConfig(text, lastGood)).toEqual({
    config: lastGood.config,
    problems: [{ effect: "file", line: 2, message: `"${key}" is written twice. Merge the two.` }],
  });
});

test("a misspelt groupsClaim lets nobody join the default group", () => {
  const sso = {
    issuer: "https://login.example.com",
    clientId: "spine",
    allow: { everyone: true },
    groupClaim: "roles",
  };
  const { config, problems } = loadConfig(JSON.stringify({ sso }));
  expect([config.sso, problems[0].message]).toEqual([undefined, expect.stringContaining('mean "groupsClaim"?')]);
});

test("a key written twice for one server leaves out only that server, and a comment key may repeat", () => {
  const { config, problems } = loadConfig(`{"//": "one", "//": "two", "mcpServers": {"good": ${entry}, "a": ${entry},
    "a": {"command": "false"}}, "projects": {"shop": {"mcpServers": {"b": {"command": "true", "disabledTools": ["drop"],
    "disabledTools": []}}}}}`);
  expect([Object.keys(config.mcpServers), config.projects.shop.mcpServers]).toEqual([["good"], {}]);
  expect(problems.filter(({ effect }) => effect !== "ignored")).toMatchObject([
    { effect: "entry", line: 2, server: "a" },
    { effect: "entry", line: 3, server: "b", project: "shop" },
  ]);
});

test.each([
  [{ enabled: false }, '"disabled": true'],
  [{ excludeTools: ["drop"] }, '"disabledTools"'],
  [{ disabled_tools: ["drop"] }, '"disabledTools"'],
  [{ includeTools: ["list"] }, '"enabledTools"'],
])("a server that is limited by %j does not run unlimited", (limit, own) => {
  const mcpServers = { a: { command: "true", ...limit }, b: { command: "true", enabled: true } };
  const { config, problems } = loadConfig(JSON.stringify({ mcpServers }));
  expect(Object.keys(config.mcpServers)).toEqual(["b"]);
  expect(problems[0]).toMatchObject({ effect: "entry", message: expect.stringContaining(`Write ${own} in`) });
});

test.each([
  ["a switch that is off in both spellings", '"enabled": false, "disabled": true'],
  ["an empty list of tools to leave out", '"excludeTools": [], "disabled_tools": []'],
  ["a limit that is null", '"includeTools": null'],
  ["a key repeated with the same value", '"disabled": false, "env": {"A": "1", "A": "1"}, "disabled": false'],
  ["trailing commas", '"args": ["a",], "env": {"command": "1",}, "headers": {"command": "2",},'],
])("an entry with %s loses nothing, and is taken", (_what, fields) => {
  const { config, problems } = loadConfig(`{"mcpServers": {"a": {"command": "true", ${fields}}}}`);
  expect(problems.filter(({ effect }) => effect !== "ignored")).toEqual([]);
  expect(Object.keys(config.mcpServers)).toEqual(["a"]);
});

test("install names the cause when a client's file has two lists of servers", async () => {
  const scratch = new Scratch();
  const file = join(scratch.env.HOME, ".cursor", "mcp.json");
  const text = `{"mcpServers": {"a": ${entry}}, "mcpServers": {"b": ${entry}}}`;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  expect((await spine(scratch, ["install", "cursor", "--yes"])).stderr).toContain("a key written twice");
  expect(readFileSync(file, "utf8")).toBe(text);
});
