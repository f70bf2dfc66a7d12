import type { Project } from "../../../core/caller.ts";
import type { Database } from "../../../core/host/database.ts";
import type { ChatCall, ChatClient, ChatOutcome } from "../../../core/host/transcripts.ts";
import type { TextDocument } from "../../../db/text-index/postings.ts";
import { chatKey, isLeftOut, leaveOut, pausesAt, placeOf, titleKey } from "./marks.ts";
import type { PreparedChat, PreparedEntry, PreparedTurn } from "./prepare.ts";
import { turnIndex } from "./rows.ts";
import { matchByCalls, sessionOfChat, touchSession } from "./session-link.ts";

export type Dated<Entry> = Entry & { at: number };

/** Some entries of a chat, ready to be stored. */
export interface ChatSlice extends Omit<PreparedChat, "entries"> {
  client: ChatClient;
  project: Project | undefined;
  entries: Dated<PreparedEntry>[];
}

export interface Added {
  conversations: number;
  turns: number;
  calls: number;
}

interface Open {
  number: number;
  session: string;
  shelf: number;
  places: number;
  matched: number;
}

const listOf = (joined: string): string[] => (joined ? joined.split(" ") : []);
const flag = (ok: boolean | undefined): number | null => (ok === undefined ? null : Number(ok));

/** Stores slices of chats within one transaction, and keeps the rows, the sessions and the text index in step. */
export class ConversationWriter {
  readonly #indexed = new Map<number, TextDocument>();
  readonly #outdated: number[] = [];

  constructor(
    private readonly db: Database,
    private readonly added: Added,
  ) {}

