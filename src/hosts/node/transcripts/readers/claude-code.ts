import { join } from "node:path";
import { isObject, type JsonObject } from "../../../../lib/json/json.ts";
import { JSONL } from "../fields.ts";
import { readJsonLines } from "../json-lines.ts";
import { type ChatBuilder, type TranscriptPageBuilder, type TranscriptReader, textOf, timeOf } from "../reader.ts";

/** These records hold nothing that was said. */
const IGNORED = new Set([
  ...["system", "progress", "summary", "queue-operation", "file-history-snapshot", "attribution-snapshot"],
  ...["last-prompt", "tag", "agent-name", "agent-color", "agent-setting", "pr-link", "mode", "permission-mode"],
  ...["worktree-state", "content-replacement", "call-started", "tools-used", "cost-state", "atis-latch"],
  ...["api-request", "api-request-route", "api-request-shape", "api-request-blob"],
]);
const IGNORED_BLOCKS = new Set(["thinking", "redacted_thinking", "image", "document", "server_tool_use"]);

/** Claude Code writes these under the person's name. */
const NOT_TYPED =
  /^\s*(?:<(?:command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr)|task-notification|teammate-message)\b|\[Request interrupted|Operation stopped by hook:)/;
const INJECTED = /<(system-reminder|ide_selection|ide_opened_file|ide_diagnostics|user-prompt-submit-hook)>.*?<\/\1>/gs;
const SHELLS = new Set(["Bash", "PowerShell"]);
const EDITORS = new Set(["Edit", "MultiEdit", "Write", "NotebookEdit"]);

interface State {
  /** A record's own `cwd` follows the shell, so the first one is kept. */
  cwd?: string;
  /** Whether the person has named the chat, which a generated title must not undo. */
  named?: true;
}

function blocksOf(content: unknown): JsonObject[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return Array.isArray(content) ? content.filter(isObject) : [];
}

function textsOf(blocks: JsonObject[]): string[] {
  return blocks.flatMap(({ type, text }) => (type === "text" && textOf(text)) || []);
}

function typedText(blocks: JsonObject[]): string {
  const texts = textsOf(blocks).map((text) => text.replace(INJECTED, ""));
  return texts.filter((text) => !NOT_TYPED.test(text)).join("\n");
}

function readCall(chat: ChatBuilder, block: JsonObject, at: number | undefined, bySubagent: boolean): void {
  const [id, tool] = [textOf(block.id), textOf(block.name)];
  const input = isObject(block.input) ? block.input : {};
  if (!id || !tool) return;
  const path = EDITORS.has(tool) ? textOf(input.file_path ?? input.notebook_path) : undefined;
  // A subagent's steps are no part of the conversation, but the files that it changes are part of the work.
  if (bySubagent && !path) return;
  const command = SHELLS.has(tool) ? textOf(input.command) : undefined;
  chat.call({ id, tool, at, command, paths: path ? [path] : undefined });
}

function readMessage(record: JsonObject, chat: ChatBuilder, page: TranscriptPageBuilder): void {
  const { type, message, isSidechain } = record;
  const [id, at] = [textOf(record.uuid), timeOf(record.timestamp)];
  if (!id || !isObject(message) || message.content === undefined) return void page.unknown(`${type}/shape`);
  const blocks = blocksOf(message.content);
  const generated = record.isMeta || record.isCompactSummary || record.isApiErrorMessage;
  const said = !generated && !isSidechain && message.model !== "<synthetic>";
  if (said && type === "assistant") chat.turn({ id, at, role: "assistant", text: textsOf(blocks).join("\n") });
  // Text beside a tool's result is the client's own note on it.
  else if (said && !blocks.some((block) => block.type === "tool_result"))
    chat.turn({ id, at, role: "user", text: typedText(blocks) });
  for (const block of blocks) {
    const kind = String(block.type);
    if (kind === "tool_use") readCall(chat, block, at, isSidechain === true);
    else if (kind === "tool_result") chat.outcome(String(block.tool_use_id), block.is_error !== true, at);
    else if (kind !== "text" && !IGNORED_BLOCKS.has(kind) && !kind.endsWith("_tool_result"))
      page.unknown(`${type}/${kind}`);
  }
}

/** A prompt that is typed while the assistant works arrives as an attachment. All others are injected context. */
function readAttachment({ attachment, uuid, timestamp, isSidechain }: JsonObject, chat: ChatBuilder): void {
  if (!isObject(attachment) || attachment.type !== "queued_command" || attachment.isMeta || isSidechain) return;
  const id = textOf(uuid);
  if (id && (attachment.commandMode ?? "prompt") === "prompt")
    chat.turn({ id, at: timeOf(timestamp), role: "user", text: typedText(blocksOf(attachment.prompt)) });
}

function readRecord(record: JsonObject, state: State, page: TranscriptPageBuilder): void {
  const type = String(record.type);
  const id = textOf(record.sessionId);
  if (IGNORED.has(type)) return;
  if (!id) return void page.unknown(type);
  state.cwd ??= textOf(record.cwd);
  const chat = page.chat(id, { cwd: state.cwd, branch: textOf(record.gitBranch) });
  if (type === "user" || type === "assistant") readMessage(record, chat, page);
  else if (type === "attachment") readAttachment(record, chat);
  else if (type === "custom-title") {
    state.named = true;
    page.chat(id, { title: textOf(record.customTitle) });
  } else if (type === "ai-title") page.chat(id, { title: state.named ? undefined : textOf(record.aiTitle) });
  else page.unknown(type);
}

const ANY = /./;

export const claudeCode: TranscriptReader = {
  client: "claude-code",
  folders: (env, userHome) => [env.CLAUDE_CONFIG_DIR || join(userHome, ".claude")],
  patterns: [
    ["projects", ANY, JSONL],
    ["projects", ANY, ANY, "subagents", JSONL],
  ],
  recognises: (path, head) => JSONL.test(path) && /"(?:parentUuid|leafUuid|isSnapshotUpdate)":/.test(head),
  read: (path, cursor, page) =>
    readJsonLines<State>(path, cursor, page, {}, (record, state) => readRecord(record, state, page)),
};
