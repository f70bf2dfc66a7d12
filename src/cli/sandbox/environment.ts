import { delimiter, isAbsolute, join } from "node:path";
import { LAUNCH_VARIABLE, type SandboxLaunch } from "../../core/host/sandbox.ts";
import { realPath } from "../../hosts/node/projects/project.ts";
import { isInAny } from "./rules.ts";

/** They lead the library's proxy on to the user's own. Inside, the library sets them to lead to its proxy. */
const PROXY = /^(https?|all|no)_proxy$/i;

const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** The script that runs inside. It takes the real one from a variable, so that no key shows in a list of processes. */
export const BOOTSTRAP = `eval "$${LAUNCH_VARIABLE}"`;

/**
 * Sets this process's variables, which the sandbox's own programs get. Those of the entry come into force only inside,
 * and nothing outside is looked up in a folder that the server can write.
 */
export function prepareEnvironment(
  { command, args, env }: SandboxLaunch,
  cwd: string,
  writable: string[],
  own: Record<string, string>,
): void {
  const { PATH = "" } = process.env;
  const preload = `--require ${JSON.stringify(join(import.meta.dirname, "node-proxy.js"))}`;
  const inside = {
    PATH,
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !PROXY.test(name))),
    ...own,
    // The library lets this machine's own addresses bypass its proxy, which leaves no way to allow one.
    NO_PROXY: "",
    no_proxy: "",
    ...(process.platform === "linux"
      ? { NODE_OPTIONS: `${preload} ${env.NODE_OPTIONS ?? ""}`.trim() }
      : { NODE_USE_ENV_PROXY: "1" }),
  };
  const isShellName = (name: string): boolean => /^[a-z_]\w*$/i.test(name);
  const assignments = Object.entries(inside).flatMap(([name, value]) => (isShellName(name) ? `${name}=${value}` : []));
  // No shell can export any other name, but it passes one on.
  for (const [name, value] of Object.entries(env))
    if (PROXY.test(name) || !isShellName(name)) process.env[name] = value;
  process.env[LAUNCH_VARIABLE] = [
    `unset ${LAUNCH_VARIABLE}`,
    `export ${assignments.map(quote).join(" ")} 2>/dev/null`,
    `cd ${quote(cwd)} && exec -- ${[command, ...args].map(quote).join(" ")}`,
  ].join("\n");
  process.env.PATH = PATH.split(delimiter)
    .filter((folder) => isAbsolute(folder) && !isInAny(folder, writable) && !isInAny(realPath(folder), writable))
    .join(delimiter);
  // A top-level Bash whose stdin is a socket takes itself for a remote login, and runs the user's `.bashrc`.
  process.env.SHLVL = "2";
}
