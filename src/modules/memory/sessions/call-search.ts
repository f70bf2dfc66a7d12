// Finds stored calls by their outcome, time and words, in one session or across a user's.

import type { Caller } from "../../../core/caller.ts";
import type { Database, SqlValue } from "../../../core/host/database.ts";
import { type Host, yieldToEventLoop } from "../../../core/host/host.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import type { StoredCall } from "./call-table.ts";
import type { Session, SessionSize } from "./session-table.ts";

const WORDS_READ = 10;
const CALLS_AT_ONCE = 2500;
/** Even a session with no calls takes as long to search as a few calls do. */
const CALLS_LIKE_A_SESSION = 10;
/** A Durable Object takes a pattern of 50 bytes at most. */
const LIKE_CHARS = 12;

/** The tool's own error is in its result, and so is Spine's where the history keeps results. */
const MESSAGE = "iif(ok, NULL, coalesce(message, result ->> '$.error', result ->> '$.content[0].text'))";

export interface CallFilter {
  failed: boolean;
  query?: string;
  since?: number;
  /** Only calls with a lower place in their session. */
  before?: number;
  /** The calls are given with their arguments and results. */
  contents?: boolean;
}

export interface FoundCall extends Omit<StoredCall, "args" | "result">, Partial<Pick<StoredCall, "args" | "result">> {
  session: string;
  client: string;
  place: number;
  cache: string | null;
  recovery: string | null;
  message: string | null;
}

/** Stored contents may come from tools that this caller's token, or a model's policy, does not reach. */
export const mayReadContents = ({ person, tools }: Caller): boolean => person && !tools;

export const wordsOf = (query = ""): string[] => query.split(/\s+/).filter(Boolean).slice(0, WORDS_READ);

/** The SQL that a call with all of the words fits. */
function holding(words: string[], readsContents: boolean): [sql: string, params: SqlValue[]] {
  const [longest] = [...words].sort((a, b) => b.length - a.length);
  if (longest === undefined) return ["1", []];
  const columns = ["tool", "error", ...(readsContents ? ["message", "args", "result"] : [])];
  const text = `lower(${columns.map((column) => `ifnull(${column}, '')`).join(" || ' ' || ")})`;
  // LIKE copies no text, so it rules most calls out in half the time. A wildcard in the word only lets more through.
  const start = [...longest].slice(0, LIKE_CHARS).join("");
  const mayFit = columns.map((column) => `${column} LIKE '%' || ? || '%'`).join(" OR ");
  return [
    `(${mayFit})${` AND instr(${text}, lower(?))`.repeat(words.length)}`,
    [...columns.map(() => start), ...words],
  ];
}

/** Sessions that one statement can search without keeping others waiting, or else one long session alone. */
export function* inGroups(sessions: SessionSize[]): Generator<SessionSize[]> {
  let [group, size]: [SessionSize[], number] = [[], 0];
  for (const session of sessions) {
    const cost = session.calls + CALLS_LIKE_A_SESSION;
    if (group.length > 0 && size + cost > CALLS_AT_ONCE) {
      yield group;
      [group, size] = [[], 0];
    }
    group.push(session);
    size += cost;
  }
  if (group.length > 0) yield group;
}

/** Lets other work in, since a search may read every stored call. */
export async function rest(host: Host, signal: AbortSignal): Promise<void> {
  await yieldToEventLoop(host);
  signal.throwIfAborted();
}

/** The latest calls that fit in one of `inGroups`' groups, newest first. A lone session's are in its own order. */
export async function findCalls(
  host: Host,
  { caller, signal }: RequestContext,
  group: SessionSize[],
  filter: CallFilter,
  limit: number,
): Promise<FoundCall[]> {
  const { failed, query, since = 0, before = Infinity, contents } = filter;
  const [fits, words] = holding(wordsOf(query), mayReadContents(caller));
  const alone = group.length === 1;
  // The user is checked again, since a session may be deleted during a rest, and its number given to another.
  const sql = `SELECT calls.key & 0xffffffff AS place, calls.id, sessions.id AS session, client,
      tool, at, ms, ok, error, cache, recovery, ${MESSAGE} AS message ${contents ? ", args, result" : ""}
    FROM json_each(?) AS chosen CROSS JOIN calls ${failed ? "INDEXED BY calls_failed" : ""} CROSS JOIN sessions
    WHERE calls.key > (chosen.value << 32) + ? AND calls.key <= (chosen.value << 32) + ? ${failed ? "AND NOT ok" : ""}
      AND at >= ? AND ${fits} AND number = chosen.value AND sessions.user = ?
    ORDER BY ${alone ? "" : "at DESC,"} calls.key DESC LIMIT ?`;
  const numbers = JSON.stringify(group.map(({ number }) => number));
  const found: FoundCall[] = [];
  for (let last = Math.min(before - 1, Math.max(...group.map(({ calls }) => calls))); ; last -= CALLS_AT_ONCE) {
    const skip = Math.max(0, last - CALLS_AT_ONCE);
    found.push(...host.db.all<FoundCall>(sql, numbers, skip, last, since, ...words, caller.user, limit - found.length));
    if (skip === 0 || found.length === limit) return found;
    await rest(host, signal);
  }
}

/** The ids of those sessions of a group that have a call that fits. */
export async function sessionsWithCall(
  host: Host,
  context: RequestContext,
  group: SessionSize[],
  filter: CallFilter,
): Promise<string[]> {
  const found = await findCalls(host, context, group, filter, group.length === 1 ? 1 : Number.MAX_SAFE_INTEGER);
  return found.map(({ session }) => session);
}

export function countFailures(db: Database, { number }: Session): number {
  const sql =
    "SELECT count(*) AS n FROM calls INDEXED BY calls_failed WHERE NOT ok AND key > (? << 32) AND key < (? << 32)";
  return db.get<{ n: number }>(sql, number, number + 1)?.n ?? 0;
}
