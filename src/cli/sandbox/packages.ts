// What `npx`, `uvx` and their like need in a sandbox: a cache, and their registry while they fetch the server.
import { mkdirSync, readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import type { SandboxLaunch } from "../../core/host/sandbox.ts";
import { readText } from "../../hosts/node/files/files.ts";
import { absolutePath } from "../../hosts/node/home.ts";
import { removeIfPossible } from "../../hosts/node/projects/placeholders.ts";
import { DAY } from "../../lib/clock.ts";
import { sha256 } from "../../lib/ids.ts";

const NPM_RUNNERS = /^(npx|npm|pnpm|pnpx|yarn|bunx|bun|deno)$/;
const PYTHON_RUNNERS = /^(uvx|uv|pipx)$/;

/** The lines of the user's `.npmrc` that say where packages come from and which to trust. None holds a login. */
function npmSettings(): string[] {
  const lines = (readText(join(homedir(), ".npmrc")) ?? "").split(/\r?\n/);
  return lines.filter((line) =>
    /^\s*((@\S+:)?registry|cafile|strict-ssl|ignore-scripts|min-release-age)\s*=[^@]*$/.test(line),
  );
}

const CACHE_KEPT_MS = 30 * DAY;

/** Each command has a cache of its own, so that no server can plant code for another. Those long unused are removed. */
export function cacheFor({ name, command, args }: SandboxLaunch, caches: string): string {
  const cache = join(caches, sha256(JSON.stringify([name, command, args])).slice(0, 16));
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  utimesSync(cache, new Date(), new Date());
  for (const other of readdirSync(caches).map((hash) => join(caches, hash))) {
    const usedAt = statSync(other, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - usedAt > CACHE_KEPT_MS) removeIfPossible(other);
  }
  return cache;
}

export function packageVariables({ read }: SandboxLaunch, cache: string, run: string): Record<string, string> {
  const npmrc = join(run, "npmrc");
  writeFileSync(npmrc, npmSettings().join("\n"));
  const readsNpmrc = read.some((path) => absolutePath(path) === join(homedir(), ".npmrc"));
  return {
    XDG_CACHE_HOME: cache,
    npm_config_cache: join(cache, "npm"),
    npm_config_update_notifier: "false",
    ...(!readsNpmrc && { npm_config_userconfig: npmrc }),
    BUN_INSTALL_CACHE_DIR: join(cache, "bun"),
    UV_CACHE_DIR: join(cache, "uv"),
    UV_TOOL_DIR: join(cache, "uv-tools"),
    PIPX_HOME: join(cache, "pipx"),
  };
}

/** The registries of the server's command, as `host:port`. A project's own settings do not count, as it can write there. */
export function registriesOf({ command, args, env }: SandboxLaunch): string[] {
  const inVariables = (names: RegExp): string[] =>
    Object.entries(env).flatMap(([name, value]) => (names.test(name) ? value : []));
  const inArguments = (flag: RegExp): string[] =>
    args.flatMap((word, index) => (flag.test(word) ? (word.split("=")[1] ?? args[index + 1] ?? []) : []));
  const urls = [];
  if (NPM_RUNNERS.test(basename(command))) {
    const inNpmrc = npmSettings().flatMap((line) => /registry\s*=\s*"?([^"\s]+)/.exec(line)?.[1] ?? []);
    const named = [...inVariables(/^npm_config_registry$/i), ...inArguments(/^--registry(=|$)/)];
    const replaced = named.length > 0 || npmSettings().some((line) => /^\s*registry/.test(line));
    urls.push(...inNpmrc, ...named, ...(replaced ? [] : ["https://registry.npmjs.org"]));
  } else if (PYTHON_RUNNERS.test(basename(command))) {
    urls.push("https://pypi.org", "https://files.pythonhosted.org");
    urls.push(...inVariables(/^(UV_DEFAULT_INDEX|(UV|PIP)_INDEX_URL)$/), ...inArguments(/^--index(-url)?(=|$)/));
  }
  return urls.flatMap((text) => {
    const url = URL.parse(text);
    return url ? `${url.hostname}:${url.port || (url.protocol === "http:" ? 80 : 443)}` : [];
  });
}
