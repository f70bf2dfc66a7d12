import type { Database } from "../../../core/host/database.ts";
import type { Host } from "../../../core/host/host.ts";
import { type CountedCall, tallyCalls, tallyState, untalliedSessions } from "../../memory/storage.ts";
import { count, emptyTally, merge, RANGES, read, startOf, stepAt, type Tally, written } from "./tally.ts";

const CALLS_PER_SLICE = 2000;
const SESSIONS_PER_SLICE = 20;

function store(db: Database, user: string, width: number, start: number, tally: Tally): void {
  const sql = "SELECT tally FROM call_tallies WHERE user = ? AND width = ? AND start = ?";
  const earlier = db.get<{ tally: string }>(sql, user, width, start);
  const whole = earlier ? merge(read(earlier.tally), tally) : tally;
  db.run("INSERT OR REPLACE INTO call_tallies VALUES (?, ?, ?, ?)", user, width, start, written(whole));
}

function addCalls({ db, clock }: Host, user: string, calls: CountedCall[]): void {
  for (const range of Object.values(RANGES)) {
    const first = startOf(range, clock.now());
    const tallies = new Map<number, Tally>();
    for (const call of calls) {
      if (call.at < first) continue;
      const start = stepAt(range, call.at);
      const tally = tallies.get(start) ?? emptyTally();
      tallies.set(start, tally);
      count(tally, call);
    }
    for (const [start, tally] of tallies) store(db, user, range.width, start, tally);
  }
}

/** Counts a session's next calls before they are removed. It takes more than a removal does, and so stays ahead. */
export function countBeforeRemoval(host: Host, session: number): void {
  const { user = "", tallied = 0, calls = 0 } = tallyState(host.db, session) ?? {};
  if (tallied < calls)
    addCalls(host, user, tallyCalls(host.db, session, tallied, Math.min(calls, tallied + CALLS_PER_SLICE)));
}

/**
 * Gives the step that tallies the next slice of the history, inside a transaction, and says whether there was one.
 * Counting from the history costs a call nothing, and counts each once, whichever process made it or was killed.
 */
export function counter(host: Host, user: string | null): () => boolean {
  const { db } = host;
  let from = 0;
  return () => {
    const sessions = untalliedSessions(db, from, user, SESSIONS_PER_SLICE);
    const byUser = new Map<string, CountedCall[]>();
    let room = CALLS_PER_SLICE;
    for (const { number, user: own, tallied, calls } of sessions) {
      if (room === 0) break;
      const last = Math.min(calls, tallied + room);
      const slice = tallyCalls(db, number, tallied, last);
      byUser.set(own, (byUser.get(own) ?? []).concat(slice));
      room -= last - tallied;
      // A session that is in use would otherwise never be finished with.
      from = last === calls ? number + 1 : number;
    }
    for (const [own, calls] of byUser) addCalls(host, own, calls);
    return sessions.length > 0;
  };
}
