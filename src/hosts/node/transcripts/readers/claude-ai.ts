import type { Role } from "../../../../core/host/transcripts.ts";
import type { JsonObject } from "../../../../lib/json/json.ts";
import { dataExport } from "../data-export.ts";
import { objectsIn } from "../fields.ts";
import { type ChatBuilder, type TranscriptPageBuilder, textOf, timeOf } from "../reader.ts";

const SENDERS: Record<string, Role> = { human: "user", assistant: "assistant" };
const IGNORED_BLOCKS = new Set(["thinking", "token_budget", "image", "flag"]);
/** Older answers hold their thinking in the text, and also the files that newer ones give to a tool. */
const NOT_SAID = /<(antThinking|antArtifact)\b.*?(?:<\/\1>|$)/gs;

function readMessage(message: JsonObject, chat: ChatBuilder, page: TranscriptPageBuilder): void {
  const { uuid, sender, content, text } = message;
  const role = SENDERS[String(sender)];
  if (!role || !textOf(uuid)) return void page.unknown(`message/${sender}`);
  const at = timeOf(message.created_at);
  // Where there are blocks, `text` is all of them run together, with the thinking.
  const blocks = objectsIn(content).length > 0 ? objectsIn(content) : [{ type: "text", text }];
  const unanswered: string[] = [];
  for (const [index, block] of (blocks as JsonObject[]).entries()) {
    const id = `${uuid}:${index}`;
    const said = textOf(block.text) ?? "";
    if (block.type === "text" || block.type === "voice_note")
      chat.turn({ id, at, role, text: role === "user" ? said : said.replace(NOT_SAID, "") });
    else if (block.type === "tool_use") {
      unanswered.push(id);
      chat.call({ id, at, tool: String(block.name) });
    } else if (block.type === "tool_result") {
      const call = unanswered.shift();
      if (call) chat.outcome(call, block.is_error !== true);
    } else if (!IGNORED_BLOCKS.has(String(block.type))) page.unknown(`${sender}/${block.type}`);
  }
}

function readConversation({ uuid, name, chat_messages }: JsonObject, page: TranscriptPageBuilder): void {
  if (typeof uuid !== "string") return void page.unknown("conversation/shape");
  const chat = page.chat(uuid, { title: textOf(name) });
  for (const message of objectsIn(chat_messages)) readMessage(message, chat, page);
}

export const claudeAi = dataExport("claude-ai", "chat_messages", readConversation);
