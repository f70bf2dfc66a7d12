import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import jpeg from "jpeg-js";
import { expect, test, vi } from "vitest";
import { rotate } from "../../src/modules/casework/evidence/formats/pixels.ts";
import { connect } from "../support/clients.ts";
import { openCase } from "../support/evidence.ts";
import { pdf, photo } from "../support/evidence-files.ts";
import { openTestHub } from "../support/hub.ts";
import { encrypt, printed, scannedPdf, tiff, toJpeg } from "../support/scans.ts";
import { Scratch } from "../support/scratch.ts";
import { createToken, serve } from "../support/serve.ts";

vi.setConfig({ testTimeout: 120_000 });

const LETTER = "We inspected the flat on June 18, 2024.\nCarpet cleaning came to $395.00 in all.";

async function start(scratch = new Scratch()) {
  const client = await connect(scratch);
  const textOf = async (id: string, page?: number) =>
    (await client.data("evidence_read", { id, page, image: false })).text.replace(/\n+/g, "\n");
  return { ...client, ...(await openCase(client.data)), scratch, textOf };
}

test("a scan is read by OCR, marked, verified, and gives way to a transcription", async () => {
  const { add, search, data, textOf, verify, list, scratch } = await start();
  const stamp = (file) => file.getPage(1).drawText("Exhibit twelve", { x: 30, y: 20, size: 10 });
  const item = await add("fax.pdf", await scannedPdf([LETTER, "The boiler was replaced."], stamp));
  const { id } = item;
  expect([item, ...(await list())]).toMatchObject(Array(2).fill({ text_status: "transcribed", ocr: true }));
  expect(await textOf(id, 1)).toBe(`[Read by OCR]\n${LETTER}`);
  expect(await textOf(id, 2)).toBe("Exhibit twelve\n[Read by OCR]\nThe boiler was replaced.");

  const { hits, unread } = await search("boiler");
  expect([hits, unread]).toMatchObject([[{ id, page: 2, ocr: true }], []]);
  const [{ page, part, start: from, end, passage, model_made }] = hits;
  const reading = await data("evidence_read", { id, page, part });
  expect([reading.text.slice(from, end), reading.ocr, model_made]).toEqual([passage, true, undefined]);
  expect((await verify()).ok).toBe(true);

  await data("evidence_annotate", { id, page: 2, text: "The cooler was replaced." });
  expect((await search("boiler")).hits).toEqual([]);
  expect((await verify()).ok).toBe(true);
  const db = new Sqlite(join(scratch.home, "spine.db"));
  db.exec("UPDATE evidence_text SET text = replace(text, '395', '995')");
  db.close();
  expect((await verify()).problems).toMatchObject([{ id }]);
});

test("pictures are read upside down, light on dark, and as a fax", async () => {
  const { add, textOf, data, call } = await start();
  const page = await printed(LETTER);
  const dark = { ...page, data: page.data.map((shade, at) => (at % 4 === 3 ? 255 : 230 - shade * 0.8)) };
  for (const image of [rotate(page, 2), dark])
    expect.soft(await textOf((await add("photo.jpg", toJpeg(image))).id)).toBe(`[Read by OCR]\n${LETTER}`);

  const { id } = await add("fax.tif", tiff([await printed("Cover sheet", 2400), await printed(LETTER, 2400)], true));
  expect(await data("evidence_read", { id, page: 2 })).toMatchObject({ pages: 2, ocr: true });
  expect(await textOf(id, 2)).toContain("Carpet cleaning");
  const { data: shown } = (await call("evidence_read", { id, page: 2 })).content[1];
  expect(jpeg.decode(Buffer.from(shown, "base64"))).toMatchObject({ width: 1350, height: 1800 });
});

test("a photo without text keeps its capture date, and stays unread", async () => {
  const { add, list } = await start();
  const exif = Buffer.concat([
    Buffer.from("ffe100484578696600004d4d002a00000008000187690004000000010000001a00000000", "hex"),
    Buffer.from("000190030002000000140000002c00000000", "hex"),
    Buffer.from("2024:03:31 02:30:00\0"),
  ]);
  const plain = photo(400, 300, 60);
  await add("damp.jpg", Buffer.concat([plain.subarray(0, 2), exif, plain.subarray(2)]));
  await add("cut.heic", Buffer.from("\0\0\0\x18ftypheic\0\0\0\0mif1heic", "latin1"));
  expect(await list()).toMatchObject([
    { text_status: "scanned", reason: expect.stringContaining("OCR found no text"), written_at: "2024-03-31T02:30:00" },
    { text_status: "scanned", reason: expect.stringContaining("no picture that can be decoded") },
  ]);
});

test("a page of text is shown as a picture", async () => {
  const { add, call } = await start();
  const { id } = await add("lease.pdf", await pdf(["", LETTER]));
  const inkOn = async (page: number) => {
    const { data } = (await call("evidence_read", { id, page, image: true })).content[1];
    return jpeg.decode(Buffer.from(data, "base64")).data.some((shade) => shade < 100);
  };
  expect([await inkOn(1), await inkOn(2)]).toEqual([false, true]);
});

