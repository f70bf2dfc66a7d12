// A Linux sandbox makes a path read-only by mounting over it, so it must exist. Its library's own placeholders are empty
// files, which clients report as broken settings, and it removes them while other sandboxes still rely on them.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  watch,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { writeAtomically } from "../files/files.ts";
import { isAlive } from "../process/process-table.ts";
import { gitFolderOf, realPath, repositoryAt } from "./project.ts";

/** Git does not show an empty folder, and no client minds one. A file must be valid for those that read it. */
function contentOf(path: string): string | undefined {
  if (path.endsWith("mcp.json")) return '{ "mcpServers": {} }\n';
  return /opencode\.jsonc?$/.test(path) ? '{ "$schema": "https://opencode.ai/config.json" }\n' : undefined;
}

const isPlaceholder = (file: string): boolean => existsSync(file) && readFileSync(file, "utf8") === contentOf(file);

/** Has git ignore a file for as long as it is a placeholder, so that nobody commits it and no checkout trips on it. */
function updateGitExclude(path: string): void {
  if (contentOf(path) === undefined) return;
  try {
    const repository = repositoryAt(dirname(path));
    const gitFolder = repository?.folder && gitFolderOf(repository.id);
    // A server can make a `.git` where there was none, and must not choose which file is written here.
    const file = gitFolder && join(gitFolder, "info/exclude");
    if (!file || realPath(file) !== file) return;
    const lines = `# A placeholder of Spine's sandbox: ${path}\n/${relative(repository.folder ?? "", path)}\n`;
    const text = readFileSync(file, "utf8");
    const rest = text.replace(lines, "");
    const wanted = isPlaceholder(path) ? lines + rest : rest;
    if (wanted !== text) writeAtomically(file, wanted);
  } catch {
    // The placeholder then shows as a new file.
  }
}

/** What one launcher has on the disk. It lies in a folder that is named after the launcher's process. */
interface Note {
  /** The paths that its sandbox mounts over. */
  guarded: string[];
  /** Those of them that a launcher has made. */
  placeholders: string[];
  sockets: string;
}

function notesIn(runs: string): (Note & { folder: string; alive: boolean })[] {
  return readdirSync(runs).flatMap((pid) => {
    const folder = join(runs, pid);
    try {
      const note: Note = JSON.parse(readFileSync(join(folder, "note.json"), "utf8"));
      return { ...note, folder, alive: Number(pid) !== process.pid && isAlive(Number(pid)) };
    } catch {
      // Its launcher has not written it yet, or has just removed it.
      return [];
    }
  });
}

function writeNote(run: string, note: Note): void {
  writeFileSync(join(run, "note.next"), JSON.stringify(note));
  renameSync(join(run, "note.next"), join(run, "note.json"));
}

function removeIfUnchanged(path: string): void {
  try {
    if (contentOf(path) === undefined) rmdirSync(path);
    else if (isPlaceholder(path)) rmSync(path);
  } catch {
    // It has gone, or the user has put something in it.
  }
  updateGitExclude(path);
}

export function removeIfPossible(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    // What one server has made read-only must not keep the others from starting.
  }
}

/** Removes what this launcher and killed ones have left, apart from the placeholders that others still need. */
export function cleanUp(runs: string): void {
  const notes = notesIn(runs);
  const needed = new Set(notes.flatMap(({ alive, guarded }) => (alive ? guarded : [])));
  for (const { alive, placeholders, folder, sockets } of notes) {
    if (alive) continue;
    for (const path of placeholders.toReversed()) if (!needed.has(path)) removeIfUnchanged(path);
    for (const path of [sockets, join(folder, "note.json"), folder]) removeIfPossible(path);
  }
}

/** A launcher gives up its paths before it looks who needs them, or two that end together would each leave them to the other. */
export function release(run: string): void {
  try {
    const own = notesIn(dirname(run)).find(({ folder }) => folder === run);
    if (own) writeNote(run, { guarded: [], placeholders: own.placeholders, sockets: own.sockets });
  } finally {
    cleanUp(dirname(run));
  }
}

/** Makes what is missing of these paths, and notes what `cleanUp` is to remove. */
export function makePlaceholders(run: string, sockets: string, paths: string[]): void {
  const guarded = [...new Set(paths.flatMap((path) => [dirname(path), path]))];
  // The notes are read last, since another launcher notes a path before it makes it.
  const missing = guarded.filter((path) => !existsSync(path));
  const ofOthers = notesIn(dirname(run)).flatMap(({ placeholders }) => placeholders);
  const placeholders = guarded.filter((path) => missing.includes(path) || ofOthers.includes(path));
  writeNote(run, { guarded, placeholders, sockets });
  for (const path of placeholders) {
    const content = contentOf(path);
    try {
      if (content === undefined) mkdirSync(path);
      else writeFileSync(path, content, { flag: "wx" });
    } catch (error) {
      // Another launcher was quicker, or the project is read-only anyway.
      if (!/^(EEXIST|EROFS|EACCES)$/.test((error as NodeJS.ErrnoException).code ?? "")) throw error;
    }
    updateGitExclude(path);
    // The user may fill it with settings of their own, which git must then show.
    if (content !== undefined && existsSync(path)) watch(path, () => updateGitExclude(path));
  }
}

/** A mount is lost when a program outside replaces or removes its file, as editors and git do. */
export function onReplaced(paths: string[], replaced: (path: string) => void): void {
  const identity = (path: string): string => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return `${stats?.ino} ${stats?.birthtimeMs}`;
  };
  const before = new Map(paths.map((path) => [path, identity(path)]));
  for (const folder of new Set(paths.map(dirname).filter(existsSync))) {
    watch(folder, (_event, name) => {
      const path = join(folder, basename(name ?? ""));
      if (before.has(path) && before.get(path) !== identity(path)) replaced(path);
    });
  }
}
