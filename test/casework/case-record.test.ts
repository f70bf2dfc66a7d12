import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { base64, case_id, unpack, withCase } from "../support/case.ts";
import { callFromCli } from "../support/cli.ts";
import { mail, pdf } from "../support/evidence-files.ts";
import { testCaller } from "../support/hub.ts";
import { FACTS, releasedHome } from "../support/release.ts";

const PERSON = testCaller({ person: true, access: "admin" });
const STATEMENT = `Date,Description,Amount
2024-03-01,Transfer to QUAY HOMES REF8812,-900.00
2024-03-15,WAGES PAYROLL,2500.00
2024-03-20,HEART CLINIC,-80.00
2024-04-01,Transfer to QUAY HOMES REF9923,-900.00
2024-07-16,Cheque,120.50
`;

/** A case, with short ways to read its timeline and to look through its export as a recipient would. */
async function openRecord(fields?: object) {
  const opened = await withCase(fields);
  const { data, scratch } = opened;
  const timeline = (more = {}) => data("case_timeline", { case_id, types: ["document", "added", "payment"], ...more });
  const lines = async (more = {}) => (await timeline(more)).events.map(({ date, event }) => `${date} ${event}`);
  async function exported(more = {}) {
    const result = await data("case_export", { case_id, ...more });
    const { folder, checksums, custody } = unpack(scratch, result.path);
    expect([checksums().status, custody().status]).toEqual([0, 0]);
    const read = (name: string) => readFileSync(join(folder, name), "utf8");
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
      statSync(join(folder, name)).isFile(),
    );
    return {
      ...result,
      read,
      files,
      holding: (pattern: RegExp) => files.filter((name) => pattern.test(name + read(name))),
    };
  }
  const importStatement = (content = STATEMENT, more = {}) =>
    data("finance_connect", {
      provider: "file",
      case_id,
      filename: "bank.csv",
      currency: "USD",
      content: base64(content),
      ...more,
    });
  return { ...opened, timeline, lines, exported, importStatement };
}

const message = (from: string, date: string, body: string) =>
  `From: ${from}\nDate: ${date}\nSubject: Bond\n\n${body}\n`;

test("only linked payments are in the timeline and export, with totals, and the statement stays out", async () => {
  const { scratch, data, lines, exported, importStatement } = await openRecord();
  const { evidence_id } = await importStatement();
  expect(await lines()).toEqual([]);
  expect((await exported()).warnings).toEqual([expect.stringContaining("None of the payments")]);

  const { groups, transactions } = await data("finance_query", { case_id, group_by: "payee" });
  const payee = groups.find(({ key }) => /quay/i.test(key)).key;
  await data("case_payments", { case_id, link: { payee } });
  await data("case_payments", { case_id, link: { ids: [transactions[4].id, transactions[2].id] } });
  expect(await data("case_payments", { case_id, unlink: { text: "clinic" } })).toMatchObject({
    changed: 1,
    totals: [{ currency: "USD", count: 3, in: "120.50", out: "-1800.00", net: "-1679.50" }],
  });
  const seen = await callFromCli(scratch, "finance_query", { case_id });
  expect(seen.transactions.map(({ linked }) => linked)).toEqual([true, false, false, true, true]);
  expect(await lines()).toHaveLength(3);
  for (const link of [{}, { ids: ["pay_999"] }, { payees: "x" }])
    expect((await data("case_payments", { case_id, link })).error.type).toMatch(/validation|not_found/);

  const record = await exported();
  expect(record).toMatchObject({ items: 0, withheld: 1, payments: 3, warnings: [] });
  expect(record.holding(/clinic|payroll|2500\./i)).toEqual([]);
  expect(record.read("report.html")).toMatch(/-1800.00.*-1679.50.*Withheld.*bank.csv.*A bank statement/s);
  await data("case_update", { case_id, disclose: [evidence_id] });
  expect((await exported()).holding(/CLINIC/)).toEqual(["originals/bank.csv"]);
});

