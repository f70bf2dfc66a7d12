import { readFileSync } from "node:fs";
import { TextReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import axe from "axe-core";
import { strFromU8, unzipSync } from "fflate";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { pdf } from "../support/evidence-files.ts";
import { encrypt, printed, toJpeg } from "../support/scans.ts";
import { Scratch } from "../support/scratch.ts";
import { checkBothThemes, press, sees, useBrowser } from "./support/pages.ts";
import { visit } from "./support/serving.ts";

const { dashboard } = useBrowser();

const MARKUP = "<b id=planted>bold";

const STATEMENT = `Date,Description,Amount
01/03/2024,HARROW LANE,-950.00
02/04/2024,HARROW LANE,-950.00
05/04/2024,OAK CLINIC,-80.00
06/04/2024,DEPOSIT REFUND,215.00
`;

async function newCase() {
  const scratch = new Scratch();
  const { page } = await dashboard(scratch);
  await page.evaluate(axe.source);
  await visit(page, "cases");
  await press(page, "New case");
  await page.getByLabel("Title").fill("Deposit");
  await page.getByLabel("Case number").fill("14");
  await press(page, "Create");
  await sees(page, "No evidence yet");
  return { page, scratch, ask: (tool: string, args = {}) => callFromCli(scratch, tool, { case_id: "14", ...args }) };
}

const upload = (page: Page, files: Record<string, string | Uint8Array>) =>
  page
    .getByLabel("Choose files")
    .setInputFiles(Object.entries(files).map(([name, bytes]) => ({ name, mimeType: "", buffer: Buffer.from(bytes) })));

const pressIn = (part: Locator, name: string) => part.getByRole("button", { name, exact: true }).click();

async function downloaded(page: Page, button: string) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

/** Also fails on a tool's name, an argument's name, an id, JSON or users' markup on the page. */
async function checkPage(page: Page, where: string) {
  await checkBothThemes(page, where);
  expect(await page.locator("main").innerText(), where).not.toMatch(/[a-z]_[a-z0-9]|\{"/);
  expect(await page.locator("#planted").count()).toBe(0);
}

test("a case, its parties, notes and events are changed on the page, and it is closed and deleted", async () => {
  const { page, scratch, ask } = await newCase();
  const entry = (text: string) => page.locator("ol > li", { hasText: text });
  await upload(page, { "invoice.txt": "The invoice was sent on 03/04/2024.\n\nThe boiler failed on 05/06/2024." });
  await sees(page, "2 dates could mean more than one day");
  await press(page, "Unclear");
  await entry("boiler").waitFor();
  await checkPage(page, "unclear dates");
  await press(page, "It is May 6, 2024");
  await sees(page, "The date is settled.");
  await press(page, "Events");

  await press(page, "Edit the case");
  await page.getByLabel("Title").fill(`Unit 4 ${MARKUP}`);
  await page.getByLabel("Date order").selectOption("dmy");
  await press(page, "Save");
  await entry("Apr 3, 2024").waitFor();

  await press(page, "Add an event");
  await page.getByLabel("Date", { exact: true }).fill("2024-02-29");
  await page.getByLabel("You are sure of").selectOption("Only the month");
  await page.getByLabel("What happened").fill(`Keys returned ${MARKUP}`);
  await page.getByLabel("The file that shows it").selectOption("invoice.txt");
  await checkPage(page, "a new event");
  await press(page, "Save");
  await pressIn(entry("Feb 2024"), "Correct the event");
  await page.getByLabel("What happened").fill(`Both keys returned ${MARKUP}`);
  await press(page, "Save");
  await sees(page, "The event is corrected.");
  await pressIn(entry("boiler"), "Hide");
  await sees(page, "The event is hidden.");
  expect((await ask("case_timeline", { types: ["document", "added"] })).events).toMatchObject([
    { date: "2024-02", event: `Both keys returned ${MARKUP}`, source: { filename: "invoice.txt" } },
    { date: "2024-04-03" },
  ]);
  await press(page, "Hidden");
  await press(page, "Show");
  await sees(page, "No hidden events");

  await press(page, "Parties");
  await page.getByLabel("Name").fill("Harrow Lane");
  await press(page, "Add a party");
  await page.getByLabel("Name").nth(1).fill("Whitlock, Dana");
  await page.getByLabel("Role").nth(1).fill("tenant");
  await checkPage(page, "the parties");
  await pressIn(page.getByRole("group", { name: "Party 1" }), "Remove");
  await press(page, "Save");
  await sees(page, "Whitlock, Dana (tenant)");

  await press(page, "Add a note");
  await page.getByLabel("Note", { exact: true }).fill("Call them");
  await press(page, "Save");
  await press(page, "Edit the note");
  await page.getByLabel("Note", { exact: true }).fill(`Write ${MARKUP}`);
  await press(page, "Save");
  await page.locator("p", { hasText: `Write ${MARKUP}` }).waitFor();
  await press(page, "Close case");
  await sees(page, "The case is closed.");
  expect(await ask("case_get")).toMatchObject({
    title: `Unit 4 ${MARKUP}`,
    status: "closed",
    parties: [{ name: "Whitlock, Dana", role: "tenant" }],
    notes: [{ text: `Write ${MARKUP}` }],
  });
  await press(page, "Remove the note");
  await press(page, "Remove");
  await sees(page, "No notes yet");
  await press(page, "Custody");
  await entry("Case opened").waitFor();
  await checkPage(page, "the custody");

  await press(page, /^Delete Unit 4/);
  await press(page, "Delete");
  await sees(page, "No cases yet");
  expect((await callFromCli(scratch, "case_list")).cases).toEqual([]);
});

test("a statement asks its question, and only linked payments and ticked files are exported", async () => {
  const { page, scratch, ask } = await newCase();
  await upload(page, { "bank.csv": STATEMENT, "diary.txt": "Private thoughts", "lease.txt": "The rent is 950." });
  await sees(page, "Added 3 files.");
  await checkPage(page, "a question");
  await press(page, "Later");
  await press(page, "Read its payments");
  await page.getByLabel("Your answer").selectOption("mdy");
  await press(page, "Answer");
  await sees(page, "Read 4 payments.");
  await press(page, "Correct the reading: bank.csv");
  await page.getByLabel("Dates").selectOption("Day first");
  await page.getByLabel("Currency").fill("dollars");
  await press(page, "Read again");
  await page.getByText("Use a three-letter code, such as EUR.", { exact: true }).waitFor();
  await page.getByLabel("Currency").clear();
  await press(page, "Read again");
  await sees(page, "bank.csv, 2024-03-01 to 2024-04-06");
  await sees(page, "4 payments: 1,980.00 paid, 215.00 received");

  await page.getByLabel("Payee").selectOption("HARROW LANE");
  await sees(page, "2 payments: 1,900.00 paid");
  await press(page, "Link these");
  await sees(page, "Linked 2 payments.");
  await page.getByLabel("Payee").selectOption("Everyone");
  await page.getByLabel(/^Link 2024-04-06/).click();
  await sees(page, "3 payments: 1,900.00 paid, 215.00 received");
  await page.getByLabel("Export diary.txt").click();
  await sees(page, "diary.txt is withheld.");
  await page.setViewportSize({ width: 360, height: 740 });
  await checkPage(page, "the payments");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect((await ask("finance_query", { linked: false })).transactions).toMatchObject([{ payee: "OAK CLINIC" }]);

  await press(page, "Export the case");
  await page.getByLabel("Your name").fill("Dana Whitlock");
  const { name, bytes } = await downloaded(page, "Download");
  await sees(page, "with 1 file and 3 payments. It lists 2 files as withheld.");
  const contents = Object.values(unzipSync(bytes)).map((file) => strFromU8(file));
  expect(name).toMatch(/^Deposit/);
  expect(contents.join()).toMatch(/Dana Whitlock/);
  expect(contents.join()).not.toMatch(/CLINIC|Private thoughts/);
  await press(page, "Close");

  await press(page, "bank.csv");
  await press(page, "Erase bank.csv");
  await press(page, "Erase");
  await sees(page, "bank.csv is erased.");
  expect((await callFromCli(scratch, "finance_query")).count).toBe(0);
});

test("uploads queue, a failure stays, and the reader turns pages, marks a hit, unlocks and downloads", async () => {
  const { page, ask } = await newCase();
  const lease = await pdf(["The lease begins.", "The carpet was new."]);
  const locked = new ZipWriter(new Uint8ArrayWriter(), { password: "90210", useWebWorkers: false });
  await locked.add("claim.txt", new TextReader("The claim was refused."));
  const queued = sees(page, "Waiting: 3 files.");
  await page.route(/uploads\?filename=lease/, (route) => queued.then(() => route.continue()));
  await page.route(/uploads\?filename=lost/, (route) => route.abort());
  await upload(page, { "lease.pdf": lease });
  await page.evaluate(() => {
    const dataTransfer = new DataTransfer();
    const filler = "Nothing happened on that day at all.\n".repeat(1000);
    dataTransfer.items.add(new File(["x"], "lost.txt"));
    dataTransfer.items.add(new File([filler, "Mould grew behind the wardrobe.\n", filler], "long.txt"));
    dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
  });
  await upload(page, { "insurer.zip": await locked.close() });
  await queued;
  await sees(page, "Added 3 files. 1 could not be added");
  await visit(page, "cases");
  await visit(page, "cases/14");
  await sees(page, "lost.txt was not added.");

  await press(page, "insurer.zip");
  await page.getByLabel("The file's password").fill("wrong");
  await press(page, "Unlock");
  await sees(page, "That password does not open it.");
  await checkPage(page, "a locked file");
  await page.getByLabel("The file's password").fill("90210");
  await press(page, "Unlock");
  await pressIn(page.getByRole("dialog"), "claim.txt");
  await sees(page, "The claim was refused.");
  await press(page, "Erase claim.txt");
  await press(page, "Erase");
  await sees(page, "It came inside another file");
  await press(page, "Close");
  await press(page, "Close");

  await page.getByLabel("Search the evidence").fill("wardrobe");
  await sees(page, "Mould grew");
  await press(page, "long.txt");
  const mark = page.locator("mark", { hasText: "wardrobe" });
  const isInSight = () => mark.evaluate((one) => Math.abs(one.getBoundingClientRect().y / innerHeight - 0.5) < 0.5);
  await expect.poll(isInSight).toBe(true);
  await press(page, "Close");

  await page.getByLabel("Search the evidence").fill("lease.pdf");
  await sees(page, "file name");
  await press(page, "lease.pdf");
  await page.getByAltText("Page 1 of lease.pdf").waitFor();
  await press(page, "Next →");
  await sees(page, "The carpet was new.");
  const width = () => page.getByAltText("Page 2 of lease.pdf").evaluate((one: HTMLImageElement) => one.naturalWidth);
  await expect.poll(width).toBeGreaterThan(500);
  await checkPage(page, "the reader");
  expect(await downloaded(page, "Download the original")).toEqual({ name: "lease.pdf", bytes: Buffer.from(lease) });
  const { items } = await ask("evidence_list");
  expect(items.map(({ filename }) => filename)).toEqual(["lease.pdf", "long.txt", "insurer.zip", "claim.txt"]);
});

test("a photo of a statement is withheld, and a locked one is read once it is unlocked", async () => {
  const { page } = await newCase();
  const text = `Example Bank statement\nOpening balance 1,000.00
13 Mar 2024 QUAY HOMES -900.00 100.00\n14 Mar 2024 OAK CLINIC -80.00 20.00\nClosing balance 20.00`;
  await upload(page, { "photo.jpg": toJpeg(await printed(text)), "march.pdf": await pdf([text], encrypt("90210")) });
  await sees(page, "It shows a bank statement");
  await expect.poll(() => page.getByLabel("Export photo.jpg").isChecked(), { timeout: 30_000 }).toBe(false);
  await sees(page, "Dates in 2 files are not listed: photo.jpg, march.pdf.");
  await press(page, "march.pdf");
  await page.getByLabel("The file's password").fill("90210");
  await press(page, "Unlock");
  await sees(page, "march.pdf is unlocked.");
  await press(page, "Close");
  await sees(page, "2 payments: 980.00 paid");
  await checkPage(page, "a withheld photo");
});
