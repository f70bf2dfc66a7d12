import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { callFromCli, spine } from "../support/cli.ts";
import { textOf } from "../support/client-files.ts";
import { notesServer } from "../support/dashboard.ts";
import { everything } from "../support/reference-servers.ts";
import { Scratch } from "../support/scratch.ts";
import { plainServer, toolNamed } from "../support/upstreams.ts";
import { press, sees, useBrowser } from "./support/pages.ts";
import { visit } from "./support/serving.ts";

const { dashboard } = useBrowser();

const configOf = (scratch: Scratch) => textOf(`${scratch.home}/config.json`);
const toolsOn = (page: Page) => page.locator("td.main a").allTextContents();

test("tools are searched as `spine tools` does, the address keeps the place, and a picture is shown", async () => {
  const scratch = new Scratch({ mcpServers: { demo: everything } });
  const { stdout } = await spine(scratch, ["tools", "add two numbers", "--json"]);
  const expected = JSON.parse(stdout).tools.map(({ name }) => name);
  expect(expected[0]).toBe("demo__get-sum");
  const { page } = await dashboard(scratch);
  await visit(page, "tools");
  await press(page, "Next →");
  await expect.poll(() => page.evaluate(() => [scrollY, location.hash])).toEqual([0, "#/tools?page=50"]);
  await page.getByRole("searchbox").fill("add two numbers");
  const found = async () => (await toolsOn(page)).slice(0, expected.length);
  await expect.poll(found, { timeout: 20_000 }).toEqual(expected);
  await page.reload();
  await expect.poll(found, { timeout: 20_000 }).toEqual(expected);

  await page.getByRole("link", { name: "demo__get-sum" }).click();
  await page.getByLabel("a (required)").fill("2");
  await page.getByLabel("b (required)").fill("3");
  await press(page, "Run");
  await sees(page, "The sum of 2 and 3 is 5.");
  await page.getByLabel("b (required)").fill("true");
  await press(page, "Run");
  await page.locator(".field", { hasText: /^b / }).getByRole("alert").getByText("Give a number.").waitFor();
  expect(await page.getByText("Outcome").count()).toBe(0);

  await visit(page, "tools/demo__get-tiny-image");
  await press(page, "Run");
  await expect.poll(() => page.locator("img.picture").evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
});

test("a tool's arguments outlast an approval and a switch to JSON, and its result is a table in local time", async () => {
  const scratch = new Scratch();
  const edit = { type: "object", properties: { line: { type: "integer" }, text: { type: "string" } } };
  const properties = { paths: { type: "array", items: { type: "string" } }, edits: { type: "array", items: edit } };
  const rows = [1, 2].map((line) => ({ line, new_text: "x", at: "2020-01-03T20:00:00Z" }));
  const files = plainServer(scratch, "files", {
    tools: [toolNamed("edit", { inputSchema: { type: "object", properties } })],
    result: { content: [{ type: "text", text: JSON.stringify(rows) }] },
  });
  scratch.configure({ mcpServers: { files }, policy: { "files__*": "ask" } });
  const { page } = await dashboard(scratch, { timezoneId: "Australia/Sydney" });
  await visit(page, "tools/files__edit");
  await sees(page, 'JSON, such as [{"line":0,"text":"…"}]');
  await page.getByLabel("paths").fill("a.txt\nb c.txt");
  await press(page, "JSON");
  expect(JSON.parse(await page.getByLabel("Arguments as JSON").inputValue())).toEqual({ paths: ["a.txt", "b c.txt"] });
  await press(page, "Form");
  await press(page, "Run");
  await page.getByRole("link", { name: "Go to Approvals" }).click();
  await press(page, /^Allow once/);
  await sees(page, "Nothing is waiting");
  await page.goBack();
  expect(await page.getByLabel("paths").inputValue()).toBe("a.txt\nb c.txt");
  await press(page, "Run");
  await page.getByRole("columnheader", { name: "New text" }).waitFor();
  await sees(page, /Jan 4, 2020, 7:00:00/);
});

test("the config's draft outlasts a visit and a failed read, and a harmful save is refused or asked about", async () => {
  const scratch = new Scratch();
  const notes = notesServer(scratch);
  scratch.configure({ mcpServers: { notes } });
  const before = configOf(scratch);
  const { page } = await dashboard(scratch);
  const editor = page.getByLabel("config.json");
  const save = async (config: object | string) => {
    await editor.fill(typeof config === "string" ? config : JSON.stringify(config, null, 2));
    await press(page, "Save");
  };
  await visit(page, "settings");
  await editor.fill("// half done");
  await visit(page, "servers");
  await visit(page, "settings");
  const error = { type: "unavailable", message: "The database is busy." };
  await page.route("**/config_read", (route) => route.fulfill({ status: 503, json: { error } }));
  await sees(page, error.message);
  expect(await editor.inputValue()).toBe("// half done");
  await page.unrouteAll();

  await save({ mcpServers: { notes: { ...notes, timeoutMs: "30s" } } });
  await sees(page, /A server could not be used\. Line \d+.*timeoutMs/);
  await save("");
  await sees(page, 'The server "notes"');
  await press(page, "Cancel");
  expect(configOf(scratch)).toBe(before);

  await save({ mcpServers: { notes: { command: "no-such-program" } }, retension: {} });
  await sees(page, "Saved, but not all of it is in use.");
  await sees(page, 'Did you mean "retention"?');
  await sees(page, /notes does not work.*no-such-program/);
  await save("// emptied\n{}");
  await press(page, "Remove and save");
  await sees(page, "Saved. It is in use now.");
  expect(configOf(scratch)).toBe("// emptied\n{}");
});

test("a damaged config is pointed out, down to its line, and mended", async () => {
  const { page } = await dashboard(new Scratch('{\n  "policy": {,}\n}'));
  const selected = () =>
    page
      .getByLabel("config.json")
      .evaluate((area: HTMLTextAreaElement) => area.value.slice(area.selectionStart, area.selectionEnd));
  await page.getByRole("link", { name: "Mend it" }).click();
  await press(page, "Line 2");
  expect(await selected()).toBe('  "policy": {,}');
  await page.getByLabel("config.json").fill('{\n\n"limits": 3\n}');
  await press(page, "Save");
  await expect.poll(selected).toBe('"limits": 3');
  await page.getByLabel("config.json").fill('{ "policy": {} }');
  await press(page, "Save");
  await sees(page, "Saved.");
  await visit(page, "overview");
  await page.getByRole("link", { name: "Mend it" }).waitFor({ state: "detached" });
});

test("a secret is not replaced or erased without a word, and Back closes its panel", async () => {
  const scratch = new Scratch();
  scratch.configure({ mcpServers: { notes: { ...notesServer(scratch), env: { KEY: "${secret:key}" } } } });
  const first = await callFromCli(scratch, "secret_set", { name: "key", value: "sample-81c7d2e94f" });
  const { page } = await dashboard(scratch);
  await visit(page, "secrets");
  await press(page, "New secret");
  await page.getByLabel("Name").fill("no spaces");
  await page.getByLabel("Value").fill("1234");
  await page.getByLabel("That server").fill("notse");
  await press(page, "Store");
  expect(await page.getByRole("alert").textContent()).toMatch(/^Use up to 200 letters/);
  await page.getByLabel("Name").fill("key");
  await press(page, "Store");
  await sees(page, "It is used by the server notes.");
  await page.goBack();
  await page.getByRole("dialog", { name: "Replace key?" }).waitFor({ state: "detached" });
  expect((await callFromCli(scratch, "secret_list")).secrets[0].updated_at).toBe(first.updated_at);
  await press(page, "Store");
  await press(page, "Replace");
  await sees(page, /key is stored\. .*too short.*No server is named "notse".*"notes"/);

  await press(page, "key");
  await page.reload();
  await page.getByRole("dialog", { name: "key" }).waitFor();
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await press(page, "key");
  await press(page, "Erase key");
  await sees(page, "It is used by the server notes, which will stop working.");
  await press(page, "Erase");
  await page.getByRole("row", { name: /^key .* missing/ }).waitFor();
  expect(await page.evaluate(() => location.hash)).toBe("#/secrets");
});

test("a new case's mistakes are said by their fields, and its draft outlasts Back", async () => {
  const scratch = new Scratch();
  await callFromCli(scratch, "case_create", { case_id: "A-1", title: "First", case_type: "general" });
  const { page } = await dashboard(scratch);
  const mistakeBy = (label: RegExp) => page.locator(".field", { hasText: label }).getByRole("alert").textContent();
  await visit(page, "cases");
  await press(page, "New case");
  await page.getByLabel("Title").fill("x".repeat(5000));
  await page.getByLabel("Case number").fill("A-1");
  await press(page, "Create");
  expect(await mistakeBy(/^Title/)).toMatch(/^Use at most \d+ characters\.$/);
  await page.getByLabel("Title").fill("Second");
  await page.goBack();
  await press(page, "New case");
  await press(page, "Create");
  expect(await mistakeBy(/^Case number/)).toContain("Another case has that number.");
});

test("the hub refuses a stale edit of a group, a case or its parties", { timeout: 120_000 }, async () => {
  const scratch = new Scratch();
  const ask = (tool: string, args = {}) => callFromCli(scratch, tool, { case_id: "A-1", ...args });
  await ask("case_create", { title: "First", case_type: "general" });
  const { page } = await dashboard(scratch);
  async function isHeldBack() {
    await sees(page, "changed elsewhere since you began");
    await press(page, "Save");
    await sees(page, "Nothing was saved");
  }

  await visit(page, "users");
  await press(page, /^default/);
  await page.getByRole("textbox", { name: "Servers" }).fill("notes");
  await callFromCli(scratch, "group_set", { name: "default", tools: [] });
  await isHeldBack();
  expect((await callFromCli(scratch, "group_list")).groups).toMatchObject([{ servers: [], tools: [] }]);
  await press(page, "Close");

  await visit(page, "cases/A-1");
  await press(page, "Edit the case");
  await page.getByLabel("Description").fill("Mine");
  await page.goBack();
  await ask("case_update", { description: "Theirs" });
  await press(page, "Edit the case");
  await isHeldBack();
  expect((await ask("case_get")).description).toBe("Theirs");
  await press(page, "Keep mine");
  await press(page, "Save");
  await sees(page, "The case is saved.");
  expect((await ask("case_get")).description).toBe("Mine");

  await press(page, "Parties");
  await page.getByLabel("Name").fill("Harrow Lane");
  await ask("case_update", { parties: [{ name: "Oak Clinic" }] });
  await isHeldBack();
  expect((await ask("case_get")).parties).toMatchObject([{ name: "Oak Clinic" }]);
  await press(page, "Load it, and drop my edits");
  await expect.poll(() => page.getByLabel("Name").inputValue()).toBe("Oak Clinic");

  await press(page, "Add a party");
  await ask("case_update", { parties: [] });
  await isHeldBack();
  await page.getByLabel("Name").last().fill("Harrow Lane");
  await press(page, "Keep mine");
  await press(page, "Save");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect((await ask("case_get")).parties).toMatchObject([{ name: "Oak Clinic" }, { name: "Harrow Lane" }]);
});

test("on a phone a row keeps its columns, buttons can be hit, and a long panel can be closed", async () => {
  const scratch = new Scratch(`${"// a comment\n".repeat(200)}{}`);
  await callFromCli(scratch, "secret_set", { name: "key", value: "sample-81c7d2e94f", target: "billing" });
  const { page } = await dashboard(scratch, { viewport: { width: 360, height: 400 }, hasTouch: true });
  await visit(page, "secrets");
  expect(await page.getByRole("cell", { name: /Lent to billing/ }).isVisible()).toBe(true);
  await press(page, "key");
  await page.getByRole("button", { name: "Store" }).scrollIntoViewIfNeeded();
  expect(await page.getByRole("dialog").evaluate((dialog) => dialog.scrollTop)).toBeGreaterThan(0);
  const close = await page.getByRole("button", { name: "Close" }).boundingBox();
  expect(close?.y).toBeGreaterThanOrEqual(0);
  expect(close?.height).toBeGreaterThanOrEqual(44);
});