test("a statement that was only uploaded adds no events and is withheld, and lost links are reported", async () => {
  const { data, ingest, timeline, exported, importStatement } = await openRecord();
  const content = "Date,Description,Amount\n01/03/2024,Rent,-900.00\n02/04/2024,Rent,-900.00\n";
  const { id } = await ingest("bank.csv", content);
  expect(await timeline()).toMatchObject({ events: [], ambiguous: [], unread: [{ id }] });
  expect((await data("case_get", { case_id })).withheld).toEqual([id]);
  await importStatement(content, { account: "A", date_order: "mdy" });
  await data("case_payments", { case_id, link: { all: true } });
  await importStatement(content, { account: "A", date_order: "dmy" });
  expect((await exported()).warnings).toEqual([expect.stringContaining("2 of the linked payments")]);
  await data("case_payments", { case_id, link: { all: true } });
  expect(await exported()).toMatchObject({ payments: 2, warnings: [] });
});

test("a case of release 0.1.0 keeps its statement's payments, and one call links them", async () => {
  const scratch = releasedHome();
  const db = new Sqlite(join(scratch.home, "spine.db"));
  db.prepare("UPDATE finance_statements SET case_user = user, case_id = ?").run(FACTS.case_id);
  const payments = db.prepare("SELECT count(*) FROM finance_payments").pluck().get();
  db.close();
  const call = (tool: string, args = {}) => callFromCli(scratch, tool, { case_id: FACTS.case_id, ...args });
  expect(payments).toBeGreaterThan(0);
  expect((await call("case_get")).counts).toMatchObject({ payments: 0, unlinked_payments: payments });
  await call("case_payments", { link: { all: true } });
  const exported = await call("case_export");
  expect([exported.payments, unpack(scratch, exported.path).custody().status]).toEqual([payments, 0]);
});

test("a withheld file leaves nothing in the export but its name and checksum", async () => {
  const { data, ingest, timeline, exported } = await openRecord();
  await ingest("lease.txt", "The lease began on 1 March 2023.");
  const scan = await ingest("scan.pdf", Buffer.from(await pdf([{ scan: true }])));
  await data("evidence_annotate", { id: scan.id, page: 1, text: "Zebra surgery took place on 2 May 2024." });
  const advice = await ingest(
    "advice.eml",
    mail("Zebra", "Zebra said so on 3 May 2024.", { "zebra.txt": "Zebra, 4 May 2024." }),
  );
  const { id } = (await timeline({ evidence_id: scan.id })).events[0];
  await data("case_event", { case_id, id, event: "Zebra operation" });
  await data("case_event", { case_id, date: "2024", event: "Zebra visit", evidence_id: scan.id });
  await data("chronicle_log", { event_type: "read", entity_id: advice.id, data: { about: "Zebra" } });
  expect((await exported()).holding(/Zebra surgery/)).toContain("transcriptions/scan.pdf.txt");

  await data("case_update", { case_id, withhold: [scan.id, advice.id] });
  const record = await exported();
  expect(record).toMatchObject({ items: 1, withheld: 3 });
  expect(record.holding(/zebra/i)).toEqual([]);
  expect(record.holding(/advice\.eml/).sort()).toEqual(["report.html", "withheld.csv"]);
  expect(record.read("withheld.csv")).toContain(scan.sha256);
  expect((await data("case_update", { case_id, withhold: ["evd_none"] })).error.type).toBe("not_found");
});

test("withholding an attachment withholds the e-mail that holds its bytes, but not the other attachment", async () => {
  const { data, ingest, exported } = await openRecord();
  await ingest("mail.eml", mail("Papers", "See these.", { "private.txt": "Zebra", "lease.txt": "The lease" }));
  const { items } = await data("evidence_list", { case_id });
  await data("case_update", { case_id, withhold: [items.find(({ filename }) => filename === "private.txt").id] });
  const record = await exported();
  expect(record.files.filter((name) => name.startsWith("originals"))).toEqual(["originals/lease.txt"]);
  expect(record.read("withheld.csv")).toMatch(/mail.eml.*Holds a withheld file/);
});

