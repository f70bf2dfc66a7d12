import { existsSync, realpathSync, type Stats } from "node:fs";
import { constants, type FileHandle, lstat, open, readdir, readlink, realpath } from "node:fs/promises";
import { basename, delimiter, join } from "node:path";
import { SpineError } from "../../core/errors.ts";
import { MB } from "../../core/limits.ts";
import type { LocalFiles } from "../../core/local-files.ts";
import { walkFolder } from "./folder-walk.ts";
import type { Home } from "./home.ts";
import { absolute, fileError, isWithin, lineage, resolveLinks } from "./local-paths.ts";

const CHUNK_BYTES = MB;
// Without O_NONBLOCK, opening a pipe that has taken the file's place would wait for ever.
const FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);

const isSame = (a: Stats, b: Stats | undefined): boolean => a.dev === b?.dev && a.ino === b.ino;

function changed(path: string): SpineError {
  return new SpineError("conflict", `${path} changed while it was being read.`, { hint: "Call again." });
}

/** Whether the open file is the one at this resolved path. Linux says so itself, which leaves no gap for a swap. */
async function isAt(path: string, file: FileHandle, stats: Stats): Promise<boolean> {
  const opened = await readlink(`/proc/self/fd/${file.fd}`).catch(() => undefined);
  return opened ? opened === path : (await realpath(path)) === path && isSame(stats, await lstat(path));
}

/** A hard link gives one of Spine's own files a second name, outside its home. */
async function isOwnFile(home: string, stats: Stats): Promise<boolean> {
  if (stats.nlink < 2 || !existsSync(home)) return false;
  const own = await Promise.all((await readdir(home)).map((name) => lstat(join(home, name)).catch(() => undefined)));
  return own.some((other) => isSame(stats, other));
}

async function* chunksOf(path: string, file: FileHandle, before: Stats): AsyncGenerator<Uint8Array> {
  try {
    for (let left = before.size; left > 0; ) {
      const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafeSlow(Math.min(left, CHUNK_BYTES)) });
      if (bytesRead === 0) throw changed(path);
      left -= bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
    const after = await file.stat();
    if (after.size !== before.size || after.mtimeMs !== before.mtimeMs) throw changed(path);
  } catch (error) {
    throw fileError(error, path);
  } finally {
    await file.close();
  }
}

export function localFiles({ folder }: Home): LocalFiles {
  // A machine that only uses a remote hub has none.
  const home = existsSync(folder) ? realpathSync.native(folder) : folder;
  return {
    delimiter,
    absolute,
    lineage,
    resolve: (path) => resolveLinks(path),
    isInHome: (path) => isWithin(home, path),
    async list(path, signal) {
      const stats = await lstat(path).catch((error) => Promise.reject(fileError(error, path)));
      if (stats.isDirectory()) return walkFolder(path, home, signal);
      if (!stats.isFile()) throw new SpineError("validation", `${path} is a pipe, a device or a loop of links.`);
      const file = { name: basename(path), path, bytes: stats.size, modifiedAt: stats.mtimeMs };
      return { isFolder: false, files: [file], skipped: [] };
    },
    async open(path) {
      let file: FileHandle | undefined;
      try {
        file = await open(path, FLAGS);
        const stats = await file.stat();
        if (!stats.isFile() || !(await isAt(path, file, stats))) throw changed(path);
        if (await isOwnFile(home, stats)) throw new SpineError("denied", `${path} is one of Spine's own files.`);
        return chunksOf(path, file, stats);
      } catch (error) {
        await file?.close();
        throw (error as NodeJS.ErrnoException).code === "ELOOP" ? changed(path) : fileError(error, path);
      }
    },
  };
}
