import { text as readStream } from "node:stream/consumers";
import { withHubClient } from "../hub-client/connect.ts";
import { type JsonFlag, print, printJson, warn } from "../output.ts";

export interface RecallFlags extends JsonFlag {
  scope?: string;
}

export interface RememberFlags extends RecallFlags {
  replaces?: string;
}

interface Memory {
  id: string;
  content: string;
  at?: string;
  kind?: string;
  author?: string;
  /** Set on a turn of a chat. */
  client?: string;
  truncated?: true;
}

type Recalled = { memories: Memory[]; weak?: true; topics?: string[]; other_notes?: Memory[]; warning?: string };

const SPEAKERS: Record<string, string> = { user: "you", assistant: "the assistant" };

function shown({ id, content, at, kind, author = "", client, truncated }: Memory): string {
  const origin = client ? `${SPEAKERS[author] ?? author} in ${client}` : [kind, author && `by ${author}`].join(" ");
  const about = [at && new Date(at).toLocaleDateString("sv"), origin.trim(), id].filter(Boolean);
  return `${content}${truncated ? " …" : ""}\n  ${about.join(", ")}`;
}

/** `spine recall`. */
export function recall(query: string, { scope, json }: RecallFlags): Promise<void> {
  return withHubClient(async ({ call }) => {
    const result = await call("memory_recall", { query, scope });
    if (json) return printJson(result);
    const { memories, weak, topics = [], other_notes: others = [], warning } = result as unknown as Recalled;
    const blocks = [
      memories.length === 0 ? "Nothing matches that." : weak && "Nothing matches well. These come closest:",
      ...memories.map(shown),
      others.length > 0 && "The other notes here:",
      ...others.map(shown),
      topics.length > 0 && `The notes here are about: ${topics.join(", ")}.`,
      warning,
    ];
    print(blocks.filter(Boolean).join("\n\n"));
  });
}

/** `spine remember`. */
export async function remember(text: string, { scope, replaces, json }: RememberFlags): Promise<void> {
  const content = text === "-" ? (await readStream(process.stdin)).trim() : text;
  return withHubClient(async ({ call }) => {
    const result = await call("memory_persist", { content, scope, supersedes: replaces });
    if (json) return printJson(result);
    const saved = await call("memory_get", { id: result.id });
    print(`${result.created ? "Remembered" : "Already remembered"} in ${saved.scope}, as ${result.id}.`);
    for (const { id, content } of (result.may_replace ?? []) as unknown as Memory[])
      print(`\nIt seems to correct this note. If so, run the command again with --replaces ${id}\n  ${content}`);
  });
}

/** `spine forget`. */
export function forget(id: string): Promise<void> {
  return withHubClient(async ({ find, run }) => {
    const tool = await find("memory_forget", true);
    const { report, error } = await run({ tool, args: { id }, consenting: (attempt) => attempt() });
    // A notice says where a copy may be left.
    for (const notice of report.notices) warn(notice);
    if (error) throw error;
    print(`Forgot ${id}.`);
  });
}
