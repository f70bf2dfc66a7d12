import { OWNER } from "../../../core/caller.ts";
import type { ErrorType } from "../../../core/errors.ts";
import { type CallRecord, UNKNOWN_TOOL } from "../../../core/history.ts";
import type { Database } from "../../../core/host/database.ts";
import { findSession, type Session } from "./session-table.ts";

const DELETED_PER_SLICE = 250;

/** A call to store. One that a client's hook reported may have no duration. */
export type NewCall = Omit<CallRecord, "ms"> & { ms: number | null };

export function insertCall(db: Database, session: number, place: number, call: NewCall): void {
  const { caller, id, tool, at, ms, ok, error = null, cache = null, args = null, result = null } = call;
  const { message = null } = call;
  const recovery = call.recovery?.length ? JSON.stringify(call.recovery) : null;
  db.run(
    "INSERT INTO calls VALUES ((? << 32) + ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    ...[session, place, caller.user, id, tool, at, ms, Number(ok), error, cache, recovery, args, result, message],
  );
}

/** Erases the messages that may quote a memory, a chat or a case. With no user, those of all users. */
export function eraseMessages(db: Database, user: string | undefined): void {
  if (user === undefined)
    db.run("UPDATE calls INDEXED BY calls_with_message SET message = NULL WHERE message IS NOT NULL");
  else db.run("UPDATE calls SET message = NULL WHERE user = ? AND message IS NOT NULL", user);
}

export interface StoredCall {
  id: string;
  tool: string;
  at: number;
  ms: number | null;
  ok: 0 | 1;
  error: ErrorType | null;
  /** JSON, redacted and clipped. Null where the tool's history level leaves it out. */
  args: string | null;
  result: string | null;
}

const PLACES = "FROM calls WHERE key > (? << 32) + ? AND key <= (? << 32) + ? ORDER BY key";

/** Up to `limit` of a session's calls in the order they finished, leaving out the first `skip`. */
export function readCalls(db: Database, { number }: Session, skip: number, limit: number): StoredCall[] {
  const from = Math.max(0, skip);
  return db.all(`SELECT id, tool, at, ms, ok, error, args, result ${PLACES}`, number, from, number, from + limit);
}

/** What a summary needs of a call. Only one that failed has its result. */
export type CallOutline = Pick<StoredCall, "tool" | "ok" | "error" | "args" | "result">;

export function readOutlines(db: Database, { number, calls }: Session, skip: number): CallOutline[] {
  return db.all(`SELECT tool, ok, error, args, iif(ok, NULL, result) AS result ${PLACES}`, number, skip, number, calls);
}

/** Deletes a slice of a session's calls, and returns whether any may be left. */
export function deleteSomeCalls(db: Database, { number }: Session): boolean {
  const sql = `DELETE FROM calls WHERE key IN
    (SELECT key FROM calls WHERE key > (? << 32) AND key < (? << 32) LIMIT ?) RETURNING 1`;
  return db.all(sql, number, number + 1, DELETED_PER_SLICE).length === DELETED_PER_SLICE;
}

/** Returns the ids that a session was shown by tools whose history keeps only ids, such as the memory tools. */
export function idsShown(db: Database, session: number): string[] {
  const sql = `SELECT DISTINCT value FROM calls, json_each(result, '$.ids')
    WHERE calls.key > (? << 32) AND calls.key < (? << 32) AND args IS NULL`;
  return db.all<{ value: string }>(sql, session, session + 1).map(({ value }) => value);
}

const LOOK_UP =
  /^(context_get|session_(resume|list|summary|calls|delete)|memory_(recall|get|list)|conversation_(sync|list|read)|tool_search|result_read|services_status)$/;

// These are what a person does to the hub between chats, as with `spine approve` or `spine secret set`.
const UPKEEP =
  /^(secret|token|approval|grant|pin|login|server|config)_(list|set|add|create|read|answer|approve|replace|switch|restart|remove|revoke|reset|rotate_key|sign_in_code)$/;

/** Whether a call only looks something up or administers the hub, and so says nothing of what a session was about. */
export function isHousekeeping(tool: string): boolean {
  return tool === UNKNOWN_TOOL || LOOK_UP.test(tool) || UPKEEP.test(tool);
}

/** Whether a call can make its session the last work. Notes that a person keeps between chats must not hide a chat. */
export function countsAsWork({ tool, caller }: NewCall): boolean {
  return !isHousekeeping(tool) && !(caller.person && /^memory_[a-z]+$/.test(tool));
}

export function idsShownInSession(db: Database, user: string, id: string): string[] {
  const session = findSession(db, user, id);
  return session ? idsShown(db, session.number) : [];
}

/** A stored call whose `result` is only the start of the text. */
export type TrainingCall = StoredCall;

/** Reads the history in bulk, for training. */
export interface TrainingCalls {
  /** How many calls each user has, their chats' too, and when the last was made. */
  totals(): { user: string; calls: number; used_at: number }[];
  /** Up to `limit` calls in order, leaving out the first `skip`. */
  read(session: Session, skip: number, limit: number, resultChars: number): TrainingCall[];
  /** The tools or the ids of the calls that succeeded, in order, leaving out the session's first `skip` calls. */
  succeeded(session: Session, skip: number, column: "tool" | "id"): string[];
}

export function trainingCalls(db: Database): TrainingCalls {
  return {
    totals: () =>
      db.all(
        `SELECT user, sum(calls) + iif(user = ?, (SELECT coalesce(sum(calls), 0) FROM conversations), 0) AS calls,
          max(used_at) AS used_at FROM sessions GROUP BY user`,
        OWNER,
      ),
    read: ({ number }, skip, limit, resultChars) =>
      db.all(
        `SELECT id, tool, at, ms, ok, error, args,
            substr(coalesce(json_extract(result, '$.content[0].text'), result), 1, ?) AS result
          FROM calls WHERE key > (? << 32) + ? AND key < (? << 32) ORDER BY key LIMIT ?`,
        ...[resultChars, number, Math.max(0, skip), number + 1, limit],
      ),
    succeeded({ number, calls }, skip, column) {
      // One JSON text is several times quicker to hand over than a row each.
      const sql = `SELECT json_group_array(${column}) AS list
        FROM (SELECT ${column} FROM calls WHERE key > (? << 32) + ? AND key <= (? << 32) + ? AND ok ORDER BY key)`;
      return JSON.parse(db.get<{ list: string }>(sql, number, skip, number, calls)?.list ?? "[]");
    },
  };
}
