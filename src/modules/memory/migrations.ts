import type { Migration } from "../../db/migrate.ts";
import { textIndexTables } from "../../db/text-index/tables.ts";

export const sessionMigrations: Migration[] = [
  {
    name: "sessions-1",
    sql: `
      -- Every call updates its session's row, so the row is narrow and nothing that changes is indexed.
      CREATE TABLE sessions (
        number INTEGER PRIMARY KEY,
        user TEXT NOT NULL,
        id TEXT NOT NULL,
        project TEXT,
        folder TEXT,
        client TEXT NOT NULL,
        platform TEXT NOT NULL,
        parent TEXT,
        started_at INTEGER NOT NULL,
        used_at INTEGER NOT NULL,
        calls INTEGER NOT NULL DEFAULT 0,
        -- How many of its calls are in "call_tallies".
        tallied INTEGER NOT NULL DEFAULT 0,
        worked_at INTEGER,
        UNIQUE (user, id)
      ) STRICT;

      -- The key is (sessions.number << 32) + the call's place in its session, counted from 1. That keeps a session's
      -- calls together and in order with no index to write.
      CREATE TABLE calls (
        key INTEGER PRIMARY KEY,
        user TEXT NOT NULL,
        id TEXT NOT NULL,
        tool TEXT NOT NULL,
        at INTEGER NOT NULL,
        ms REAL,
        ok INTEGER NOT NULL,
        error TEXT,
        cache TEXT,
        -- JSON: the recovery steps, if there were any.
        recovery TEXT,
        args TEXT,
        result TEXT
      ) STRICT;

      -- The session that each connection was last in. "holder" is the process that serves it, until it disconnects.
      CREATE TABLE session_connections (
        user TEXT NOT NULL,
        connection TEXT NOT NULL,
        session TEXT NOT NULL,
        holder TEXT,
        ends_when_idle INTEGER NOT NULL,
        displaced INTEGER NOT NULL DEFAULT 0,
        at INTEGER NOT NULL,
        PRIMARY KEY (user, connection)
      ) STRICT, WITHOUT ROWID;
      CREATE INDEX session_connections_by_session ON session_connections (user, session);

      -- What a summary is made from. "digest" covers the session's first "digested" calls.
      CREATE TABLE session_notes (
        user TEXT NOT NULL,
        session TEXT NOT NULL,
        digest TEXT,
        digested INTEGER NOT NULL DEFAULT 0,
        git TEXT,
        git_at INTEGER,
        recap TEXT,
        PRIMARY KEY (user, session)
      ) STRICT;
    `,
  },
  {
    name: "sessions-windows",
    sql: `
      -- The running entries of each client window. \`parent\` names the client's process.
      CREATE TABLE window_entries (
        holder TEXT PRIMARY KEY,
        parent TEXT NOT NULL,
        entry TEXT NOT NULL,
        client_window TEXT NOT NULL
      ) STRICT;
    `,
  },
  {
    name: "sessions-failures",
    sql: `
      -- Why a call failed, where its result is not kept.
      ALTER TABLE calls ADD COLUMN message TEXT;
      -- A call that succeeds writes to neither index.
      CREATE INDEX calls_failed ON calls (key) WHERE NOT ok;
      CREATE INDEX calls_with_message ON calls (user) WHERE message IS NOT NULL;
    `,
  },
];

export const memoryMigrations: Migration[] = [
  {
    name: "memory-1",
    sql: `
      -- The team's scope has the user ''.
      CREATE TABLE memory_scopes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        user TEXT NOT NULL,
        name TEXT NOT NULL,
        is_project INTEGER NOT NULL,
        UNIQUE (user, name)
      ) STRICT;

      -- One row a version. \`replaced_by\` is the id of the next one, and null on the current one.
      CREATE TABLE memories (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        user TEXT NOT NULL,
        scope INTEGER NOT NULL,
        kind TEXT NOT NULL,
        at INTEGER NOT NULL,
        saved_at INTEGER NOT NULL,
        key TEXT,
        author TEXT,
        thread TEXT,
        session TEXT,
        summary_of TEXT,
        replaced_by TEXT,
        traits INTEGER NOT NULL,
        fingerprint BLOB NOT NULL,
        tags TEXT,
        entities TEXT,
        content TEXT NOT NULL
      ) STRICT;

      CREATE INDEX memories_by_scope ON memories (scope);
      CREATE INDEX memories_by_time ON memories (scope, kind, at);
      CREATE INDEX memories_by_fingerprint ON memories (scope, fingerprint) WHERE replaced_by IS NULL;
      CREATE UNIQUE INDEX memories_by_key ON memories (scope, key) WHERE key IS NOT NULL AND replaced_by IS NULL;
      CREATE INDEX memories_by_thread ON memories (scope, thread, at) WHERE thread IS NOT NULL AND replaced_by IS NULL;
      CREATE INDEX memories_by_session ON memories (session) WHERE session IS NOT NULL;
      CREATE INDEX memories_by_successor ON memories (replaced_by) WHERE replaced_by IS NOT NULL;
      CREATE UNIQUE INDEX memories_by_summary ON memories (user, summary_of) WHERE summary_of IS NOT NULL;

      -- The entities of current memories. \`words\` is the name in the form that a text is searched for.
      CREATE TABLE memory_entities (
        scope INTEGER NOT NULL,
        words TEXT NOT NULL,
        memory INTEGER NOT NULL,
        name TEXT NOT NULL,
        PRIMARY KEY (scope, words, memory)
      ) STRICT, WITHOUT ROWID;

      CREATE INDEX memory_entities_by_memory ON memory_entities (memory);

      -- \`vector\` has a byte for each dimension and \`signs\` a bit. Both are empty when the model refused the text.
      CREATE TABLE memory_embeddings (
        model TEXT NOT NULL,
        memory INTEGER NOT NULL,
        scope INTEGER NOT NULL,
        signs BLOB NOT NULL,
        vector BLOB NOT NULL,
        UNIQUE (memory, model)
      ) STRICT;

      CREATE INDEX memory_embeddings_by_model ON memory_embeddings (model, memory);

      -- Has a row from the time that something is forgotten until the write-ahead log has been cleared of it.
      CREATE TABLE scrubs_owed (id INTEGER PRIMARY KEY AUTOINCREMENT) STRICT;

      CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN
        DELETE FROM memory_entities WHERE memory = old.seq;
        DELETE FROM memory_embeddings WHERE memory = old.seq;
      END;

      ${textIndexTables("memory_text")}
    `,
  },
  {
    name: "memory-2",
    sql: "CREATE INDEX memories_summaries_by_scope ON memories (scope) WHERE summary_of IS NOT NULL;",
  },
  {
    name: "memory-imports",
    sql: `
      -- The memories that each file of notes gave. "file" is a digest of its user and path.
      CREATE TABLE memory_imports (
        file TEXT NOT NULL,
        memory INTEGER NOT NULL,
        PRIMARY KEY (file, memory)
      ) STRICT, WITHOUT ROWID;

      CREATE INDEX memory_imports_by_memory ON memory_imports (memory);

      CREATE TRIGGER imported_memory_deleted AFTER DELETE ON memories BEGIN
        DELETE FROM memory_imports WHERE memory = old.seq;
      END;
    `,
  },
];

