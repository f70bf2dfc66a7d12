import { join } from "node:path";
import axe from "axe-core";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { Scratch } from "../support/scratch.ts";
import { createToken, requestsTo } from "../support/serve.ts";
import { plainServer, toolNamed } from "../support/upstreams.ts";
import { checkBothThemes, press, sees, useBrowser } from "./support/pages.ts";
import { visit } from "./support/serving.ts";

const { dashboard } = useBrowser();

test("a team lead adds, limits, watches, disables and erases a colleague", { timeout: 240_000 }, async () => {
  const scratch = new Scratch();
  scratch.configure({ mcpServers: { tracker: plainServer(scratch, "tracker", { tools: [toolNamed("find")] }) } });
  const { page, url } = await dashboard(scratch);
  const { data } = requestsTo(url, fetch);
  await page.evaluate(axe.source);

  await visit(page, "users");
  await press(page, "New group");
  await page.getByLabel("Name").fill("Support");
  await page.getByRole("textbox", { name: "Servers" }).fill("tracker, trackr");
  await press(page, "Save");
  await sees(page, 'No server matches "trackr". Did you mean "tracker"?');
  await press(page, "Add user");
  await page.getByLabel("Name").fill("Ana");
  await page.getByLabel("In the group support").check();
  await press(page, "Add");
  await sees(page, "Send this link to ana alone");
  await checkBothThemes(page, "the invitation");
  await press(page, "Close");

  await visit(page, "tokens");
  await press(page, "New token");
  expect(await page.getByLabel("Whom is it for?").inputValue()).toBe("");
  await page.getByLabel("Name").fill("laptop");
  await press(page, "Create");
  await page.getByRole("alert").waitFor();
  await page.getByLabel("Whom is it for?").selectOption("ana");
  await sees(page, "read and change ana's private memories");
  await press(page, "Create");
  const token = await page.getByText(/^spine_/).innerText();
  await press(page, "Close");
  expect((await data(token, "tracker__find")).error).toBeUndefined();

  await visit(page, "users?by=tool&of=ana");
  await page.getByRole("cell", { name: "tracker__find" }).waitFor();
  await press(page, "ana");
  await checkBothThemes(page, "a user");
  await page.getByLabel("In support").click();
  await sees(page, "In no group");
  expect((await data(token, "tracker__find")).error.type).toBe("not_found");
  await press(page, "Disable ana");
  await press(page, "Disable");
  await page.getByRole("button", { name: "Enable" }).waitFor();
  expect((await data(token, "session_list")).error.message).toContain("disabled");
  await press(page, "Erase ana");
  await page.getByLabel("Type their name").fill("ana");
  await press(page, "Erase");
  await sees(page, "Only you use this hub");
  expect((await callFromCli(scratch, "user_list")).users).toEqual([]);
});

test("the audit is searched, and a broken chain links to its entry, on a phone too", { timeout: 120_000 }, async () => {
  const scratch = new Scratch();
  await createToken(scratch, "laptop", "--user", "ana");
  await createToken(scratch, "nightly", "--user", "ben");
  const { page } = await dashboard(scratch);
  await page.setViewportSize({ width: 360, height: 740 });
  await visit(page, "audit");
  await page.getByLabel("Search the audit").fill("laptop");
  await page.getByText("nightly").waitFor({ state: "detached" });
  await sees(page, "owner made the token laptop for ana");
  await press(page, "Verify every chain");
  await sees(page, "The chains of all 3 users are intact");

  const db = new Sqlite(join(scratch.home, "spine.db"));
  db.exec("UPDATE chronicle SET data = replace(data, 'nightly', 'daily') WHERE user = 'ben'");
  db.close();
  await press(page, "Verify every chain");
  await sees(page, "The chain of ben is broken");
  await press(page, /^Show chr_/);
  await sees(page, "owner made the token daily for ben");
  await page.keyboard.press("Escape");

  await visit(page, "audit?day=2020-01-01");
  await sees(page, "No entry matches");
  await visit(page, "tokens");
  expect(await page.getByRole("row", { name: /laptop/ }).innerText()).toMatch(/ana · call[\s\S]*never/);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("the audit speaks in sentences, and what an assistant logs does not pass for what Spine saw", async () => {
  const scratch = new Scratch();
  scratch.configure({ mcpServers: { tracker: plainServer(scratch, "tracker", { tools: [toolNamed("find")] }) } });
  await callFromCli(scratch, "server_test", { name: "tracker" });
  await callFromCli(scratch, "server_tool_set", { name: "tracker", tool: "find", on: false });
  await callFromCli(scratch, "server_remove", { name: "tracker" });
  await callFromCli(scratch, "case_create", { title: "Deposit", case_type: "general" });
  await callFromCli(scratch, "chronicle_log", { event_type: "user.erased", entity_id: "ana" });
  const { page } = await dashboard(scratch);
  await visit(page, "audit");
  expect(await page.locator("td.main .link").allTextContents()).toEqual([
    "owner signed in",
    "owner logged the note “user.erased” about ana",
    "owner opened the case",
    "owner removed the server tracker",
    "owner set the tool find of tracker to off",
  ]);
});
