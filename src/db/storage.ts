import { OWNER } from "../core/caller.ts";
import type { Database } from "../core/host/database.ts";
import type { Host } from "../core/host/host.ts";

export type Reader = Pick<Database, "all">;

/** How an archived table differs from one that is simply copied. Each condition is SQL on its rows. */
export interface TableRules {
  /** Only these rows are archived. */
  where?: string;
  /** It holds the clients' chats, so an export over the network has its rows only with `conversations.network`. */
  holdsChats?: true;
  /** A column that is left empty wherever chats are left out. */
  retellsChats?: string;
  /** This column is archived as NULL. */
  omit?: string;
  /** Only these rows are data that a restore must not replace unasked. */
  countsAsData?: string;
  /** These rows of the hub's own outlast a restore, and win over the archive's. */
  keepOwn?(archiveHasSecrets: boolean): string;
}

export interface RestoreContext {
  host: Host;
  /** False when this host stamps its tokens and the archive comes from another. */
  acceptsTokens: boolean;
  /** The secrets that the restored config refers to and that the vault lacks. */
  missingSecrets: string[];
  /** Names a copy of the rows that a table with `keepOwn` had before the restore. */
  earlier(table: string): string;
}

/**
 * What a module stores, for the work that spans all modules: export, restore, repair, and moving a project. It needs
 * no hub, because a project's move is noticed before one is made. Every table is in one of the first three fields.
 *
 * @example
 * export const notesStorage: Storage = {
 *   archived: ["notes"],
 *   leftOut: { note_previews: "a cache" },
 *   renameProject: (db, from, to) => db.run("UPDATE notes SET project = ? WHERE project = ?", to, from),
 * };
 */
export interface Storage {
  archived: string[];
  /** These are not archived, for the reason given. A restore leaves the hub's own rows in them. */
  kept?: Record<string, string>;
  /** These are not archived, for the reason given. A restore empties them. */
  leftOut?: Record<string, string>;
  rules?: Record<string, TableRules>;
  /** Selects the `key` and `sha256` of every blob that a row names. A blob without a hash is not archived. */
  blobs?: string;
  /** Runs in the restore's transaction, and returns what the person has to know or do. */
  afterRestore?(context: RestoreContext): string[];
  /**
   * Erases some of a user's rows in tables that have no `user` column, such as a text index, and returns true while
   * there are more. Each table that has that column is cleared of the user afterwards.
   */
  eraseUser?(db: Database, user: string): unknown;
  /** The projects that have data here, and the folders in which they were worked on. */
  projects?(db: Reader): { names: string[]; folders: string[] };
  /** Files a project's rows under a new name. It returns true if some stay, because the new name has its own. */
  renameProject?(db: Database, from: string, to: string): unknown;
  /** Runs after `renameProject` when a folder has moved on this machine, but not after a restore. */
  folderMoved?(db: Database, from: string, to: string): void;
}

const MOST_NAMED = 20;

/** Returns one note that lists the names, or no note if there are none. */
export function noteOn(names: string[], sentence: (list: string) => string): string[] {
  if (names.length === 0) return [];
  const more = names.length - MOST_NAMED;
  return [sentence(names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : ""))];
}

/** Notes are read by the hub's owner, so anything of another user's says whose it is. */
export const withUser = ({ user, name }: { user: string; name: string }): string =>
  user === OWNER ? name : `${name} (${user})`;

export const NEVER_DATA: TableRules = { countsAsData: "FALSE" };

/** The tables that belong to no module. */
export const sharedStorage: Storage = {
  archived: ["clock_gaps", "project_keys", "projects", "uploads"],
  kept: {
    events: "readers resume by their ids",
    hub_identity: "two hubs with one identity would take each other for a loop",
    work_leases: "held by processes",
  },
  leftOut: {
    clock_reading: "one machine's clock",
    jobs: "when background work last ran",
    migrations: "named in the manifest",
    scrubs_owed: "about one database file",
  },
  rules: {
    clock_gaps: NEVER_DATA,
    project_keys: NEVER_DATA,
    projects: NEVER_DATA,
    uploads: { where: "sha256 IS NOT NULL" },
  },
  blobs: "SELECT 'uploads/' || id AS key, sha256 FROM uploads",
  renameProject: (db, from, to) => db.run("UPDATE project_keys SET project = ? WHERE project = ?", to, from),
};

/** Drops what is known of the folder at a path, so that the next folder there is taken for the project. */
export function forgetFolder(db: Database, path: string): void {
  db.run("DELETE FROM projects WHERE path = ?", path);
}

/** The random id that tells this hub from others. */
export function hubIdOf(db: Database): string | undefined {
  return db.get<{ id: string }>("SELECT id FROM hub_identity")?.id;
}
