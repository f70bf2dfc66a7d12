import type { Migration } from "../../db/migrate.ts";

export const gatewayMigrations: Migration[] = [
  {
    name: "gateway-1",
    sql: `
      -- \`id\` is the hash of the expanded entry and, unless the server is shared, its user.
      CREATE TABLE upstream_catalogs (
        id TEXT PRIMARY KEY,
        profile TEXT,
        fetched_at INTEGER NOT NULL,
        failure TEXT
      ) STRICT, WITHOUT ROWID;

      CREATE TABLE upstream_items (
        catalog TEXT NOT NULL,
        kind TEXT NOT NULL,
        position INTEGER NOT NULL,
        item TEXT NOT NULL,
        PRIMARY KEY (catalog, kind, position)
      ) STRICT;

      CREATE TRIGGER upstream_catalog_deleted AFTER DELETE ON upstream_catalogs BEGIN
        DELETE FROM upstream_items WHERE catalog = old.id;
      END;
    `,
  },
  {
    name: "gateway-wrapped",
    sql: `
      -- The servers that clients start through Spine. \`command\` is a hash, and \`target\` holds no key.
      CREATE TABLE wrapped_servers (
        name TEXT NOT NULL,
        client TEXT NOT NULL,
        project TEXT NOT NULL,
        command TEXT NOT NULL,
        key TEXT NOT NULL,
        variant TEXT NOT NULL,
        target TEXT NOT NULL,
        seen_at INTEGER NOT NULL,
        PRIMARY KEY (name, client, project)
      ) STRICT;
    `,
  },
  {
    name: "gateway-wrapped-renames",
    sql: `
      CREATE TABLE wrapped_renames (
        name TEXT NOT NULL,
        client TEXT NOT NULL,
        former TEXT NOT NULL,
        PRIMARY KEY (client, name, former)
      ) STRICT, WITHOUT ROWID;
    `,
  },
  {
    name: "gateway-sandbox-refusals",
    sql: `
      CREATE TABLE sandbox_refusals (
        server TEXT NOT NULL,
        kind TEXT NOT NULL,
        target TEXT NOT NULL,
        at INTEGER NOT NULL,
        approval TEXT,
        UNIQUE (server, kind, target)
      ) STRICT;
    `,
  },
];

export const cacheMigrations: Migration[] = [
  {
    name: "cache-1",
    sql: `
      -- A server has a row here once anything of its may be cached. Each write to it raises the generation.
      CREATE TABLE cache_generations (
        server TEXT PRIMARY KEY,
        generation INTEGER NOT NULL
      ) STRICT, WITHOUT ROWID;

      -- Writes in flight. \`holder\` is NULL for one that nobody waits for any more but that may yet land.
      CREATE TABLE cache_writes (
        id TEXT PRIMARY KEY,
        server TEXT NOT NULL,
        holder TEXT,
        expires_at INTEGER NOT NULL
      ) STRICT, WITHOUT ROWID;

      -- A row holds either its value or its key among the blobs or in the host's shared cache.
      CREATE TABLE cache_entries (
        key TEXT PRIMARY KEY,
        server TEXT NOT NULL,
        user TEXT NOT NULL,
        generation INTEGER NOT NULL,
        expires_at INTEGER NOT NULL,
        blob TEXT,
        value TEXT
      ) STRICT;
    `,
  },
];

export const healthMigrations: Migration[] = [
  {
    name: "health-1",
    sql: `
      -- \`key\` is the hash of an expanded entry. \`user\` is empty for watched services and shared servers.
      CREATE TABLE health_states (
        key TEXT NOT NULL,
        user TEXT NOT NULL,
        at INTEGER NOT NULL,
        condition TEXT NOT NULL,
        findings TEXT NOT NULL,
        PRIMARY KEY (key, user)
      ) STRICT, WITHOUT ROWID;

      CREATE TABLE health_samples (
        key TEXT NOT NULL,
        user TEXT NOT NULL,
        position INTEGER NOT NULL,
        at INTEGER NOT NULL,
        latency_ms REAL,
        requests INTEGER NOT NULL,
        faults INTEGER NOT NULL,
        PRIMARY KEY (key, user, position)
      ) STRICT, WITHOUT ROWID;

      CREATE TRIGGER health_state_deleted AFTER DELETE ON health_states BEGIN
        DELETE FROM health_samples WHERE key = old.key AND user = old.user;
      END;

      -- What each process says of its own copies of a server.
      CREATE TABLE health_copies (
        key TEXT NOT NULL,
        user TEXT NOT NULL,
        holder TEXT NOT NULL,
        at INTEGER NOT NULL,
        condition TEXT NOT NULL,
        PRIMARY KEY (key, user, holder)
      ) STRICT, WITHOUT ROWID;

      CREATE TABLE health_snapshots (
        id TEXT NOT NULL UNIQUE,
        user TEXT NOT NULL,
        at INTEGER NOT NULL,
        survey TEXT NOT NULL
      ) STRICT;
      CREATE INDEX health_snapshots_by_user ON health_snapshots (user, at);
    `,
  },
];
