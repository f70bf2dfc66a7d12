import type { Caller } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import { type Host, keepsHistory } from "../../../core/host/host.ts";
import type { Role } from "../../../core/host/transcripts.ts";
import { zoneOf } from "../../../core/time-zone.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import { MINUTE } from "../../../lib/clock.ts";
import { clip } from "../../../lib/json/json.ts";
import { type Action, type ConversationAccess, isExcluded, type Shelf } from "./access.ts";
import { chatKey, isLeftOut, markChat, titleKey } from "./marks.ts";
import {
  type Conversation,
  type ConversationCall,
  callsBetween,
  findTurn,
  selectConversations,
  type Turn,
  turnsAfter,
  turnsBefore,
} from "./rows.ts";
import type { TurnQuery, TurnsFound } from "./search.ts";
import { chatClientOf } from "./session-link.ts";
import type { ConversationSync } from "./sync.ts";

/** How long a tool waits for the latest turns to be taken in. */
export const CATCH_UP_MS = 500;

const LIVE_FOR = 2 * MINUTE;
const END = Number.MAX_SAFE_INTEGER;
const ON_SHELVES = "shelf IN (SELECT value FROM json_each(?))";

const idsOf = (shelves: Shelf[]): number[] => shelves.map(({ shelf }) => shelf);

export interface TurnSearch extends TurnQuery {
  query: string;
}

/**
 * Reads conversations. A method that takes a `Caller` gives only what a model in that caller's place may see, even to
 * a person, because a hook runs as one. A method that takes a context may ask for consent.
 */
export class Conversations {
  constructor(
    private readonly host: Host,
    readonly access: ConversationAccess,
    private readonly sync: ConversationSync,
  ) {}

  /** The latest conversations, newest first. */
  recent(caller: Caller, limit: number): Conversation[] {
    return this.list(this.access.own(caller), limit);
  }

  list(shelves: Shelf[], limit: number, offset = 0): Conversation[] {
    const rest = `${ON_SHELVES} ORDER BY updated_at DESC, number DESC LIMIT ? OFFSET ?`;
    return selectConversations(this.host.db, rest, JSON.stringify(idsOf(shelves)), limit, offset);
  }

  /** The conversations of one session or several, oldest first. */
  ofSession(caller: Caller, ...sessions: string[]): Conversation[] {
    return this.#among(this.access.own(caller), "session", ...sessions);
  }

  ofChat(caller: Caller, chat: string): Conversation | undefined {
    return this.#among(this.access.own(caller), "chat", chat)[0];
  }

  firstTurns({ number }: Conversation, limit: number, role?: Role): Turn[] {
    return turnsAfter(this.host.db, number, 0, limit, role);
  }

  /** Oldest first. */
  lastTurns({ number }: Conversation, limit: number, role?: Role): Turn[] {
    return turnsBefore(this.host.db, number, END, limit, role);
  }

  /** Oldest first. */
  lastCalls({ number }: Conversation, limit: number): ConversationCall[] {
    return callsBetween(this.host.db, number, [0, END], limit);
  }

  /** Searches by words alone, so that neither the query nor a turn goes to an embedding server. */
  async search(caller: Caller, search: TurnSearch, shelves = this.access.own(caller)): Promise<TurnsFound> {
    if (shelves.length === 0) return { hits: [], terms: [] };
    const { findTurns } = await import("./search.ts");
    return findTurns(
      this.host.db,
      idsOf(shelves),
      { exceptTurns: this.unansweredTurns(caller), ...search },
      { now: this.host.clock.now(), zone: zoneOf(caller) },
    );
  }

  /** The turns of the exchange in which the caller's model is asking, which would match its query best of all. */
  unansweredTurns(caller: Caller): number[] {
    const { db, clock } = this.host;
    const [live] = this.list(
      this.access.own(caller).filter(({ client }) => client === chatClientOf(caller.client)),
      1,
    );
    if (!live || clock.now() - live.updated_at > LIVE_FOR) return [];
    const [[prompt], [last]] = [this.lastTurns(live, 1, "user"), this.lastTurns(live, 1)];
    const answered = last?.role === "assistant" && callsBetween(db, live.number, [last.place, END], 1).length === 0;
    return !prompt || answered ? [] : turnsAfter(db, live.number, prompt.place - 1, -1).map(({ seq }) => seq);
  }

  /** Whether new chats are being taken in. */
  get reading(): boolean {
    return this.sync.enabled && keepsHistory(this.host);
  }

  /** Takes in what is new, and waits for that at most `ms`. Says whether it got to the end, and never rejects. */
  catchUp(ms: number, evenIfRecent = false): Promise<boolean> {
    return this.sync.catchUp(ms, evenIfRecent);
  }

  /** Notes that a client has named its chat. With the history off, that chat is left out for good. */
  noteChat(caller: Caller, chat: string): void {
    const kept = keepsHistory(this.host);
    if (!caller.token && (!kept || this.sync.enabled)) markChat(this.host.db, chat, kept);
  }

  /**
   * Whether the client's recap of a chat may be kept. It needs the same consent as the chat, which it retells with any
   * text that was private or erased. A token's client sends one only when its user has asked for that.
   */
  keepsRecap(caller: Caller, chat: string | undefined): boolean {
    const keys = chat === undefined ? [] : [chatKey(chat), titleKey(chat)];
    if (keys.some((key) => isLeftOut(this.host.db, key))) return false;
    return (
      (caller.token !== undefined || this.sync.enabled) && !isExcluded(this.host, "claude-code", caller.project?.id)
    );
  }

  /** A session's conversations, oldest first, once the person has agreed to any that are another project's. */
  async requireSession(context: RequestContext, session: string): Promise<Conversation[]> {
    const { caller } = context;
    const found = this.#among(this.access.of(caller, undefined, caller.person), "session", session);
    for (const project of new Set(found.map((one) => one.project))) await this.access.require(context, project);
    return found;
  }

  /** A turn and its conversation, once the person has agreed if it is another project's. */
  async requireTurn(context: RequestContext, id: string, action?: Action): Promise<[Turn, Conversation]> {
    const { caller } = context;
    const turn = findTurn(this.host.db, id);
    const shelves = this.access.of(caller, undefined, caller.person);
    const [conversation] = turn ? this.#among(shelves, "number", turn.conversation) : [];
    if (!turn || !conversation)
      throw new SpineError("not_found", `There is no turn "${clip(id, 80)}".`, { hint: "memory_recall gives ids." });
    await this.access.require(context, conversation.project, action);
    return [turn, conversation];
  }

  #among(shelves: Shelf[], column: "session" | "chat" | "number", ...values: (string | number)[]): Conversation[] {
    const allowed = new Set(idsOf(shelves));
    const rest = `${column} IN (SELECT value FROM json_each(?)) ORDER BY started_at, number`;
    return selectConversations(this.host.db, rest, JSON.stringify(values)).filter(({ shelf }) => allowed.has(shelf));
  }
}
