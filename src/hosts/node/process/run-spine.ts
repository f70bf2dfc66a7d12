import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { fileURLToPath } from "node:url";
import type { Machine } from "../../../core/host/machine.ts";
import type { Home } from "../home.ts";

const PROGRAM = new URL(import.meta.url.endsWith(".ts") ? "../../../../dist/spine.js" : "../spine.js", import.meta.url);

/** Implements `Machine.runSpine`. */
export function runSpine(home: Home, given: NodeJS.ProcessEnv, args: string[]): ReturnType<Machine["runSpine"]> {
  const { SPINE_PROJECT: _named, CLAUDE_PROJECT_DIR: _project, SPINE_URL: _remote, ...env } = given;
  const options = { cwd: env.HOME ?? homedir(), env: { ...env, SPINE_HOME: home.folder }, windowsHide: true };
  return new Promise((resolve) => {
    execFile(process.execPath, [fileURLToPath(PROGRAM), ...args], options, (error, stdout, stderr) =>
      resolve({ stdout, stderr: stderr || (error?.message ?? "") }),
    ).stdin?.end();
  });
}
