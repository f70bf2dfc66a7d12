import type { Services } from "../../core/feature.ts";
import type { MemoryAccess } from "../memory/access.ts";
import { idsShown, readGists } from "./call-table.ts";
import { addCall, type Digest, emptyDigest } from "./digest.ts";
import type { Session } from "./session-table.ts";
import { type Notes, summaryText, summaryWords } from "./summary-text.ts";

// More than this are waiting only when refreshes have been failing.
const MAX_UNDIGESTED = 1000;

interface NotesRow {
  digest: string | null;
  digested: number;
  git: string | null;
  recap: string | null;
}

/**
 * Keeps each session's summary recallable. That copy quotes no memory: memories are recalled by themselves, and a
 * quotation would outlast their superseding and escape their scope.
 */
export class Summaries {
  /** The ids that each session was shown, since forgetting a scope asks about them once for every slice. */
  readonly #shown = new Map<string, { calls: number; ids: Set<string> }>();

  constructor(
    private readonly services: Services,
    private readonly memory: MemoryAccess,
  ) {}

  /** Up to the session's last call. `stale` says that the stored digest lacks some calls. */
  notes(session: Session): Notes & { stale: boolean } {
    const { db } = this.services.host;
    const sql = "SELECT digest, digested, git, recap FROM session_notes WHERE user = ? AND session = ?";
    const row = db.get<NotesRow>(sql, session.user, session.id);
    const digest: Digest = row?.digest ? JSON.parse(row.digest) : emptyDigest();
    const skip = Math.max(row?.digested ?? 0, session.calls - MAX_UNDIGESTED);
    for (const call of readGists(db, session, skip)) addCall(digest, call);
    const git = row?.git ? JSON.parse(row.git) : undefined;
    return { digest, git, recap: row?.recap ?? undefined, stale: skip < session.calls };
  }

  /** Stores the digest, so that no call is read twice. It joins the transaction in progress, as `keep` does. */
  digest(session: Session): Notes {
    const notes = this.notes(session);
    this.services.host.db.run(
      `INSERT INTO session_notes (user, session, digest, digested) VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET digest = excluded.digest, digested = excluded.digested`,
      ...[session.user, session.id, JSON.stringify(notes.digest), session.calls],
    );
    return notes;
  }

  keep(session: Session): void {
    const { user, id, project, used_at } = session;
    const notes = this.digest(session);
    const [text, words] = [summaryText(session, notes), summaryWords(session, notes)];
    this.memory.keepSummary({ user, project: project ?? undefined, session: id, text, words, at: used_at });
    this.services.events.publish("session.summarised", { session: id }, user);
  }

  /** Joins the transaction in progress. */
  keepRecap(session: Session, recap: string): void {
    const { db, clock } = this.services.host;
    db.run(
      "INSERT INTO session_notes (user, session, recap) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET recap = excluded.recap",
      ...[session.user, session.id, recap],
    );
    const now = clock.now();
    db.run("UPDATE sessions SET used_at = ?, worked_at = ? WHERE number = ?", now, now, session.number);
    this.keep({ ...session, used_at: now, worked_at: now });
  }

  /** A recap may retell a memory in its own words, so it goes if its session saved or was shown a forgotten one. */
  memoriesForgotten(user: string | undefined, memoryIds: string[], savedIn: string[]): void {
    const { db } = this.services.host;
    const savers = new Set(savedIn);
    const recapped = db.all<{ user: string; session: string; number: number | null; calls: number }>(
      `SELECT n.user, session, number, s.calls FROM session_notes n LEFT JOIN sessions s ON s.user = n.user AND s.id = n.session
        WHERE n.user = coalesce(?, n.user) AND recap IS NOT NULL`,
      user ?? null,
    );
    for (const { user: owner, session, number, calls } of recapped) {
      const shown = number ? this.#shownIn(session, number, calls) : undefined;
      if (!savers.has(session) && !memoryIds.some((id) => shown?.has(id))) continue;
      db.run("UPDATE session_notes SET recap = NULL WHERE user = ? AND session = ?", owner, session);
      this.memory.dropSummary(owner, session);
    }
  }

  #shownIn(session: string, number: number, calls: number): Set<string> {
    const key = `${number} ${session}`;
    const known = this.#shown.get(key);
    if (known?.calls === calls) return known.ids;
    const ids = new Set(idsShown(this.services.host.db, number));
    this.#shown.set(key, { calls, ids });
    return ids;
  }
}
