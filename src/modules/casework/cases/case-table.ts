import type { Caller } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Database } from "../../../core/host/database.ts";
import { clip } from "../../../lib/json/json.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import { normalize } from "../../../lib/normalize.ts";

export interface CaseRef {
  id: string;
  /** Its owner, whose chronicle holds its custody entries. */
  user: string;
  title: string;
  createdAt: number;
}

export interface CaseLookup {
  /**
   * Throws `not_found` for a case that the caller cannot see, and `denied` for one that they may not change.
   * Two users' cases may have one id, so a check on behalf of a stored row must name the row's user as `owner`.
   */
  require(caller: Caller, id: string, need: "read" | "write", owner?: string): CaseRef;
}

export interface CaseAccess extends CaseLookup {
  /** Returns the one user who may read the case, or undefined when all may. */
  soleReaderOf(owner: string, id: string): string | undefined;
  /** Deletes the case's exports that were made at or after this time. */
  removeExports(of: Pick<CaseRef, "user" | "id">, since: number): Promise<void>;
}

/** This prefix selects the team's case when the caller has a private one with the same id. */
export const TEAM_PREFIX = "team:";
const IDS_COMPARED = 1000;

export interface CaseRow extends CaseRef {
  key: string;
  case_type: string;
  description: string;
  status: string;
  scope: "private" | "team";
  date_order: "dmy" | "mdy" | "unknown";
  updated_at: number;
}

/** A docket number is the same one in any letter case, and with any kind of dash or spacing. */
export function caseKey(id: string): string {
  return normalize(id, "NFKC")
    .toLowerCase()
    .replace(/\p{Cf}/gu, "")
    .replace(/\p{Dash}/gu, "-")
    .replace(/\s+/g, " ")
    .replace(/ ?([-/:]) ?/g, "$1")
    .trim();
}

export function ownCase(db: Database, user: string, id: string): CaseRow | undefined {
  return db.get("SELECT *, created_at AS createdAt FROM cases WHERE user = ? AND key = ?", user, caseKey(id));
}

export function teamCase(db: Database, id: string): CaseRow | undefined {
  return db.get("SELECT *, created_at AS createdAt FROM cases WHERE scope = 'team' AND key = ?", caseKey(id));
}

/** Returns the caller's own cases and the team's, the last changed first. */
export function visibleCases(db: Database, { user }: Caller): CaseRow[] {
  const sql = `SELECT user, id, key, title, case_type, '' AS description, status, scope, date_order, created_at AS createdAt, updated_at
    FROM cases WHERE user = ? OR scope = 'team' ORDER BY updated_at DESC, rowid DESC`;
  return db.all(sql, user);
}

/** Returns the one user who may read the case, or undefined when all may. */
export function soleReaderOf({ user, scope }: CaseRow): string | undefined {
  return scope === "team" ? undefined : user;
}

/** Returns the id by which this caller reaches the case. */
export function addressOf(db: Database, { user }: Caller, row: CaseRow): string {
  return row.user !== user && ownCase(db, user, row.id) ? TEAM_PREFIX + row.id : row.id;
}

function findCase(db: Database, { user }: Caller, id: string, owner?: string): CaseRow | undefined {
  const key = caseKey(id);
  if (key.startsWith(TEAM_PREFIX)) return teamCase(db, key.slice(TEAM_PREFIX.length));
  const found = [ownCase(db, user, id), teamCase(db, id)];
  return found.find((row) => row && row.user === (owner ?? row.user));
}

export function noSuchCase(id: string, known: string[] = []): SpineError {
  return new SpineError("not_found", `There is no case "${clip(id, 100)}".${didYouMean(id, known)}`, {
    hint: "case_list shows the cases, and case_create opens one.",
  });
}

export function requireCase(db: Database, caller: Caller, id: string, need: "read" | "write", owner?: string): CaseRow {
  const row = findCase(db, caller, id, owner);
  if (!row) {
    const known = visibleCases(db, caller).slice(0, IDS_COMPARED);
    throw noSuchCase(
      id,
      known.map((one) => one.id),
    );
  }
  if (need === "read" || row.user === caller.user || caller.access === "admin") return row;
  throw new SpineError(
    "denied",
    `The case "${row.id}" is shared for reading: only ${row.user} or an admin changes it.`,
  );
}

/** Returns the user whose data a person means to erase. Only an admin may name another. */
export function ownerNamed({ user, access }: Caller, named: string = user): string {
  if (named === user || access === "admin") return named;
  throw new SpineError("denied", "Only an admin erases another user's data.", { hint: "Name no user." });
}

/** The team reaches a case by its id alone, so no two of its cases have the same. */
export function requireFreeInTeam(db: Database, id: string): void {
  const other = teamCase(db, id);
  if (other) throw new SpineError("conflict", `${other.user} already shares a case "${other.id}" with the team.`);
}
