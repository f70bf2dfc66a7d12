import { existsSync } from "node:fs";
import { join } from "node:path";
import { type JsonObject, objectIn } from "../../../../lib/json/json.ts";
import type { Driver } from "../../sqlite/sqlite-driver.ts";
import { readChangedRows, withClientDatabase } from "../client-database.ts";
import { derivedId, objectsIn, parsedObject, pathOfUri } from "../fields.ts";
import { entriesOf } from "../find.ts";
import { type ChatBuilder, type Position, type TranscriptPageBuilder, textOf, timeOf } from "../reader.ts";
import { workspaceFolder } from "./vscode.ts";

const CHAT_KEY = "composerData:";
const [USER, ASSISTANT] = [1, 2];
const EDITORS = /^(?:edit_file|search_replace|write|delete_file|apply_patch|MultiEdit)/;
const OUTCOMES: Record<string, boolean> = { completed: true, error: false, cancelled: false };

interface ChatRow {
  key: string;
  changed: number;
}

const CHANGED_CHATS = `SELECT key, changed FROM (
    SELECT key, CASE WHEN json_valid(CAST(value AS TEXT))
      THEN coalesce(CAST(value AS TEXT) ->> 'lastUpdatedAt', CAST(value AS TEXT) ->> 'createdAt', 0) END AS changed
    FROM cursorDiskKV WHERE key > ? AND key < 'composerData;')
  WHERE changed >= ? ORDER BY key LIMIT 100`;

function textAt(db: Driver, table: "cursorDiskKV" | "ItemTable", key: string): string | undefined {
  const row = db.prepare(`SELECT CAST(value AS TEXT) AS text FROM ${table} WHERE key = ?`).get(key);
  return textOf(objectIn(row).text);
}

export function editorHasChat(folder: string, id: string): boolean {
  const path = join(folder, "globalStorage", "state.vscdb");
  return existsSync(path) && withClientDatabase(path, (db) => textAt(db, "cursorDiskKV", CHAT_KEY + id) !== undefined);
}

/** Older chats do not name their folder. Each workspace has a database that lists them. */
function foldersOfChats(path: string): Map<unknown, string | undefined> {
  const workspaces = join(path, "../../workspaceStorage");
  const pairs = entriesOf(workspaces).flatMap(({ name }) => {
    const file = join(workspaces, name, "state.vscdb");
    if (!existsSync(file)) return [];
    const list = withClientDatabase(file, (db) => textAt(db, "ItemTable", "composer.composerData"));
    const folder = workspaceFolder(join(workspaces, name));
    return objectsIn(parsedObject(list).allComposers).map(({ composerId }) => [composerId, folder] as const);
  });
  return new Map(pairs);
}

function readCall(call: JsonObject, id: string, at: number | undefined, chat: ChatBuilder): void {
  const name = textOf(call.name);
  if (!name) return;
  const args = { ...parsedObject(call.rawArgs), ...parsedObject(call.params) };
  const [served] = objectsIn(args.tools);
  const server = textOf(served?.serverName)?.replace(/^user-/, "");
  const path = EDITORS.test(name)
    ? textOf(args.relativeWorkspacePath ?? args.file_path ?? args.target_file)
    : undefined;
  const command = name.startsWith("run_terminal") ? textOf(args.command) : undefined;
  const { exitCode, exitCodeV2 } = command ? parsedObject(call.result) : ({} as JsonObject);
  const ok = OUTCOMES[String(call.status)] && !(exitCodeV2 ?? exitCode);
  chat.call({
    id,
    at,
    tool: server ? `mcp__${server}__${served?.name}` : name,
    command,
    paths: path ? [path] : undefined,
    ok,
  });
}

function readChat(
  db: Driver,
  key: string,
  folderOf: (id: string) => string | undefined,
  page: TranscriptPageBuilder,
): void {
  const id = key.slice(CHAT_KEY.length);
  const load = (name: string): JsonObject => {
    const text = textAt(db, "cursorDiskKV", name);
    page.records++;
    page.bytes += text?.length ?? 0;
    return parsedObject(text);
  };
  const composer = load(key);
  // Older chats hold their messages, and newer ones only the ids.
  const held = objectsIn(composer.conversation);
  const messages = held.length > 0 ? held : objectsIn(composer.fullConversationHeadersOnly);
  if (messages.length === 0 || composer.subagentInfo) return;
  const chat = page.chat(id, { title: textOf(composer.name) });
  let cwd = textOf(objectIn(objectIn(composer.workspaceIdentifier).uri).fsPath);
  let entry = "";
  for (const listed of messages) {
    const bubble = held.length > 0 ? listed : { ...listed, ...load(`bubbleId:${id}:${listed.bubbleId}`) };
    const { type, bubbleId, createdAt, text, workspaceUris } = bubble;
    const at = timeOf(createdAt) ?? timeOf(composer.createdAt);
    const call = objectIn(bubble.toolFormerData);
    // A copy of a chat may have new ids, but keeps the time of each prompt. An answer grows in place, so it is known
    // by its place after the prompt, and not by its text.
    if (type === USER && createdAt) entry = derivedId(createdAt, text);
    else entry = type === USER || !entry ? String(bubbleId) : derivedId(entry);
    if (Array.isArray(workspaceUris) && textOf(workspaceUris[0])) cwd ??= pathOfUri(workspaceUris[0]);
    if (type !== USER && type !== ASSISTANT) page.unknown(`bubble/${type}`);
    else if (!bubble.isThought)
      chat.turn({ id: entry, at, role: type === USER ? "user" : "assistant", text: textOf(text) ?? "" });
    readCall(call, `${entry}:call`, at, chat);
  }
  // A chat whose folder is not known gets a project of its own, because one with none could be read from anywhere.
  page.chat(id, { cwd: cwd ?? folderOf(id) ?? "cursor:unknown" });
}

/** Reads the chats in the editor's `state.vscdb`. */
export function readEditorDatabase(path: string, cursor: unknown, page: TranscriptPageBuilder): Position {
  if (!withClientDatabase(path, (db) => db.prepare("SELECT 1 FROM sqlite_master WHERE name = 'cursorDiskKV'").get()))
    throw new Error("It holds no chats that Spine reads. Cursor keeps those in globalStorage/state.vscdb.");
  let folders: Map<unknown, string | undefined> | undefined;
  const folderOf = (id: string): string | undefined => {
    folders ??= foldersOfChats(path);
    return folders.get(id);
  };
  return readChangedRows<string, ChatRow>(path, cursor, page, {
    // A chat's time may be that of its last prompt, and the agent works on after it.
    lagMs: 3_600_000,
    next: (db, since, after = CHAT_KEY) => db.prepare(CHANGED_CHATS).all(after, since) as ChatRow[],
    read: (db, { key }) => readChat(db, key, folderOf, page),
  });
}
