// Recall and write times through MCP as one scope grows.
// Usage: npx tsx bench/recall-scale.ts [--home DIR] [sizes, default 10000 100000]
// With --home the memories stay in DIR, and a later run adds only those that are missing.
import { statSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { OWNER } from "../src/core/caller.ts";
import { SqliteDatabase } from "../src/hosts/node/sqlite/sqlite.ts";
import { GLOBAL, openScope } from "../src/modules/memory/memories/scopes.ts";
import { MemoryWriter } from "../src/modules/memory/memories/store.ts";
import { percentile, timed } from "./harness.ts";
import { seeded } from "./health-noise.ts";
import { procFile } from "./processes.ts";
import { type Recalled, startSpine } from "./recall-client.ts";
import { FUNCTION_WORDS, zipfWords } from "./words.ts";

const SAMPLES = 300;
const FILLED_AT_ONCE = 20_000;
const BULK = 5000;
const DECISION_IN = 50;
const START = Date.parse("2020-01-01");
const { values, positionals } = parseArgs({ options: { home: { type: "string" } }, allowPositionals: true });
const random = seeded(1);

/** 10 to 50 words by Zipf's law. The commonest word that is no stop word is in about one memory in ten. */
const sentence = (from = random): string => zipfWords(10 + Math.floor(40 * from()), from);

/** Turns in threads of 20, a minute apart. Each depends on its index alone, so a later run knows what is stored. */
function memory(index: number) {
  const kind = index % DECISION_IN === 0 ? ("decision" as const) : ("note" as const);
  const content = sentence(seeded(index + 2));
  const author = index % 2 ? "Ada" : "Ben";
  return { content, kind, at: START + index * 60_000, thread: `t${Math.floor(index / 20)}`, author };
}

const spine = await startSpine(values.home);
const file = join(spine.home, "spine.db");
const recall = (args: object) => spine.call<Recalled>("memory_recall", args);
const smallScope = Array.from({ length: 100 }, (_, index) => memory(index));
await spine.persist(smallScope, "small");
const notes = Array.from({ length: 100 }, () => ({ content: sentence() }));

/** Writes through the store's own code, in far longer transactions than Spine allows itself. Returns how many there are. */
async function fill(size: number): Promise<number> {
  const db = new SqliteDatabase(file);
  db.script("PRAGMA cache_size = -262144");
  const scope = db.transaction(() => openScope(db, OWNER, GLOBAL, undefined));
  const sql = "SELECT count(*) AS stored FROM memories WHERE scope = ? AND thread NOT NULL AND replaced_by IS NULL";
  let stored = db.get<{ stored: number }>(sql, scope)?.stored ?? 0;
  while (stored < size) {
    const end = Math.min(size, stored + FILLED_AT_ONCE);
    MemoryWriter.commit(db, (changes) => {
      while (stored < end) changes.insert(memory(stored++), { user: OWNER, scope, now: Date.now() });
    });
    // Lets the running Spine finish any job that was waiting for the lock.
    await recall({ query: "", scope: "small" });
  }
  db.scrub();
  db.close();
  return stored;
}

/** Unlike the time that passes, this is much the same on a busy machine. Only Linux tells it. */
const processorMs = (): number => Number.parseInt(procFile(spine.hubPid() ?? 0, "schedstat"), 10) / 1e6;

async function times(work: (index: number) => Promise<unknown>, count = SAMPLES / 3): Promise<string> {
  const [passed, worked]: number[][] = [[], []];
  while (passed.length < count) {
    const before = processorMs();
    passed.push(await timed(() => work(passed.length)));
    worked.push(processorMs() - before);
  }
  const shown = (ms: number[]) => [0.5, 0.95].map((share) => percentile(ms, share).toFixed(1)).join(" / ");
  return `${shown(passed)} (${shown(worked)})`;
}

const anyOf = <Item>(items: Item[]) => items[Math.floor(random() * items.length)] as Item;

function queryFor({ content }: { content: string }): string {
  const words = content.split(" ").filter((word) => !FUNCTION_WORDS.includes(word));
  return Array.from({ length: 3 + Math.floor(4 * random()) }, () => anyOf(words)).join(" ");
}

const report: Record<string, Record<string, string | number>> = {};
for (const size of positionals.length > 0 ? positionals.map(Number) : [10_000, 100_000]) {
  const stored = await fill(size - BULK);
  if (stored > size) throw new Error(`The home already has ${stored} memories.`);
  const last = Array.from({ length: size - stored }, (_, index) => memory(stored + index));
  const bulkMs = await timed(() => spine.persist(last));
  await spine.persist(notes);
  const anyDecision = () => memory(DECISION_IN * Math.floor((random() * size) / DECISION_IN));
  const query = () => queryFor(anyDecision());
  let found = 0;
  const written: string[] = [];
  const figures = {
    "bulk writes a second": last.length > 0 ? Math.round((1000 * last.length) / bulkMs) : "",
    recall: await times(async () => {
      const target = anyDecision();
      const { memories } = await recall({ query: queryFor(target) });
      found += Number(memories.some(({ content }) => content === target.content));
    }, SAMPLES),
    "  the memory sought is in the top 10, %": Math.round((100 * found) / SAMPLES),
    "  of one kind": await times(() => recall({ query: query(), kind: "decision" })),
    "  of the commonest kind": await times(() => recall({ query: query(), kind: "note" })),
    "  since the start": await times(() => recall({ query: query(), since: "2020" })),
    "  in the latest tenth": await times(() => recall({ query: query(), since: START + 0.9 * size * 60_000 })),
    "  with a date in the query": await times(() => recall({ query: `${query()} in 2020` })),
    "  with eight words in `also`": await times(() => recall({ query: query(), also: sentence().split(" ", 8) })),
    "  with a misspelt word": await times(() => recall({ query: query().replace(/(?<=^\w\w)/, "ye") })),
    "  with words of the glossary": await times(() => recall({ query: `which database or email provider ${query()}` })),
    "  with a whole prompt": await times(() => recall({ query: sentence() })),
    "  with no answer": await times(() => recall({ query: `which wine goes with ${query().split(" ", 1)}` })),
    "  of a note, which may have a correction": await times(() => recall({ query: queryFor(anyOf(notes)) })),
    "  in a scope of 100": await times(() => recall({ query: queryFor(anyOf(smallScope)), scope: "small" })),
    write: await times(async () => {
      written.push((await spine.call<{ id: string }>("memory_persist", { content: sentence() })).id);
    }),
    forget: await times((index) => spine.call("memory_forget", { id: written[index] })),
    "database MB": Math.round(statSync(file).size / 1e6),
    "machine load": loadavg()[0]?.toFixed(1) ?? "",
  };
  for (const [measure, value] of Object.entries(figures)) report[measure] = { ...report[measure], [size]: value };
}
await spine.close();
console.log("Milliseconds, p50 / p95, with the hub's processor time in brackets.");
console.table(report);
