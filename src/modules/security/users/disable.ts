import type { Caller } from "../../../core/caller.ts";
import { allTokens } from "../tokens/token.ts";
import type { UserParts } from "./parts.ts";

/** Whatever would let a call go ahead, or a client come back, without a token being checked. */
const PERMITS = ["approvals", "consent_grants", "credential_leases", "network_clients"];

/** Ends all that a user can act through, in one transaction, and returns the number of tokens that it ended. */
export function disable({ host, store, groups, tokens, disabling }: UserParts, name: string, by: Caller): number {
  const { db, clock } = host;
  return db.transaction(() => {
    if (store.require(name).disabledAt !== null) return 0;
    db.run("UPDATE users SET disabled_at = ? WHERE name = ?", clock.now(), name);
    store.announce("user.disabled", name, by);
    db.run("DELETE FROM tokens WHERE user = ? AND kind = 'code'", name);
    const ended = allTokens(db, name).flatMap(({ id }) => (tokens.isValid(id) ? tokens.revoke(id, by) : []));
    disabling(name);
    for (const table of PERMITS) db.run(`DELETE FROM ${table} WHERE user = ?`, name);
    groups.announce([name]);
    return ended.length;
  });
}

export function enable({ host: { db }, store }: UserParts, name: string, by: Caller): void {
  db.transaction(() => {
    if (store.require(name).disabledAt === null) return;
    db.run("UPDATE users SET disabled_at = NULL WHERE name = ?", name);
    store.announce("user.enabled", name, by);
  });
}
