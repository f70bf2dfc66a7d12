import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { spine } from "../support/cli.ts";
import { ROOT, Scratch } from "../support/scratch.ts";

test("the demo does the main job, and leaves nothing behind", async () => {
  const scratch = new Scratch();
  const TMPDIR = scratch.mkdir("temporary files");
  const { code, stdout, stderr } = await spine(scratch, ["demo"], { env: { TMPDIR } });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toContain("Emma: 4 in stock");
  expect(stdout).toMatch(/2024-04-10 +Received 650.00 USD.*"03\/04\/2024".*the 4 originals/s);
  expect(stdout).toMatch(/Killed process \d+.*\n.*13 copies/);
  expect(stdout).toMatch(/spine hook SessionStart.*refund the 12 gift orders.*memory_recall.*Elasticsearch/s);
  const quoted = [...readFileSync(join(ROOT, "README.md"), "utf8").matchAll(/```text\n(.*?)\n```/gs)];
  expect(quoted).toHaveLength(2);
  for (const [, block] of quoted) expect(stdout.replace(/^ +/gm, "")).toContain(block);
  expect(stdout).toMatch(/Killed Spine.*now completed/s);
  expect([...readdirSync(TMPDIR), ...readdirSync(scratch.userHome)]).toEqual([]);
  expect(existsSync(scratch.home)).toBe(false);
});

test("the demo fails when a step does not happen", () => {
  const scratch = new Scratch();
  cpSync(join(ROOT, "dist"), scratch.path("dist"), { recursive: true });
  cpSync(join(ROOT, "package.json"), scratch.path("package.json"));
  symlinkSync(join(ROOT, "node_modules"), scratch.path("node_modules"), "junction");
  writeFileSync(scratch.path("dist/demo/sample-server.js"), "process.exit(1);");
  const run = spawnSync(process.execPath, [scratch.path("dist/spine.js"), "demo"], {
    env: scratch.env,
    encoding: "utf8",
  });
  expect(run.status).toBe(1);
  expect(run.stderr).toMatch(/That step failed.*exited with code 1/s);
  expect(run.stdout).not.toContain("steps passed");
});