  write(slice: ChatSlice): void {
    const { db } = this;
    const sql = "SELECT number, session, shelf, places, matched FROM conversations WHERE chat = ?";
    const stored = db.get<Open>(sql, slice.id);
    const allowed = this.#allowed(slice);
    if (!allowed) return;
    const fresh = new Map<string, Dated<PreparedTurn | ChatCall>>();
    for (const entry of allowed) {
      if (entry.kind === "turn" ? this.#updateTurn(entry, stored) : this.#updateCall(entry)) continue;
      const earlier = fresh.get(entry.id);
      if (entry.kind !== "outcome") fresh.set(entry.id, entry);
      else if (earlier?.kind === "call") earlier.ok = entry.ok;
    }
    const entries = [...fresh.values()].filter(({ id }) => !isLeftOut(db, id));
    if (entries.length < fresh.size || allowed !== slice.entries || slice.hasPrivate) leaveOut(db, titleKey(slice.id));
    // A fork that has only repeated its parent so far is no conversation yet.
    const conversation = stored ?? (entries[0] && this.#create(slice, entries[0].at));
    if (!conversation) return;
    this.#append(conversation, entries);
    const title = slice.title && !isLeftOut(db, titleKey(slice.id)) ? slice.title : null;
    db.run(
      "UPDATE conversations SET branch = coalesce(?, branch), title = coalesce(?, title) WHERE number = ?",
      ...[slice.branch || null, title, conversation.number],
    );
    touchSession(db, conversation.number);
    // Claude Code names its chat to its servers.
    if (conversation.matched || slice.client === "claude-code") return;
    matchByCalls(db, { ...conversation, chat: slice.id, client: slice.client, project: slice.project?.id ?? null });
  }

  /** Writes the index. Call it last, because statements in between would make FTS5 flush its buffer. */
  finish(): void {
    const index = turnIndex(this.db);
    index.remove(this.#outdated);
    index.add([...this.#indexed.values()].sort((a, b) => a.id - b.id));
  }

  /** Drops what was said with the history off, or in a deleted chat. It is marked, so that no fork brings it in. */
  #allowed({ id, client, project, entries }: ChatSlice): ChatSlice["entries"] | undefined {
    const { db } = this;
    const leftOut = isLeftOut(db, chatKey(id));
    const pauses = leftOut === undefined ? pausesAt(db, placeOf(client, project?.id)) : [];
    const isPaused = (at: number): boolean =>
      pauses.some(({ began_at, ended_at }) => at >= began_at && at <= (ended_at ?? at));
    const dropped = new Set(entries.filter(({ at }) => leftOut || isPaused(at)));
    for (const entry of dropped) leaveOut(db, entry.id);
    if (leftOut) return undefined;
    return dropped.size === 0 ? entries : entries.filter((entry) => !dropped.has(entry));
  }

  /** Returns whether the turn is stored already. Some clients go on writing an answer after they have saved it. */
  #updateTurn(turn: PreparedTurn, own: Open | undefined): boolean {
    const sql = "SELECT seq, conversation, text FROM conversation_turns WHERE key = ?";
    const row = this.db.get<{ seq: number; conversation: number; text: string }>(sql, turn.id);
    if (row && row.conversation === own?.number && row.text !== turn.text) {
      this.db.run("UPDATE conversation_turns SET text = ?, traits = ? WHERE seq = ?", turn.text, turn.traits, row.seq);
      this.#outdated.push(row.seq);
      this.#index(row.seq, own.shelf, turn);
    }
    return row !== undefined;
  }

  /** Returns whether the call is stored already. */
  #updateCall(entry: Dated<ChatCall | ChatOutcome>): boolean {
    const { db } = this;
    const row = db.get<{ at: number }>("SELECT at FROM conversation_calls WHERE key = ?", entry.id);
    if (!row) return false;
    const { command, paths, ms } = entry.kind === "call" ? entry : ({ ms: entry.at - row.at } as ChatCall);
    db.run(
      `UPDATE conversation_calls SET ok = coalesce(?, ok), ms = coalesce(ms, ?), command = coalesce(?, command),
        paths = coalesce(?, paths) WHERE key = ?`,
      ...[flag(entry.ok), ms && ms > 0 ? ms : null, command || null, paths ? JSON.stringify(paths) : null, entry.id],
    );
    return true;
  }

  #create({ id: chat, client, project }: ChatSlice, at: number): Open {
    const { db } = this;
    const place = [project?.id ?? null, client];
    const { shelf } = (db.get("SELECT shelf FROM conversation_shelves WHERE project IS ? AND client = ?", ...place) ??
      db.get("INSERT INTO conversation_shelves (project, client) VALUES (?, ?) RETURNING shelf", ...place)) as Open;
    this.added.conversations++;
    return db.get(
      `INSERT INTO conversations (chat, session, shelf, folder, started_at, updated_at) VALUES (?, ?, ?, ?, ?, ?)
        RETURNING number, session, shelf, places, matched`,
      ...[chat, sessionOfChat(db, { chat, client, project, at }), shelf, project?.folder ?? null, at, at],
    ) as Open;
  }

  #append({ number, shelf, places }: Open, entries: Dated<PreparedTurn | ChatCall>[]): void {
    if (entries.length === 0) return;
    const { db, added } = this;
    let turns = 0;
    for (const [index, entry] of entries.entries()) {
      const start = [number, places + index + 1, entry.id, entry.at];
      if (entry.kind === "turn") {
        const sql = `INSERT INTO conversation_turns (conversation, place, key, at, role, traits, text)
          VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING seq`;
        const { seq } = db.get(sql, ...start, entry.role, entry.traits, entry.text) as { seq: number };
        this.#index(seq, shelf, entry);
        turns++;
      } else {
        const { tool, ok, ms = null, command, paths } = entry;
        const rest = [tool, flag(ok), ms, command || null, paths ? JSON.stringify(paths) : null];
        db.run("INSERT INTO conversation_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", ...start, ...rest);
      }
    }
    const times = entries.map(({ at }) => at);
    db.run(
      `UPDATE conversations SET places = places + ?, turns = turns + ?, calls = calls + ?,
        started_at = min(started_at, ?), updated_at = max(updated_at, ?) WHERE number = ?`,
      ...[entries.length, turns, entries.length - turns, Math.min(...times), Math.max(...times), number],
    );
    added.turns += turns;
    added.calls += entries.length - turns;
  }

  #index(id: number, shelf: number, { terms, hashes }: PreparedTurn): void {
    this.#indexed.set(id, { id, shelf, terms: listOf(terms), hashes: listOf(hashes) });
  }
}
