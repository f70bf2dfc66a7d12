import type { Caller } from "../../../core/caller.ts";
import { messageOf } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import type { Host } from "../../../core/host/host.ts";
import { type Cancel, SECOND } from "../../../lib/clock.ts";
import type { ConversationAccess } from "../conversations/access.ts";
import type { MemoryAccess } from "../memories/access.ts";
import { idsShown, readOutlines } from "./call-table.ts";
import { findSession, type Session } from "./session-table.ts";
import { addCall, type Digest, emptyDigest, type SessionNotes, summaryText, summaryWords } from "./summary-text.ts";

// More calls than this are undigested only when refreshes have been failing.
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
export class SummaryIndexer {
  /** The ids that each session was shown, since forgetting a scope asks about them once for every slice. */
  readonly #shown = new Map<string, { calls: number; ids: Set<string> }>();

  constructor(
    private readonly services: Services,
    private readonly memory: MemoryAccess,
    private readonly access: ConversationAccess,
  ) {}

  /** Returns the notes up to the session's last call. `stale` says that the stored digest lacks some calls. */
  notes(session: Session): SessionNotes & { stale: boolean } {
    const { db } = this.services.host;
    const sql = "SELECT digest, digested, git, recap FROM session_notes WHERE user = ? AND session = ?";
    const row = db.get<NotesRow>(sql, session.user, session.id);
    const digest: Digest = row?.digest ? JSON.parse(row.digest) : emptyDigest();
    const skip = Math.max(row?.digested ?? 0, session.calls - MAX_UNDIGESTED);
    for (const call of readOutlines(db, session, skip)) addCall(digest, call);
    const git = row?.git ? JSON.parse(row.git) : undefined;
    return { digest, git, recap: row?.recap ?? undefined, stale: skip < session.calls };
  }

  /** The notes as this caller may see them. */
  notesFor(caller: Caller, session: Session): SessionNotes {
    const notes = this.notes(session);
    return notes.recap && !this.access.showsRecap(caller, session.project) ? { ...notes, recap: undefined } : notes;
  }

  /** Stores the digest, so that no call is read twice. */
  digest(session: Session): void {
    const notes = this.notes(session);
    this.#commit(session, notes, () => undefined);
  }

  /**
   * Stores the summary as a memory. Call it outside any transaction, because it analyses the text before it takes the
   * write lock.
   */
  index(session: Session): void {
    const { user, id, project, used_at } = session;
    const notes = this.notes(session);
    // Other projects and tokens can recall a memory, so it must not retell the chat.
    const [text, words] = [summaryText(session, { ...notes, recap: undefined }), summaryWords(session, notes)];
    const summary = { user, project: project ?? undefined, session: id, text, words, at: used_at };
    const store = this.memory.prepareSummary(summary);
    this.#commit(session, notes, () => {
      store();
      this.services.events.publish("session.summarised", { session: id }, user);
    });
  }

  /** Joins the transaction in progress, and returns the session to pass to `index` after that. */
  storeRecap(session: Session, recap: string): Session {
    const { db, clock } = this.services.host;
    db.run(
      "INSERT INTO session_notes (user, session, recap) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET recap = excluded.recap",
      ...[session.user, session.id, recap],
    );
    const now = clock.now();
    db.run("UPDATE sessions SET used_at = ?, worked_at = ? WHERE number = ?", now, now, session.number);
    return { ...session, used_at: now, worked_at: now };
  }

  /** Does nothing if the session was meanwhile deleted, moved or summed up further, or has lost its recap. */
  #commit({ user, id, project, calls }: Session, notes: SessionNotes, more: () => void): void {
    const { db } = this.services.host;
    const unchanged = `SELECT 1 FROM sessions s LEFT JOIN session_notes n ON n.user = s.user AND n.session = s.id
      WHERE s.user = ? AND id = ? AND project IS ? AND recap IS ? AND ? BETWEEN coalesce(digested, 0) AND calls`;
    const digest = JSON.stringify(notes.digest);
    db.transaction(() => {
      if (!db.get(unchanged, user, id, project, notes.recap ?? null, calls)) return;
      db.run(
        `INSERT INTO session_notes (user, session, digest, digested) VALUES (?, ?, ?, ?)
          ON CONFLICT DO UPDATE SET digest = excluded.digest, digested = excluded.digested`,
        ...[user, id, digest, calls],
      );
      more();
    });
  }

  /**
   * Deletes the recaps of sessions that saved or were shown a forgotten memory, because a recap may retell it in other
   * words.
   */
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

const SUMMARY_EVERY = 10;
/** During a burst, calls are digested this often, so that no single read of them blocks the hub for long. */
const DIGEST_EVERY = 100;

const LONG_SESSION = 100;
const PAUSE = SECOND;

/**
 * Decides when summaries are indexed. That costs as much as ten calls, so in a long session's burst of calls it
 * happens once a second, and once more at the end.
 */
export class SummaryScheduler {
  readonly #waiting = new Map<string, Pick<Session, "user" | "id">>();
  #endPause: Cancel | undefined;

  constructor(
    private readonly host: Host,
    private readonly summaries: SummaryIndexer,
  ) {}

  /** The session's count of calls has gone from `before` to `after`. */
  grown(user: string, id: string, before: number, after: number): void {
    const passed = (step: number): boolean => Math.floor(after / step) > Math.floor(before / step);
    if (!passed(SUMMARY_EVERY)) return;
    // A microtask runs after the calls' transaction has freed the lock, and before they are answered.
    queueMicrotask(() => {
      if (after <= LONG_SESSION || !this.#endPause) return this.request(user, id);
      this.#waiting.set(`${user}\n${id}`, { user, id });
      if (passed(DIGEST_EVERY)) this.#attempt(user, id, (session) => this.summaries.digest(session));
    });
  }

  /** Does nothing before a session's tenth call. */
  request(user: string, id: string): void {
    this.#attempt(user, id, (session) => {
      if (session.calls > LONG_SESSION) this.#endPause ??= this.host.clock.after(PAUSE, () => this.flush());
      this.summaries.index(session);
    });
  }

  flush(): void {
    this.#endPause?.();
    this.#endPause = undefined;
    for (const { user, id } of this.#waiting.values())
      this.#attempt(user, id, (session) => this.summaries.index(session));
    this.#waiting.clear();
  }

  /** Logs a failure and does not throw, because a failed summary must not fail the calls. */
  #attempt(user: string, id: string, work: (session: Session) => void): void {
    const { db, log } = this.host;
    try {
      const session = findSession(db, user, id);
      if (session && session.calls >= SUMMARY_EVERY) work(session);
    } catch (error) {
      log("warn", "A session's summary could not be refreshed", { error: messageOf(error) });
    }
  }
}
