import type { Database } from "../../core/host/database.ts";
import type { Storage } from "../../db/storage.ts";

export const gatewayStorage: Storage = {
  archived: ["health_snapshots"],
  kept: { cache_generations: "counters that must never go back" },
  leftOut: {
    cache_entries: "a cache",
    cache_writes: "calls in flight",
    health_copies: "what processes say of themselves",
    health_samples: "measured from one machine",
    health_states: "measured from one machine",
    sandbox_refusals: "what one machine's servers were refused",
    upstream_catalogs: "a cache",
    upstream_items: "a cache",
    wrapped_renames: "what one machine's clients start",
    wrapped_servers: "what one machine's clients start",
  },
  blobs: "SELECT blob AS key, NULL AS sha256 FROM cache_entries WHERE blob GLOB 'cache/*'",
  // A listing's id is its server's key, its user, and perhaps a variant.
  eraseUser: (db, user) => db.run("DELETE FROM upstream_catalogs WHERE instr(id || ':', ?)", `:${user}:`),
  renameProject: (db, from, to) =>
    db.run("UPDATE OR REPLACE wrapped_servers SET project = ? WHERE project = ?", to, from),
  // A cached result is filed under a hash of the path, where the next folder there would find it.
  folderMoved: (db) => db.run("UPDATE cache_generations SET generation = generation + 1"),
};

/** After a repair, a cache that has lost rows is emptied, since part of a server's list would pass for the whole. */
export function mendCaches(db: Database, damaged: string[]): void {
  if (damaged.some((table) => /^(cache|upstream)_/.test(table)))
    db.script("DELETE FROM cache_entries; DELETE FROM upstream_catalogs; DELETE FROM upstream_items");
}