test("a password opens a PDF, scanned pages included, and is kept nowhere", async () => {
  const password = "plum orchard";
  const { data, case_id, textOf, verify, scratch, stderr, call } = await start();
  const content = Buffer.from(await scannedPdf([LETTER], encrypt(password))).toString("base64");
  const args = { case_id, filename: "claim.pdf", content };
  const ingest = async (given?: string) => (await data("evidence_ingest", { ...args, password: given })).items[0];
  expect(await ingest()).toMatchObject({ text_status: "locked", reason: expect.stringContaining("`password`") });
  expect(await ingest("pear")).toMatchObject({ text_status: "locked", reason: "The password does not open it." });
  const { id } = await ingest(password);
  expect(await textOf(id)).toContain("$395.00");
  expect((await data("evidence_read", { id })).no_image).toContain("password");
  expect((await call("evidence_read", { id, password })).content[1].type).toBe("image");
  expect((await verify()).ok).toBe(true);

  const batch = await data("tool_batch", { calls: [{ name: "evidence_ingest", arguments: { ...args, password } }] });
  expect(batch.results).toMatchObject([{ status: "fulfilled" }]);
  scratch.configure({ policy: { evidence_ingest: "ask" } });
  await expect
    .poll(async () => (await data("evidence_ingest", { ...args, password })).error?.type, { timeout: 10_000 })
    .toBe("approval_required");
  const files = readdirSync(scratch.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(password))).toEqual([]);
  expect(stderr()).not.toContain(password);
});

test("a member who has signed in unlocks and erases their own things, and their assistant's token cannot", async () => {
  const scratch = new Scratch();
  const assistant = await createToken(scratch, "dana", "--user", "dana");
  await createToken(scratch, "other", "--user", "other");
  const { tokens } = openTestHub(scratch).hub;
  const [dana, other] = ["dana", "other"].map(
    (user) => tokens.mint({ kind: "browser", name: "browser", user, access: "call" }).token,
  );
  const { data, request } = await serve(scratch);
  const { add, search, case_id } = await openCase((name, args) => data(assistant, name, args));
  const file = await pdf(["The claim was opened."], encrypt("90210"));
  const { id } = await add("Reçu_finalClaim.pdf", file);
  expect((await search("recu claim")).files).toEqual([{ id, filename: "Reçu_finalClaim.pdf" }]);
  expect((await search("recu lease")).files).toEqual([]);
  expect((await data(dana, "evidence_unlock", { id, password: "1" })).error.type).toBe("validation");
  expect((await data(dana, "evidence_unlock", { id, password: "90210" })).items).toMatchObject([{ text_status: "ok" }]);
  expect((await search("opened")).hits).toHaveLength(1);

  const original = (token?: string) => request(`/api/evidence/${id}/content`, token);
  const reply = await original(dana);
  expect(reply.headers.get("content-disposition")).toMatch(/^attachment/);
  expect(new Uint8Array(await reply.arrayBuffer())).toEqual(file);
  expect([(await original(other)).status, (await original()).status]).toEqual([404, 401]);

  expect((await data(other, "evidence_erase", { id })).error.type).toBe("not_found");
  for (const [tool, args] of [
    ["case_erase", { case_id }],
    ["finance_remove", { id }],
    ["identity_erase", { id }],
  ] as const) {
    expect((await data(assistant, tool, args)).error.type).toBe("denied");
    expect((await data(other, tool, { ...args, user: "dana" })).error.type).toBe("denied");
  }
  expect((await data(assistant, "evidence_erase", { id })).error.type).toBe("denied");
  const batch = await data(dana, "tool_batch", { calls: [{ name: "evidence_erase", arguments: { id } }] });
  expect(batch.results).toMatchObject([{ error: { type: "denied" } }]);
  expect((await data(dana, "evidence_erase", { id })).ids).toEqual([id]);
  expect((await original(dana)).status).toBe(404);
  expect((await data(dana, "case_erase", { case_id })).id).toBe(case_id);
});

test("what an older release kept unread is read in the background", async () => {
  const { add, search, verify, scratch } = await start();
  await add("letter.rtf", "{\\rtf1 A final demand}");
  await add("scan.jpg", toJpeg(await printed(LETTER)));
  const db = new Sqlite(join(scratch.home, "spine.db"));
  db.exec(`BEGIN IMMEDIATE; UPDATE evidence_text SET item = 'gone' || id; DELETE FROM jobs;
    UPDATE evidence SET work_left = 'text', ocr_from = 0, text_status = iif(filename = 'scan.jpg', 'scanned', 'unsupported');
    COMMIT`);
  db.close();
  await expect.poll(async () => (await search("demand carpet")).unread, { timeout: 90_000, interval: 500 }).toEqual([]);
  expect((await search("demand carpet")).hits).toHaveLength(2);
  expect((await verify()).ok).toBe(true);
});
