import type { Migration } from "../../db/migrate.ts";

export const tokenMigrations: Migration[] = [
  {
    name: "tokens-1",
    sql: `
      -- 'budget' is the token whose rate limit this one draws on.
      CREATE TABLE tokens (
        id TEXT PRIMARY KEY,
        hash TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        user TEXT NOT NULL,
        access TEXT NOT NULL,
        tools TEXT,
        parent TEXT,
        budget TEXT NOT NULL,
        created_at INTEGER NOT NULL,
        expires_at INTEGER,
        revoked_at INTEGER,
        used_at INTEGER
      ) STRICT, WITHOUT ROWID;
      CREATE INDEX tokens_by_parent ON tokens (parent) WHERE parent IS NOT NULL;

      -- What the OAuth library keeps: clients, grants, and the hashes of codes and tokens.
      CREATE TABLE oauth_records (
        key TEXT PRIMARY KEY,
        value TEXT NOT NULL,
        metadata TEXT,
        expires_at INTEGER
      ) STRICT, WITHOUT ROWID;

      -- Clients that stay connected. 'holder' is the process that serves one: '' once that has stopped, and NULL once
      -- the client has gone quiet. 'opening' holds the messages to replay in the next process.
      CREATE TABLE network_clients (
        id TEXT PRIMARY KEY,
        user TEXT NOT NULL,
        identity TEXT NOT NULL,
        connection TEXT NOT NULL,
        holder TEXT,
        opening TEXT NOT NULL,
        used_at INTEGER NOT NULL
      ) STRICT, WITHOUT ROWID;
      CREATE INDEX network_clients_by_identity ON network_clients (identity, used_at) WHERE holder IS NOT NULL;

      -- One row, by which this hub recognises what has come back to it through other hubs.
      CREATE TABLE hub_identity (id TEXT NOT NULL) STRICT;
      INSERT INTO hub_identity VALUES (lower(hex(randomblob(6))));

      -- 'sha256' is NULL until the last byte has arrived.
      CREATE TABLE uploads (
        id TEXT PRIMARY KEY,
        user TEXT NOT NULL,
        filename TEXT NOT NULL,
        bytes INTEGER NOT NULL,
        sha256 TEXT,
        expires_at INTEGER NOT NULL
      ) STRICT, WITHOUT ROWID;
      CREATE INDEX uploads_by_user ON uploads (user);
    `,
  },
];

export const chronicleMigrations: Migration[] = [
  {
    name: "chronicle-1",
    sql: `
      CREATE TABLE chronicle (
        user TEXT NOT NULL,
        position INTEGER NOT NULL,
        at INTEGER NOT NULL,
        source TEXT NOT NULL,
        type TEXT NOT NULL,
        entity TEXT,
        data_hash TEXT NOT NULL,
        hash TEXT NOT NULL,
        salt TEXT NOT NULL,
        data TEXT NOT NULL,
        -- The position of the entry that records why 'salt' and 'data' are empty.
        erased_by INTEGER,
        UNIQUE (user, position)
      ) STRICT;
      CREATE INDEX chronicle_by_type ON chronicle (user, type, position);
      -- Lets a search by time or glob pass over entries without reading their data.
      CREATE INDEX chronicle_by_position ON chronicle (user, position, at, type, source);
      CREATE INDEX chronicle_by_entity ON chronicle (user, entity, position) WHERE entity IS NOT NULL;

      -- Where each chain ends, so that the loss of its last entries shows too.
      CREATE TABLE chronicle_heads (
        user TEXT PRIMARY KEY,
        position INTEGER NOT NULL,
        hash TEXT NOT NULL
      ) STRICT, WITHOUT ROWID;
    `,
  },
];

export const approvalMigrations: Migration[] = [
  {
    name: "approvals-1",
    sql: `
      CREATE TABLE approvals (
        id TEXT PRIMARY KEY,
        user TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        -- The token, or else the connection, that may use the answer.
        holder TEXT NOT NULL,
        connection TEXT NOT NULL,
        -- The process that serves the connection, unless the holder outlasts processes.
        instance TEXT,
        client TEXT NOT NULL,
        project TEXT NOT NULL,
        session TEXT NOT NULL,
        subject TEXT NOT NULL,
        summary TEXT NOT NULL,
        widest TEXT NOT NULL,
        status TEXT NOT NULL,
        created_at INTEGER NOT NULL,
        expires_at INTEGER NOT NULL,
        -- Null once it is answered.
        detail TEXT
      ) STRICT;
      CREATE INDEX approvals_by_fingerprint ON approvals (user, fingerprint);

      CREATE TABLE consent_grants (
        id TEXT PRIMARY KEY,
        user TEXT NOT NULL,
        subject TEXT NOT NULL,
        project TEXT NOT NULL,
        summary TEXT NOT NULL,
        created_at INTEGER NOT NULL,
        -- These four are null on a lasting grant.
        holder TEXT,
        connection TEXT,
        session TEXT,
        expires_at INTEGER
      ) STRICT;
      CREATE INDEX consent_grants_by_subject ON consent_grants (user, subject);

      -- One row: the rules of the last config that could be read.
      CREATE TABLE last_policy (
        id INTEGER PRIMARY KEY,
        rules TEXT NOT NULL
      ) STRICT;
    `,
  },
  {
    name: "approvals-server-names",
    sql: `
      -- One row: the config's entries as they were last read, with the names that they had before.
      CREATE TABLE server_names (
        id INTEGER PRIMARY KEY,
        entries TEXT NOT NULL
      ) STRICT;
    `,
  },
  {
    name: "pins-1",
    sql: `
      -- One for each user and target of a server's entry. The user is empty for a shared server.
      CREATE TABLE pin_sets (
        id INTEGER PRIMARY KEY,
        user TEXT NOT NULL,
        key TEXT NOT NULL,
        server TEXT NOT NULL,
        -- The key in the config's projects under which the entry stands, or empty.
        project TEXT NOT NULL,
        UNIQUE (user, key)
      ) STRICT;

      CREATE TABLE pins (
        pin_set INTEGER NOT NULL,
        tool TEXT NOT NULL,
        -- As first seen or last approved. Null for a tool that was added since.
        pinned TEXT,
        -- As last seen. Null for a tool that is gone.
        latest TEXT,
        UNIQUE (pin_set, tool)
      ) STRICT;

      -- The changes on record, since a server may show different clients different lists in turn.
      CREATE TABLE pin_reports (digest TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
    `,
  },
];

