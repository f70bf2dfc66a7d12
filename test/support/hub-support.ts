import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { processTable } from "../../src/hosts/node/process/process-table.ts";
import { spine } from "./cli.ts";
import { hubPid } from "./hubs.ts";
import { ROOT, Scratch } from "./scratch.ts";
import { textOf, workbench } from "./upstreams.ts";

export const parentOf = async (pid: number) => (await processTable()).find((row) => row.pid === pid)?.parent;

/** What the workbench server says of its own process. */
export async function whoami(client, tool = "bench__whoami") {
  const result = await client.call(tool);
  if (result.isError) throw new Error(textOf(result));
  return JSON.parse(textOf(result) as string);
}

export async function hubReport(scratch: Scratch) {
  return JSON.parse((await spine(scratch, ["status", "--json"])).stdout).local_hub;
}

/** Another installation of the built program, made this many milliseconds later. */
export function installation(scratch: Scratch, name: string, laterMs = 0) {
  const dist = join(scratch.mkdir(name), "dist");
  symlinkSync(join(ROOT, "node_modules"), scratch.path(`${name}/node_modules`), "junction");
  const install = (later: number) => {
    cpSync(join(ROOT, "dist"), dist, { recursive: true });
    const manifest = JSON.parse(readFileSync(join(dist, "package.json"), "utf8"));
    writeFileSync(join(dist, "package.json"), JSON.stringify({ ...manifest, builtAt: manifest.builtAt + later }));
  };
  install(laterMs);
  return { dist, install, server: { command: process.execPath, args: [join(dist, "spine.js"), "mcp"] } };
}

/** A home with the workbench server. */
export async function withBench(entry: object = {}, config: object = {}) {
  const scratch = new Scratch();
  const bench = await workbench(scratch);
  scratch.configure({ mcpServers: { bench: { ...bench.entry, ...entry } }, ...config });
  const signalHub = (signal: string) => {
    const pid = hubPid(scratch.home) as number;
    process.kill(pid, signal);
    return pid;
  };
  return { scratch, bench, signalHub };
}
