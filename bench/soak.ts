// Four Spines on one home under mixed calls, with random kills of servers and of Spine. Linux only.
// npx tsx bench/soak.ts [MINUTES]
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { BIN, percentile, rawClient, residentMb, scratchHome } from "./harness.ts";

const MINUTES = Number(process.argv[2] ?? 20);
const LEDGER = join(import.meta.dirname, "../test/fixtures/ledger-server.mjs");
const PAUSE_MS = 60;

const home = scratchHome();
home.configure({ mcpServers: { ledger: { command: process.execPath, args: [LEDGER, home.folder, "ledger"] } } });
const open = () => rawClient([BIN, "mcp"], home.env);
const pick = <T>(items: T[]) => items[Math.floor(Math.random() * items.length)];
const readOrNothing = (path: string) => {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
};
/** The processes that were started for this home, whoever their parent is now. */
const processes = () =>
  readdirSync("/proc").filter(
    (pid) => /^\d+$/.test(pid) && readOrNothing(`/proc/${pid}/environ`).includes(home.folder),
  );

const spines = await Promise.all([open(), open(), open(), open()]);
const { id: case_id } = (await spines[0].call("case_create", { title: "Soak", case_type: "general" }))
  .structuredContent;
const acknowledged = { memories: [], entries: [], evidence: [], writes: [], runs: [] };
const counts = { calls: 0, spineKills: 0, serverKills: 0, errors: {} };

const write = (tag: string) => ({ tool: "ledger__write", args: { tag } });
/** Each gives a call, and where to note its reply. */
const WORK = [
  (tag) => ["memory_persist", { content: `Note ${tag} about the boiler` }, ({ id }) => acknowledged.memories.push(id)],
  (tag) => ["chronicle_log", { event_type: "soak.note", entity_id: tag }, () => acknowledged.entries.push(tag)],
  (tag) => [
    "evidence_ingest",
    { case_id, filename: `${tag}.txt`, content: btoa(`Letter ${tag}`) },
    ({ items }) => acknowledged.evidence.push(items[0].id),
  ],
  (tag) => ["ledger__write", { tag }, () => acknowledged.writes.push(tag)],
  (tag) => [
    "workflow_run",
    { steps: [write(`${tag}a`), write(`${tag}b`)] },
    ({ status }) => status === "completed" && acknowledged.runs.push(tag),
  ],
  () => ["ledger__text", { text: "some words ", times: pick([1, 1, 1, 5000]) }],
  () => ["memory_recall", { query: "boiler note" }],
  () => ["evidence_search", { case_id, query: "letter" }],
  () => ["context_get", {}],
  () => ["tool_search", { query: "find a customer" }],
];

const deadline = Date.now() + MINUTES * 60_000;
async function work(slot: number) {
  while (Date.now() < deadline) {
    const [name, args, note] = pick(WORK)(`t${counts.calls++}x`);
    const result = await spines[slot].call(name, args);
    if (!result.isError) note?.(result.structuredContent);
    else {
      const kind = `${name}: ${result.structuredContent?.error.type ?? "Spine was killed"}`;
      counts.errors[kind] = (counts.errors[kind] ?? 0) + 1;
    }
    await delay(PAUSE_MS);
  }
}

/** The first Spine is spared, so that its memory and handles can be followed from start to end. */
async function kill() {
  while (Date.now() < deadline) {
    await delay(2000 + 4000 * Math.random());
    if (Math.random() < 0.3) {
      const slot = pick([1, 2, 3]);
      process.kill(spines[slot].pid, "SIGKILL");
      counts.spineKills++;
      spines[slot] = await open();
      continue;
    }
    const server = pick(processes().filter((pid) => readOrNothing(`/proc/${pid}/cmdline`).includes(LEDGER)));
    if (server && process.kill(Number(server), "SIGKILL")) counts.serverKills++;
  }
}

const samples = [];
async function watch() {
  const { pid } = spines[0];
  while (Date.now() < deadline) {
    samples.push({ mb: residentMb(pid), handles: readdirSync(`/proc/${pid}/fd`).length });
    await delay(2000);
  }
}

await Promise.all([kill(), watch(), ...[0, 0, 1, 1, 2, 2, 3, 3].map(work)]);
await Promise.all(spines.map((spine) => spine.close()));

const reader = await open();
const read = async (name: string, args: object) => (await reader.call(name, args)).structuredContent;
const lost = async (ids: string[], isThere: (id: string) => Promise<unknown> | unknown) => {
  let missing = 0;
  for (const id of ids) if (!(await isThere(id))) missing++;
  return { acknowledged: ids.length, lost: missing };
};
const ledger = readFileSync(join(home.folder, "ledger"), "utf8").split("\n");
const ran = new Set(ledger);
const losses = {
  memories: await lost(acknowledged.memories, async (id) => (await read("memory_get", { id })).content),
  entries: await lost(
    acknowledged.entries,
    async (entity_id) => (await read("chronicle_query", { entity_id })).entries?.length === 1,
  ),
  evidence: await lost(acknowledged.evidence, async (id) => (await read("evidence_read", { id })).text),
  writes: await lost(acknowledged.writes, (tag) => ran.has(tag)),
  runs: await lost(acknowledged.runs, (tag) => ran.has(`${tag}a`) && ran.has(`${tag}b`)),
};
const verified = (await read("chronicle_verify", {})).ok && (await read("evidence_verify", { case_id })).ok;
await reader.close();
await delay(5000);

const fifths = [0, 1, 2, 3, 4].map((n) => samples.slice((n * samples.length) / 5, ((n + 1) * samples.length) / 5));
const medians = (field: string) =>
  fifths.map((part) =>
    Math.round(
      percentile(
        part.map((one) => one[field]),
        0.5,
      ),
    ),
  );
const outcome = { verified, ranTwice: ledger.length - ran.size, processesLeft: processes().length };
console.table(losses);
console.log({ ...counts, ...outcome, "MB, by fifths": medians("mb"), "handles, by fifths": medians("handles") });
const sound = verified && outcome.ranTwice === 0 && outcome.processesLeft === 0;
process.exit(sound && Object.values(losses).every((one) => one.lost === 0) ? 0 : 1);
