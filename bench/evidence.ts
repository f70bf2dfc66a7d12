// npx tsx bench/evidence.ts [folder [COUNT] | large | ocr [PAGES...]]. Build first. Memory is read from /proc, so it needs Linux.
import { randomBytes } from "node:crypto";
import { closeSync, mkdirSync, openSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import lexicon from "../src/lib/text/lexicon.json" with { type: "json" };
import { docx, mail, mailbox, paragraph, pdf, xlsx } from "../test/support/evidence-files.ts";
import { scannedPdf } from "../test/support/scans.ts";
import { BIN, percentile, scratchHome, timed } from "./harness.ts";
import { cpuMs, peakMb } from "./processes.ts";

const MB = 2 ** 20;
const WORDS = lexicon.map((entry) => entry.split(" ")[0]).sort(() => Math.random() - 0.5);

/** Word frequencies fall off as in real prose. */
const words = (count: number) =>
  Array.from({ length: count }, () => WORDS[Math.floor(WORDS.length ** Math.random()) - 1]).join(" ");
const lines = (count: number) => Array.from({ length: count }, () => `${words(12)}.`);
const page = () => lines(35).join("\n");
const row = (at: number) =>
  `<row><c t="inlineStr"><is><t>${words(4)}</t></is></c><c s="1"><v>${45_000 + at}</v></c><c s="2"><v>${at * 7.25}</v></c></row>`;

const MAKERS: [string, () => string | Uint8Array | Promise<Uint8Array>][] = [
  ["pdf", () => pdf([page(), page(), page()])],
  ["docx", () => docx(lines(70).map(paragraph).join(""))],
  ["xlsx", () => xlsx({ Ledger: Array.from({ length: 100 }, (_, at) => row(at)).join("") })],
  ["eml", () => mail(words(5), page(), { "note.txt": page() })],
  ["html", () => `<html><p>${lines(70).join("<p>")}`],
  ["csv", () => Array.from({ length: 100 }, (_, at) => `2024-03-01,${words(4)},${at}.50`).join("\n")],
  ["txt", () => lines(70).join("\n")],
];

const spread = (times: number[]) =>
  `p50 ${percentile(times, 0.5).toFixed(1)}, p95 ${percentile(times, 0.95).toFixed(1)}, max ${percentile(times, 1).toFixed(0)} ms`;

/** A new Spine with a case. */
async function start(folder: string) {
  const home = scratchHome();
  home.configure({ files: { allow: [folder] }, limits: { resultChars: 30_000_000 } });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [BIN, "mcp"],
    env: home.env,
    cwd: home.folder,
  });
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(transport);
  const call = async (name: string, args: object = {}) => {
    const result = (await client.callTool({ name, arguments: { ...args } })).structuredContent;
    if (result.error) throw new Error(result.error.message);
    return result;
  };
  const finished = async (name: string, args: object) => {
    let result = await call(name, args);
    while (result.status === "running")
      result = await setTimeout(250).then(() => call("workflow_status", { run: result.run }));
    if (result.run && result.status !== "completed") throw new Error(JSON.stringify(result));
    return result.run ? result.result : result;
  };
  const { id: case_id } = await call("case_create", { title: "Bench", case_type: "general" });
  await call("memory_persist", { content: "The hearing is in May." });

  const processorSeconds = () => cpuMs(home.hubPid()) / 1000;
  async function ingest(label: string, path: string) {
    const before = processorSeconds();
    const others: number[] = [];
    let busy = true;
    const meanwhile = (async () => {
      for (; busy; await setTimeout(20)) others.push(await timed(() => call("memory_recall", { query: "hearing" })));
    })();
    const statuses: Record<string, number> = {};
    const ms = await timed(async () => {
      const { items } = await finished("evidence_ingest", { case_id, path });
      for (const { text_status } of items) statuses[text_status] = (statuses[text_status] ?? 0) + 1;
    });
    busy = false;
    await meanwhile;
    const peak = peakMb(home.hubPid());
    console.log(`${label}: ${(ms / 1000).toFixed(1)} s, peak ${peak} MB, ${JSON.stringify(statuses)}`);
    console.log(`  ${(processorSeconds() - before).toFixed(1)} s of processor time. Other calls: ${spread(others)}`);
  }
  async function search() {
    const times: number[] = [];
    for (let count = 0; count < 200; count++) {
      times.push(await timed(() => call("evidence_search", { case_id, query: words(1 + (count % 4)) })));
    }
    console.log(`  search: ${spread(times)}`);
  }
  async function verify() {
    let ok: unknown;
    const ms = await timed(async () => ({ ok } = await finished("evidence_verify", { case_id })));
    console.log(`  verify: ${(ms / 1000).toFixed(1)} s, ok ${ok}`);
  }
  const close = () => client.close().then(() => rmSync(home.folder, { recursive: true }));
  return { ingest, search, verify, close };
}

async function mixedFolder(folder: string, count: number) {
  for (let at = 0; at < count; at++) {
    const [extension, make] = MAKERS[at % MAKERS.length];
    writeFileSync(join(folder, `${at}.${extension}`), await make());
  }
  const spine = await start(folder);
  await spine.ingest(`${count} mixed documents`, folder);
  await spine.search();
  await spine.verify();
  await spine.ingest("the same again", folder);
  await spine.close();
}

async function largeFiles(folder: string) {
  const [noise, prose] = [randomBytes(MB), lines(12_000).join("\n")];
  const files: [string, number, () => string | Uint8Array][] = [
    ["1 GB.bin", 1024, () => noise],
    ["1 GB.txt", 1024, () => prose],
    ["48 MB.txt", 48, () => prose],
    ["300 MB.mbox", 300, () => mailbox([mail(words(5), page(), { "photo.bin": randomBytes(MB / 4) })])],
  ];
  for (const [name, megabytes, piece] of files) {
    const path = join(folder, name);
    const file = openSync(path, "w");
    for (let size = 0; size < megabytes * MB; ) size += writeSync(file, Buffer.from(piece()));
    closeSync(file);
    const spine = await start(folder);
    await spine.ingest(name, path);
    await spine.close();
    rmSync(path);
  }
}

/** One PDF of scanned pages, each with 240 words. */
async function scans(folder: string, pages: number) {
  const path = join(folder, "scan.pdf");
  const letters = Array.from({ length: 5 }, () => lines(20).join("\n"));
  writeFileSync(path, await scannedPdf(Array.from({ length: pages }, (_, at) => letters[at % 5])));
  const spine = await start(folder);
  await spine.ingest(`${pages} scanned pages`, path);
  await spine.close();
}

const [only, ...counts] = process.argv.slice(2);
const folder = join(scratchHome().folder, "papers");
mkdirSync(folder);
if (only === "ocr") for (const pages of counts.length > 0 ? counts : [10, 100]) await scans(folder, Number(pages));
if (!only || only === "folder") await mixedFolder(folder, Number(counts[0] ?? 1000));
if (!only || only === "large") await largeFiles(folder);
