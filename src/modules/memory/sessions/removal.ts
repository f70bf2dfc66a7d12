import { OWNER } from "../../../core/caller.ts";
import type { Job } from "../../../core/feature.ts";
import { expiredBefore, knowsRetention, reportExpired } from "../../../db/retention.ts";
import { commitInSlices } from "../../../db/slices.ts";
import { DAY, HOUR } from "../../../lib/clock.ts";
import { deleteSomeCalls } from "./call-table.ts";
import type { SessionParts } from "./parts.ts";
import type { Session } from "./session-table.ts";

const HAS_CONVERSATION = `user = '${OWNER}' AND EXISTS (SELECT 1 FROM conversations WHERE session = sessions.id)`;

/**
 * Removes some of a session's calls, and with the last of them the session, unless it still has a conversation. Returns
 * whether any calls are left.
 */
export function removeSlice({ host, connections, deleting, removingCalls }: SessionParts, session: Session): boolean {
  removingCalls(session.number);
  if (deleteSomeCalls(host.db, session)) return true;
  host.db.run(`DELETE FROM sessions WHERE number = ? AND NOT (${HAS_CONVERSATION})`, session.number);
  host.db.run("UPDATE sessions SET calls = 0, tallied = 0 WHERE number = ?", session.number);
  connections.vacate(session.user, session.id);
  deleting(session.id, session.user);
  return false;
}

/** Removes the sessions that have not been used for `retention.sessionDays`, and leaves their summaries and conversations. */
export function sessionExpiry(parts: SessionParts): Job {
  const { host, events, summaries } = parts;
  const { db, config } = host;
  const expired = (from: number, cutoff: number): Session | undefined =>
    db.get(
      `SELECT * FROM sessions WHERE number >= ? AND used_at < ? AND (calls > 0 OR NOT (${HAS_CONVERSATION}))
        ORDER BY number LIMIT 1`,
      ...[from, cutoff],
    );

  /** Returns whether any of the session is left. */
  function expireSlice(session: Session): boolean {
    const { user, id } = session;
    if (removeSlice(parts, session)) return true;
    // The row stays to show that a summary exists. An empty recap shows that one of release 0.1.0 may quote the recap.
    db.run(
      `UPDATE session_notes SET digest = NULL, digested = 0, git = NULL, recap = substr(recap, 1, 0)
        WHERE user = ? AND session = ?`,
      ...[user, id],
    );
    events.publish("session.expired", { session: id }, user);
    return false;
  }

  return {
    name: "expire-sessions",
    everyMs: HOUR,
    async run(lock, signal) {
      if (!knowsRetention(host)) return;
      const cutoff = expiredBefore(host, config.current().config.retention.sessionDays * DAY);
      let [from, removed] = [0, 0];
      await commitInSlices(host, () => {
        const session = signal.aborted ? undefined : expired(from, cutoff);
        if (!session) return false;
        from = session.number;
        if (summaries.notes(session).stale) summaries.index(session);
        // The check is repeated under the lock, because the session may just have been resumed.
        if (lock.commit(() => expired(from, cutoff)?.id === session.id && !expireSlice(session))) removed++;
        return true;
      });
      db.run("DELETE FROM session_connections WHERE displaced AND at < ?", cutoff);
      reportExpired(host, "sessions", removed, "sessionDays");
    },
  };
}