export const vaultMigrations: Migration[] = [
  {
    name: "vault-1",
    sql: `
      -- One row. \`version\` grows with every change to a secret. The key columns are empty until the first secret.
      CREATE TABLE vault (
        version INTEGER NOT NULL,
        key_id TEXT,
        key_place TEXT,
        key_check BLOB,
        key_made_at INTEGER
      ) STRICT;
      INSERT INTO vault (version) VALUES (0);

      -- Keys that a rotation has replaced, until they are gone from where they were kept.
      CREATE TABLE vault_retired_keys (
        id TEXT PRIMARY KEY,
        place TEXT NOT NULL
      ) STRICT, WITHOUT ROWID;

      -- \`value\` is encrypted, and empty while a person has yet to enter it. \`revision\` is the vault's version then.
      CREATE TABLE secrets (
        id TEXT PRIMARY KEY,
        user TEXT NOT NULL,
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        type TEXT,
        target TEXT,
        value BLOB,
        revision INTEGER NOT NULL,
        issued_id TEXT,
        updated_at INTEGER NOT NULL,
        expires_at INTEGER,
        revoked_at INTEGER,
        used_at INTEGER,
        UNIQUE (user, kind, name)
      ) STRICT;

      CREATE TABLE credential_leases (
        hash TEXT PRIMARY KEY,
        user TEXT NOT NULL,
        secret TEXT NOT NULL,
        revision INTEGER NOT NULL,
        session TEXT NOT NULL,
        holder TEXT NOT NULL,
        target TEXT NOT NULL,
        purpose TEXT NOT NULL,
        expires_at INTEGER NOT NULL
      ) STRICT, WITHOUT ROWID;
    `,
  },
  {
    name: "vault-bindings",
    sql: `
      -- By the secret's name, so that a key which is entered again still reaches its server.
      CREATE TABLE secret_bindings (
        secret TEXT NOT NULL,
        command TEXT NOT NULL,
        PRIMARY KEY (secret, command)
      ) STRICT, WITHOUT ROWID;
    `,
  },
];

export const newKeyMigrations: Migration[] = [
  {
    name: "vault-new-keys",
    sql: `
      -- Keys that a process is storing, and that the vault does not name yet. \`place\` is null unless one was asked for.
      CREATE TABLE vault_new_keys (id TEXT PRIMARY KEY, place TEXT, holder TEXT NOT NULL) STRICT, WITHOUT ROWID;
    `,
  },
];

export const userMigrations: Migration[] = [
  {
    name: "users-1",
    sql: `
      -- Everyone but the owner, who needs no row.
      CREATE TABLE users (name TEXT PRIMARY KEY, added_at INTEGER NOT NULL, disabled_at INTEGER) STRICT, WITHOUT ROWID;

      -- An older archive may bring an erased user back, and a restore must know it.
      CREATE TABLE erased_users (name TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;

      -- Who a user is to an identity provider.
      CREATE TABLE user_identities (
        issuer TEXT NOT NULL,
        subject TEXT NOT NULL,
        user TEXT NOT NULL,
        PRIMARY KEY (issuer, subject)
      ) STRICT, WITHOUT ROWID;

      -- 'servers' and 'tools' are JSON lists of globs.
      CREATE TABLE user_groups (name TEXT PRIMARY KEY, servers TEXT NOT NULL, tools TEXT NOT NULL) STRICT, WITHOUT ROWID;
      INSERT INTO user_groups VALUES ('default', '[]', '["*"]');

      -- 'claimed' is 1 where an identity provider says so. Such a row may name a group that is yet to be made.
      CREATE TABLE group_members (
        user TEXT NOT NULL,
        group_name TEXT NOT NULL,
        claimed INTEGER NOT NULL,
        PRIMARY KEY (user, group_name, claimed)
      ) STRICT, WITHOUT ROWID;

      -- Until now a user was only a name on a token, and had every tool.
      INSERT INTO users
        SELECT user, min(at), NULL FROM (
          SELECT user, created_at AS at FROM tokens
          UNION ALL SELECT user, updated_at FROM secrets
          UNION ALL SELECT user, at FROM chronicle WHERE position = 1
        ) WHERE user NOT IN ('owner', '') GROUP BY user;
      INSERT INTO group_members SELECT name, 'default', 0 FROM users;
    `,
  },
];
