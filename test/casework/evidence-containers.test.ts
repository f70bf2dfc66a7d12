import { utils, write } from "@e965/xlsx";
import { burn } from "@kenjiuno/msgreader/lib/Burner.js";
import { TextReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import { strToU8, zipSync } from "fflate";
import { expect, test } from "vitest";
import { MACHINE_CAPACITY } from "../../src/core/limits.ts";
import { identify } from "../../src/modules/casework/evidence/formats/identify.ts";
import { readDocument } from "../../src/modules/casework/tasks.ts";
import { connect } from "../support/clients.ts";
import { openCase } from "../support/evidence.ts";
import { mail, mailbox, zip } from "../support/evidence-files.ts";
import { Scratch } from "../support/scratch.ts";

function read(file: Uint8Array | string, options = {}) {
  const bytes = typeof file === "string" ? Buffer.from(file, "latin1") : file;
  return readDocument.run({ ...identify(bytes, "file"), bytes, capacity: MACHINE_CAPACITY, ...options } as never);
}

/** A compound file with these streams at its root. */
function compound(streams: Record<string, Buffer>) {
  const entries = Object.entries(streams);
  return burn([
    { name: "Root Entry", type: 5, length: 0, children: entries.map((_, at) => at + 1) },
    ...entries.map(([name, bytes]) => ({
      name,
      type: 2,
      length: bytes.length,
      binaryProvider: () => new Uint8Array(bytes),
    })),
  ]);
}

test("a zip gives its files as items, three zips deep at most", async () => {
  const { data } = await connect(new Scratch());
  const { ingest, search, verify } = await openCase(data);
  const nested = [1, 2, 3].reduce((inner, n) => zipSync({ [`${n}.zip`]: inner }), zip({ "deep.txt": "Deep" }));
  const items = await ingest(
    "papers.zip",
    zipSync({ "../../site/note.txt": strToU8("Gutter repair"), "__MACOSX/._note.txt": strToU8("x"), "4.zip": nested }),
  );
  expect(items.map(({ filename, text_status }) => [filename, text_status])).toEqual([
    ["papers.zip", "ok"],
    ["site/note.txt", "ok"],
    ["4.zip", "ok"],
    ["3.zip", "ok"],
    ["2.zip", "too_large"],
  ]);
  expect((await search("gutter")).hits).toMatchObject([{ parent: items[0].id }]);
  expect((await verify()).ok).toBe(true);
});

test("a zip's files keep their order though several are read at once, and a repeated one is stored once", async () => {
  const { data } = await connect(new Scratch());
  const { ingest, list, verify } = await openCase(data);
  // The first ones take longest.
  const files = Array.from({ length: 14 }, (_, n) => [`note-${n}.txt`, `Note ${n}. `.repeat(n < 2 ? 100_000 : 1)]);
  const names = ["notes.zip", ...files.map(([name]) => name)];
  const items = await ingest("notes.zip", zip({ ...Object.fromEntries(files), "again.txt": "Note 13. " }));
  expect(items).toMatchObject([...names, "again.txt"].map((filename) => ({ filename, text_status: "ok" })));
  expect((await list()).map(({ filename }) => filename)).toEqual(names);
  expect((await verify()).ok).toBe(true);
});

test("a zip is refused by its declared sizes, and an entry may not outgrow its own", async () => {
  const file = Buffer.from(zip({ "big.txt": "x".repeat(2 ** 21), "ok.txt": "fine" }));
  const capacity = { ...MACHINE_CAPACITY, parsedBytes: 2 ** 20 };
  await expect(read(file, { capacity })).rejects.toThrow("1 MB");
  for (const at of [22, file.indexOf("PK\x01\x02") + 24]) file.writeUInt32LE(10, at);
  expect(await read(file, { capacity })).toMatchObject({ status: "damaged", attachments: [{ filename: "ok.txt" }] });
});

test("a locked zip opens with its password", async () => {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { password: "plum", useWebWorkers: false });
  await writer.add("a.txt", new TextReader("Hidden"));
  const file = await writer.close();
  expect(await read(file)).toMatchObject({ status: "locked", attachments: [] });
  expect((await read(file, { password: "plum" })).attachments).toEqual([
    { filename: "a.txt", bytes: strToU8("Hidden") },
  ]);
});

test("RTF gives its text in any code page, with tables, deletions and headers", async () => {
  const file = String.raw`{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204 B;}{\f2\fcharset128 C;}}
{\*\generator Writer;}{\info{\author Nobody}}{\header Draft\par}\'a312 or \u8364?9, \{net\}\par
{\f1\'c4\'e0} {\f2\'93\'fa} \u-10179?\u-8704?\par {\deleted No fee}A fee\par
{\field{\*\fldinst HYPERLINK "x"}{\fldrslt link}}{\pict\wmetafile8\bin3 }}}}\par\trowd May\cell 900\cell\row}`;
  expect((await read(file)).texts).toEqual([
    "[header: Draft]\n£12 or €9, {net}\nДа 日 😀\n[deleted: No fee]A fee\nlink\nMay\t900",
  ]);
  expect(await read(String.raw`{\rtf1 Cut sho`)).toMatchObject({ texts: ["Cut sho"], status: "damaged" });
});

