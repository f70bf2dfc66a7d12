import { existsSync, writeFileSync } from "node:fs";
import axe from "axe-core";
import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { notesServer } from "../support/dashboard.ts";
import { filesystem } from "../support/reference-servers.ts";
import { Scratch } from "../support/scratch.ts";
import { connectTo, createToken, serve } from "../support/serve.ts";
import { checkBothThemes, press, sees, signIn, useBrowser } from "./support/pages.ts";
import { fillSampleHome } from "./support/sample-home.ts";
import { visit } from "./support/serving.ts";

const { open, dashboard } = useBrowser();

test("failures are one click from the Overview, with their messages, and the address keeps the view", async () => {
  const scratch = new Scratch();
  const { call } = await connect(scratch);
  await call("memory_persist", { content: " " });
  await call("no_such_tool").catch(() => undefined);
  await Promise.all(Array.from({ length: 120 }, () => call("workflow_status")));
  const { page } = await dashboard(scratch);
  await page.getByRole("link", { name: /2 failed calls/ }).click();
  await sees(page, 'No tool is named "no_such_tool"');
  await page.getByLabel("Search calls").fill("empty");
  await expect.poll(() => page.locator("tbody tr").count()).toBe(1);
  await press(page, "memory_persist");
  await page.reload();
  await page.getByRole("dialog").getByText("Must not be empty").waitFor();
  await page.evaluate(axe.source);
  await checkBothThemes(page, "a failed call");
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(await page.getByLabel("Search calls").inputValue()).toBe("empty");

  await press(page, "By session");
  await page.getByRole("link", { name: "2 failed calls" }).click();
  await press(page, "All");
  await press(page, "Older →");
  await expect
    .poll(() => page.evaluate(() => document.querySelector("tbody tr")?.getBoundingClientRect().top))
    .toBeGreaterThan(0);
  await press(page, "Delete this session");
  await press(page, "Delete");
  await sees(page, "Deleted, with 122 calls.");
  await visit(page, "overview");
  await sees(page, "120 succeeded");
});

test("a session becomes a workflow that is edited, fails, waits, completes and is deleted", {
  timeout: 120_000,
}, async () => {
  const scratch = new Scratch();
  const folder = scratch.mkdir("notes");
  const config = { mcpServers: { files: filesystem(folder) } };
  scratch.configure(config);
  writeFileSync(`${folder}/draft.txt`, "Version 2 is out.");
  const { call } = await connect(scratch);
  await call("files__list_directory", { path: scratch.mkdir("notes/old") });
  await call("files__read_text_file", { path: `${folder}/draft.txt` });
  await call("files__write_file", { path: `${folder}/final.txt`, content: "Version 2 is out." });
  const [{ session }] = (await callFromCli(scratch, "session_calls")).calls;
  scratch.configure({ ...config, policy: { "files__*": "ask_writes" } });
  const { page } = await dashboard(scratch);
  await page.evaluate(axe.source);
  await visit(page, `sessions/${session}`);
  await press(page, "Save as workflow");
  await page.getByLabel("Name").fill("publish");
  await press(page, "Save");
  await page.getByLabel("Write file path").waitFor();
  await checkBothThemes(page, "a workflow");
  await press(page, "Remove step 1");
  await press(page, "Remove");
  await page.getByLabel("List directory path").waitFor({ state: "detached" });
  await sees(page, "Runs files__read_text_file, then files__write_file.");

  await press(page, "Edit");
  const nameOf = (input: string) => page.getByRole("group", { name: `Input ${input}` }).getByLabel("Name");
  await nameOf("read_text_file_path").fill("source");
  await nameOf("write_file_path").fill("source");
  await press(page, "Save");
  await sees(page, 'Two inputs would be named "source".');
  await checkBothThemes(page, "editing a workflow");
  await nameOf("write_file_path").fill("target");
  await press(page, "Save");
  await sees(page, "{{inputs.source}}");

  await page.getByLabel("Source").fill(`${folder}/later.txt`);
  await page.getByLabel("Target").fill(`${folder}/out.txt`);
  await press(page, "Run");
  await sees(page, /Failed\. Step 1 failed\..*no such file/);
  await page.getByText(`${folder}/out.txt`, { exact: true }).waitFor();
  await press(page, "Retry");
  await sees(page, /Retried at .* Step 1 failed again\./);
  await checkBothThemes(page, "a failed run");
  writeFileSync(`${folder}/later.txt`, "Version 3 is out.");
  await press(page, "Retry");
  await sees(page, /Waiting\. Step 2 must be approved/);
  await page.getByRole("link", { name: "Review the request" }).click();
  const run = await page.getByRole("link", { name: "publish" }).getAttribute("href");
  await press(page, "Allow once");
  await sees(page, "The run goes on by itself.");
  await visit(page, String(run).slice(2));
  await sees(page, "Completed. 2 of 2 steps done.");
  expect(existsSync(`${folder}/out.txt`)).toBe(true);

  await page.getByRole("link", { name: "← publish" }).click();
  await press(page, "Delete publish");
  await press(page, "Delete");
  await sees(page, "publish is deleted.");
  expect((await callFromCli(scratch, "workflow_get", { name: "publish" })).error.type).toBe("not_found");
});

