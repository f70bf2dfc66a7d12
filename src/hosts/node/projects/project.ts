import { existsSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { Project } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import { readText } from "../files/files.ts";
import { absolutePath } from "../home.ts";

/** Where the `.git` file of a worktree or a submodule points. */
function linkedGitFolder(folder: string): string | undefined {
  const marker = join(folder, ".git");
  if (!statSync(marker, { throwIfNoEntry: false })?.isFile()) return undefined;
  const target = /^gitdir: (.+)$/m.exec(readText(marker) ?? "")?.[1]?.trim();
  return target ? resolve(folder, target) : undefined;
}

/** An empty `.git` is none to git either. A sandbox puts one where its server must not make a real one. */
function hasRepository(folder: string): boolean {
  const marker = join(folder, ".git");
  if (!existsSync(marker)) return false;
  try {
    return existsSync(join(marker, "HEAD")) || readdirSync(marker).length > 0;
  } catch {
    // It is a worktree's file, or closed to this user.
    return true;
  }
}

/** The folder in which git keeps the repository that has this `Project.id`. A bare one is its own. */
export function gitFolderOf(id: string): string | undefined {
  if (hasRepository(id)) return linkedGitFolder(id) ?? join(id, ".git");
  return existsSync(join(id, "HEAD")) && existsSync(join(id, "objects")) ? id : undefined;
}

const ownerOf = (gitFolder: string): string => (basename(gitFolder) === ".git" ? dirname(gitFolder) : gitFolder);

/** The main worktree of the repository that `folder` is a worktree of. */
function mainWorktree(folder: string): string {
  const gitFolder = linkedGitFolder(folder);
  // A submodule has a `.git` file too, but no `commondir`: it is a project of its own.
  const common = gitFolder && readText(join(gitFolder, "commondir"))?.trim();
  return gitFolder && common ? ownerOf(realPath(resolve(gitFolder, common))) : folder;
}

/** For a worktree whose repository is no longer where it says: that place, and the worktree's name there. */
export function lostMainWorktree(folder: string): { path: string; name: string } | undefined {
  const gitFolder = linkedGitFolder(folder);
  if (!gitFolder || existsSync(gitFolder) || basename(dirname(gitFolder)) !== "worktrees") return undefined;
  return { path: ownerOf(realPath(dirname(dirname(gitFolder)))), name: basename(gitFolder) };
}

/** The repository around a folder. It reads git's files itself, because starting git would slow every start. */
export function repositoryAt(path: string): Project | undefined {
  for (let folder = realpathSync.native(path); ; folder = dirname(folder)) {
    if (hasRepository(folder)) return { id: mainWorktree(folder), folder };
    if (folder === dirname(folder)) return undefined;
  }
}

const MOST_LINKS = 40;

/** A path without links, also when what it leads to is gone. */
export function realPath(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  if (path === dirname(path) || links > MOST_LINKS) return path;
  const parent = realPath(dirname(path), links);
  try {
    return realPath(resolve(parent, readlinkSync(path)), links + 1);
  } catch {
    // It is no link.
    return join(parent, basename(path));
  }
}

/** The project of a folder that was named on purpose: its repository, or else the folder itself. */
export function projectAt(path: string): Project {
  const folder = realPath(absolutePath(path));
  return (existsSync(folder) && repositoryAt(folder)) || { id: folder, folder };
}

/** Whether `path` is `folder` or lies inside it. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The user's home and the folders above it hold everything, so they say nothing of what the work is. */
const holdsEverything = (folder: string): boolean =>
  folder === dirname(folder) || isWithin(realPath(homedir()), folder);

const PROGRAM_FOLDER = new RegExp(
  [
    "^[a-z]:/(Windows|Program Files( \\(x86\\))?)(/|$)",
    "/AppData/Local/(Programs|Packages|AnthropicClaude)(/|$)",
    "\\.app/Contents(/|$)",
    "/Claude Extensions(/|$)",
    "^/(Applications|System|snap|s?bin|usr/(local/)?(s?bin|lib\\w*|share))(/|$)",
  ].join("|"),
  "i",
);

/** A desktop app starts its servers wherever it was started itself, which is no choice of the user's. */
export function isProgramFolder(folder: string): boolean {
  // Every Electron app has `resources.pak` beside its program.
  return PROGRAM_FOLDER.test(folder.replaceAll("\\", "/")) || existsSync(join(folder, "resources.pak"));
}

function projectOfWork(path: string): Project | undefined {
  const folder = realpathSync.native(path);
  return repositoryAt(folder) ?? (holdsEverything(folder) ? undefined : { id: folder, folder });
}

/** The project of a process with these variables, in this folder. By default that is this process's own. */
export function findProject(env: NodeJS.ProcessEnv, cwd = "."): Project | undefined {
  for (const variable of ["SPINE_PROJECT", "CLAUDE_PROJECT_DIR"]) {
    const named = env[variable];
    // A client with no folder open passes its placeholder on unexpanded.
    if (!named || named.startsWith("${")) continue;
    if (statSync(absolutePath(named, cwd), { throwIfNoEntry: false })?.isDirectory())
      return projectOfWork(absolutePath(named, cwd));
    throw new SpineError("validation", `${variable} names ${named}, which is not a folder.`, {
      hint: "Correct it, or unset it.",
    });
  }
  try {
    const folder = resolve(cwd);
    return isProgramFolder(folder) ? repositoryAt(folder) : projectOfWork(folder);
  } catch {
    // A desktop client may start Spine in a folder that is gone or closed to it.
    return undefined;
  }
}
