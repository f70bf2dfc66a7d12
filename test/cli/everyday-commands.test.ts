import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHATS_ON, ClaudeChat } from "../support/chats.ts";
import { spine } from "../support/cli.ts";
import { Scratch } from "../support/scratch.ts";

test("the help puts every command in a group, with the everyday ones first", async () => {
  const { stdout } = await spine(new Scratch(), ["--help"]);
  expect(stdout).toMatch(/display help for command\n\nEvery day:\n {2}install /);
  expect(stdout).not.toContain("Commands:");
});

test("remember and recall need no flags, and keep to the project", async () => {
  const scratch = new Scratch(CHATS_ON);
  const cwd = scratch.repository("shop");
  const run = async (...args: string[]) => (await spine(scratch, args, { cwd })).stdout;
  new ClaudeChat(scratch, { cwd }).user("Which courier takes the parcels?").assistant("Evri collects at four.").save();

  const saved = await run("remember", "Staging", "runs", "Postgres", "15.");
  expect(saved).toContain(`Remembered in ${cwd}`);
  const [id] = /mem_\w+/.exec(saved) as string[];
  expect(await run("recall", "staging", "database")).toMatch(new RegExp(`^Staging runs Postgres 15\\.\n.*note, ${id}`));
  expect(await run("recall", "courier")).toMatch(/Which courier takes the parcels\?\n.*you in claude-code, turn_/);
  expect((await spine(scratch, ["recall", "staging"], { cwd: scratch.repository("blog") })).stdout).toBe(
    "Nothing matches that.\n",
  );

  await run("remember", "--replaces", id, "Staging runs Postgres 16.");
  expect(await run("recall", "staging")).not.toContain("15.");
  await run("forget", id);
  expect(await run("recall", "staging")).not.toContain("Postgres");
});

test("notes kept at the command line do not take the last chat's place in a briefing", async () => {
  const scratch = new Scratch(CHATS_ON);
  const cwd = scratch.repository("shop");
  new ClaudeChat(scratch, { cwd }).user("Fix the rounding of VAT.").assistant("Done. Next step: mend refunds.").save();
  await spine(scratch, ["chats", "sync"], { cwd });
  await spine(scratch, ["remember", "Releases go out on Tuesdays."], { cwd });
  await spine(scratch, ["remember", "Prices are kept in cents."], { cwd });
  const { stdout } = await spine(scratch, ["hook", "SessionStart"], { cwd, input: "{}" });
  expect(stdout).toContain("Fix the rounding of VAT.");
});

test("`spine backup` alone writes the hub to the home folder, and that restores", async () => {
  const [scratch, other] = [new Scratch(), new Scratch()];
  await spine(scratch, ["remember", "-"], { input: "Deliveries come on Tuesdays.\n" });
  await spine(scratch, ["backup"], { cwd: scratch.repository("shop") });
  const [file] = readdirSync(scratch.userHome).filter((name) => /^backup-[\d-]+\.spine$/.test(name));
  await spine(other, ["restore", join(scratch.userHome, file)]);
  expect((await spine(other, ["recall", "deliveries"])).stdout).toContain("Deliveries come on Tuesdays.");
});
