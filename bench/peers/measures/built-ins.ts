import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openHub } from "../../../src/hosts/node/local-hub.ts";
import { seededRandom } from "../../../src/modules/patterns/learning/arrays.ts";
import { BIN, inFlight, percentile, rawClient, timed } from "../../harness.ts";
import { claudeCodeChat } from "../../transcripts.ts";
import { poster } from "../clients.ts";
import { benchHome, start } from "../products.ts";
import { shown, verdict } from "../table.ts";
import { builtInCalls, LEFT_OUT, SCALE } from "./built-in-calls.ts";
import { sentence } from "./memory.ts";

const TARGET_MS = 50;
// Of 40 samples, the p95 is the second slowest. A command is a whole process, so there is time only for a median.
const SAMPLES = { MCP: 40, REST: 40, CLI: 3 };
const TOOLS_TO_A_START = 10;
const WORK = [
  ...["e__echo", "e__look_up", "spare__echo", "spare__look_up"].map((name) => [name, (text) => ({ text })]),
  ...["services_status", "case_list", "workflow_status", "registry_discover"].map((name) => [name, () => ({})]),
];

/**
 * Every built-in, on a home with 50,000 memories, 500 chats, 200 users, a case of 200 documents and 2,000 payments, and
 * 100,000 calls: half in one session, and half in a thousand.
 */
export async function builtIns() {
  const home = benchHome(["e", "asks", "spare"], {
    policy: { "asks__*": "ask" },
    conversations: { enabled: true, network: true },
  });
  const chats = join(home.env.HOME, ".claude/projects/none");
  mkdirSync(chats, { recursive: true });
  for (let n = 0; n < 500 * SCALE; n++)
    writeFileSync(join(chats, `${n}.jsonl`), claudeCodeChat(`chat-${n}`, home.env.HOME, 200_000).text);
  const { hub, close } = openHub({ env: home.env });
  const tools = hub.toolRegistry.builtIns().filter(({ name }) => !LEFT_OUT.test(name));
  await close();

  const mcp = await rawClient([BIN, "mcp"], home.env);
  await mcp.call("conversation_sync");
  await inFlight(32, 50_000 * SCALE, (index) =>
    mcp.call(index % 3 ? "e__echo" : "e__look_up", { text: `call ${index}` }),
  );
  for (let from = 0; from < 50_000 * SCALE; from += 10_000)
    await mcp.call("memory_persist", {
      items: Array.from({ length: 10_000 }, (_, n) => ({ content: sentence(from + n) })),
    });
  const { handle } = (await mcp.call("e__echo", { text: "some words ".repeat(20_000) })).structuredContent;

  const cli = (...args: string[]) =>
    new Promise<string>((resolve) =>
      execFile(
        process.execPath,
        [BIN, ...args],
        { env: home.env, cwd: home.folder, maxBuffer: 2 ** 26 },
        (_error, out) => resolve(out),
      ),
    );
  const server = await start("spine", home);
  const post = poster(server.url, (await cli("token", "create", "admin", "--scope", "admin")).trim());
  const interfaces = {
    MCP: async (name: string, args = {}) => (await mcp.call(name, args)).structuredContent,
    REST: async (name: string, args = {}) => JSON.parse((await post(`/api/tools/${name}`, args)).text),
    CLI: async (name: string, args = {}) =>
      JSON.parse(await cli("call", name, "--json", "--args", JSON.stringify(args))),
  };
  const random = seededRandom();
  await inFlight(32, 1000 * SCALE, async (session) => {
    // As in real work, one tool often follows another.
    for (let n = 0, step = 0; n < 50; n++) {
      step = random() < 0.6 ? step + 1 : Math.floor(random() * WORK.length);
      const [name, args] = WORK[step % WORK.length];
      await post(`/api/tools/${name}`, args(`call ${n} of ${session}`), { "spine-session": `s${session}` });
    }
  });
  const makers = { ...(await builtInCalls(interfaces.REST)), result_read: () => ({ handle, find: "words" }) };

  const times = { MCP: new Map(), REST: new Map(), CLI: new Map() };
  async function sample(via: string, { name, examples }) {
    const args = (await makers[name]?.()) ?? examples[0];
    let result: unknown;
    const ms = await timed(async () => (result = await interfaces[via](name, args)));
    // Two tools always ask first, so what is timed of them is the asking.
    if (result.error && result.error.type !== "approval_required") throw new Error(`${name}: ${result.error.message}`);
    times[via].set(name, [...(times[via].get(name) ?? []), ms]);
  }
  for (const tool of tools)
    for (const via of tool.admin ? ["REST"] : ["MCP", "REST"])
      for (let n = 0; n < SAMPLES[via]; n++) await sample(via, tool);
  // In rounds, so that the tools and the start that is taken from them meet the same home and the same machine.
  const starts = [];
  for (let n = 0; n < SAMPLES.CLI; n++) {
    for (const [index, tool] of tools.entries()) {
      await sample("CLI", tool);
      if (index % TOOLS_TO_A_START === 0) starts.push(await timed(() => interfaces.CLI("login_list")));
    }
  }
  await Promise.all([mcp.close(), server.stop()]);

  const startMs = percentile(starts, 0.5);
  return Object.entries(times).map(([via, all]) => {
    const own = [...all]
      .map(([name, ms]) => [name, via === "CLI" ? percentile(ms, 0.5) - startMs : percentile(ms, 0.95)])
      .sort((a, b) => b[1] - a[1]);
    const over = own.filter(([, ms]) => ms >= TARGET_MS);
    if (over.length > 0) console.log(via, over.map(([name, ms]) => `${name} ${shown(ms)}`).join(", "));
    const named = own.slice(0, 3).map(([name, ms]) => `\`${name}\` ${shown(ms)} ms`);
    return [
      `${own.length} built-ins through ${via}, ${via === "CLI" ? `p50 less a start of ${shown(startMs)} ms` : "p95"}`,
      `${own.length - over.length} under ${TARGET_MS} ms; slowest: ${named.join(", ")}`,
      "",
      "",
      `all under ${TARGET_MS} ms`,
      verdict(over.length === 0),
    ];
  });
}
