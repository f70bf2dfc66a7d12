import { hash } from "node:crypto";
import { join } from "node:path";
import { type JsonObject, objectIn } from "../../../../lib/json/json.ts";
import { readText } from "../../files/files.ts";
import { ANY_NAME, JSONL, objectsIn, parsedObject } from "../fields.ts";
import { readJsonDocument, readJsonLines } from "../json-lines.ts";
import { type ChatBuilder, type TranscriptPageBuilder, type TranscriptReader, textOf, timeOf } from "../reader.ts";

const NOTICES = new Set(["info", "error", "warning"]);
const EDITORS = new Set(["write_file", "replace", "edit"]);
const OUTCOMES: Record<string, boolean> = { success: true, error: false, cancelled: false };
/** Gemini CLI writes these under the person's name. A prompt that begins with a path is no slash command. */
const NOT_TYPED =
  /^\s*(?:\/[\w:-]+(?:\s|$)|\?\s*$|<session_context>|\[?System: |Please continue\.$|I ran the following shell command:|Here is (?:the user's editor context|a summary of changes in the user's editor))/;
const INJECTED = /<hook_context>.*?<\/hook_context>|--- Content from referenced files ---.*/gs;
/** A command that fails is still a call that succeeds. These lines follow the command's own output. */
const FAILED =
  /^Exit Code: [1-9]\d*(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*(?:\n<\/untrusted_context>)?\s*$(?!\n)/m;

interface State {
  chat?: string;
  cwd?: string;
  subagent?: boolean;
  /** After it compresses a chat, Gemini CLI writes the summary and the messages that it keeps again, with new ids. */
  repeating?: boolean;
}

function textIn(content: unknown): string {
  if (typeof content === "string") return content;
  const parts = objectsIn([content].flat());
  // Text beside a tool's result is the client's own note on it.
  if (parts.some((part) => part.functionResponse)) return "";
  return parts.flatMap(({ text, thought }) => (!thought && textOf(text)) || []).join("\n");
}

function readCall(call: JsonObject, id: string, chat: ChatBuilder): void {
  const name = String(call.name);
  const args = objectIn(call.args);
  const [, tool, server] = /^(.+) \((.+) MCP Server\)$/.exec(String(call.displayName)) ?? [];
  const path = EDITORS.has(name) ? textOf(args.file_path) : undefined;
  const command = name === "run_shell_command" ? textOf(args.command) : undefined;
  const { output } = objectIn(objectIn(objectsIn(call.result)[0]?.functionResponse).response);
  const ok = OUTCOMES[String(call.status)] && !(command && FAILED.test(String(output).slice(-500)));
  const at = timeOf(call.timestamp);
  chat.call({ id, at, tool: server ? `mcp__${server}__${tool}` : name, command, paths: path ? [path] : undefined, ok });
}

function readMessage(message: JsonObject, state: State, chat: ChatBuilder, page: TranscriptPageBuilder): void {
  const { type, content, displayContent } = message;
  const [id, at] = [textOf(message.id), timeOf(message.timestamp)];
  if (NOTICES.has(String(type))) return;
  if (!id || (type !== "user" && type !== "gemini")) return void page.unknown(type);
  // `displayContent` is the prompt as it was typed, before the files that it names were added.
  const text = textIn(displayContent ?? content);
  if (type === "user" && /^\s*<(?:state_snapshot|scratchpad)>/.test(text)) state.repeating = true;
  if (state.repeating) return;
  if (type === "gemini") chat.turn({ id, at, role: "assistant", text });
  else {
    const typed = text.replace(INJECTED, "").trim();
    if (!NOT_TYPED.test(typed)) chat.turn({ id, at, role: "user", text: typed });
  }
  for (const [index, call] of objectsIn(message.toolCalls).entries()) readCall(call, `${id}:${call.id ?? index}`, chat);
}

/** A chat whose folder is not known gets a project of its own, because one with none could be read from anywhere. */
function folderOf(path: string, projectHash: unknown): string {
  const marked = readText(join(path, "../../.project_root"))?.trim();
  if (marked) return marked;
  const { projects } = parsedObject(readText(join(path, "../../../../projects.json")));
  const known = Object.keys(objectIn(projects)).find((folder) => hash("sha256", folder) === projectHash);
  return known ?? `gemini:${projectHash}`;
}

function readRecord(path: string, record: JsonObject, state: State, page: TranscriptPageBuilder): void {
  const header = textOf(record.sessionId);
  if (header)
    Object.assign(state, {
      chat: header,
      cwd: folderOf(path, record.projectHash),
      subagent: record.kind === "subagent",
    });
  if (!state.chat) return void page.unknown("no-header");
  if (state.subagent) return;
  const chat = page.chat(state.chat, { cwd: state.cwd, title: textOf(objectIn(record.$set ?? record).summary) });
  // These change what the model is sent, and add nothing that was said.
  if (record.$set || record.$patch || record.$rewindTo) state.repeating = false;
  else for (const message of header ? objectsIn(record.messages) : [record]) readMessage(message, state, chat, page);
}

export const gemini: TranscriptReader = {
  client: "gemini",
  folders: (env, userHome) => [join(env.GEMINI_CLI_HOME || userHome, ".gemini")],
  patterns: [["tmp", ANY_NAME, "chats", /^session-.*\.jsonl?$/]],
  recognises: (_path, head) => /"sessionId"\s*:/.test(head) && /"projectHash"\s*:/.test(head),
  read: (path, cursor, page) =>
    JSONL.test(path)
      ? readJsonLines<State>(path, cursor, page, {}, (record, state) => readRecord(path, record, state, page))
      : readJsonDocument(path, page, (document) => readRecord(path, document, {}, page)),
};
