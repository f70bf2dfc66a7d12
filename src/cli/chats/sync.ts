import type { Progress } from "../../core/mcp.ts";
import { resultObject } from "../../core/tool/result.ts";
import { SECOND } from "../../lib/clock.ts";
import { counted } from "../../lib/wording.ts";
import type { SyncResult } from "../../modules/memory/index.ts";
import { withHub } from "../hub-client/with-hub.ts";
import { type JsonFlag, print, printJson, warn } from "../output.ts";

const CLEAR_LINE = "\r\x1b[K";
/** Where the output is no terminal, each report of progress is a line of its own. */
const LINE_EVERY = 2 * SECOND;

/** Runs `conversation_sync` to its end, and shows on stderr how far it has got. */
export function syncWithProgress(path?: string): Promise<SyncResult> {
  const { stderr } = process;
  let shownAt = performance.now();
  function progress({ progress: done, total, message }: Progress): void {
    const line = `Reading chats: ${Math.floor((100 * done) / (total || 1))}%, ${message}`;
    if (stderr.isTTY) stderr.write(CLEAR_LINE + line);
    else if (performance.now() - shownAt >= LINE_EVERY) {
      shownAt = performance.now();
      warn(line);
    }
  }
  return withHub(async ({ hub, context: { caller, signal } }) => {
    const typed = { ...caller, typed: { folder: process.cwd(), hashes: [] } };
    const outcome = await hub.call("conversation_sync", { path }, typed, { signal, progress });
    if (stderr.isTTY) stderr.write(CLEAR_LINE);
    if (outcome.error) throw outcome.error;
    return resultObject(outcome.result) as unknown as SyncResult;
  });
}

export function describeSync({ files, read, conversations, turns, calls, unknown, failed }: SyncResult): string {
  const added = `${counted(turns, "turn")} and ${counted(calls, "tool call")}, with ${counted(conversations, "new chat")}`;
  const skipped = Object.entries(unknown).map(([type, count]) => `${type} (${count})`);
  return [
    turns + calls > 0
      ? `Took in ${added}, from ${read} of ${counted(files, "file")}.`
      : files > 0
        ? `Nothing is new in ${counted(files, "file")}.`
        : "No chats were found yet.",
    ...(skipped.length > 0 ? [`Skipped records of unknown types: ${skipped.join(", ")}.`] : []),
    ...failed.map(({ path, reason }) => `${path} could not be read. ${reason}`),
  ].join("\n");
}

/** `spine chats sync`. */
export async function syncCommand(path: string | undefined, { json }: JsonFlag): Promise<void> {
  const result = await syncWithProgress(path);
  if (json) printJson(result);
  else print(describeSync(result));
  if (result.failed.length > 0) process.exitCode = 1;
}
