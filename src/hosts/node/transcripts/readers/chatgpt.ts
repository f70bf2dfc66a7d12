import { isObject, type JsonObject, objectIn } from "../../../../lib/json/json.ts";
import { dataExport } from "../data-export.ts";
import { type TranscriptPageBuilder, textOf, timeOf } from "../reader.ts";

const SPOKEN = new Set(["text", "multimodal_text"]);
/** These hold thinking, code for a tool, or what ChatGPT adds about the person. */
const IGNORED = new Set([
  ...["thoughts", "reasoning_recap", "code", "user_editable_context", "model_editable_context"],
  ...["app_pairing_content", "system_error"],
]);
/** ChatGPT marks its citations and widgets with characters from the private use area, and formerly as 【7†source】. */
const MARKERS =
  /\ue200entity\ue202\["[^"]*",\s*"([^"]*)"[^\ue201]*\ue201|\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【[\d:]+†[^】]{0,200}】/g;

/** The messages of the branch that the person last saw. Edited prompts and regenerated answers are on other branches. */
function currentBranch({ mapping, current_node }: JsonObject): JsonObject[] {
  const nodes = objectIn(mapping);
  const branch = new Set<JsonObject>();
  let node = nodes[textOf(current_node) ?? Object.keys(nodes).at(-1) ?? ""];
  for (; isObject(node) && !branch.has(node); node = nodes[String(node.parent)]) branch.add(node);
  return [...branch]
    .map(({ message }) => message)
    .filter(isObject)
    .reverse();
}

/** What was said aloud is an object with its transcription. Pictures are objects with no text. */
function textIn(parts: unknown): string {
  const texts = [parts].flat().flatMap((part) => textOf(part) ?? textOf(objectIn(part).text) ?? []);
  return texts.join("\n").replace(MARKERS, "$1");
}

function readConversation(conversation: JsonObject, page: TranscriptPageBuilder): void {
  const chatId = textOf(conversation.conversation_id ?? conversation.id);
  if (!chatId) return void page.unknown("conversation/shape");
  const chat = page.chat(chatId, { title: textOf(conversation.title) });
  for (const message of currentBranch(conversation)) {
    const { role } = objectIn(message.author);
    const { content_type, parts } = objectIn(message.content);
    const { is_visually_hidden_from_conversation, is_thinking_preamble_message } = objectIn(message.metadata);
    const [id, at] = [String(message.id), timeOf(Number(message.create_time ?? conversation.create_time))];
    const recipient = textOf(message.recipient) ?? "all";
    if (role === "system" || role === "tool") continue;
    if (role !== "user" && role !== "assistant") page.unknown(`message/${role}`);
    else if (recipient !== "all") chat.call({ id, at, tool: recipient });
    else if (is_visually_hidden_from_conversation || is_thinking_preamble_message) continue;
    else if (SPOKEN.has(String(content_type))) chat.turn({ id, at, role, text: textIn(parts) });
    else if (!IGNORED.has(String(content_type))) page.unknown(`${role}/${content_type}`);
  }
}

export const chatgpt = dataExport("chatgpt", "mapping", readConversation);
