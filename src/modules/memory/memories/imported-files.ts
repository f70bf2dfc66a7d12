// Knows which memories came from which file of notes, so that importing it again takes out what it no longer says.

import type { Caller } from "../../../core/caller.ts";
import type { Services } from "../../../core/feature.ts";
import type { Database } from "../../../core/host/database.ts";
import { sha256 } from "../../../lib/ids.ts";
import { terms } from "../../../lib/text/terms.ts";
import { type MemoryRow, selectMemories } from "./rows.ts";
import { findScope, scopeName, TEAM } from "./scopes.ts";
import { MemoryWriter } from "./store.ts";

/** With fewer words than this in common, a file is another one that has been given the same name. */
const SAME_FILE = 0.5;

export interface ImportedFile {
  path: string;
  scope: string | undefined;
  /** The memories of its passages. */
  ids: string[];
}

interface WholeImport {
  /** From `lastMemory`. */
  after: number;
  /** The memories of all its files, since a passage may have moved from one to another. */
  kept: Set<string>;
}

/** A project's file is known by its place in the project, which may move and have several worktrees. */
function keyOf(caller: Caller, { path, scope }: ImportedFile): string {
  const { project, user } = caller;
  const folder = project && scopeName(caller, scope) === project.id ? project.folder : undefined;
  return sha256(`${user}\n${folder && path.startsWith(folder) ? `.${path.slice(folder.length)}` : path}`).slice(0, 24);
}

function isSameFile(before: MemoryRow[], now: MemoryRow[]): boolean {
  const wordsOf = (rows: MemoryRow[]): Set<string> => new Set(rows.flatMap(({ content }) => terms(content)));
  const [earlier, later] = [wordsOf(before), wordsOf(now)];
  return [...earlier].filter((word) => later.has(word)).length >= SAME_FILE * Math.min(earlier.size, later.size);
}

/** Marks the point before an import, since a memory that was saved by hand belongs to no file that repeats it. */
export function lastMemory(db: Database): number {
  return db.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM memories")?.seq ?? 0;
}

/** Notes what a file holds now, and deletes the memories that only its earlier text gave. Returns how many went. */
export function replaceImport(
  { host: { db }, events }: Services,
  caller: Caller,
  file: ImportedFile,
  { after, kept }: WholeImport,
): number {
  const [key, name] = [keyOf(caller, file), scopeName(caller, file.scope)];
  const isImported = ({ seq }: MemoryRow): boolean =>
    Boolean(db.get("SELECT 1 FROM memory_imports WHERE memory = ?", seq));
  return MemoryWriter.commit(db, (writer) => {
    const scope = findScope(db, caller.user, name)?.id ?? null;
    const before = selectMemories(
      db,
      "seq IN (SELECT memory FROM memory_imports WHERE file = ?) AND +scope = ?",
      key,
      scope,
    );
    const now = selectMemories(db, "m.id IN (SELECT value FROM json_each(?))", JSON.stringify(file.ids));
    for (const row of now.filter((one) => one.seq > after || isImported(one)))
      db.run("INSERT OR IGNORE INTO memory_imports VALUES (?, ?)", key, row.seq);
    const dropped = before.filter(({ id }) => !kept.has(id));
    for (const { seq } of dropped) db.run("DELETE FROM memory_imports WHERE file = ? AND memory = ?", key, seq);
    // One that has been revised in Spine since is the history of its later version.
    const gone = dropped.filter((row) => !row.replaced_by && row.user === caller.user && !isImported(row));
    if (gone.length === 0 || !isSameFile(before, now)) return 0;
    writer.delete(gone);
    events.publish("memory.forgotten", { ids: gone.map(({ id }) => id) }, name === TEAM ? undefined : caller.user);
    return gone.length;
  });
}
