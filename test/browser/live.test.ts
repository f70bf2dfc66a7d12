import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { browserStandIn, notesServer } from "../support/dashboard.ts";
import { Scratch } from "../support/scratch.ts";
import { press, sees, useBrowser } from "./support/pages.ts";
import { visit } from "./support/serving.ts";

const { open, dashboard } = useBrowser();

const MARKUP = `<img src=x onerror="document.title='run'"><b id=planted>bold`;

test("another process's call appears by itself, with its result as text, and the page's own calls do not", async () => {
  const scratch = new Scratch();
  scratch.configure({ mcpServers: { notes: notesServer(scratch, MARKUP) } });
  const { page } = await dashboard(scratch);
  await sees(page, "Get started");
  await (await connect(scratch)).call("notes__read", { title: "Groceries" });
  await press(page, "notes__read");
  await sees(page, "Groceries");
  await sees(page, "<b id=planted>bold");
  await page.keyboard.press("Escape");
  await sees(page, "1 succeeded");
  for (const route of ["sessions", "patterns", "workflows", "audit"]) await visit(page, route);
  expect((await callFromCli(scratch, "session_calls")).calls).toMatchObject([{ tool: "notes__read" }]);

  await visit(page, "tools/notes__read");
  await page.getByLabel("title").fill("007");
  await page.getByLabel("count").fill("7");
  await press(page, "Run");
  await page.locator("pre", { hasText: MARKUP }).waitFor();
  expect(await page.locator("#planted").count()).toBe(0);
  const { calls } = await callFromCli(scratch, "session_calls", { contents: true, limit: 1 });
  expect(calls[0].arguments).toEqual({ title: "007", count: 7 });
});

test("a request opens the page from the client's own process, where the keyboard alone lets the call through", async () => {
  const scratch = new Scratch();
  scratch.configure({ mcpServers: { notes: notesServer(scratch) }, policy: { "*": "ask" } });
  const browser = browserStandIn(scratch);
  const { call, data } = await connect(scratch, { env: browser.env });
  const { error } = await data("notes__write", { title: "gnp.\u202eexe" });
  expect(error).toMatchObject({ type: "approval_required", dashboard_opened: true });

  await expect.poll(browser.opened).toHaveLength(1);
  const page = await open(browser.opened()[0]);
  await sees(page, "gnp.\\u202eexe");
  await expect.poll(() => page.title()).toBe("(1) Approvals · Spine");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  const focused = () => page.evaluate(() => document.activeElement?.textContent);
  for (let stop = 0; stop < 6 && (await focused()) !== "Allow once"; stop++) await page.keyboard.press("Tab");
  expect(await focused()).toBe("Allow once");
  await page.keyboard.press("Enter");
  await sees(page, "Nothing is waiting");
  expect((await call("notes__write", { title: "gnp.\u202eexe" })).content).toEqual([{ type: "text", text: "done" }]);

  // The page's own reads are not asked about, and the next request goes to the tab that is open.
  await visit(page, "overview");
  rmSync(join(scratch.home, "serving/tabs.json"));
  expect((await data("notes__write")).error.dashboard_opened).toBe(true);
  await sees(page, "1 request waits");
  expect(browser.opened()).toHaveLength(1);
});

test("a double click allows one request, and not the next that takes its place", async () => {
  const scratch = new Scratch({ policy: { memory_persist: "ask" } });
  const { data } = await connect(scratch);
  for (const content of ["one", "two"]) await data("memory_persist", { content });
  const { page } = await dashboard(scratch);
  await visit(page, "approvals");
  const allow = page.getByRole("button", { name: "Allow once" });
  await allow.first().click();
  await expect.poll(() => allow.count()).toBe(1);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  expect(await allow.evaluate((button) => button.matches(":hover"))).toBe(true);
  expect((await callFromCli(scratch, "approval_list")).approvals).toHaveLength(1);
});

test("a memory is found, edited and forgotten by keyboard, and its markup stays text", async () => {
  const scratch = new Scratch();
  const { id } = await callFromCli(scratch, "memory_persist", { content: `Hearing ${MARKUP}`, key: "hearing" });
  await callFromCli(scratch, "memory_persist", { content: "The boiler is serviced in May" });
  const { page } = await dashboard(scratch);
  await page.getByRole("link", { name: "Memory", exact: true }).press("Enter");
  await sees(page, "boiler");
  await page.keyboard.press("/");
  await page.keyboard.type("hearing");
  await page.getByText("boiler").waitFor({ state: "detached" });
  await sees(page, MARKUP);
  expect(await page.locator("#planted").count()).toBe(0);

  const edit = page.getByRole("button", { name: "Edit" });
  await edit.press("Enter");
  await page.getByLabel("Content").waitFor();
  await page.keyboard.press("Escape");
  await expect.poll(() => page.evaluate(() => document.activeElement?.textContent)).toBe("Edit");
  await page.keyboard.press("Enter");
  await page.getByLabel("Content").fill("Hearing on 10 May");
  await page.getByRole("button", { name: "Save" }).press("Enter");
  await page.locator("li", { hasText: "Hearing on 10 May" }).waitFor();
  expect((await callFromCli(scratch, "memory_get", { id })).versions.at(-1)).toMatchObject({ key: "hearing" });

  await edit.press("Enter");
  await page.getByRole("button", { name: "Forget this memory" }).press("Enter");
  await page.getByRole("button", { name: "Forget", exact: true }).press("Enter");
  await sees(page, "Nothing fits");
  expect((await callFromCli(scratch, "memory_get", { id })).error.type).toBe("not_found");
});

test("evidence is uploaded, searched, verified and exported, and its name stays text", async () => {
  const scratch = new Scratch();
  const { page } = await dashboard(scratch);
  await visit(page, "cases");
  await press(page, "New case");
  await page.getByLabel("Title").fill("Deposit");
  await page.getByLabel("Case number").fill("2026/14 #2");
  await press(page, "Create");
  const [name, text] = [`${MARKUP}.txt`, "The deposit was paid on 3 March 2025."];
  await page.getByLabel("Choose files").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
  await sees(page, "Added 1 file.");
  await sees(page, "Mar 3, 2025");
  await page.getByRole("cell", { name: "<b id=planted>bold.txt" }).first().waitFor();
  expect(await page.locator("#planted").count()).toBe(0);
  const { hits } = await callFromCli(scratch, "evidence_search", { case_id: "2026/14 #2", query: "deposit" });
  expect(hits).toMatchObject([{ filename: name, passage: text }]);

  await page.getByLabel("Search the evidence").fill("nowhere");
  await sees(page, "Not found");
  await press(page, "Verify the evidence");
  await sees(page, "matches its hash");
  await press(page, "Close");
  await press(page, "Export the case");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  const files = Object.values(unzipSync(readFileSync(await download.path())));
  expect(files.map((bytes) => Buffer.from(bytes).toString())).toContain(text);
});
