import { basename, dirname, join } from "node:path";
import { isObject, type JsonObject, objectIn } from "../../../../lib/json/json.ts";
import { readText } from "../../files/files.ts";
import { settingsFolder } from "../../settings-folder.ts";
import { ANY_NAME, derivedId, JSONL, objectsIn, parsedObject, pathOfUri } from "../fields.ts";
import { readJsonDocument, readJsonLines } from "../json-lines.ts";
import {
  type ChatBuilder,
  type Position,
  type TranscriptPageBuilder,
  type TranscriptReader,
  textOf,
  timeOf,
} from "../reader.ts";

const SESSION = /\.jsonl?$/;
const [SNAPSHOT, SET, PUSH, DELETE] = [0, 1, 2, 3];
const DENIED = 0;
/** These parts of a response hold nothing that is kept. */
const IGNORED = new Set([
  ...["thinking", "prepareToolInvocation", "undoStop", "codeblockUri", "progressMessage", "progressTask"],
  ...["progressTaskSerialized", "mcpServersStarting", "confirmation", "elicitation", "elicitationSerialized"],
  ...["warning", "info", "command", "treeData", "extensions", "pullRequest", "multiDiffData", "questionCarousel"],
  ...["workspaceEdit", "hook", "markdownVuln", "clearToPreviousToolInvocation", "disabledClaudeHooks"],
]);
/** An edit is shown as a code block, which leaves its empty fence in the text. */
const EMPTY_FENCE = /^\s*```\w*\s*(?:```\s*)?$/;

/** The folder of the workspace that has this folder in `workspaceStorage`. */
export function workspaceFolder(storage: string): string | undefined {
  const { folder, workspace } = parsedObject(readText(join(storage, "workspace.json")));
  if (typeof folder === "string") return pathOfUri(folder);
  return typeof workspace === "string" ? dirname(pathOfUri(workspace)) : undefined;
}

function pathOf(uri: unknown): string | undefined {
  const { fsPath, path } = objectIn(uri);
  return textOf(fsPath) ?? textOf(path)?.replace(/^\/(?=[a-z]:)/i, "");
}

function readCall(part: JsonObject, id: string, at: number | undefined, chat: ChatBuilder): void {
  const { toolId, isConfirmed, isComplete, resultDetails, source } = part;
  const { command, commandLine, terminalCommandState } = objectIn(part.toolSpecificData);
  const { userEdited, original } = objectIn(commandLine);
  const { type, label } = objectIn(source);
  const denied = isConfirmed === false || objectIn(isConfirmed).type === DENIED;
  const failed = denied || objectIn(resultDetails).isError || objectIn(terminalCommandState).exitCode;
  // The id of a server's tool has the server's name cut short, or none.
  const tool = type === "mcp" ? `mcp__${label}__${String(toolId).replace(/^mcp_[^_]+_/, "")}` : String(toolId);
  chat.call({
    id,
    at,
    tool,
    command: textOf(userEdited ?? original ?? command),
    ok: failed ? false : isComplete === true || undefined,
  });
}

