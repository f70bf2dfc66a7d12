import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { filesystem } from "../../support/reference-servers.ts";
import { followGuide } from "../support/guide.ts";

followGuide("workflows", async (reader) => {
  reader.standIn("npx -y @modelcontextprotocol/server-filesystem", `node '${filesystem().args[0]}'`);
  await reader.run("spine add");
  reader.save("archive_note", "archive.json");
  await reader.run("workflow_save");
  const [, run, approval] = /(run_\w+).*(apr_\w+)/s.exec(await reader.run("workflow__archive_note")) ?? [];
  reader.standIn("RUN", run);
  reader.standIn("APPROVAL", approval);
  expect(await reader.run("spine approve")).toContain(run);
  await reader.run("workflow_status");
  await reader.run("retry");

  const { call, data } = await reader.assistant();
  const [{ name }] = (await data("tool_search", { query: "archive the note" })).tools;
  expect(await data("tool_call", { name, arguments: { file: "tuesday.txt" } })).toMatchObject({ status: "completed" });
  expect(readdirSync(join(reader.project, "notes/done"))).toEqual(["monday.txt", "tuesday.txt"]);

  await call("tool_call", { name: "files__list_directory", arguments: { path: "done" } });
  const saved = await data("tool_call", {
    name: "workflow_save",
    arguments: { name: "again", from_session: "current" },
  });
  expect(saved.steps.at(-1)).toMatchObject({ tool: "files__list_directory" });
});
