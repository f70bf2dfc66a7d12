// The prompt hook, through a running hub.
//   npx tsx bench/prompt-hook.ts speed [TURNS] [HOME]    A HOME is filled on the first run, and kept for the next.
//   npx tsx bench/prompt-hook.ts quality DATA_DIR [tuning]
// Every second store, and the unrelated prompts of prompt-hook/tuning.txt, are for tuning.
// The others are scored unless `tuning` is given.
import { execFileSync, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connectToHub } from "../src/cli/forwarder/find-hub.ts";
import { HubRegistry } from "../src/cli/forwarder/hub-registry.ts";
import { locateHome } from "../src/hosts/node/home.ts";
import { BIN, percentile, rawClient, scratchHome } from "./harness.ts";
import { readStores } from "./recall-quality.ts";

const [TUNING, SCORED] = ["tuning", "scored"].map((name) =>
  readFileSync(join(import.meta.dirname, `prompt-hook/${name}.txt`), "utf8")
    .trim()
    .split("\n"),
);

const [mode, argument, option] = process.argv.slice(2);
const home = scratchHome(mode === "speed" ? option : undefined);
const { env } = home;
// A hub is found only from the same user folder.
process.env.HOME = env.HOME;
home.configure({ conversations: { enabled: true } });

function project(name: string) {
  const folder = join(home.folder, "projects", name.replace(/\W/g, "-"));
  mkdirSync(folder, { recursive: true });
  execFileSync("git", ["init", "-q"], { cwd: folder });
  return folder;
}

