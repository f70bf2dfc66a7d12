import { type Caller, lastingToken, type Platform } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import type { Database, SqlValue } from "../../../core/host/database.ts";
import { clip } from "../../../lib/json/json.ts";

export interface Session {
  number: number;
  user: string;
  id: string;
  project: string | null;
  folder: string | null;
  client: string;
  platform: Platform;
  /** The session that it was forked from. */
  parent: string | null;
  started_at: number;
  used_at: number;
  calls: number;
  /** The time of its last call that was not housekeeping. */
  worked_at: number | null;
}

export function findSession(db: Database, user: string, id: string): Session | undefined {
  return db.get<Session>("SELECT * FROM sessions WHERE user = ? AND id = ?", user, id);
}

export function noSuchSession(id: string): SpineError {
  return new SpineError("not_found", `There is no session "${clip(id, 100)}".`, {
    hint: "session_list shows the sessions. The summary of an expired one is still found by memory_recall.",
  });
}

export function createSession(
  { host: { db }, events }: Services,
  caller: Caller,
  id: string,
  at: number,
  parent?: string,
): Session {
  const { user, project, client, platform } = caller;
  events.publish("session.started", { session: id, forked_from: parent }, user);
  return db.get<Session>(
    `INSERT INTO sessions (user, id, project, folder, client, platform, parent, started_at, used_at)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *`,
    ...[user, id, project?.id ?? null, project?.folder ?? null, client, platform, parent ?? null, at, at],
  ) as Session;
}

export function requireSession(db: Database, user: string, id: string): Session {
  const session = findSession(db, user, id);
  if (!session) throw noSuchSession(id);
  return session;
}

/** A user's sessions, last used first. With no project, those of every project. */
export function listSessions(db: Database, user: string, project?: string, limit = -1): Session[] {
  return db.all<Session>(
    `SELECT * FROM sessions WHERE user = ? AND project IS coalesce(?, project)
      ORDER BY used_at DESC, number DESC LIMIT ?`,
    ...[user, project ?? null, limit],
  );
}

/** A session that is only a chat is shown in that chat's project, and never to a token. */
const SHOWN = `(calls > 0 OR NOT EXISTS (SELECT 1 FROM conversations WHERE session = sessions.id)
  OR (? AND (? OR project IS ?)))`;

function shownTo(caller: Caller, everywhere: boolean): SqlValue[] {
  return [Number(lastingToken(caller) === undefined), Number(everywhere), caller.project?.id ?? null];
}

/** The end of a query for the sessions that a caller is shown, last used first. */
function fromShown(caller: Caller, project: string | undefined, limit: number, offset = 0): [string, ...SqlValue[]] {
  return [
    `FROM sessions WHERE user = ? AND project IS coalesce(?, project) AND ${SHOWN}
      ORDER BY used_at DESC, number DESC LIMIT ? OFFSET ?`,
    ...[caller.user, project ?? null, ...shownTo(caller, caller.person), limit, offset],
  ];
}

/** As `listSessions`, without the chats that the caller may not read. */
export function sessionsShownTo(
  db: Database,
  caller: Caller,
  project: string | undefined,
  limit: number,
  offset = 0,
): Session[] {
  const [from, ...params] = fromShown(caller, project, limit, offset);
  return db.all<Session>(`SELECT * ${from}`, ...params);
}

export type SessionSize = Pick<Session, "number" | "used_at" | "calls">;

/** What a search needs to know of each of `sessionsShownTo`, in the same order. */
export function sessionSizes(db: Database, caller: Caller, project?: string, limit = -1): SessionSize[] {
  const [from, ...params] = fromShown(caller, project, limit);
  // One JSON text is several times quicker to hand over than a row each.
  const row = db.get<{ list: string }>(
    `SELECT json_group_array(json_array(number, used_at, calls)) AS list FROM (SELECT number, used_at, calls ${from})`,
    ...params,
  );
  const sizes: [number, number, number][] = JSON.parse(row?.list ?? "[]");
  return sizes.map(([number, used_at, calls]) => ({ number, used_at, calls }));
}

/** Those of these sessions that still exist, in the same order. */
export function sessionsOf(db: Database, user: string, sizes: SessionSize[]): Session[] {
  const sql = "SELECT sessions.* FROM json_each(?) CROSS JOIN sessions ON number = value WHERE user = ? ORDER BY key";
  return db.all<Session>(sql, JSON.stringify(sizes.map(({ number }) => number)), user);
}

/** The session to pick up by default: the latest of this worktree, else of the project, with work before look-ups. */
export function latestSession(
  db: Database,
  caller: Caller,
  except: string,
  exceptClient?: string,
): Session | undefined {
  const { user, project } = caller;
  return db.get<Session>(
    `SELECT * FROM sessions WHERE user = ? AND id <> ? AND client IS NOT ?
        AND project IS coalesce(?, project) AND ${SHOWN}
      ORDER BY worked_at IS NULL, coalesce(folder = ?, 0) DESC, coalesce(worked_at, used_at) DESC, number DESC LIMIT 1`,
    ...[user, except, exceptClient ?? null, project?.id ?? null, ...shownTo(caller, false), project?.folder ?? null],
  );
}

const MAX_LINEAGE = 5;

/** The session, then those that it was forked from. */
export function lineage(db: Database, session: Session): Session[] {
  const line: Session[] = [];
  for (let next: Session | undefined = session; next && line.length < MAX_LINEAGE; ) {
    line.push(next);
    next = next.parent === null ? undefined : findSession(db, next.user, next.parent);
  }
  return line;
}

/** Recreates the sessions of calls that survived damage to the database, so that no new session reuses their number. */
export function mendSessions(db: Database): void {
  db.script(`
    INSERT OR IGNORE INTO sessions (number, user, id, client, platform, started_at, used_at)
      SELECT key >> 32, user, 'recovered-' || (key >> 32), 'unknown', 'desktop', min(at), max(at) FROM calls
      GROUP BY key >> 32;
    UPDATE sessions SET calls = max(calls,
      coalesce((SELECT max(key) & 4294967295 FROM calls WHERE key > number << 32 AND key < (number + 1) << 32), 0));
  `);
}
