import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { connect } from "../../support/clients.ts";
import { npmRegistry } from "../../support/npm-registry.ts";
import { followGuide } from "../support/guide.ts";

followGuide("clients", async (reader) => {
  const { scratch, project } = reader;
  await npmRegistry(scratch, "tracker-mcp");
  // That package's server reads its tools from a file.
  const tools = [{ name: "list_issues", inputSchema: { type: "object" } }];
  writeFileSync(scratch.path("tools.json"), JSON.stringify({ tools }));
  reader.standIn('"tracker-mcp"', `"tracker-mcp", ${JSON.stringify(scratch.path("tools.json"))}`);
  const file = join(scratch.userHome, ".claude.json");
  const text = () => readFileSync(file, "utf8");
  reader.save("TRACKER_TOKEN", file);
  const original = text();
  // The tarball is installed once for all guides.
  reader.take("npm install -g");

  await reader.run("--dry-run");
  expect(text()).toBe(original);
  await reader.answer("spine install", { "Add hooks": "y", "Read your chats?": "n", "Make these changes?": "y" });

  const { tracker } = JSON.parse(text()).mcpServers;
  const shown = JSON.parse(`{${reader.take('"--server"')}}`).tracker;
  expect(tracker).toEqual({
    ...shown,
    command: expect.any(String),
    args: [expect.any(String), ...shown.args.slice(1)],
  });
  const { client } = await connect(scratch, { server: tracker, env: tracker.env, cwd: project });
  expect((await client.listTools()).tools).toEqual(tools);
  await client.close();

  await reader.run("spine doctor");
  await reader.run("--yes");
  await reader.answer("spine uninstall", { "Make these changes?": "y" });
  expect(text()).toBe(original);
});
