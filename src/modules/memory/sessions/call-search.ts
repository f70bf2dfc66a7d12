// Finds stored calls by their outcome, time and words, in one session or across a user's.

import type { Caller } from "../../../core/caller.ts";
import type { Database, SqlValue } from "../../../core/host/database.ts";
import { type Host, yieldToEventLoop } from "../../../core/host/host.ts";
import type { StoredCall } from "./call-table.ts";
import type { Session } from "./session-table.ts";

const WORDS_READ = 10;
const CALLS_BETWEEN_RESTS = 10_000;

/** The tool's own error is in its result, and so is Spine's where the history keeps results. */
const MESSAGE = "iif(ok, NULL, coalesce(message, result ->> '$.error', result ->> '$.content[0].text'))";

export interface CallFilter {
  failed: boolean;
  query?: string;
  since?: number;
  /** Only calls with a lower place in their session. */
  before?: number;
  /** The query is also looked for in messages, arguments and results. */
  readsContents: boolean;
}

export interface FoundCall extends Omit<StoredCall, "args" | "result">, Partial<Pick<StoredCall, "args" | "result">> {
  place: number;
  cache: string | null;
  recovery: string | null;
  message: string | null;
}

/** Stored contents may come from tools that this caller's token, or a model's policy, does not reach. */
export const mayReadContents = ({ person, tools }: Caller): boolean => person && !tools;

export const wordsOf = (query = ""): string[] => query.split(/\s+/).filter(Boolean).slice(0, WORDS_READ);

function matching({ number, calls }: Session, filter: CallFilter): [sql: string, params: SqlValue[]] {
  const { failed, query, since = 0, before = Infinity, readsContents } = filter;
  const columns = ["tool", "error", ...(readsContents ? ["message", "args", "result"] : [])];
  const text = `lower(${columns.map((column) => `ifnull(${column}, '')`).join(" || ' ' || ")})`;
  const words = wordsOf(query);
  return [
    `FROM calls ${failed ? "INDEXED BY calls_failed WHERE NOT ok AND" : "WHERE"}
      key > (? << 32) AND key < (? << 32) + ? AND at >= ? ${` AND instr(${text}, lower(?))`.repeat(words.length)}`,
    [number, number, Math.min(before, calls + 1), since, ...words],
  ];
}

/** A session's latest calls that fit, newest first. */
export function findCalls(
  db: Database,
  session: Session,
  filter: CallFilter,
  limit: number,
  whole = false,
): FoundCall[] {
  const [from, params] = matching(session, filter);
  return db.all(
    `SELECT key & 0xffffffff AS place, id, tool, at, ms, ok, error, cache, recovery, ${MESSAGE} AS message
      ${whole ? ", args, result" : ""} ${from} ORDER BY key DESC LIMIT ?`,
    ...[...params, limit],
  );
}

export function countFailures(db: Database, { number }: Session): number {
  const sql =
    "SELECT count(*) AS n FROM calls INDEXED BY calls_failed WHERE NOT ok AND key > (? << 32) AND key < (? << 32)";
  return db.get<{ n: number }>(sql, number, number + 1)?.n ?? 0;
}

/** Gives the sessions one by one, and lets other work in between, since a search may read every call of them. */
export async function* unhurried(host: Host, sessions: Session[], signal: AbortSignal): AsyncGenerator<Session> {
  let read = 0;
  for (const session of sessions) {
    yield session;
    read += session.calls;
    if (read < CALLS_BETWEEN_RESTS) continue;
    read = 0;
    await yieldToEventLoop(host);
    signal.throwIfAborted();
  }
}
