import type { ChatCall, ChatEntry, ChatOutcome, ChatPart, ChatTurn } from "../../../core/host/transcripts.ts";
import { prepareTerms } from "../../../db/text-index/text-index.ts";
import { characterBoundary, clip, oneLine } from "../../../lib/json/json.ts";
import { terms } from "../../../lib/text/terms.ts";
import { traitsOf } from "../memories/recall/traits.ts";
import { hasPrivateText, storableText } from "./filter.ts";
import { digestOf } from "./marks.ts";

const TURN_CHARS = 64_000;
const COMMAND_CHARS = 500;
const TITLE_CHARS = 200;
const NAME_CHARS = 200;
const PATHS_KEPT = 100;

export interface PreparedTurn extends ChatTurn {
  traits: number;
  /** Both lists are joined with spaces, which is far quicker to pass between threads. */
  terms: string;
  hashes: string;
}

/** An entry as it is stored. Its `id` is a digest that is unique among all clients. */
export type PreparedEntry = PreparedTurn | ChatCall | ChatOutcome;

export interface ClientChat extends ChatPart {
  client: string;
}

export interface PreparedChat extends ClientChat {
  entries: PreparedEntry[];
  /** Whether the person wrote private text, which a title or a recap might retell without its tags. */
  hasPrivate: boolean;
}

/** Keeps both ends of a long turn, because the question about a pasted text comes before or after it. */
function clipTurn(text: string): string {
  if (text.length <= TURN_CHARS) return text;
  const end = text.slice(characterBoundary(text, text.length - TURN_CHARS / 2));
  return `${clip(text, TURN_CHARS / 2)}\n${end}`;
}

// Text is filtered before it is cut, since the rest of a key would no longer look like one.
function prepareEntry(client: string, entry: ChatEntry): PreparedEntry | [] {
  const id = digestOf(client, entry.kind === "turn" ? "turn" : "call", entry.id);
  if (entry.kind === "outcome") return { ...entry, id };
  if (entry.kind === "call") {
    const command = entry.command && clip(storableText(entry.command), COMMAND_CHARS);
    const paths = entry.paths?.slice(0, PATHS_KEPT).map((path) => clip(storableText(path), COMMAND_CHARS));
    return { ...entry, id, tool: clip(entry.tool, NAME_CHARS), command, paths };
  }
  const text = clipTurn(storableText(entry.text));
  if (!text) return [];
  const indexed = prepareTerms(terms(text));
  const hashes = indexed.hashes?.join(" ") ?? "";
  return { ...entry, id, text, traits: traitsOf(text), terms: indexed.terms.join(" "), hashes };
}

/** Filters what was said and works out its terms. It needs no database, so it can run in a thread. */
export function prepareChats(chats: ClientChat[]): PreparedChat[] {
  return chats.map((chat) => ({
    ...chat,
    title: chat.title && oneLine(storableText(chat.title), TITLE_CHARS),
    branch: chat.branch && clip(chat.branch, NAME_CHARS),
    hasPrivate: chat.entries.some((one) => one.kind === "turn" && one.role === "user" && hasPrivateText(one.text)),
    entries: chat.entries.flatMap((entry) => prepareEntry(chat.client, entry)),
  }));
}
