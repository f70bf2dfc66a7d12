// Times casework through `spine mcp`: `npx tsx bench/cases.ts identities|timeline|kinds|export [COUNT]`, after a build.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { xlsx, zip } from "../test/support/evidence-files.ts";
import { BIN, inFlight, percentile, rawClient, scratchHome, timed } from "./harness.ts";
import { cpuMs, peakMb } from "./processes.ts";

const { folder, env, configure, hubPid, stopHub } = scratchHome();
const files = join(scratchHome().folder, "files");
mkdirSync(files);
configure({ files: { allow: [files] }, limits: { resultChars: 1_000_000 } });
let client = await rawClient([BIN, "mcp"], env);
const case_id = "bench";

async function call(name: string, args: object) {
  let { structuredContent: data } = await client.call(name, args);
  while (data.run && data.status === "running") {
    await setTimeout(200);
    data = (await client.call("workflow_status", { run: data.run })).structuredContent;
  }
  if (data.error) throw new Error(JSON.stringify(data.error));
  return data.run ? data.result : data;
}

async function median(label: string, runs: number, work: (index: number) => Promise<unknown>) {
  const times: number[] = [];
  while (times.length < runs) times.push(await timed(() => work(times.length)));
  console.log(`${label}: ${percentile(times, 0.5).toFixed(1)} ms, slowest ${percentile(times, 1).toFixed(1)} ms`);
}

/** Also says how long another call had to wait meanwhile. */
async function once(label: string, work: () => Promise<unknown>) {
  const waits: number[] = [];
  let ms: number | undefined;
  const before = cpuMs(hubPid());
  const done = timed(work).then((took) => (ms = took));
  for (; ms === undefined; await setTimeout(20)) waits.push(await timed(() => client.request("ping")));
  console.log(
    `${label}: ${((await done) / 1000).toFixed(1)} s (${((cpuMs(hubPid()) - before) / 1000).toFixed(1)} s of processor time); a ping waited ${percentile(waits, 1).toFixed(0)} ms at most`,
  );
}

async function identities(count = 100_000) {
  const word = (n: number) =>
    `${[...n.toString(26)]
      .map((digit) => String.fromCharCode(97 + Number.parseInt(digit, 26)))
      .reverse()
      .join("")}an`;
  // A tenth of them share one surname.
  const name = (n: number) => `${word((n * 7919) % 5003)} ${n % 10 ? word(n % 20_011) : "Common"}`;
  const mint = (name: string) => call("identity_mint", { entity_type: "person", metadata: { name } });
  await inFlight(32, count, (n) => mint(name(n)));
  await median(`identity_mint among ${count}`, 500, (n) => mint(name(n * 13)));
  await median("with an initial and the common surname", 100, (n) => mint(`${word(n)[0]}. Common`));
}

async function restart() {
  await client.close();
  stopHub();
  client = await rawClient([BIN, "mcp"], env);
}

async function ingest() {
  await call("case_create", { case_id, title: "Bench", case_type: "general" });
  await call("evidence_ingest", { case_id, path: files });
  await restart();
}

const lease = readFileSync(join(import.meta.dirname, "../examples/sample-case/lease.txt"), "utf8");
/** Each dated sentence names its own flat, since the same words would be one event. */
const ofFlat = (flat: number) =>
  lease.replaceAll("2023", String(1990 + (flat % 33))).replace(/ (?=(?:on|by) [A-Z])/g, ` for flat ${flat} `);

async function timeline(count = 1000) {
  for (let n = 0; n < count; n++)
    writeFileSync(join(files, `${n}.txt`), [0, 1, 2].map((copy) => ofFlat(n * 3 + copy)).join(""));
  await ingest();
  await once(`first case_timeline of ${count} documents`, () => call("case_timeline", { case_id }));
  const { totals } = await call("case_timeline", { case_id });
  await median(`later ones, of ${totals.events} events`, 20, () => call("case_timeline", { case_id }));
  await median("the last page", 5, () => call("case_timeline", { case_id, offset: totals.events - 100 }));
  await once("case_export", () => call("case_export", { case_id }));
}

const SAID = ["ok", "The plumber will come tomorrow", "Still leaking. Nobody came", "I paid 950 on 3 May", "Thanks"];

function chatLine(n: number) {
  const [, year, month, day, time] = /(\d+)-(\d+)-(\d+)T(.{5})/.exec(new Date(1.6e12 + n * 3e6).toISOString());
  return `${day}/${month}/${year}, ${time} - ${n % 2 ? "Dana" : "Victor"}: ${SAID[n % SAID.length]}\n`;
}

const textCell = (text: string) => `<c t="inlineStr"><is><t>${text}</t></is></c>`;
const paymentRow = (n: number) =>
  `<row><c s="1"><v>${43_000 + (n >> 3)}</v></c>${textCell(`Shop ${n % 997}`)}<c s="2"><v>${-(n % 900) - 0.25}</v></c></row>`;

/** Files as people have them, at `scale` times a usual size. Each meets a hub that has just started. */
async function kinds(scale = 1) {
  const times = <T>(count: number, make: (n: number) => T) => Array.from({ length: count * scale }, (_, n) => make(n));
  const headings = `<row>${["Date", "Description", "Amount"].map(textCell).join("")}</row>`;
  const made = {
    [`${100 * scale} documents.zip`]: zip(Object.fromEntries(times(100, (n) => [`${n}.txt`, ofFlat(n)]))),
    [`${3000 * scale} messages.txt`]: times(3000, chatLine).join(""),
    [`${2000 * scale} payments.xlsx`]: xlsx({ Account: headings + times(2000, paymentRow).join("") }),
  };
  for (const [name, content] of Object.entries(made)) {
    const path = join(files, name);
    writeFileSync(path, content);
    await restart();
    const { id: case_id } = await call("case_create", { title: name, case_type: "general" });
    await once(`evidence_ingest of ${name}`, () => call("evidence_ingest", { case_id, path }));
    await once("  its first case_timeline", () => call("case_timeline", { case_id }));
  }
}

async function large(gigabytes = 4) {
  for (let n = 0; n < gigabytes; n++) {
    writeFileSync(join(files, `${n}.bin`), Buffer.of(0, n));
    truncateSync(join(files, `${n}.bin`), 2 ** 30);
  }
  await ingest();
  let path = "";
  await once(`case_export of ${gigabytes} GB`, async () => ({ path } = await call("case_export", { case_id })));
  console.log(`Peak memory: ${peakMb(hubPid())} MB`);
  rmSync(join(folder, "blobs"), { recursive: true });
  execFileSync("unzip", ["-q", path, "-d", files]);
  execFileSync("sha256sum", ["-c", "SHA256SUMS"], { cwd: files, stdio: "inherit" });
}

const [part = "timeline", count] = process.argv.slice(2);
await { identities, timeline, kinds, export: large }[part](count && Number(count));
await client.close();
