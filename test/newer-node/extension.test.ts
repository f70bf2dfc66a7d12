import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { probe, told } from "../support/sandbox.ts";
import { scannedPdf } from "../support/scans.ts";
import { ROOT, Scratch } from "../support/scratch.ts";
import { NODE_24 } from "./support/newer-node.ts";

const MCPB = join(ROOT, "extension/node_modules/@anthropic-ai/mcpb/dist");
const mcpb = (...args: string[]) => execFileSync(NODE_24, [join(MCPB, "cli/cli.js"), ...args], { encoding: "utf8" });

function unpack(scratch: Scratch) {
  const folder = scratch.path("Claude Extensions/spine");
  mcpb("unpack", join(ROOT, "build/spine.mcpb"), folder);
  return folder;
}

/** Starts it as Desktop does: by its manifest, with a bare PATH and the person's settings. */
async function start(scratch: Scratch, userConfig: object, nodeFlags: string[] = [], PATH = "") {
  const extensionPath = unpack(scratch);
  const manifest = JSON.parse(readFileSync(join(extensionPath, "manifest.json"), "utf8"));
  const { getMcpConfigForManifest } = await import(join(MCPB, "index.js"));
  const { args, env } = await getMcpConfigForManifest({ manifest, extensionPath, userConfig, pathSeparator: "/" });
  const server = { command: NODE_24, args: [...nodeFlags, ...args] };
  return connect(scratch, { server, cwd: "/", env: { ...env, PATH } });
}

test("the extension is valid, and holds SQLite for each platform of Desktop", () => {
  const folder = unpack(new Scratch());
  expect(mcpb("validate", join(folder, "manifest.json"))).toMatch(/validation passes/i);
  expect(readdirSync(join(folder, "node_modules/better-sqlite3/prebuilds"))).toEqual(
    expect.arrayContaining(["darwin-arm64.node", "darwin-x64.node", "win32-arm64.node", "win32-x64.node"]),
  );
});

test.each([
  ["its own SQLite", []],
  ["native modules refused, as on macOS", ["--no-addons"]],
])("unpacked, with %s, it remembers and reads only the folders that were picked", async (_name, nodeFlags) => {
  const scratch = new Scratch();
  const [picked, other] = [scratch.mkdir("My Cases"), scratch.mkdir("private")];
  for (const folder of [picked, other]) writeFileSync(join(folder, "notice.txt"), "The boiler broke on 3 May 2026.");
  const { data } = await start(scratch, { folders: [scratch.mkdir("Bank"), picked] }, nodeFlags);

  const { id } = await data("memory_persist", { content: "The hearing is on 10 May" });
  expect((await data("memory_recall", { query: "hearing" })).memories).toMatchObject([{ id }]);
  expect(await callFromCli(scratch, "memory_get", { id })).toMatchObject({ content: "The hearing is on 10 May" });
  expect(await data("memory_forget", { id })).toEqual({ forgotten: 1 });
  expect(scratch.filesHolding("The hearing is on")).toEqual([]);

  const { id: case_id } = await data("case_create", { title: "Boiler", case_type: "general" });
  expect((await data("evidence_ingest", { case_id, path: picked })).items).toMatchObject([{ text_status: "ok" }]);
  expect((await data("evidence_search", { case_id, query: "boiler" })).hits).toHaveLength(1);
  const scan = { filename: "scan.pdf", content: Buffer.from(await scannedPdf(["The roof leaks."])).toString("base64") };
  expect((await data("evidence_ingest", { case_id, ...scan })).items).toMatchObject([{ ocr: true }]);
  expect((await data("evidence_ingest", { case_id, path: other })).error.type).toBe("approval_required");
});

test("unpacked, it runs a server in a sandbox", async () => {
  const scratch = new Scratch({ mcpServers: { probe: { ...probe, sandbox: true } } });
  const { call } = await start(scratch, {}, [], "/usr/bin:/bin");
  expect(told(await call("probe__write", { path: scratch.path("outside") }))).toMatch(/^EROFS/);
  expect(told(await call("probe__socket", { path: scratch.path("any.sock") }))).toMatch(/^EPERM/);
});

test("with no folder picked it starts, and reads none unasked", async () => {
  const scratch = new Scratch();
  const { data } = await start(scratch, {});
  const { id: case_id } = await data("case_create", { title: "Boiler", case_type: "general" });
  expect((await data("evidence_ingest", { case_id, path: scratch.mkdir("any") })).error.type).toBe("approval_required");
});
