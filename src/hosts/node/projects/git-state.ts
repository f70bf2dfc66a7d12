import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { GitState } from "../../../core/host/machine.ts";

const GIT_MS = 2000;
const MAX_CHANGED = 50;

// How many fields stand before the path in each kind of `--porcelain=v2` line.
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10, "?": 1 };

export async function gitState(folder: string): Promise<GitState | undefined> {
  // `core.fsmonitor` would run a command named by the repository's own config, as would a bare one that a server made here.
  const args = [
    "-c",
    "core.fsmonitor=false",
    "-c",
    "safe.bareRepository=explicit",
    "--no-optional-locks",
    "status",
    "--porcelain=v2",
    "--branch",
    "--no-renames",
    "-z",
  ];
  const output = await promisify(execFile)("git", args, {
    cwd: folder,
    timeout: GIT_MS,
    maxBuffer: 2 ** 24,
    windowsHide: true,
  }).catch(() => undefined);
  if (!output) return undefined;
  const lines = output.stdout.split("\0");
  const header = (name: string): string | undefined => {
    const value = lines.find((line) => line.startsWith(`# branch.${name} `))?.split(" ")[2];
    // `(initial)` and `(detached)` stand for none.
    return value?.startsWith("(") ? undefined : value;
  };
  const changed = lines.flatMap((line) => {
    const skipped = FIELDS_BEFORE_PATH[line.charAt(0)];
    return skipped === undefined ? [] : [line.split(" ").slice(skipped).join(" ")];
  });
  return { branch: header("head"), commit: header("oid"), changed: changed.slice(0, MAX_CHANGED) };
}
