import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesystem } from "../support/reference-servers.ts";
import { configOf, probe, put, site } from "../support/sandbox.ts";
import { claudeCode } from "./support/clients/claude-code.ts";
import { Workstation } from "./support/workstation.ts";

test("Claude Code uses its own servers in a sandbox, and its model hears what was refused", async () => {
  const { url, host, requests } = await site();
  const station = await Workstation.open(claudeCode, ({ folder }) => ({ probe, files: filesystem(folder) }));
  const { project, scratch } = station;
  const key = put(station.file(".ssh/id_ed25519"));
  await station.install();
  for (const name of ["probe", "files"]) expect(await station.spine("sandbox", name)).toMatchObject({ code: 0 });
  const before = readdirSync(project);

  const first = await station.chat(
    ["files", "write_file", { path: join(project, "notes.txt"), content: "Pens." }],
    ["probe", "read", { path: key }],
    ["probe", "read", { path: station.file(".claude.json") }],
    ["probe", "write", { path: join(project, ".mcp.json") }],
    ["probe", "fetch", { url }],
  );
  const [, keyRead, settingsRead, planted, fetched] = first.results.map(({ text }) => text);
  expect(readFileSync(join(project, "notes.txt"), "utf8")).toBe("Pens.");
  expect([keyRead, settingsRead]).toEqual([expect.stringContaining("ENOENT"), expect.stringContaining("ENOENT")]);
  expect(planted).toContain(`did not let server "probe" write ${join(project, ".mcp.json")}`);
  expect(requests).toEqual([]);

  const [, id = ""] = /spine approve (apr_\w+)/.exec(fetched) ?? [];
  await station.spine("approve", id, "--always");
  expect(configOf(scratch).mcpServers.probe).toEqual({ sandbox: { network: [host] } });
  const second = await station.chat(["probe", "fetch", { url }]);
  expect(second.results[0].text).toBe("reached");
  await expect.poll(() => existsSync(join(project, ".mcp.json"))).toBe(false);
  await expect.poll(() => readdirSync(project)).toEqual([...before, "notes.txt"]);
});