test("RTF may hold UTF-8 beside its escapes, or unescaped bytes of its code page", async () => {
  const text = String.raw`{\rtf1\ansi\f0 Peña\rquote s rent:\par \'a3950 or \u8364?9 in Zürich}`;
  const expected = "Peña’s rent:\n£950 or €9 in Zürich";
  for (const encoding of ["utf8", "latin1"] as const)
    expect((await read(Buffer.from(text, encoding))).texts).toEqual([expected]);
  const [unbroken, shown] = [text, expected].map((one) => one.replaceAll(" ", "\u00a0"));
  expect((await read(Buffer.from(unbroken))).texts).toEqual([shown]);
});

test("mail whose lines end in a carriage return alone reads as any other", async () => {
  const { data } = await connect(new Scratch());
  const first = mail("Keys", "I left them\r\nwith Ana.", { "note.txt": "Two keys" });
  async function contents(name: string, file: string) {
    const items = await (await openCase(data)).ingest(name, file);
    const readings = await Promise.all(items.map(({ id }) => data("evidence_read", { id })));
    return readings.map(({ filename, media_type, written_at, text }) => ({ filename, media_type, written_at, text }));
  }
  for (const [name, file, count] of [
    ["saved", first, 2],
    ["all.mbox", mailbox([first, mail("Rent", "Paid.")]), 4],
  ]) {
    const usual = await contents(name, file);
    expect(usual).toHaveLength(count);
    expect(await contents(name, file.replace(/\r?\n/g, "\r"))).toEqual(usual);
  }
});

test("a presentation gives its slides in their order, with their notes", async () => {
  const relations = (...list: string[][]) =>
    `<Relationships>${list.map(([type, target], at) => `<Relationship Id="r${at}" Type="x/${type}" Target="${target}"/>`).join("")}</Relationships>`;
  const text = (words: string) =>
    `<p:sld><a:p><a:t>${words}</a:t><a:fld type="slidenum"><a:t>7</a:t></a:fld></a:p></p:sld>`;
  const file = zip({
    "_rels/.rels": relations(["officeDocument", "ppt/main.xml"]),
    "ppt/main.xml": '<p:presentation><p:sldId r:id="r1" id="256"/><p:sldId id="257" r:id="r0"/></p:presentation>',
    "ppt/_rels/main.xml.rels": relations(["slide", "a.xml"], ["slide", "b.xml"]),
    "ppt/_rels/a.xml.rels": relations(["notesSlide", "notes.xml"]),
    ...{ "ppt/a.xml": text("Costs"), "ppt/b.xml": text("Title"), "ppt/notes.xml": text("Too high") },
  });
  expect(await read(file)).toMatchObject({ pages: 2, texts: ["Title", "Costs\n\n[notes] Too high"] });
});

test("an Outlook message reads as an EML file does", async () => {
  const fields = {
    "0037": "Keys",
    "0C1A": "Ana Peña",
    "0C1F": "ana@example.com",
    "007D": "Date: Tue, 5 Mar 2024 23:30:00 -0800\r\n\r\n",
    "1000": "I left them\r\nwith £5.",
  };
  const streams = Object.entries(fields).map(([tag, text]) => [`__substg1.0_${tag}001F`, Buffer.from(text, "utf16le")]);
  expect(
    await read(compound({ ...Object.fromEntries(streams), "__properties_version1.0": Buffer.alloc(32) })),
  ).toMatchObject({
    texts: [
      "From: Ana Peña <ana@example.com>\nDate: Tue, 5 Mar 2024 23:30:00 -0800\nSubject: Keys\n\nI left them\nwith £5.",
    ],
    writtenAt: "2024-03-05T23:30:00-08:00",
  });
});

test("an Excel 97 workbook gives its values as they are shown", async () => {
  const row = ["Peña", { t: "n", v: 45352, z: "m/d/yy" }, null, { t: "n", v: 1250.5, z: "#,##0.00" }];
  const file = write(utils.book_new(utils.aoa_to_sheet([row]), "Rent"), { type: "buffer", bookType: "biff8" });
  expect(await read(file)).toMatchObject({ pages: 1, texts: ["[Sheet: Rent]\nPeña\t2024-03-01\t\t1,250.50"] });
});

test("a Word 97 file gives its text, or says that it is locked", async () => {
  const text = "Pay £40 – “today”\r";
  const document = Buffer.concat([Buffer.alloc(1024), Buffer.from(text, "utf16le")], 4096);
  document.writeUInt16LE(0xa5ec);
  document.writeUInt32LE(text.length, 0x4c);
  // The table of pieces names one piece, which is all of the text.
  const table = Buffer.alloc(4096);
  table.writeUInt8(2);
  table.writeUInt32LE(16, 1);
  table.writeUInt32LE(text.length, 9);
  table.writeUInt32LE(1024, 15);
  const file = () => compound({ WordDocument: document, "0Table": table });
  expect(await read(file())).toMatchObject({ texts: [text.trim()], mediaType: "application/msword" });
  document.writeUInt16LE(0x100, 10);
  expect((await read(file())).status).toBe("locked");
});