export const conversationMigrations: Migration[] = [
  {
    name: "conversations-1",
    sql: `
      -- The chats of one client in one project. Two rows may be alike after projects were merged.
      CREATE TABLE conversation_shelves (
        shelf INTEGER PRIMARY KEY AUTOINCREMENT,
        project TEXT,
        client TEXT NOT NULL
      ) STRICT;

      CREATE TABLE conversations (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL UNIQUE,
        session TEXT NOT NULL,
        -- Whether its session was found by a call that both have.
        matched INTEGER NOT NULL DEFAULT 0,
        shelf INTEGER NOT NULL,
        folder TEXT,
        title TEXT,
        branch TEXT,
        started_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL,
        -- The last place that a turn or a call was given.
        places INTEGER NOT NULL DEFAULT 0,
        turns INTEGER NOT NULL DEFAULT 0,
        calls INTEGER NOT NULL DEFAULT 0
      ) STRICT;

      CREATE INDEX conversations_by_session ON conversations (session);
      CREATE INDEX conversations_by_time ON conversations (shelf, updated_at);

      -- "key" is a digest of the client's id for the entry, which a fork repeats.
      CREATE TABLE conversation_turns (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        conversation INTEGER NOT NULL,
        place INTEGER NOT NULL,
        key TEXT NOT NULL UNIQUE,
        at INTEGER NOT NULL,
        role TEXT NOT NULL,
        traits INTEGER NOT NULL,
        text TEXT NOT NULL,
        UNIQUE (conversation, place)
      ) STRICT;

      CREATE TABLE conversation_calls (
        conversation INTEGER NOT NULL,
        place INTEGER NOT NULL,
        key TEXT NOT NULL UNIQUE,
        at INTEGER NOT NULL,
        tool TEXT NOT NULL,
        ok INTEGER,
        ms REAL,
        command TEXT,
        -- JSON: the paths that it edited.
        paths TEXT,
        UNIQUE (conversation, place)
      ) STRICT;

      -- The keys of the chats and entries that are never to be taken in, and of the chats known to keep their history.
      CREATE TABLE conversation_marks (key TEXT PRIMARY KEY, left_out INTEGER NOT NULL) STRICT, WITHOUT ROWID;

      -- The times in which a client ran with SPINE_HISTORY=off. "place" is a digest of the client and the project.
      CREATE TABLE conversation_pauses (
        holder TEXT PRIMARY KEY,
        place TEXT NOT NULL,
        began_at INTEGER NOT NULL,
        ended_at INTEGER
      ) STRICT;

      -- One row a transcript. "version" is empty until the file has been read to its end.
      CREATE TABLE conversation_sources (
        path TEXT PRIMARY KEY,
        client TEXT NOT NULL,
        version TEXT NOT NULL,
        modified_at INTEGER NOT NULL,
        skipped_under TEXT,
        records INTEGER NOT NULL,
        -- JSON: the counts of the records that were not understood, by type.
        unknown TEXT NOT NULL,
        error TEXT,
        cursor TEXT
      ) STRICT;

      -- Every chat is a session, so a home has many more of them than before.
      CREATE INDEX sessions_by_project ON sessions (user, project);

      ${textIndexTables("conversation_text")}
    `,
  },
];

export const contextMigrations: Migration[] = [
  {
    name: "context-1",
    sql: `
      -- The ids of the memories and turns that hooks have put into each chat. "chat" is a digest.
      CREATE TABLE chat_items_shown (
        chat TEXT NOT NULL,
        item TEXT NOT NULL,
        at INTEGER NOT NULL,
        PRIMARY KEY (chat, item)
      ) STRICT, WITHOUT ROWID;
      CREATE INDEX chat_items_shown_by_time ON chat_items_shown (at);
    `,
  },
];
