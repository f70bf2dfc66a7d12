import type { Environment } from "../../../core/host/machine.ts";
import type { ChatCall, ChatClient, ChatPart, ChatTurn, TranscriptPage } from "../../../core/host/transcripts.ts";

/** A reader stops once it has read about this much, and says that there is more. */
export const PAGE_BYTES = 4 * 2 ** 20;

/** The names of the folders that lead from a client's folder to a transcript, and then the name of the file. */
export type PathPattern = (string | RegExp)[];

export type Position = Pick<TranscriptPage, "cursor" | "more" | "first">;

/** Knows where one client keeps its chats, and in what format. */
export interface TranscriptReader {
  client: ChatClient;
  /** The client's own folders, which need not exist. A data export has none. */
  folders(env: Environment, userHome: string): string[];
  patterns: PathPattern[];
  /** Whether a file that a person named is in this format. `head` is its first 64 KB. */
  recognises(path: string, head: string): boolean | Promise<boolean>;
  /** Puts what follows `cursor` into `page`. It may start over at any time, since an entry is never stored twice. */
  read(path: string, cursor: unknown, page: TranscriptPageBuilder): Position | Promise<Position>;
}

const TYPE_NAME = /^[\w$./:-]{1,60}$/;
const MOST_TYPES = 20;

/** Collects the entries of one chat. */
export class ChatBuilder {
  readonly part: ChatPart;
  readonly #calls = new Map<string, ChatCall>();

  constructor(id: string) {
    this.part = { id, entries: [] };
  }

  /** A turn with no words is left out. */
  turn(turn: Omit<ChatTurn, "kind">): void {
    const text = turn.text.trim();
    if (text) this.part.entries.push({ ...turn, kind: "turn", text });
  }

  /** A call that comes again, as it does in a client that writes each of its stages, is kept once. */
  call(given: Omit<ChatCall, "kind">): void {
    const earlier = this.#calls.get(given.id);
    if (earlier) return void Object.assign(earlier, given);
    const call: ChatCall = { ...given, kind: "call" };
    this.#calls.set(call.id, call);
    this.part.entries.push(call);
  }

  outcome(id: string, ok: boolean, at?: number): void {
    const call = this.#calls.get(id);
    if (!call) return void this.part.entries.push({ kind: "outcome", id, ok, at });
    call.ok = ok;
    if (at !== undefined && call.at !== undefined) call.ms ??= Math.max(0, at - call.at);
  }
}

/** Collects what a reader finds in one page of a file. */
export class TranscriptPageBuilder {
  /** Every record counts, whether it is kept, known to be of no use, or unknown. */
  records = 0;
  /** How much of the file was read. */
  bytes = 0;
  readonly #unknown = new Map<string, number>();
  readonly #chats = new Map<string, ChatBuilder>();

  /** Returns the chat with this id. Each of its details is changed only when it is given. */
  chat(id: string, { cwd, branch, title }: Omit<ChatPart, "id" | "entries"> = {}): ChatBuilder {
    const chat = this.#chats.get(id) ?? new ChatBuilder(id);
    this.#chats.set(id, chat);
    if (cwd) chat.part.cwd = cwd;
    if (branch) chat.part.branch = branch;
    if (title) chat.part.title = title;
    return chat;
  }

  chatIds(): string[] {
    return [...this.#chats.keys()];
  }

  /** Counts a record that the reader does not understand. Only what looks like the name of a type is kept of it. */
  unknown(type: unknown): void {
    const named = typeof type === "string" && TYPE_NAME.test(type);
    const name = named && (this.#unknown.has(type) || this.#unknown.size < MOST_TYPES) ? type : "other";
    this.#unknown.set(name, (this.#unknown.get(name) ?? 0) + 1);
  }

  finish(position: Position): TranscriptPage {
    const chats = [...this.#chats.values()].map(({ part }) => part);
    return { ...position, chats, records: this.records, unknown: Object.fromEntries(this.#unknown) };
  }
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** No chat is as old as this many milliseconds (1973), or as new as this many seconds. */
const MOST_SECONDS = 1e11;

/** Reads a time that is written in ISO 8601, in seconds or in milliseconds. */
export function timeOf(value: unknown): number | undefined {
  if (typeof value !== "number") return Date.parse(textOf(value) ?? "") || undefined;
  return Math.round(value < MOST_SECONDS ? value * 1000 : value) || undefined;
}