test("events are added, corrected, settled and hidden, and each change is in the chronicle", async () => {
  const { scratch, data, ingest, timeline, lines, exported } = await openRecord();
  const letter = await ingest(
    "letter.txt",
    "We inspected the flat on 03/04/2024. The zebra came to stay on 05/06/2024. The boiler failed on 9 May 2024.",
  );
  const { events, ambiguous } = await timeline();
  const change = async (args: object) => (await data("case_event", { case_id, ...args })).change;
  expect(ambiguous[0].readings).toEqual(["2024-04-03", "2024-03-04"]);
  expect(await change({ id: ambiguous[0].id, date: "2024-03-04" })).toBe("settled");
  expect(await change({ id: ambiguous[1].id, hidden: true })).toBe("hidden");
  expect(await change({ id: events[0].id, date: "2024-05-08", event: "The boiler broke." })).toBe("corrected");
  const added = await data("case_event", { case_id, date: "2024-04-02T14:05", event: "I returned the keys." });
  await data("case_update", { case_id, date_order: "dmy" });

  const expected = [
    "2024-03-04 We inspected the flat on 03/04/2024.",
    "2024-04-02T14:05 I returned the keys.",
    "2024-05-08 The boiler broke.",
  ];
  const later = await callFromCli(scratch, "case_timeline", { case_id, until: "2024" });
  expect(later.events.map(({ date, event }) => `${date} ${event}`)).toEqual(expected);
  expect(later.totals).toMatchObject({ ambiguous: 0, hidden: 1 });
  expect(await lines({ hidden: true })).toEqual(["2024-06-05 The zebra came to stay on 05/06/2024."]);
  const { entries } = await data("chronicle_query", { event_type: "case.event_*" });
  expect(entries.map(({ event_type }) => event_type.slice(11)).reverse()).toEqual([
    "settled",
    "hidden",
    "corrected",
    "added",
  ]);
  expect(entries[1].data).toMatchObject({ from: { date: "2024-05-09" }, to: { date: "2024-05-08" }, by: "owner" });
  const record = await exported();
  expect(record.holding(/zebra/)).toEqual(["originals/letter.txt"]);
  expect(record.read("report.html")).toMatch(/returned the keys.*added by hand.*boiler broke.*corrected by hand/s);

  for (const bad of [{ date: "2024-02-30", event: "x" }, { date: "2024" }, { id: added.id }])
    expect((await data("case_event", { case_id, ...bad })).error.type).toBe("validation");
  expect(await change({ id: events[0].id, reset: true })).toBe("reset");
  expect(await change({ id: added.id, reset: true })).toBe("removed");
  expect(await lines()).toEqual([expected[0], "2024-05-09 The boiler failed on 9 May 2024."]);
  await data("evidence_erase", { id: letter.id }, PERSON);
  expect(["zebra", "boiler"].flatMap((word) => scratch.filesHolding(word))).toEqual([]);
});

test("a thread gives each fact once, dated from its own message, and a withheld one is not given by its quotation", async () => {
  const { data, ingest, timeline, lines, exported } = await openRecord();
  const first = "I left the flat on August 30. Please repay the bond by October 4.";
  const reply = "Your agent rang me yesterday about it.";
  const original = await ingest("1.eml", message("Ana <ana@a.example>", "Tue, 10 Sep 2024 09:12:00 -0700", first));
  const quote = `On Tue, Sep 10, 2024 at 5:12 PM Ana <\nana@a.example> wrote:\n> ${first.replace("by ", "by\n> ")}`;
  const second = await ingest(
    "2.eml",
    message("Bo <bo@b.example>", "Fri, 13 Sep 2024 10:00:00 +0100", `${reply}\n\n${quote}`),
  );
  expect(await lines()).toEqual([
    "2024-08-30 I left the flat on August 30.",
    "2024-09-10T09:12:00-07:00 E-mail sent by Ana <ana@a.example>: Bond",
    `2024-09-12 ${reply}`,
    "2024-09-13T10:00:00+01:00 E-mail sent by Bo <bo@b.example>: Bond",
    "2024-10-04 Please repay the bond by October 4.",
  ]);
  const { events, ambiguous } = await timeline();
  expect([events[0].also_in, ambiguous]).toEqual([[second.id], []]);
  const { source } = (await timeline({ evidence_id: second.id })).events.at(-1);
  expect((await data("evidence_read", { id: second.id })).text.slice(source.start, source.end)).toBe("October 4");

  await data("case_update", { case_id, withhold: [original.id] });
  const record = await exported();
  expect(record.holding(/left the flat/)).toEqual(["originals/2.eml"]);
  expect(record.warnings).toEqual([expect.stringMatching(/"2.eml".*repeats words of the withheld "1.eml"/)]);
});