/** A response is a list of pieces. The text between two of its calls is one turn. */
function readRequest(request: JsonObject, chat: ChatBuilder, page: TranscriptPageBuilder): void {
  const at = timeOf(request.timestamp);
  const prompt = textOf(request.message) ?? textOf(objectIn(request.message).text) ?? "";
  // A fork or an import may give its copies new ids, and keeps their times.
  const id = derivedId(at ?? request.requestId ?? chat.part.id, prompt);
  if (!request.isSystemInitiated && !request.confirmation) chat.turn({ id, at, role: "user", text: prompt });
  let [text, step] = ["", 0];
  const endText = (): string => {
    const said = text.replace(/\n```\w*\s*$/, (fence, from) =>
      text.slice(0, from).split("```").length % 2 ? "" : fence,
    );
    if (!EMPTY_FENCE.test(said)) chat.turn({ id: `${id}:${step}`, at, role: "assistant", text: said });
    text = "";
    return `${id}:call:${step++}`;
  };
  for (const part of objectsIn(request.response)) {
    const { kind, inlineReference: reference } = part;
    if (kind === undefined || kind === "markdownContent") {
      const piece = textOf(part.value ?? objectIn(part.content).value) ?? "";
      text += !text.trim() && EMPTY_FENCE.test(piece) ? "" : piece;
    } else if (kind === "inlineReference")
      text += `\`${part.name ?? objectIn(reference).name ?? basename(pathOf(objectIn(reference).uri ?? reference) ?? "")}\``;
    else if (kind === "toolInvocationSerialized") {
      if (part.presentation !== "hidden" && !part.subAgentInvocationId) readCall(part, endText(), at, chat);
    } else if (kind === "textEditGroup" || kind === "notebookEditGroup")
      chat.call({ id: endText(), at, tool: "edit", paths: [pathOf(part.uri) ?? []].flat(), ok: true });
    else if (!IGNORED.has(String(kind))) page.unknown(`response/${kind}`);
  }
  endText();
}

function readSession(path: string, session: JsonObject, page: TranscriptPageBuilder): void {
  const requests = objectsIn(session.requests);
  if (!Array.isArray(session.requests)) page.unknown("session/shape");
  if (requests.length === 0) return;
  // What "Export Chat" saves has no id.
  const id = textOf(session.sessionId) ?? String(requests[0]?.requestId);
  const chat = page.chat(id, { cwd: workspaceFolder(join(path, "../..")), title: textOf(session.customTitle) });
  for (const request of requests) readRequest(request, chat, page);
}

/** Applies one line of the log. `k` is the path of a field, and a push first cuts its list to the length `i`. */
function applyChange(root: JsonObject, { kind, k, v, i }: JsonObject, page: TranscriptPageBuilder): void {
  const keys = ["session", ...(Array.isArray(k) ? k.map(String) : [])];
  const field = keys.pop() as string;
  const inside = (parent: unknown, key: string): unknown =>
    parent && Object.hasOwn(parent, key) ? (parent as JsonObject)[key] : undefined;
  const parent = keys.reduce(inside, root);
  if (!(isObject(parent) || Array.isArray(parent)) || field === "__proto__") return void page.unknown("change/path");
  const fields = parent as JsonObject;
  if (kind === SNAPSHOT || kind === SET || kind === DELETE) fields[field] = v;
  else if (kind !== PUSH) page.unknown(`change/${kind}`);
  else fields[field] = [...[fields[field] ?? []].flat().slice(0, i as number | undefined), ...[v ?? []].flat()];
}

/** Any line of the log may change any earlier request, so it is replayed whole. VS Code keeps it to 512 lines. */
function readLog(path: string, page: TranscriptPageBuilder): Position {
  const root: JsonObject = {};
  let position: Position = { more: true, first: true };
  while (position.more)
    position = readJsonLines(path, position.cursor, page, {}, (change) => applyChange(root, change, page));
  if (root.session) readSession(path, objectIn(root.session), page);
  return { more: false, first: true };
}

export const vscode: TranscriptReader = {
  client: "vscode",
  folders: (env, userHome) => [
    ...["Code", "Code - Insiders", "VSCodium"].map((name) => join(settingsFolder({ env, userHome }), name, "User")),
    join(userHome, ".vscode-server", "data", "User"),
  ],
  patterns: [
    ["workspaceStorage", ANY_NAME, "chatSessions", SESSION],
    ["globalStorage", "emptyWindowChatSessions", SESSION],
  ],
  recognises: (_path, head) => /"responderUsername"\s*:|^\W*kind":\s*0,\s*"v":/.test(head),
  read: (path, _cursor, page) =>
    JSONL.test(path)
      ? readLog(path, page)
      : readJsonDocument(path, page, (session) => readSession(path, session, page)),
};
