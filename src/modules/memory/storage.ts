import { isPath } from "../../core/caller.ts";
import type { Database } from "../../core/host/database.ts";
import { NEVER_DATA, type Storage } from "../../db/storage.ts";
import { TextIndex } from "../../db/text-index/text-index.ts";

export function hasMemoryScope(db: Database, name: string): boolean {
  return db.get("SELECT 1 FROM memory_scopes WHERE name = ?", name) !== undefined;
}

/** The commit that the last session in a project's main folder noted, and when it did. */
export function lastCommitOf(db: Database, project: string): { hash: string | null; at: number } | undefined {
  return db.get(
    `SELECT git ->> 'commit' AS hash, git_at AS at FROM sessions s
      JOIN session_notes n ON n.user = s.user AND n.session = s.id
      WHERE project = ? AND folder = project AND git NOT NULL ORDER BY git_at DESC LIMIT 1`,
    project,
  );
}

const CHAT_TABLES = [
  ...["conversations", "conversation_calls", "conversation_shelves", "conversation_turns"],
  ...["conversation_text_documents", "conversation_text_shelves"],
];

export const memoryStorage: Storage = {
  archived: [
    ...["calls", "memories", "memory_embeddings", "memory_entities", "memory_scopes", "memory_text_documents"],
    ...["memory_imports", "memory_text_shelves", "session_notes", "sessions"],
    ...["conversation_marks", "conversation_pauses", ...CHAT_TABLES],
  ],
  leftOut: {
    chat_items_shown: "one machine's chats",
    conversation_sources: "one machine's files",
    conversation_text_postings: "rebuilt from its documents",
    memory_text_postings: "rebuilt from its documents",
    session_connections: "connections",
    window_entries: "connections",
  },
  rules: {
    ...Object.fromEntries(CHAT_TABLES.map((table) => [table, { holdsChats: true as const }])),
    session_notes: { retellsChats: "recap" },
    // What was deleted or left out here must not be taken in again after a restore.
    conversation_marks: { ...NEVER_DATA, keepOwn: () => "left_out" },
    conversation_pauses: { ...NEVER_DATA, keepOwn: () => "TRUE" },
  },
  eraseUser(db, user) {
    const sql = `DELETE FROM memories WHERE seq IN (SELECT seq FROM memories
      WHERE scope IN (SELECT id FROM memory_scopes WHERE user IN (?, '')) AND +user = ? LIMIT 500) RETURNING seq`;
    const seqs = db.all<{ seq: number }>(sql, user, user).map(({ seq }) => seq);
    new TextIndex(db, "memory_text").remove(seqs);
    db.run("DELETE FROM memory_scopes AS s WHERE user = '' AND NOT EXISTS (SELECT 1 FROM memories WHERE scope = s.id)");
    return seqs.length > 0;
  },
  projects(db) {
    const names = (sql: string): string[] => db.all<{ name: string }>(sql).map(({ name }) => name);
    return {
      names: names(`SELECT name FROM memory_scopes WHERE is_project AND name <> 'project'
        UNION SELECT project FROM sessions WHERE project IS NOT NULL`),
      folders: names("SELECT DISTINCT folder AS name FROM sessions WHERE folder IS NOT NULL"),
    };
  },
  renameProject(db, from, to) {
    if (isPath(to)) db.run("UPDATE sessions SET folder = ? WHERE project = ? AND folder = project", to, from);
    db.run("UPDATE conversation_shelves SET project = ? WHERE project = ?", to, from);
    if (isPath(to)) db.run("UPDATE conversations SET folder = ? WHERE folder = ?", to, from);
    db.run("UPDATE sessions SET project = ? WHERE project = ?", to, from);
    db.run("UPDATE OR IGNORE memory_scopes SET name = ? WHERE name = ?", to, from);
    return hasMemoryScope(db, from);
  },
  // The commands that are typed in one folder share a session, which follows the folder.
  folderMoved(db, from, to) {
    db.run(
      `INSERT OR REPLACE INTO session_connections
        SELECT user, ?, session, holder, ends_when_idle, displaced, at FROM session_connections WHERE connection = ?`,
      ...[`cli:${to}`, `cli:${from}`],
    );
    db.run("UPDATE session_connections SET displaced = 1 WHERE connection = ?", `cli:${from}`);
  },
};

export interface CountedCall {
  tool: string;
  at: number;
  ms: number | null;
  ok: number;
  cache: string | null;
  faulted: number;
}

/** Lists the sessions, from number `from` on, with calls that the statistics have not counted. A null user means all. */
export function untalliedSessions(
  db: Database,
  from: number,
  user: string | null,
  limit: number,
): { number: number; user: string; tallied: number; calls: number }[] {
  return db.all(
    `SELECT number, user, tallied, calls FROM sessions
      WHERE number >= ? AND tallied < calls AND user = coalesce(?, user) ORDER BY number LIMIT ?`,
    ...[from, user, limit],
  );
}

export function tallyState(
  db: Database,
  session: number,
): { user: string; tallied: number; calls: number } | undefined {
  return db.get("SELECT user, tallied, calls FROM sessions WHERE number = ?", session);
}

/** Returns a session's calls after number `after` and up to `last`, and marks them as counted. */
export function tallyCalls(db: Database, session: number, after: number, last: number): CountedCall[] {
  db.run("UPDATE sessions SET tallied = ? WHERE number = ?", last, session);
  return db.all(
    `SELECT tool, at, ms, ok, cache, recovery IS NOT NULL AS faulted FROM calls
      WHERE key > (? << 32) + ? AND key <= (? << 32) + ?`,
    ...[session, after, session, last],
  );
}

export function hasUntalliedCalls(db: Database, user: string): boolean {
  return db.get("SELECT 1 FROM sessions WHERE tallied < calls AND +user = ?", user) !== undefined;
}

export function hasCalls(db: Database, user: string): boolean {
  return db.get("SELECT 1 FROM sessions WHERE user = ? AND calls > 0", user) !== undefined;
}