test("a quotation with no date of its own is ambiguous only until its original is in the case", async () => {
  const { ingest, timeline } = await openRecord();
  const words = "I left the flat on August 30. Your agent rang me yesterday.";
  await ingest("2.eml", message("bo@b.example", "Fri, 13 Sep 2024 10:00:00 +0100", `Ana wrote:\n> ${words}\n\nNo.`));
  expect((await timeline()).totals).toMatchObject({ events: 1, ambiguous: 2 });
  await ingest("1.eml", message("ana@a.example", "Tue, 10 Sep 2024 09:12:00 -0700", words));
  expect((await timeline()).totals).toMatchObject({ events: 4, ambiguous: 0 });
});

test.each([
  ["I moved in on September 1.", "2023-09-01"],
  ["The lease ends on March 1.", "2025-03-01"],
  ["We agreed on July 1.", "2024-07-01"],
  ["The hearing is on January 2.", undefined],
  ["Rent rises each year on July 1.", undefined],
])("in June 2024, %s is dated %s", async (sentence, date) => {
  const { ingest, timeline } = await openRecord();
  await ingest("1.eml", message("ana@a.example", "Tue, 25 Jun 2024 09:12:00 -0700", sentence));
  const { events, ambiguous } = await timeline();
  expect([...events, ...ambiguous].filter(({ event }) => event === sentence).map((found) => found.date)).toEqual([
    date,
  ]);
});

test("a forwarded e-mail is dated by its own headers", async () => {
  const { ingest, lines } = await openRecord();
  const body =
    "See below.\n\n-----Original Message-----\nFrom: Cy Roe\nSent: 03 January 2024 16:22\nTo: Ana\nSubject: Roof\n\nWe finished today. It had leaked since December 20.";
  await ingest("fw.eml", message("ana@a.example", "Mon, 16 Sep 2024 10:00:00 +0100", body));
  expect((await lines()).slice(0, -1)).toEqual([
    "2023-12-20 It had leaked since December 20.",
    "2024-01-03 We finished today.",
    "2024-01-03T16:22 Quoted e-mail from Cy Roe to Ana: Roof",
  ]);
});

test("a chat message stays whole, on its own day and on the day that it speaks of", async () => {
  const { data, ingest, timeline, lines } = await openRecord();
  await ingest(
    "chat.txt",
    "2/3/24, 11:02 - Bo: All done. You get\nthe bond back tomorrow\n2/3/24, 11:03 - Ana: <Media omitted>\n",
  );
  expect((await timeline()).ambiguous).toMatchObject([{ readings: ["2024-03-02T11:02", "2024-02-03T11:02"] }]);
  await data("case_update", { case_id, date_order: "mdy" });
  const said = "Bo: All done. You get\nthe bond back tomorrow";
  expect(await lines()).toEqual([`2024-02-03T11:02 ${said}`, `2024-02-04 ${said}`]);
});

test("in a long chat, each date stays with its own message, however long that is", async () => {
  const { data, ingest } = await openRecord();
  const bodies: Record<number, string> = {
    249: "Due 1 May 2020",
    251: `${"Well. ".repeat(6000)}Due 2 May 2020`,
    599: "Due 3 May 2020",
  };
  const messages = Array.from(
    { length: 600 },
    (_, n) => `13/2/24, 11:02 - P${n}: ${bodies[n] ?? (n % 2 ? "ok" : "No 5")}\n`,
  );
  await ingest("chat.txt", messages.join(""));
  const { events } = await data("case_timeline", { case_id, until: "2020" });
  expect(events.map(({ date, event }) => `${date} ${event.slice(0, 4)}`)).toEqual([
    "2020-05-01 P249",
    "2020-05-02 P251",
    "2020-05-03 P599",
  ]);
});

test("the stamp above a message in a screenshot is told with the message", async () => {
  const { ingest, lines } = await openRecord();
  await ingest("texts.txt", "Jan 8, 2024 at 9:14 AM\n\nIt got worse.\n\nFriday, Jan 19, 2024 at 6:02 PM\n\nNo charge.");
  expect(await lines()).toEqual([
    "2024-01-08T09:14 Jan 8, 2024 at 9:14 AM It got worse.",
    "2024-01-19T18:02 Friday, Jan 19, 2024 at 6:02 PM No charge.",
  ]);
});

