import { join } from "node:path";
import { expect, test } from "vitest";
import { Scratch } from "../support/scratch.ts";
import { serveInProcess } from "../support/serve.ts";

const MISTAKES = {
  "a file that cannot be read": '{ "mcpServers": { "wiki": { "url": "http://127.0.0.1:9/mcp" } }, "payroll" }',
  "a wrong setting": '{ "projects": { "/srv/payroll": { "policy": 7 } } }',
  "a broken entry": '{ "mcpServers": { "wiki": { "command": "x", "env": { "payroll": {} } } } }',
  "a broken sandbox": '{ "mcpServers": { "wiki": { "command": "x", "sandbox": { "payroll": [] } } } }',
};

/** Everything that a member's dashboard and assistant are told about the hub's state. */
function toldBy(scratch: Scratch) {
  const { data, mint, request, rpc, initialize } = serveInProcess(scratch);
  return async (user: string) => {
    const [assistant, person] = [mint({ user }).token, mint({ user, kind: "browser" }).token];
    const session = await initialize(assistant);
    const ask = async (method: string, params: object) =>
      (await rpc(assistant, { id: 1, method, params }, session)).text();
    return JSON.stringify([
      await ask("tools/call", { name: "memory_recall", arguments: { query: "wages" } }),
      await ask("resources/read", { uri: "spine://services" }),
      await (await request("/api/status", person)).text(),
      await data(assistant, "services_status"),
      await data(assistant, "tool_search", { query: "wages" }),
      await data(assistant, "context_get"),
      await data(assistant, "wiki__search"),
      await data(assistant, "no_such_tool"),
      await data(assistant, "notion_query", { database_id: "0".repeat(32) }),
      await data(assistant, "openai_chat", { messages: [{ role: "user", content: "wages" }] }),
      await data(assistant, "github_pull_get", { repo: "acme/shop", number: 1 }),
    ]);
  };
}

test.each(Object.entries(MISTAKES))("of %s, a member learns only that the owner must mend it", async (_name, text) => {
  const scratch = new Scratch(text);
  const toldTo = toldBy(scratch);
  const told = await toldTo("ana");
  expect(told).toContain("The hub's config has a mistake, which its owner must mend.");
  expect(told).not.toMatch(/payroll|\bline \d|that line|policy rules/);
  expect(told).not.toContain(scratch.home);
  expect(await toldTo("owner")).toContain(join(scratch.home, "config.json, line 1: "));
});

test("a member is told neither of a setting that is ignored, nor where the rule is that denies a call", async () => {
  const scratch = new Scratch({ payroll: true, policy: { memory_recall: "deny" } });
  const told = await toldBy(scratch)("ana");
  expect(told).toContain("denied by the policy rule");
  expect(told).not.toMatch(/payroll|has a mistake/);
  expect(told).not.toContain(scratch.home);
});
