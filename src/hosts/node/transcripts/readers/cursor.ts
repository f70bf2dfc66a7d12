import { existsSync } from "node:fs";
import { basename, join, parse } from "node:path";
import { type JsonObject, objectIn } from "../../../../lib/json/json.ts";
import { settingsFolder } from "../../settings-folder.ts";
import { SQLITE_HEAD } from "../client-database.ts";
import { ANY_NAME, derivedId, JSONL, objectsIn, patchedPaths } from "../fields.ts";
import { entriesOf } from "../find.ts";
import { readJsonLines } from "../json-lines.ts";
import { type ChatBuilder, type TranscriptPageBuilder, type TranscriptReader, textOf } from "../reader.ts";
import { editorHasChat, readEditorDatabase } from "./cursor-editor.ts";

const IN_PROJECT = /^(.*)[/\\]\.cursor[/\\]projects[/\\]([^/\\]+)[/\\]agent-transcripts[/\\]/;
const IGNORED_BLOCKS = new Set(["thinking", "reasoning", "image", "tool_result", "tool-result"]);
const EDITORS = new Set(["Write", "StrReplace", "Edit", "Delete", "ApplyPatch", "EditNotebook"]);

interface State {
  /** The transcript has no ids, so each is derived from the one before it. */
  last?: string;
}

const editorFolder = (env: NodeJS.ProcessEnv, userHome: string): string =>
  join(settingsFolder({ env, userHome }), "Cursor", "User");

const slugOf = (path: string): string => path.replace(/[^a-z\d]+/gi, "-").replace(/^-|-$/g, "");

/** Cursor turns every separator and punctuation mark of a path into a dash, so only the disk can tell which it was. */
function foldersNamed(slug: string, above: string): string[] {
  return entriesOf(above).flatMap((entry) => {
    const start = slugOf(entry.name);
    if (!start || entry.isFile()) return [];
    if (slug === start) return [join(above, entry.name)];
    return slug.startsWith(`${start}-`) ? foldersNamed(slug.slice(start.length + 1), join(above, entry.name)) : [];
  });
}

/** A chat whose folder is gone or ambiguous gets a project of its own, so that no other project can read it. */
function folderOf(slug: string, path: string): string {
  const [, drive, rest = slug] = (process.platform === "win32" && /^([a-z])-(.*)/i.exec(slug)) || [];
  const found = foldersNamed(rest, drive ? `${drive}:\\` : parse(path).root).filter(existsSync);
  return (found.length === 1 && found[0]) || `cursor:${slug}`;
}

function typedText(text: string): string {
  // Attached files, rules and the time come in other tags around the prompt.
  return /.*<user_query>(.*)<\/user_query>/s.exec(text)?.[1] ?? (/^\s*<\w+_\w+>/.test(text) ? "" : text);
}

function readCall({ name, input }: JsonObject, id: string, chat: ChatBuilder): void {
  const { command, path, file_path, server, toolName, patch } = objectIn(input);
  const edited = EDITORS.has(String(name)) ? textOf(path ?? file_path) : undefined;
  chat.call({
    id,
    tool: server && toolName ? `mcp__${String(server).replace(/^user-/, "")}__${toolName}` : String(name),
    command: name === "Shell" || name === "Bash" ? textOf(command) : undefined,
    paths: edited ? [edited] : patchedPaths(patch ?? input),
  });
}

function readMessage(
  { role, type, message }: JsonObject,
  state: State,
  chat: ChatBuilder,
  page: TranscriptPageBuilder,
): void {
  if (type === "turn_ended") return;
  if (role !== "user" && role !== "assistant") return void page.unknown(type ?? role);
  for (const block of objectsIn(objectIn(message).content)) {
    const text = textOf(block.text) ?? "";
    // A copy of a chat has another name, so a first prompt that holds its time is known by that.
    state.last = derivedId(state.last ?? (text.includes("<timestamp>") || chat.part.id), role, block.type, text);
    // "[REDACTED]" stands where the model's thinking was.
    const said = role === "user" ? typedText(text) : text.replace(/^\[REDACTED\]$/gm, "");
    if (block.type === "text") chat.turn({ id: state.last, role, text: said });
    else if (/^tool[_-](?:use|call)$/.test(String(block.type))) readCall(block, state.last, chat);
    else if (!IGNORED_BLOCKS.has(String(block.type))) page.unknown(`${role}/${block.type}`);
  }
}

export const cursor: TranscriptReader = {
  client: "cursor",
  folders: (env, userHome) => [editorFolder(env, userHome), join(userHome, ".cursor")],
  patterns: [
    ["globalStorage", "state.vscdb"],
    ["projects", ANY_NAME, "agent-transcripts", JSONL],
    ["projects", ANY_NAME, "agent-transcripts", ANY_NAME, JSONL],
  ],
  recognises: (path, head) =>
    head.startsWith(SQLITE_HEAD) ? path.endsWith(".vscdb") : /^\W*role":\s*"\w+",\s*"message":/.test(head),
  read(path, position, page) {
    if (path.endsWith(".vscdb")) return readEditorDatabase(path, position, page);
    const id = basename(path).replace(JSONL, "");
    const [, userHome, slug] = IN_PROJECT.exec(path) ?? [];
    // The editor writes a chat twice, and only its database has the times and the outcomes.
    if (userHome && editorHasChat(editorFolder(process.env, userHome), id)) return { more: false, first: true };
    const chat = page.chat(id, { cwd: slug && folderOf(slug, path) });
    return readJsonLines<State>(path, position, page, {}, (record, state) => readMessage(record, state, chat, page));
  },
};