test("one of two failed steps is skipped, and a denied step says so when it is retried", async () => {
  const scratch = new Scratch({ policy: { memory_persist: "deny" } });
  const steps = [
    { tool: "memory_get", args: { id: "mem_none" }, output: "memory", needs: [] },
    { tool: "memory_persist", args: { content: "Two" }, needs: [] },
    { tool: "memory_recall", args: { query: "{{memory.content}}" } },
  ];
  const { run } = await callFromCli(scratch, "workflow_run", { steps });
  const { page } = await dashboard(scratch);
  await visit(page, `workflows/${run}`);
  await sees(page, "Steps 1 and 2 failed.");
  await press(page, "Skip this step");
  await sees(page, "Failed. Step 2 failed.");
  await press(page, "Retry");
  await sees(page, "Step 2: still not allowed.");
  await press(page, "Skip this step");
  await sees(page, "It needs the result of step 1, which was skipped.");
});

test("two assistants' requests say who asks, what would be written, and what a grant covers, also on a phone", async () => {
  const scratch = new Scratch();
  const folder = scratch.mkdir("notes");
  scratch.configure({ mcpServers: { files: filesystem(folder) }, policy: { "files__*": "ask_writes" } });
  const { url } = await serve(scratch);
  for (const name of ["laptop", "build server"]) {
    const { data } = await connectTo(url, await createToken(scratch, name));
    await data("files__write_file", { path: `${folder}/a.txt`, content: `Dear "${name}",\nthank you.` });
  }
  const page = await open(`${url}/#/approvals`, { viewport: { width: 360, height: 740 } });
  await signIn(page, await createToken(scratch, "mine", "--scope", "admin"));
  const request = page.locator(".card", { hasText: "The access token “build server”" });
  expect(await request.locator("pre").textContent()).toBe('Dear "build server",\nthank you.');
  await request.getByText(/Always allow: Every call of this tool, with any arguments/).waitFor();
  await request.getByRole("button", { name: "Always allow" }).click();
  await sees(page, "Nothing is waiting");
  await page.getByRole("cell", { name: /files__write_file.*until it is revoked/ }).waitFor();
  await page.getByRole("cell", { name: "owner" }).waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("a memory goes into a picked scope, a search is paged, and a scope's filter goes with its last memory", async () => {
  const scratch = new Scratch();
  const shop = scratch.repository("shop");
  const items = Array.from({ length: 37 }, (_, index) => ({ content: `Invoice ${index} is paid` }));
  await callFromCli(scratch, "memory_persist", { items, scope: "tax" }, { cwd: shop });
  const { page } = await dashboard(scratch);
  await visit(page, "memory?q=invoice");
  await press(page, "Next →");
  await expect.poll(() => page.locator(".entries > li").count()).toBe(7);

  await press(page, "New memory");
  await page.getByLabel("What to remember").fill("Prices are in cents");
  await page.getByLabel("Scope", { exact: true }).selectOption({ label: "Project shop" });
  await press(page, "Remember");
  await page.getByRole("dialog", { name: "Memory", exact: true }).getByText("Project shop").waitFor();
  const { memories } = await callFromCli(scratch, "memory_recall", { query: "cents" }, { cwd: shop });
  expect(memories).toMatchObject([{ content: "Prices are in cents" }]);
  await press(page, "Close");

  await page.getByLabel("Scope to show").selectOption({ label: "Project shop" });
  await page.getByText("Invoice 36").waitFor({ state: "detached" });
  await press(page, "Edit");
  await press(page, "Forget this memory");
  await press(page, "Forget");
  await sees(page, "Invoice 36");
  expect(await page.getByLabel("Scope to show").inputValue()).toBe("");
});

test("an edit outlives its panel, and does not overwrite another process's unasked", async () => {
  const scratch = new Scratch();
  const { id } = await callFromCli(scratch, "memory_persist", { content: "The hearing is in May", key: "hearing" });
  const current = async () => (await callFromCli(scratch, "memory_get", { id })).versions.at(-1).content;
  const { page } = await dashboard(scratch);
  await visit(page, "memory");
  await press(page, "Edit");
  await page.getByLabel("Content").fill("The hearing is on 10 May");
  await page.mouse.click(300, 400);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await callFromCli(scratch, "memory_persist", { content: "The hearing has moved to June", key: "hearing" });
  await sees(page, "moved to June");
  await press(page, "Edit");
  expect(await page.getByLabel("Content").inputValue()).toBe("The hearing is on 10 May");
  await sees(page, "changed elsewhere since you began");
  await press(page, "Save");
  await sees(page, "Nothing was saved");
  expect(await current()).toBe("The hearing has moved to June");
  await press(page, "Keep mine");
  await press(page, "Save");
  await expect.poll(current).toBe("The hearing is on 10 May");
});

test("a loop appears by itself, once", async () => {
  const scratch = new Scratch();
  scratch.configure({ mcpServers: { notes: notesServer(scratch) } });
  const { page } = await dashboard(scratch);
  await visit(page, "patterns");
  await sees(page, "None yet");
  const { call } = await connect(scratch);
  for (let round = 0; round < 5; round++)
    for (const tool of ["notes__read", "services_status", "notes__write"]) await call(tool);
  await sees(page, "5 times in 1 session");
  expect(await page.locator(".chain").allTextContents()).toEqual(["notes__read → services_status → notes__write"]);
});

test("a training's verdict is in plain words, and outlives a reload", { timeout: 120_000 }, async () => {
  const scratch = new Scratch();
  await fillSampleHome(scratch.env, 1000);
  const { page } = await dashboard(scratch);
  await visit(page, "patterns?model=optimization");
  await press(page, "Train now");
  const verdict = /Version \d+, just now\. (The trained model does|A simple rule \(expect each tool)/;
  await sees(page, verdict);
  await page.reload();
  await sees(page, verdict);
});
