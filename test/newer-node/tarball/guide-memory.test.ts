import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ClaudeChat } from "../../support/chats.ts";
import { followGuide } from "../support/guide.ts";

followGuide("memory", async (reader) => {
  const { scratch, project } = reader;
  const shell = (command: string, cwd = project, input = "") =>
    execSync(command, { cwd, env: scratch.env, input, encoding: "utf8" });
  new ClaudeChat(scratch, { cwd: project })
    .user("Invoices are a cent off when the VAT is rounded. Fix it.")
    .call("Edit", { file_path: join(project, "tax/vat.ts") })
    .assistant(
      "Each line is now rounded once. I ruled out decimal.js, which is too large.\n\nNext step: make refunds use the same rounding.",
    )
    .save();
  scratch.mkdir("user/.codex");
  shell("spine install --yes");
  await reader.answer("--chats", { "Make these changes?": "y" });

  // A new chat in Codex runs the hook that `install` wrote for it.
  const { hooks } = JSON.parse(readFileSync(join(scratch.userHome, ".codex/hooks.json"), "utf8"));
  const briefing = () => {
    const event = JSON.stringify({ session_id: crypto.randomUUID(), source: "startup", cwd: project });
    const printed = shell(hooks.SessionStart[0].hooks[0].command, project, event);
    return printed.startsWith("{") ? JSON.parse(printed).hookSpecificOutput.additionalContext : printed;
  };
  reader.shows(briefing());

  const [id] = /mem_\w+/.exec(await reader.run("spine remember")) as string[];
  reader.standIn("ID", id);
  await reader.run("--replaces");
  const { data } = await reader.assistant();
  const recalled = async (query: string) => JSON.stringify((await data("memory_recall", { query })).memories);
  expect(await recalled("release day")).toContain("Thursdays");
  expect(await recalled("release day")).not.toContain("Tuesdays");

  reader.save("Postmark", "NOTES.md");
  await reader.run("memory_import");
  expect(briefing()).toMatch(/Invoices are a cent off.*Prices are kept in cents/s);

  reader.save("excludeClients", join(scratch.home, "config.json"));
  const confidential = scratch.repository("user/confidential/merger");
  new ClaudeChat(scratch, { cwd: confidential }).user("Value the zeppelin works.").assistant("Done.").save();
  new ClaudeChat(scratch, { cwd: project }).user("Book the ferry. <private>Call Zelda.</private>").save();
  shell("spine chats sync");
  expect(await recalled("ferry")).toContain("Book the ferry.");
  expect([...scratch.filesHolding("zeppelin"), ...scratch.filesHolding("Zelda")]).toEqual([]);

  await reader.run("spine forget");
  expect(await recalled("release day")).not.toContain("Thursdays");
  expect(await recalled("decimal.js")).not.toContain("ruled out");
});
