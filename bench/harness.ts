import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const BIN = join(import.meta.dirname, "../dist/spine.js");

/** A scratch Spine home that is removed when the benchmark ends. */
export function scratchHome() {
  const folder = mkdtempSync(join(tmpdir(), "spine-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return {
    folder,
    env: { PATH: process.env.PATH, HOME: folder, SPINE_HOME: folder, BROWSER: "none" },
    configure: (config: object) => writeFileSync(join(folder, "config.json"), JSON.stringify(config)),
  };
}

/** A stdio client with no library behind it, so that what is timed is the server. */
export async function rawClient(args: string[], env: NodeJS.ProcessEnv) {
  const child = spawn(process.execPath, args, { env, cwd: env.HOME, stdio: ["pipe", "pipe", "ignore"] });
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
      await once(child, "exit");
    },
  };
}

/** The most memory that a process has held, in MB. Linux only. */
export function peakMemory(pid: number) {
  return Math.round(residentMb(pid, "VmHWM"));
}

/** A process's resident memory on Linux: now, or with `VmHWM` at its peak. */
export function residentMb(pid: number, field: "VmRSS" | "VmHWM" = "VmRSS") {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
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
