// Tool search on public data, through `spine mcp`. Usage: npm run build && npx tsx bench/tool-search.ts DATA_DIR
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { exposedName } from "../src/modules/gateway/relay/names.ts";
import { schemaProblems } from "../test/support/schema-rules.ts";
import { BIN, percentile, rawClient, scratchHome, timed } from "./harness.ts";
import { cpuMs } from "./processes.ts";
import { sampleOf } from "./tool-search-arguments.ts";

const SERVER = join(import.meta.dirname, "../test/fixtures/plain-server.mjs");

const readLines = (file: string) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const nameOf = ({ server, name }) => exposedName(server, name);

/** A home with one real process for each of the set's servers, which lists its tools and answers "SERVER TOOL". */
function homeFor(dataDir: string, set: string, changed = (tools) => tools) {
  const tools = changed(readLines(join(dataDir, "toolsearch", `${set}.tools.jsonl`)));
  const home = scratchHome();
  const entries = [...new Set(tools.map(({ server }) => server))].map((name, index) => {
    const file = join(home.folder, `server-${index}.json`);
    const own = tools.filter(({ server }) => server === name).map(({ server: _server, ...tool }) => tool);
    writeFileSync(file, JSON.stringify({ tools: own }));
    return [name, { command: process.execPath, args: [SERVER, file, name] }];
  });

  /** Each use is a new Spine, so that a search of one phase is never paired with a call of the next. */
  async function withSpine(work, list?: string[]) {
    home.configure({ mcpServers: Object.fromEntries(entries), list });
    const client = await rawClient([BIN, "mcp"], home.env);
    try {
      let unavailable = [];
      const firstMs = await timed(async () => {
        for (let tries = 0; tries === 0 || (unavailable && tries < 10); tries++)
          ({ unavailable } = (await client.call("tool_search", { query: "ready" })).structuredContent);
      });
      if (unavailable) throw new Error(JSON.stringify(unavailable));
      return await work(client, firstMs);
    } finally {
      await client.close();
    }
  }
  return { tools, withSpine, home };
}

async function search(client, query: string): Promise<string[]> {
  return (await client.call("tool_search", { query })).structuredContent.tools.map(({ name }) => name);
}

/** The place of the first relevant tool for each query, or -1. */
async function placesOf(client, queries, times: number[] = []) {
  const places = new Map();
  for (const one of queries) {
    const find = async () =>
      places.set(
        one,
        (await search(client, one.query)).findIndex((name) => one.relevant.map(nameOf).includes(name)),
      );
    times.push(await timed(find));
  }
  return places;
}

function hits(queries, places) {
  const within = (top: number) =>
    ((100 * queries.filter((one) => places.get(one) >= 0 && places.get(one) < top).length) / queries.length).toFixed(1);
  return `${within(1)} / ${within(5)}`;
}

async function rankingQuality(dataDir: string, set: string, { tools, withSpine }) {
  const queries = readLines(join(dataDir, "toolsearch", `${set}.dev.jsonl`));
  // The queries of one task say much the same, so they stay in one half.
  const tasks = [...new Set(queries.map(({ task, query }) => task ?? query))];
  const [teaching, heldOut] = [0, 1].map((half) =>
    queries.filter(({ task, query }) => tasks.indexOf(task ?? query) % 2 === half),
  );
  const times: number[] = [];
  const before = await withSpine((client) => placesOf(client, queries, times));
  const firstMs = await withSpine(async (client, ms) => {
    for (const { query, relevant } of teaching) {
      const used = tools.find((tool) => nameOf(tool) === nameOf(relevant[0]));
      await search(client, query);
      await client.call(nameOf(used), sampleOf(used.inputSchema, false));
    }
    return ms;
  });
  const after = await withSpine((client) => placesOf(client, heldOut));
  return {
    "hit@1 / hit@5": hits(queries, before),
    "held-out half, untaught": hits(heldOut, before),
    "held-out half, taught": hits(heldOut, after),
    "first search in a process, ms": Math.round(firstMs),
    "later searches p50 / p95, ms": [0.5, 0.95].map((share) => percentile(times, share).toFixed(1)).join(" / "),
  };
}

/** Each tool is looked for by its name and description, and called with its required arguments, then with all. */
async function reach({ tools, withSpine }) {
  const listing = (list?: string[]) => withSpine((client) => client.request("tools/list"), list);
  const size = (result) => `${result.tools.length} tools, ${Buffer.byteLength(JSON.stringify(result))} bytes`;
  const failures = { found: [], called: [], "listed with a portable schema": [] };
  for (const { name, inputSchema } of (await listing(["*"])).tools) {
    if (schemaProblems(inputSchema).length > 0) failures["listed with a portable schema"].push(name);
  }
  await withSpine(async (client) => {
    for (const tool of tools) {
      const found = await search(client, `${tool.name.replace(/[_-]/g, " ")} ${tool.description?.slice(0, 100) ?? ""}`);
      if (!found.includes(nameOf(tool))) failures.found.push(nameOf(tool));
    }
    for (const tool of tools) {
      const call = (all: boolean) =>
        client.call("tool_call", { name: nameOf(tool), arguments: sampleOf(tool.inputSchema, all) });
      const texts = [await call(false), await call(true)].map(({ content }) => content[0].text);
      const wrong = texts.find((text) => text !== `${tool.server} ${tool.name}`);
      if (wrong) failures.called.push(`${nameOf(tool)}: ${wrong}`);
    }
  });
  for (const [what, names] of Object.entries(failures)) for (const name of names) console.error(`Not ${what}: ${name}`);
  return {
    "default list": size(await listing()),
    "search, call and read": size(await listing(["tool_search", "tool_call", "tool_read"])),
    ...Object.fromEntries(
      Object.entries(failures).map(([what, { length }]) => [what, `${tools.length - length} of ${tools.length}`]),
    ),
  };
}

const MANY = { tools: 5000, servers: 10 };

/** The hub's processor time for its first search, with the set's tools repeated under other names and descriptions. */
async function firstAmongMany(dataDir: string) {
  const { withSpine, home } = homeFor(dataDir, "livemcp", (tools) =>
    Array.from({ length: MANY.tools }, (_, index) => {
      const tool = tools[index % tools.length];
      const description = `${tool.description} ${index}`;
      return { ...tool, name: `${tool.name}_${index}`, description, server: `server${index % MANY.servers}` };
    }),
  );
  // The first run stores the servers' lists.
  await withSpine(async () => undefined);
  home.stopHub();
  const client = await rawClient([BIN, "mcp"], home.env);
  await client.call("memory_recall", { query: "ready" });
  const before = cpuMs(home.hubPid());
  await search(client, "open a web page");
  const ms = cpuMs(home.hubPid()) - before;
  await client.close();
  return { "first search among 5,000 tools, processor ms": Math.round(ms) };
}

/** Rows for `console.table`. */
export async function toolSearchQuality(dataDir: string) {
  const rows = [];
  for (const set of ["livemcp", "metatool"]) {
    const figures = {
      ...(await rankingQuality(dataDir, set, homeFor(dataDir, set))),
      ...(set === "livemcp" && { ...(await reach(homeFor(dataDir, set))), ...(await firstAmongMany(dataDir)) }),
    };
    rows.push(...Object.entries(figures).map(([measure, value]) => ({ set, measure, value })));
  }
  return rows;
}

if (process.argv[1] === import.meta.filename) {
  const [dataDir] = process.argv.slice(2);
  if (!dataDir) throw new Error("Name the data folder, which holds toolsearch/.");
  console.table(await toolSearchQuality(dataDir));
}
