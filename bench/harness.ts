import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

export const BIN = join(import.meta.dirname, "../dist/spine.js");

/** A scratch Spine home. When the benchmark ends, its hub is stopped and it is removed unless it is `kept`. */
export function scratchHome(kept?: string) {
  const folder = kept ? resolve(kept) : mkdtempSync(join(tmpdir(), "spine-bench-"));
  mkdirSync(folder, { recursive: true });
  const env = { PATH: process.env.PATH, HOME: folder, SPINE_HOME: folder, BROWSER: "none" };
  const serving = join(folder, "serving");
  const home = {
    folder,
    env,
    configure: (config: object) => writeFileSync(join(folder, "config.json"), JSON.stringify(config)),
    /** The process that does the work, since `spine mcp` only forwards. Absent while there is none. */
    hubPid(): number | undefined {
      const notes = existsSync(serving) ? readdirSync(serving).filter((name) => /^hub-\w+\.\d+$/.test(name)) : [];
      const newest = notes.sort((a, b) => a.localeCompare(b, "en", { numeric: true })).at(-1);
      try {
        const { address, pid } = JSON.parse(readFileSync(join(serving, newest), "utf8"));
        return address && pid;
      } catch {
        return undefined;
      }
    },
    stopHub: () => home.hubPid() && execFileSync(process.execPath, [BIN, "stop"], { env }),
  };
  process.on("exit", () => {
    home.stopHub();
    if (!kept) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });
  return home;
}

/** The arguments of an entry that `spine install` has wrapped. */
export const wrapped = (name: string, command: string[], bin = BIN) => [bin, "mcp", "--server", name, "--", ...command];

/** A stdio client with no library behind it, so that what is timed is the server. */
export async function rawClient(args: string[], env: NodeJS.ProcessEnv, program = process.execPath) {
  const child = spawn(program, args, { env, cwd: env.HOME, stdio: ["pipe", "pipe", "ignore"] });
  const waiting = new Map();
  let nextId = 0;
  createInterface(child.stdout).on("line", (line) => {
    const { id, result, error } = JSON.parse(line);
    waiting.get(id)?.(result ?? { isError: true, error });
    waiting.delete(id);
  });
  let ended = false;
  child.stdin.on("error", () => undefined);
  child.on("close", () => {
    ended = true;
    for (const resolve of waiting.values()) resolve({ isError: true });
  });
  const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const request = (method: string, params: object = {}) =>
    new Promise((resolve) => {
      if (ended) return resolve({ isError: true });
      waiting.set(++nextId, resolve);
      send({ id: nextId, method, params });
    });
  await request("initialize", {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  });
  send({ method: "notifications/initialized" });
  return {
    pid: child.pid,
    request,
    call: (name: string, args: object = {}) => request("tools/call", { name, arguments: args }),
    async close() {
      child.stdin.end();
      if (child.exitCode === null && child.signalCode === null) await once(child, "exit");
    },
  };
}

export function percentile(values: number[], share: number) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export async function timed(work: () => Promise<unknown>) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Runs `count` pieces of work, `width` at a time. */
export async function inFlight(width: number, count: number, work: (index: number) => Promise<unknown>) {
  let next = 0;
  const worker = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: width }, worker));
}
