import { existsSync, lstatSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { SpineError } from "../../core/errors.ts";
import type { SandboxLaunch } from "../../core/host/sandbox.ts";
import { absolutePath } from "../../hosts/node/home.ts";
import { isWithin, projectAt, realPath } from "../../hosts/node/projects/project.ts";
import { guardedPlaces, privatePlaces } from "./places.ts";

/** What one server may do with files. Every path is absolute. */
export interface FileRules {
  project?: string;
  writable: string[];
  /** Places inside the writable ones that stay read-only. Some may not exist yet. */
  guarded: string[];
  hidden: string[];
  /** Places inside the hidden ones that can be read. */
  readable: string[];
  /** What its command names but it cannot see. Linux reports no refused read. */
  withheld: string[];
  /** Links that a hidden folder must still show, each as its target and its path. */
  links: [string, string][];
}

export const isInAny = (path: string, folders: string[]): boolean => folders.some((folder) => isWithin(path, folder));

const isLink = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === true;

/** The library takes such a path for a pattern, and would leave it out of the rules without a word. */
const isPattern = (path: string): boolean => /[*?[\]]/.test(path);

function refuse(message: string, hint: string): never {
  throw new SpineError("not_configured", message, { hint });
}

/** A link that the server could have made is not followed, since that would let it choose its own rules. */
function resolved(paths: string[], writable: string[]): string[] {
  const canReplace = (path: string): boolean => writable.some((folder) => folder !== path && isWithin(path, folder));
  return paths.map((path) => (canReplace(path) ? path : realPath(path)));
}

/**
 * On Linux a path is hidden by mounting over it, and the mount is lost when another program replaces the file, as
 * Claude Code does with `.claude.json` all day. So the user's home is hidden whole, and the rest of it is put back.
 */
function rebuiltHome(userHome: string, hidden: string[]): Pick<FileRules, "readable" | "links"> {
  const shown = readdirSync(userHome)
    .map((name) => join(userHome, name))
    .filter((path) => !hidden.includes(path) && !isPattern(path) && !/\/\.claude\.json\.[^/]*$/.test(path));
  return {
    readable: shown.filter((path) => !isLink(path)),
    links: shown.filter(isLink).map((path) => [readlinkSync(path), path]),
  };
}

function guardedIn(folders: string[], launch: SandboxLaunch, opened: string[], userHome: string): string[] {
  const guarded = folders
    .flatMap((folder) => guardedPlaces(folder, { ...process.env, ...launch.env }, userHome))
    .flatMap((path) => {
      if (!opened.includes(path)) return [path];
      // A server that may commit still cannot leave commands for git to run.
      const isRepository = path.endsWith("/.git") && statSync(path, { throwIfNoEntry: false })?.isDirectory();
      return isRepository ? [join(path, "hooks"), join(path, "config")] : [];
    });
  const link = guarded.find((path) => isLink(path) && !/\/\.(env|envrc|npmrc)$/.test(path));
  if (link) {
    const hint = 'Put what it leads to in its place, or accept the risk by naming it in the sandbox\'s "write".';
    refuse(`${link} is a link, which a sandbox cannot keep a server from replacing.`, hint);
  }
  return guarded;
}

/** `own` are the folders that Spine has made for this server. */
export function fileRules(launch: SandboxLaunch, cwd: string, own: string[]): FileRules {
  const [userHome, home] = [realPath(homedir()), realPath(launch.home)];
  const found = launch.project && projectAt(launch.project).folder;
  // A home that is a repository of dotfiles is no project to be written to.
  const project = found && !isWithin(userHome, found) ? found : undefined;
  const projects = project ? [project] : [];
  const full = (paths: string[]): string[] => paths.map((path) => absolutePath(path, project ?? cwd));
  const given = [...projects, ...full(launch.write)];
  const write = resolved(full(launch.write), given);
  const read = resolved(full(launch.read), [...given, ...write]);
  const inHome = [...write, ...read].find((path) => isWithin(path, home));
  if (inHome) refuse(`Its sandbox names ${inHome}, which is in Spine's home.`, "Take that path out of its entry.");
  const pattern = [userHome, home, ...projects, ...write, ...read].find(isPattern);
  if (pattern) refuse(`A sandbox cannot name ${pattern}.`, "Its paths are plain ones, without *, ?, [ or ].");

  const writable = [...projects, ...write];
  // There the library cannot close a folder and open the server's cache inside it.
  if (process.platform === "darwin" && isInAny(home, writable))
    refuse("Its sandbox would let it write Spine's home.", 'Name narrower folders in its "write".');
  const secret = privatePlaces({ ...process.env, ...launch.env }, userHome)
    .filter((path) => ![...read, ...write].includes(realPath(path)))
    .flatMap((path) => [path, realPath(path)]);
  const hidden = [...new Set([home, ...secret])];
  const rebuilds = process.platform === "linux" && existsSync(userHome) && userHome !== "/";
  const rebuilt = rebuilds && !isInAny(userHome, writable) ? rebuiltHome(userHome, hidden) : undefined;
  // A client that was started in a subfolder reads its settings there too, and on the way up.
  const settingsIn = [...projects];
  for (let folder = cwd; project && folder !== project && isWithin(folder, project); folder = dirname(folder))
    settingsIn.push(folder);
  const programs = [join(import.meta.dirname, ".."), process.execPath].map((path) => realPath(path));
  const exposed = [...programs, ...hidden.filter(existsSync)].filter(
    (path) => isInAny(path, writable) && !writable.some((folder) => isWithin(folder, path)),
  );
  return {
    project,
    writable: [...writable, ...own],
    guarded: [...guardedIn(settingsIn, launch, write, userHome), ...exposed.filter((path) => path !== home)],
    hidden: rebuilt ? [userHome, ...hidden] : hidden,
    readable: [...read.filter((path) => path !== userHome), ...(rebuilt?.readable ?? []), import.meta.dirname],
    withheld: [launch.command, ...launch.args]
      .filter((word) => /^[/~]/.test(word) && existsSync(absolutePath(word)))
      .map((word) => realPath(absolutePath(word)))
      .filter((path) => isInAny(path, hidden) && !isInAny(path, [...read, ...writable])),
    links: rebuilt?.links ?? [],
  };
}