test("page stamps are given once, and birth dates and statutes not at all", async () => {
  const { ingest, timeline, lines } = await openRecord();
  await ingest(
    "filing.pdf",
    Buffer.from(
      await pdf([1, 2, 3].map((page) => `Case 1:24-cv-07 Filed 04/15/24 Page ${page} of 3 PageID #: 1${page}`)),
    ),
  );
  await ingest(
    "form.txt",
    `Date of birth:\n14 June 1985\n\nAna was born in Leeds on 02/03/1990. The Fair Housing Act of 1968 applies, as does the Act of March 3, 1901.
The Housing Code (as amended in 2019) says so. The order of 6 May 2024 was served.`,
  );
  expect(await lines()).toEqual([
    expect.stringMatching(/^2024-04-15 .*Page 1 of 3/),
    "2024-05-06 The order of 6 May 2024 was served.",
  ]);
  expect((await timeline()).ambiguous).toEqual([]);
});

test("a fax's stamp is given once, also where it runs into the text, and a scanned statement is withheld", async () => {
  const { data, ingest, lines } = await openRecord();
  const scanned = async (filename: string, pages: string[]) => {
    const { id } = await ingest(filename, Buffer.from(await pdf(pages.map(() => ({ scan: true })))));
    for (const [index, text] of pages.entries()) await data("evidence_annotate", { id, page: index + 1, text });
    return id;
  };
  const stamp = (page: number) => `06/18/2024 10:2${page} FAX 555 0100 QUAY HOMES PROPERTY MANAGEMENT P.00${page}`;
  await scanned(
    "fax.pdf",
    ["the carpet", "the oven"].map((text, index) => `${stamp(index)}\n${text} was dirty.`),
  );
  const rows = [13, 14, 15].map((day) => `${day}/03/2024 CLINIC 80.00`).join("\n");
  const bank = await scanned("bank.pdf", [`Sort code 00-00-00\nOpening balance 900.00\n${rows}`]);
  expect(await lines()).toEqual([expect.stringMatching(/^2024-06-18 .*P.000/)]);
  expect((await data("case_get", { case_id })).withheld).toEqual([bank]);
});

test("the export is named after the case, names who uploaded, and has notes only as they now stand", async () => {
  const { data, ingest, exported } = await openRecord({ title: "Bond: Flat 4/Peña", description: "Our weak point" });
  await ingest("a.txt", "Some text");
  for (const note of ["First draft", "Never mind"]) await data("case_update", { case_id, note });
  const [second, first] = (await data("case_get", { case_id })).notes;
  await data("case_update", { case_id, note_id: first.id, note: "Final words", remove_note: second.id });
  expect((await data("case_get", { case_id })).notes).toMatchObject([{ id: first.id, text: "Final words" }]);
  expect((await data("case_update", { case_id, remove_note: second.id })).error.type).toBe("not_found");

  const full = await exported({ name: "Ana Roe" });
  expect(full.filename).toMatch(/^Bond-Flat-4-Peña-\d{4}-/);
  expect(full.read("report.html")).toMatch(/weak point.*Final words.*Uploaded by Ana Roe/s);
  expect(full.holding(/First draft|Never mind/)).toEqual([]);
  const bare = await exported({ notes: false });
  expect(bare.holding(/weak point|Final words/)).toEqual([]);
  expect(bare.read("report.html")).not.toContain("owner");
});

test("a permission is no obligation, and nobody is said to represent another", async () => {
  const { data } = await openRecord();
  const content = `Tenant shall be permitted to keep a cat. No dogs shall be permitted. Tenant shall not be permitted to sublet.
Dana Rivera represents Quay Homes LLC has made no promises.`;
  const { legal, relationships } = await data("intelligence_analyze", { content });
  expect(legal.map(({ text, modality }) => [text, modality])).toEqual([
    ["No dogs shall be permitted", "must_not"],
    ["Tenant shall not be permitted to sublet", "must_not"],
  ]);
  expect(relationships).toEqual([]);
});
