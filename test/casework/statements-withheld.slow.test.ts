import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test, vi } from "vitest";
import { base64, case_id, withCase } from "../support/case.ts";
import { pdf } from "../support/evidence-files.ts";
import { testCaller } from "../support/hub.ts";
import { encrypt, printed, toJpeg } from "../support/scans.ts";

vi.setConfig({ testTimeout: 120_000 });

const PERSON = testCaller({ person: true, access: "admin" });
const STATEMENT = `Example Bank statement
Opening balance 1,000.00
13 Mar 2024 QUAY HOMES -900.00 100.00
14 Mar 2024 HEART CLINIC -80.00 20.00
Closing balance 20.00`;

test("a photo of a statement is withheld, even if OCR had not got to it when the export began", async () => {
  const { data, ingest, scratch } = await withCase();
  const { id } = await ingest("IMG_1.jpg", Buffer.from(toJpeg(await printed(STATEMENT))));
  const db = new Sqlite(join(scratch.home, "spine.db"));
  db.exec(`UPDATE evidence_text SET item = 'gone' || id;
    UPDATE evidence SET work_left = 'ocr', ocr_from = 0, text_status = 'scanned'`);
  db.close();
  expect(await data("case_export", { case_id })).toMatchObject({ items: 0, withheld: 1 });
  expect((await data("case_timeline", { case_id, types: ["document"] })).events).toEqual([]);
  expect((await data("finance_read_evidence", { evidence_id: id }, PERSON)).status).toBe("shown");
  await data("case_update", { case_id, disclose: [id] });
  expect(await data("case_export", { case_id })).toMatchObject({ items: 1, withheld: 0 });
});

test("a bundle with a page of a statement is withheld and keeps its other events, and a ledger is not", async () => {
  const { data, ingest } = await withCase();
  const pages = ["The lease began on 1 March 2023.", "The flat was let.", STATEMENT.replace(/20.00$/, "25.00")];
  const bundle = await ingest("bundle.pdf", Buffer.from(await pdf(pages)));
  const text = `Tenant ledger, a statement\nPay to Example Bank\nOpening balance 0.00
13 Mar 2024 Rent 900.00 900.00\n14 Mar 2024 Payment -900.00 0.00\nClosing balance 0.00`;
  const ledger = await ingest("ledger.pdf", Buffer.from(await pdf([text])));
  const { events } = await data("case_timeline", { case_id, evidence_id: bundle.id, types: ["document"] });
  expect(events).toMatchObject([{ date: "2023-03-01" }]);
  expect((await data("case_get", { case_id })).withheld).toEqual([bundle.id]);
  const read = async (more = {}) =>
    (await data("finance_read_evidence", { evidence_id: ledger.id, ...more }, PERSON)).status;
  expect([await read(), await read({ is_statement: true })]).toEqual(["not_statement", "imported"]);
});

test("a locked statement is imported with its password, which is kept nowhere", async () => {
  const { data, scratch } = await withCase();
  const password = "plum orchard";
  const content = base64(Buffer.from(await pdf([STATEMENT], encrypt(password))));
  const add = (more = {}) =>
    data("finance_connect", { provider: "file", case_id, filename: "a.pdf", content, ...more });
  expect((await add()).error.message).toMatch(/needs a password. Give password/);
  expect((await add({ password: "pear" })).error.message).toMatch(/does not open it/);
  const { imported, evidence_id } = await add({ password });
  expect(imported).toBe(2);
  expect((await data("evidence_search", { case_id, query: "clinic" })).hits).toHaveLength(1);
  const again = await data("finance_read_evidence", { evidence_id, currency: "GBP" }, PERSON);
  expect(again.question.argument).toBe("password");
  const files = readdirSync(scratch.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(password))).toEqual([]);
});
