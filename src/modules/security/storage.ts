import type { Database } from "../../core/host/database.ts";
import { NEVER_DATA, noteOn, type RestoreContext, type Storage, withUser } from "../../db/storage.ts";
import { restoreUsers } from "./users/restore.ts";

/** Copies of clients' settings are sealed with this key, and they stay on their machine. */
const SEALING_KEY = "kind = 'internal' AND name = 'sealing key'";

/** A secret without a value waits to be entered. A login or a bank's address is made anew, so its row is deleted. */
function restoreSecrets({ host: { db }, missingSecrets }: RestoreContext): string[] {
  const empty = db.all<{ user: string; kind: string; name: string }>(
    "SELECT user, kind, name FROM secrets WHERE value IS NULL AND revoked_at IS NULL ORDER BY user, name",
  );
  db.run("DELETE FROM secrets WHERE value IS NULL AND kind <> 'secret'");
  const secrets = [...missingSecrets, ...empty.filter(({ kind }) => kind === "secret").map(withUser)];
  const logins = empty.filter(({ kind }) => kind === "login");
  const banks = empty.filter(({ kind, name }) => kind === "internal" && name.startsWith("simplefin/"));
  return [
    // Every secret is named, since nothing else lists those that were taken out of the config.
    ...(secrets.length > 0
      ? [`Enter these secrets again, with \`spine secret set NAME\`: ${secrets.join(", ")}.`]
      : []),
    ...noteOn(
      logins.map(({ user, name }) => withUser({ user, name: name.replace(/ \w+$/, "") })),
      (list) => `Sign in to these servers again, with \`spine login SERVER\`: ${list}.`,
    ),
    ...noteOn(banks.map(withUser), (list) => `Connect these banks again, with finance_connect: ${list}.`),
  ];
}

/** Tokens with another host's stamp are deleted: requests would refuse them, yet OAuth's consent page would not. */
function restoreTokens({ host: { db, clock }, acceptsTokens, earlier }: RestoreContext): string[] {
  const added = `FROM tokens WHERE id NOT IN (SELECT id FROM ${earlier("tokens")})`;
  const sql = `SELECT user, name ${added} AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > ?) ORDER BY id`;
  const names = db.all<{ user: string; name: string }>(sql, clock.now()).map(withUser);
  if (acceptsTokens) {
    return noteOn(
      names,
      (list) =>
        `These tokens work here now, even if they were revoked after the export: ${list}. \`spine token revoke NAME\` ends one.`,
    );
  }
  db.run(`DELETE ${added}`);
  db.run(`DELETE FROM oauth_records WHERE key NOT IN (SELECT key FROM ${earlier("oauth_records")})`);
  return noteOn(
    names,
    (list) =>
      `These tokens were made at another address, and are left out: ${list}. \`spine token create NAME\` makes a new one for yourself, and \`spine user invite NAME\` a link for a colleague.`,
  );
}

export function renamePinSets(db: Database, from: string, to: string): void {
  db.run("UPDATE pin_sets SET project = ? WHERE project = ?", to, from);
}

export function usersWithSecrets(db: Database): string[] {
  return db.all<{ user: string }>("SELECT DISTINCT user FROM secrets WHERE value NOT NULL").map(({ user }) => user);
}

export const securityStorage: Storage = {
  archived: [
    ...["chronicle", "chronicle_heads", "consent_grants", "last_policy", "oauth_records", "pin_reports", "pin_sets"],
    ...["pins", "secret_bindings", "secrets", "server_names", "tokens"],
    ...["erased_users", "group_members", "user_groups", "user_identities", "users"],
  ],
  kept: {
    vault: "where this machine keeps the key",
    vault_new_keys: "keys that this machine is storing",
    vault_retired_keys: "keys that this machine has yet to remove",
  },
  leftOut: {
    approvals: "an answer is for one use, on one hub",
    credential_leases: "held by connections",
    network_clients: "connections",
  },
  rules: {
    chronicle: { countsAsData: "source = 'caller'" },
    chronicle_heads: NEVER_DATA,
    consent_grants: { where: "holder IS NULL" },
    last_policy: NEVER_DATA,
    // The hub's own tokens outlast a restore, so that nobody is locked out and no revocation is undone.
    oauth_records: { ...NEVER_DATA, keepOwn: () => "TRUE" },
    tokens: { ...NEVER_DATA, where: "kind <> 'code'", keepOwn: () => "TRUE" },
    // So do its users and groups, apart from a `default` that is still as a new hub has it.
    users: { ...NEVER_DATA, keepOwn: () => "TRUE" },
    user_identities: { ...NEVER_DATA, keepOwn: () => "TRUE" },
    erased_users: { ...NEVER_DATA, keepOwn: () => "TRUE" },
    user_groups: { ...NEVER_DATA, keepOwn: () => `(name, tools) <> ('default', '["*"]')` },
    group_members: { ...NEVER_DATA, keepOwn: () => "TRUE" },
    // What this hub's key has encrypted never leaves it.
    secrets: { omit: "value", keepOwn: (archiveHasSecrets) => (archiveHasSecrets ? SEALING_KEY : "TRUE") },
  },
  afterRestore: (context) => [...restoreSecrets(context), ...restoreUsers(context), ...restoreTokens(context)],
  eraseUser(db, user) {
    db.run("DELETE FROM pins WHERE pin_set IN (SELECT id FROM pin_sets WHERE user = ?)", user);
    // The OAuth library has the id of a grant's token in the keys of all that it keeps for the grant.
    const sql =
      "DELETE FROM oauth_records WHERE EXISTS (SELECT 1 FROM tokens WHERE user = ? AND kind = 'oauth' AND instr(key, id))";
    db.run(sql, user);
    db.run("DELETE FROM secrets WHERE user = ?", user);
    db.run("UPDATE vault SET version = version + 1");
  },
  renameProject: renamePinSets,
  // Grants follow only a folder that has moved. After a restore under a new name, the person is asked again.
  folderMoved(db, from, to) {
    db.run("UPDATE consent_grants SET project = ? WHERE project = ?", to, from);
    // An answer is filed under a hash of the path, where the next folder there would find it.
    db.run("DELETE FROM approvals WHERE project = ? AND status <> 'denied'", from);
  },
};
