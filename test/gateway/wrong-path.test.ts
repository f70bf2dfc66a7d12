import { rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { Scratch } from "../support/scratch.ts";
import { plainServer, toolNamed } from "../support/upstreams.ts";

test("a server whose script has moved is reported after one more try, with the path that is missing", async () => {
  const scratch = new Scratch();
  const { command, args } = plainServer(scratch, "notes", { tools: [toolNamed("list")] });
  const [script = "", ...rest] = args;
  symlinkSync(script, scratch.path("server.mjs"));
  scratch.configure({ mcpServers: { notes: { command, args: [scratch.path("server.mjs"), ...rest] } } });
  expect(await callFromCli(scratch, "notes__list")).not.toHaveProperty("error");

  rmSync(scratch.path("server.mjs"));
  const { error } = await callFromCli(scratch, "notes__list");
  expect(error.message).toContain(`Cannot find module '${scratch.path("server.mjs")}'`);
  expect(error.recovery).toEqual([{ strategy: "resend", outcome: "unavailable" }]);
});
