// What a sandbox adds to a server's start, memory and calls, on Linux. The argument is the number of entries in the
// user's home, each of which costs a mount.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { BIN, percentile, rawClient, scratchHome, timed } from "./harness.ts";
import { procFile, pssMb, sum } from "./processes.ts";

const [ROUNDS, CALLS] = [9, 300];
const entries = Number(process.argv[2] ?? 60);

const home = scratchHome();
const user = mkdtempSync(join(tmpdir(), "spine-bench-user-"));
process.on("exit", () => rmSync(user, { recursive: true }));
for (let index = 0; index < entries; index++) mkdirSync(join(user, `folder-${index}`));
const env = Object.assign(home.env, { HOME: user, SPINE_PROJECT: join(user, "folder-0") });
const echo = { command: process.execPath, args: [join(import.meta.dirname, "echo-server.mjs")] };
home.configure({ mcpServers: { bare: echo, confined: { ...echo, sandbox: true } } });

function descendantsOf(pid: number): number[] {
  const children = procFile(pid, `task/${pid}/children`).split(" ").filter(Boolean).map(Number);
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

async function measure(name: string) {
  const client = await rawClient([BIN, "mcp"], env);
  const call = async () => {
    const result = await client.call(`${name}__echo`, { text: "hello" });
    if (result.isError) throw new Error(JSON.stringify(result));
  };
  const start = await timed(call);
  await delay(300);
  const processes = descendantsOf(client.pid).filter((pid) => pid !== home.hubPid());
  const memory = sum(processes.map(pssMb));
  const calls = [];
  for (let index = 0; index < CALLS; index++) calls.push(await timed(call));
  await client.close();
  return { start, memory, call: percentile(calls, 0.5), processes: processes.length };
}

// The first round starts the hub, and stores both servers' lists.
const rounds = [];
for (let round = 0; round <= ROUNDS; round++) rounds.push([await measure("bare"), await measure("confined")]);
const LABELS = {
  start: "First call (ms)",
  memory: "Memory (MB, PSS)",
  call: "Later call (ms)",
  processes: "Processes",
};
const rows = Object.entries(LABELS).map(([key, label]) => {
  const [bare, confined] = [0, 1].map((side) =>
    percentile(
      rounds.slice(1).map((round) => round[side][key]),
      0.5,
    ),
  );
  const rounded = (value: number) => Number(value.toPrecision(3));
  return [label, { bare: rounded(bare), sandboxed: rounded(confined), added: rounded(confined - bare) }];
});
console.table(Object.fromEntries(rows));
