import { fileURLToPath } from "node:url";
import type { Command } from "../../../core/host/machine.ts";
import { LAUNCH_VARIABLE, type SandboxLaunch } from "../../../core/host/sandbox.ts";
import type { Home } from "../home.ts";

const DIST = import.meta.url.endsWith(".ts") ? "../../../../dist/" : "../";

/**
 * The command of a server's launcher. To the process that starts it, it is a server like any other, so a forwarder of
 * any version confines it. The entry's variables wait inside the launch, since `NODE_OPTIONS` would run code outside.
 */
export function sandboxedCommand(
  home: Home,
  { name, command, args, env, cwd, project }: Command,
  rules: Pick<SandboxLaunch, "read" | "write" | "project">,
): Command {
  const launch: SandboxLaunch = { name, command, args, env, home: home.folder, ...rules };
  return {
    name,
    // Claude Desktop's own Node is part of the app, and runs no other script.
    command: process.versions.electron ? "node" : process.execPath,
    args: [fileURLToPath(new URL(`${DIST}sandbox/launcher.js`, import.meta.url)), name],
    env: { [LAUNCH_VARIABLE]: JSON.stringify(launch) },
    cwd,
    project,
  };
}
