import type { Caller, Project } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Database } from "../../../core/host/database.ts";

export const GLOBAL = "global";
export const TEAM = "team";
const PROJECT = "project";
const PROJECT_TEAM = "project-team";
/** A person's search in this scope covers all of theirs. */
export const EVERY_SCOPE = "*";

export interface Scope {
  id: number;
  name: string;
}

/** The scope that everyone on a hub shares for one repository. */
export const projectTeam = (repository = ""): string => `${PROJECT_TEAM}:${repository}`;

export const isTeamScope = (name = ""): boolean => name === TEAM || name.startsWith(projectTeam());

export function hasProjectTeams(db: Database): boolean {
  return db.get("SELECT 1 FROM memory_scopes WHERE user = '' AND name <> ? LIMIT 1", TEAM) !== undefined;
}

const teamOf = ({ id, remote = id }: Project): string => projectTeam(remote);

/** Returns the stored name of a scope. The reserved words match in any letter case. */
export function scopeName(caller: Caller, given: string | undefined): string {
  const word = given?.toLowerCase();
  if (word === GLOBAL || word === TEAM) return word;
  if (word === PROJECT) return caller.project?.id ?? PROJECT;
  if (word === PROJECT_TEAM) {
    if (caller.project) return teamOf(caller.project);
    throw new SpineError("validation", `The scope ${PROJECT_TEAM} needs a project, and there is none here.`, {
      hint: `Name the repository, as in ${projectTeam("github.com/acme/shop")}.`,
    });
  }
  return given ?? caller.project?.id ?? GLOBAL;
}

/** Returns the `user` column of a scope, which is empty for the team's. */
function ownerOf(user: string, name: string): string {
  return isTeamScope(name) ? "" : user;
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
    (name !== GLOBAL &&
      !isTeamScope(name) &&
      db.get("SELECT 1 FROM sessions WHERE user = ? AND project = ?", user, name));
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

/** The team's notes for everywhere, and those for this project or, with none, for every project. */
function teamScopes(db: Database, { project }: Caller): Scope[] {
  const sql = "SELECT id, name FROM memory_scopes WHERE user = '' AND (? OR name IN (?, ?))";
  return db.all(sql, Number(!project), TEAM, project ? teamOf(project) : TEAM);
}

/** What a search covers: the named scope, or else the project (with none, every project), global and the team's. */
export function scopesToSearch(db: Database, caller: Caller, given?: string): Scope[] {
  const { user, project } = caller;
  if (given === EVERY_SCOPE && caller.person) return everyScope(db, user);
  const found = (...names: string[]): Scope[] => names.flatMap((name) => findScope(db, user, name) ?? []);
  if (given !== undefined) {
    const name = scopeName(caller, given);
    if (name === TEAM) return teamScopes(db, caller);
    return isTeamScope(name) ? found(TEAM, name) : found(name);
  }
  const sql = "SELECT id, name FROM memory_scopes WHERE user = ? AND is_project";
  return [...found(GLOBAL), ...teamScopes(db, caller), ...(project ? found(project.id) : db.all<Scope>(sql, user))];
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
