import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, inject, test } from "vitest";
import { BIN } from "../../support/cli.ts";
import { connect } from "../../support/clients.ts";
import { everything } from "../../support/reference-servers.ts";
import { scannedPdf } from "../../support/scans.ts";
import { Scratch } from "../../support/scratch.ts";
import { NODE_24 } from "../support/newer-node.ts";

const run = promisify(execFile);

test("the packed tarball, installed elsewhere on Node 24, does the main job", { timeout: 600_000 }, async () => {
  const scratch = new Scratch({ mcpServers: { everything: { ...everything, sandbox: true } } });
  const { prefix, PATH } = inject("installed");
  const command = join(prefix, "bin/spine");
  const { data, call } = await connect(scratch, { server: { command, args: ["mcp"] }, env: { PATH } });
  const [{ name }] = (await data("tool_search", { query: "add two numbers" })).tools;
  expect(JSON.stringify(await call("tool_call", { name, arguments: { a: 19, b: 23 } }))).toContain("is 42");

  const { id: case_id } = await data("case_create", { title: "Roof", case_type: "general" });
  const scan = { filename: "scan.pdf", content: Buffer.from(await scannedPdf(["The roof leaks."])).toString("base64") };
  expect((await data("evidence_ingest", { case_id, ...scan })).items).toMatchObject([{ ocr: true }]);

  const demo = await run(command, ["demo"], { cwd: scratch.folder, env: { ...scratch.env, PATH } });
  expect(demo.stdout).toMatch(/All \d+ steps passed/);

  // As cron would run it. npm has picked a SQLite module that Node 20 cannot load.
  const older = await run(process.execPath, [command, "call", "workflow_status"], { env: scratch.env }).catch(
    (failure) => failure,
  );
  if (Number(process.versions.napi) >= 10) expect(older.code).toBeUndefined();
  else expect(older).toMatchObject({ code: 1, stderr: expect.stringMatching(/Node \d.* installed for Node 22\.14/) });

  const installed = join(prefix, "lib/node_modules/spine-hub");
  expect(readFileSync(join(installed, "dist/THIRD-PARTY-NOTICES.txt"), "utf8")).toMatch(/zod.*Permission is hereby/s);
  expect(readFileSync(join(installed, "dist/THIRD-PARTY-NOTICES.txt"), "utf8")).toMatch(/sandbox-runtime.*Apache/s);
  expect(existsSync(join(installed, "config.schema.json"))).toBe(true);
});

test("this install works on Node 24, on a home that it shares with this Node", async () => {
  const scratch = new Scratch();
  const call = (node: string, ...args: string[]) => run(node, [BIN, "call", ...args], { env: scratch.env });
  await call(NODE_24, "memory_persist", "--content", "The kiln fires on Tuesdays.");
  for (const node of [process.execPath, NODE_24])
    expect((await call(node, "memory_recall", "--query", "kiln")).stdout).toContain("Tuesdays");
});
