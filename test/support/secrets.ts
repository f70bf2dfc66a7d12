import { join } from "node:path";
import { expect } from "vitest";
import { type RunOptions, spine } from "./cli.ts";
import { testCaller } from "./hub.ts";
import { ROOT, type Scratch } from "./scratch.ts";

export const CANARY = 'canary/7Qx+"9fT2 é&k=Zr41mW';

export const person = testCaller({ access: "admin", person: true });

/** The entry of a server that repeats its secret wherever it can. */
export function leakyServer(env: Record<string, string> = {}, more: object = {}) {
  return { command: process.execPath, args: [join(ROOT, "test/fixtures/leaky-server.mjs")], env, ...more };
}

export function reference(name: string) {
  return `\${secret:${name}}`;
}

export async function setSecret(
  scratch: Scratch,
  name: string,
  value: string,
  flags: string[] = [],
  options: RunOptions = {},
) {
  const run = await spine(scratch, ["secret", "set", name, ...flags], { ...options, input: `${value}\n` });
  expect(run.code, run.stderr).toBe(0);
  expect(run.stderr).not.toContain(value);
}

/** Pieces that give the value away: of itself, of its hex, and of its base64 at each alignment. */
function traces(value: string) {
  const bytes = Buffer.from(value);
  const encoded = [0, 1, 2].map((skip) => bytes.subarray(skip, skip + 12).toString("base64"));
  return [value.slice(-6), bytes.subarray(0, 10).toString("hex"), ...encoded];
}

export function expectNoTrace(scratch: Scratch, value: string, seen: unknown) {
  for (const trace of traces(value)) {
    expect(JSON.stringify(seen)).not.toContain(trace);
    expect(scratch.filesHolding(trace)).toEqual([]);
  }
}
