import type { Caller } from "../../../core/caller.ts";
import type { Database } from "../../../core/host/database.ts";

export const GLOBAL = "global";
export const TEAM = "team";
const PROJECT = "project";
/** A person's search in this scope covers all of theirs. */
export const EVERY_SCOPE = "*";

export interface Scope {
  id: number;
  name: string;
}

/** Returns the stored name of a scope. The three reserved words match in any letter case. */
export function scopeName(caller: Caller, given: string | undefined): string {
  const word = given?.toLowerCase();
  if (word === GLOBAL || word === TEAM) return word;
  if (word === PROJECT) return caller.project?.id ?? PROJECT;
  return given ?? caller.project?.id ?? GLOBAL;
}

/** Returns the `user` column of a scope, which is empty for the team's. */
function ownerOf(user: string, name: string): string {
  return name === TEAM ? "" : user;
}

export function findScope(db: Database, user: string, name: string): Scope | undefined {
  return db.get("SELECT id, name FROM memory_scopes WHERE user = ? AND name = ?", ownerOf(user, name), name);
}

function everyScope(db: Database, user: string): Scope[] {
  return db.all("SELECT id, name FROM memory_scopes WHERE user IN (?, '') ORDER BY name", user);
}

/** The names of a user's scopes, and of the team's. */
export function scopesOf(db: Database, user: string): string[] {
  return everyScope(db, user).map(({ name }) => name);
}

/** The projects in which a user has saved a memory or held a session. */
export function projectsOf(db: Database, user: string): string[] {
  const sql = `SELECT name FROM memory_scopes WHERE user = ? AND is_project AND name <> ?
    UNION SELECT DISTINCT project FROM sessions WHERE user = ? AND project IS NOT NULL ORDER BY 1`;
  return db.all<Scope>(sql, user, PROJECT, user).map(({ name }) => name);
}

/** Returns the id of a scope, creating it if need be. `project` is the id of the project that the writer is in. */
export function openScope(db: Database, user: string, name: string, project: string | undefined): number {
  const isProject =
    name === (project ?? PROJECT) ||
    (name !== GLOBAL && name !== TEAM && db.get("SELECT 1 FROM sessions WHERE user = ? AND project = ?", user, name));
  const values = [ownerOf(user, name), name, isProject ? 1 : 0];
  const known = "SELECT id FROM memory_scopes WHERE user = ? AND name = ? AND is_project >= ?";
  const made = `INSERT INTO memory_scopes (user, name, is_project) VALUES (?, ?, ?)
    ON CONFLICT DO UPDATE SET is_project = 1 RETURNING id`;
  return ((db.get(known, ...values) ?? db.get(made, ...values)) as Scope).id;
}

/** A scope's name may itself be private, so the scope is deleted with its last memory. */
export function dropScopeIfEmpty(db: Database, id: number): void {
  db.run("DELETE FROM memory_scopes WHERE id = ? AND NOT EXISTS (SELECT 1 FROM memories WHERE scope = ?)", id, id);
}

/** What a search covers: the named scope alone, or else the project (with none, every project), global and team. */
export function scopesToSearch(db: Database, caller: Caller, given?: string): Scope[] {
  const { user, project } = caller;
  if (given === EVERY_SCOPE && caller.person) return everyScope(db, user);
  const names = given === undefined ? [GLOBAL, TEAM, ...(project ? [project.id] : [])] : [scopeName(caller, given)];
  const scopes = names.flatMap((name) => findScope(db, user, name) ?? []);
  if (given !== undefined || project) return scopes;
  return [...scopes, ...db.all<Scope>("SELECT id, name FROM memory_scopes WHERE user = ? AND is_project", user)];
}

/**
 * Returns the summaries of sessions that had no project. They are stored under global, but a project's search must not
 * show them.
 */
export function hiddenFrom(db: Database, { user, project }: Caller, given?: string): Set<number> {
  const global = project && given === undefined ? findScope(db, user, GLOBAL) : undefined;
  const sql = `SELECT json_group_array(seq) AS seqs FROM memories INDEXED BY memories_summaries_by_scope
    WHERE scope = ? AND summary_of IS NOT NULL`;
  return new Set(global && JSON.parse(db.get<{ seqs: string }>(sql, global.id)?.seqs ?? "[]"));
}

/**
 * Returns the partition ("shelf") of the text index. Superseded versions have their own, so that they neither crowd a
 * search nor skew its statistics.
 */
export function shelfOf(scope: number, superseded: boolean): number {
  return 2 * scope + Number(superseded);
}
