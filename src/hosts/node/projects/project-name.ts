import { execFile } from "node:child_process";
import { hostname } from "node:os";
import { promisify } from "node:util";
import type { Project } from "../../../core/caller.ts";

/** One name for a repository however its remote is written, and without any user or password: `host/path`. */
export function remoteName(remote: string): string | undefined {
  const [, host, path] =
    /^(?!file:)[a-z][\w+.-]*:\/\/(?:.*@)?([^/:@]+|\[[^\]]+\])(?::\d*)?\/([^?#]+)/i.exec(remote) ??
    // This is the short form of SSH. One letter before the colon is a Windows drive.
    /^(?:[^/]*@)?([^/:@]{2,}):(?!\/\/)([^@]+)$/.exec(remote) ??
    [];
  return path && `${host}/${path.replace(/^\/+|(\.git)?\/*$/gi, "")}`.toLowerCase();
}

/** The name of a repository's `origin`, else of its first remote. */
export async function gitRemote(folder: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const listing = promisify(execFile)("git", ["remote", "--verbose"], { cwd: folder, env, timeout: 5000 });
  const { stdout } = await listing.catch(() => ({ stdout: "" }));
  const remote = (/^origin\t(\S+)/m.exec(stdout) ?? /\t(\S+)/.exec(stdout))?.[1];
  return remote && remoteName(remote);
}

/** The project's name on a shared hub: its git remote, else this machine and its path. */
export async function projectName({ id }: Project, env: NodeJS.ProcessEnv): Promise<string> {
  return (await gitRemote(id, env)) ?? `host:${hostname()}:${id}`;
}
