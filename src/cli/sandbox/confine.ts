import { chmodSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { getDefaultWritePaths, SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { messageOf, SpineError } from "../../core/errors.ts";
import type { SandboxRefusal } from "../../core/host/sandbox.ts";
import { isWithin, realPath } from "../../hosts/node/projects/project.ts";
import { CLIENT_SETTINGS } from "./places.ts";
import { type FileRules, isInAny } from "./rules.ts";

/** Linux reports every attempt, also those on devices and those that would have made a folder which exists. */
function refusalIn(line: string): SandboxRefusal | undefined {
  const [, operation = "", target = ""] = /\bdeny(?:\(\d+\))? (\S+) (.+)$/.exec(line) ?? [];
  // The hub knows of the hosts that it has refused itself.
  if (operation === "network-outbound")
    return target.includes("(resolved to") ? { kind: "network", target } : undefined;
  if (!target.startsWith("/") || /^\/(dev|proc)\/|\/__pycache__(\/|$)/.test(target)) return undefined;
  if (operation.startsWith("mkdir") && existsSync(target)) return undefined;
  return { kind: operation.startsWith("file-read") ? "read" : "write", target };
}

const tooManyMounts = (): SpineError =>
  new SpineError(
    "not_configured",
    "Its sandbox needs a mount for each entry in your home folder, and there are too many.",
    {
      hint: "Move some of the files and folders at the top of your home into a subfolder.",
    },
  );

/** The words of a command as the library quotes it. */
function wordsOf(command: string): string[] {
  const words = command.match(/(?:'[^']*'|"'"|[^\s'"])+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"(')"/g, "$1$2"));
}

/**
 * Adds the mounts that the library has no setting for. It hides a folder under an empty one that takes writes and then
 * loses them, it drops the links there, and it lets a readable folder cover a writable one inside.
 */
function withOwnMounts(words: string[], { links, readable, writable }: FileRules): string[] {
  const end = words.indexOf("--dev");
  if (words[0] !== "bwrap" || end < 0) throw tooManyMounts();
  const mounts = words.slice(0, end).flatMap((word, index) => {
    const isRestored = words[index - 2] === "--ro-bind" && readable.includes(word);
    const inside = isRestored ? writable.filter((path) => path !== word && isWithin(path, word)) : [];
    return [
      word,
      ...inside.flatMap((path) => (existsSync(path) && realPath(path) === path ? ["--bind", path, path] : [])),
    ];
  });
  const covered = mounts.filter((word, index) => mounts[index - 1] === "--tmpfs" && !writable.includes(word));
  return [
    ...mounts,
    ...links.flatMap((link) => ["--symlink", ...link]),
    ...covered.flatMap((folder) => ["--remount-ro", folder]),
    ...words.slice(end),
  ];
}

interface Listener {
  mayConnect(host: string, port: number): Promise<boolean>;
  refused(refusal: SandboxRefusal): void;
}

/** Starts the library's proxy, and returns the command that runs `script` under these rules. */
export async function confine(script: string, rules: FileRules, listener: Listener): Promise<string[]> {
  const { project, writable, guarded, hidden, readable } = rules;
  const applyPath = join(import.meta.dirname, "seccomp", process.arch, "apply-seccomp");
  // Unpacking an extension may drop the mode. A missing file throws, where the library would go on without it.
  if (process.platform === "linux" && !(statSync(applyPath).mode & 0o100)) chmodSync(applyPath, 0o755);
  const forClaudeCode = getDefaultWritePaths().filter(
    (path) => !path.startsWith("/dev/") && existsSync(path) && !writable.some((own) => isWithin(own, realPath(path))),
  );
  const inSubfolders = CLIENT_SETTINGS.flatMap((path) => [
    "--iglob",
    `*/**/${path}${path.includes(".json") ? "" : "/*"}`,
  ]);
  await SandboxManager.initialize(
    {
      network: { allowedDomains: [], deniedDomains: [] },
      filesystem: {
        allowWrite: writable,
        denyWrite: [...guarded, ...forClaudeCode.filter((path) => !isInAny(path, writable))],
        denyRead: hidden,
        allowRead: readable,
      },
      // The library searches its working folder for files to guard, and this adds the project.
      ripgrep: { command: "rg", args: project ? ["--no-config", "--no-ignore", ...inSubfolders, project] : [] },
      seccomp: { applyPath },
      javaAgentJarPath: join(import.meta.dirname, "java-proxy-agent/srt-proxy-agent.jar"),
    },
    ({ host, port = 443 }) => listener.mayConnect(host, port),
    true,
  );
  SandboxManager.getSandboxViolationStore().subscribe((violations) => {
    const refusal = refusalIn(violations.at(-1)?.line ?? "");
    if (refusal) listener.refused(refusal);
  });
  const command = await SandboxManager.wrapWithSandbox(script).catch((error: unknown) => {
    throw messageOf(error).includes("bwrap accepts at most") ? tooManyMounts() : error;
  });
  return process.platform === "linux" ? withOwnMounts(wordsOf(command), rules) : ["/bin/sh", "-c", command];
}