/** Writes one chat as Claude Code does. */
function writeChat(cwd: string, turns: { role: string; content: string; at: string }[]) {
  const [sessionId, folder] = [randomUUID(), join(home.folder, ".claude/projects/bench")];
  const records = turns.map(({ role, content: text, at: timestamp }) => {
    const message = { role, content: [{ type: "text", text }] };
    return `${JSON.stringify({ type: role, uuid: randomUUID(), sessionId, cwd, timestamp, message })}\n`;
  });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${sessionId}.jsonl`), records.join(""));
}

function sync() {
  return JSON.parse(
    execFileSync(process.execPath, [BIN, "chats", "sync", "--json"], { env, stdio: "pipe" }).toString(),
  );
}

/** All turns are in one project, which is the worst case. Their words are those of the docs, and rare made-up ones. */
function fill(cwd: string, count: number) {
  const docs = ["clients", "sessions", "memory", "hub", "gateway", "secrets", "wrapping"];
  const words = docs.flatMap(
    (name) => readFileSync(join(import.meta.dirname, `../docs/reference/${name}.md`), "utf8").match(/[a-z]+/g) ?? [],
  );
  let seed = 1;
  const random = (below: number) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % below;
  };
  const phrase = (length: number) => {
    const start = random(words.length - length);
    return [...words.slice(start, start + length), `id${random(1 + random(200_000)).toString(36)}`].join(" ");
  };
  const asked: string[] = [];
  for (let written = 0; written < count; written += 200) {
    const turns = Array.from({ length: 200 }, (_, index) => ({
      role: index % 2 ? "assistant" : "user",
      content: index % 2 ? `${phrase(12)}. ${phrase(12)}. ${phrase(12)}.` : `${phrase(6)} ${phrase(6)}?`,
      at: new Date(Date.UTC(2025, 0, 1) + 20_000 * (written + index)).toISOString(),
    }));
    asked.push(turns[100].content);
    writeChat(cwd, turns);
  }
  const { turns } = sync();
  rmSync(join(home.folder, ".claude"), { recursive: true });
  const prompts = Array.from(
    { length: 125 },
    (_, index) =>
      [asked[random(asked.length)], TUNING[index % TUNING.length], `${phrase(20)}. ${phrase(20)}?`][index % 3],
  );
  return { turns, prompts };
}

async function speed(count: number) {
  const [cwd, filled] = [project("large"), join(home.folder, "filled.json")];
  if (!existsSync(filled)) writeFileSync(filled, JSON.stringify(fill(cwd, count)));
  const { turns, prompts } = JSON.parse(readFileSync(filled, "utf8"));
  const window = await rawClient([BIN, "mcp"], env);
  const time = (args: string[], input = "") => {
    const started = performance.now();
    const { stdout, stderr } = spawnSync(process.execPath, args, { env, input, encoding: "utf8" });
    if (stderr) throw new Error(stderr);
    return { ms: performance.now() - started, spoke: stdout !== "" };
  };
  const runs = prompts
    .map((prompt) => {
      const input = JSON.stringify({ session_id: randomUUID(), cwd, prompt });
      return { bare: time(["-e", ""]), hook: time([BIN, "hook", "UserPromptSubmit"], input) };
    })
    .slice(5);
  const briefing = time([BIN, "hook", "SessionStart"], JSON.stringify({ session_id: "new", cwd }));
  await window.close();
  const [bare, hook] = [runs.map((run) => run.bare.ms), runs.map((run) => run.hook.ms)];
  const row = (share: number) => {
    const [node, spine] = [percentile(bare, share), percentile(hook, share)];
    return {
      "bare Node, ms": Math.round(node),
      "hook, ms": Math.round(spine),
      ratio: Number((spine / node).toFixed(2)),
    };
  };
  console.log(
    `${turns} turns. It spoke on ${runs.filter((run) => run.hook.spoke).length} of ${runs.length} prompts. A briefing took ${Math.round(briefing.ms)} ms.`,
  );
  console.table({ p50: row(0.5), p95: row(0.95) });
}

const letters = (text: string) => text.replace(/&[lg]t;|\\[nt]|[^\p{L}\p{N}]/gu, "");

/** Whether a quotation in the hook's text comes from one of these texts. */
function quotesAny(output: string, texts: string[]) {
  const quoted = Array.from(output.matchAll(/: (".*")$/gm), ([, text]) => letters(JSON.parse(text))).filter(Boolean);
  return texts.some((text) => quoted.some((one) => letters(text).includes(one)));
}

async function quality(dataDir: string, part: number) {
  const files = { notes: "notes-dev.jsonl", locomo: "locomo.dev.jsonl", longmemeval: "longmemeval.dev.jsonl.gz" };
  const inPart = (_item: unknown, index: number) => index % 2 === part;
  const sets = Object.entries(files).map(([name, file]) => {
    const stores = readStores(join(dataDir, "recall", file)).filter(inPart);
    return { name, stores: stores.map((store) => ({ ...store, cwd: project(store.store) })) };
  });
  for (const { name, stores } of sets) {
    for (const { cwd, memories } of stores) {
      const input = JSON.stringify({ items: memories.map(({ content, at }) => ({ content, at })) });
      if (name === "notes")
        execFileSync(process.execPath, [BIN, "call", "memory_persist", "--args", input], { env, cwd });
      const person = name === "locomo" ? memories[0].author : "user";
      const turns = memories.map((one) => ({ ...one, role: one.author === person ? "user" : "assistant" }));
      for (const thread of name === "notes" ? [] : new Set(turns.map((turn) => turn.thread)))
        writeChat(
          cwd,
          turns.filter((turn) => turn.thread === thread),
        );
    }
  }
  sync();
  const window = await rawClient([BIN, "mcp"], env);
  const hub = await connectToHub(new HubRegistry(locateHome(env)).newest(), "hook");
  const ask = (cwd: string, prompt: string) =>
    hub.rpc.ask("hook", { env, cwd, chat: randomUUID(), args: { event: "UserPromptSubmit", prompt } });
  const share = (list: boolean[]) =>
    `${((100 * list.filter(Boolean).length) / (list.length || 1)).toFixed(1)}% of ${list.length}`;
  const rows = {};
  for (const { name, stores } of sets) {
    const [right, unrelated, unanswered] = [[], [], []];
    for (const { cwd, memories, questions } of stores) {
      for (const { query, evidence } of questions) {
        const output = await ask(cwd, query);
        const answers = memories.filter(({ id }) => evidence.includes(id)).map(({ content }) => content);
        if (answers.length > 0) right.push(quotesAny(output, answers));
        else unanswered.push(output !== "");
      }
      for (const prompt of [TUNING, SCORED][part]) unrelated.push((await ask(cwd, prompt)) !== "");
    }
    rows[name] = {
      "right item": share(right),
      "speaks, unrelated": share(unrelated),
      "speaks, on topic but unanswered": share(unanswered),
    };
  }
  hub.rpc.close();
  await window.close();
  console.table(rows);
}

if (mode === "quality") await quality(argument, option === "tuning" ? 0 : 1);
else await speed(Number(argument ?? 50_000));
