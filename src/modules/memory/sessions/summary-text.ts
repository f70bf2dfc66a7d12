import type { GitState } from "../../../core/host/machine.ts";
import { REDACTED } from "../../../core/redaction/redactor.ts";
import { textOf } from "../../../core/tool/result.ts";
import { isoTime } from "../../../lib/clock.ts";
import { isObject, type JsonObject, oneLine, tryParseJson } from "../../../lib/json/json.ts";
import { type CallOutline, isHousekeeping } from "./call-table.ts";
import type { Session } from "./session-table.ts";

const FIRST_KEPT = 5;
const LAST_KEPT = 15;
const TOOLS_KEPT = 60;
const FAILURES_KEPT = 5;
const SUBJECTS_PER_CALL = 2;
const CHARS_READ = 400;

const FILE_ARGUMENT = /(path|file|filename|folder|dir|directory|source|destination)s?$/i;
const ENTITY_ARGUMENT = /(^|_)(ids?|entity|entities|repo|repository|project)$|[a-z]Ids?$/;

/**
 * A running summary of a session's calls. Its size is bounded, so adding a call costs the same in a session of any
 * length.
 */
export interface Digest {
  /** The least recently used tool is first. */
  tools: { name: string; calls: number; failed: number }[];
  files: string[];
  entities: string[];
  /** What was searched for, written or asked: the other text arguments. */
  subjects: string[];
  /** The tools whose last call failed. */
  failing: { tool: string; reason: string }[];
}

export function emptyDigest(): Digest {
  return { tools: [], files: [], entities: [], subjects: [], failing: [] };
}

/** Keeps the first and the last items, which say what the session set out to do and where it got to. */
function addItem(list: string[], item: string): void {
  if (!list.includes(item) && list.push(item) > FIRST_KEPT + LAST_KEPT) list.splice(FIRST_KEPT, 1);
}

function noteArguments(digest: Digest, args: JsonObject): void {
  let subjects = 0;
  for (const [name, value] of Object.entries(args)) {
    for (const whole of Array.isArray(value) ? value : [value]) {
      if (typeof whole !== "string" || whole === REDACTED) continue;
      const item = whole.trim().slice(0, CHARS_READ);
      if (item.length < 2) continue;
      if (FILE_ARGUMENT.test(name)) addItem(digest.files, oneLine(item, 200));
      else if (ENTITY_ARGUMENT.test(name)) addItem(digest.entities, oneLine(item, 100));
      else if (subjects++ < SUBJECTS_PER_CALL) addItem(digest.subjects, oneLine(item, 100));
    }
  }
}

function reasonOf({ error, result }: CallOutline): string {
  const value = tryParseJson(result ?? "");
  if (!isObject(value)) return error ?? "";
  return oneLine(error ? `${error}: ${value.error}` : Array.isArray(value.content) ? textOf(value) : "", 160);
}

export function addCall(digest: Digest, call: CallOutline): void {
  if (isHousekeeping(call.tool)) return;
  const index = digest.tools.findIndex(({ name }) => name === call.tool);
  const [{ calls, failed } = { calls: 0, failed: 0 }] = index === -1 ? [] : digest.tools.splice(index, 1);
  digest.tools.push({ name: call.tool, calls: calls + 1, failed: failed + 1 - call.ok });
  if (digest.tools.length > TOOLS_KEPT) digest.tools.shift();

  digest.failing = digest.failing.filter(({ tool }) => tool !== call.tool);
  if (!call.ok) digest.failing = [...digest.failing, { tool: call.tool, reason: reasonOf(call) }].slice(-FAILURES_KEPT);

  const args = call.args && tryParseJson(call.args);
  if (isObject(args)) noteArguments(digest, args);
}

const TOOLS_SHOWN = 15;
const CHANGED_SHOWN = 15;

export interface SessionNotes {
  digest: Digest;
  git: GitState | undefined;
  /** The client's own account of the chat, written when it compacted it. */
  recap: string | undefined;
}

/** A labelled line, or none for an empty list. */
export function listLine(label: string, items: string[], shown = items.length): string[] {
  const more = items.length > shown ? `; and ${items.length - shown} more` : "";
  return items.length > 0 ? [`${label}: ${items.slice(0, shown).join("; ")}${more}`] : [];
}

function headline({ id, project, client, started_at, used_at, calls }: Session): string {
  const minute = (at: number): string => isoTime(at).slice(0, 16).replace("T", " ");
  const span = [...new Set([minute(started_at), minute(used_at)])].join(" to ");
  const where = project ? ` in ${project}` : "";
  return `Summary of session ${id}${where}, with ${client}, ${span} UTC: ${calls} ${calls === 1 ? "call" : "calls"}.`;
}

function toolText({ name, calls, failed }: Digest["tools"][number]): string {
  return `${name}${calls > 1 ? ` ×${calls}` : ""}${failed > 0 ? ` (${failed} failed)` : ""}`;
}

function lists({ digest, git }: SessionNotes): Parameters<typeof listLine>[] {
  const { tools, files, entities, subjects, failing } = digest;
  const head = [git?.branch && `branch ${git.branch}`, git?.commit && `commit ${git.commit.slice(0, 12)}`];
  return [
    ["Worked on", subjects],
    ["Files", files],
    ["Ids and names", entities],
    ["Tools", tools.toSorted((a, b) => b.calls - a.calls).map(toolText), TOOLS_SHOWN],
    ["Still failing", failing.map(({ tool, reason }) => (reason ? `${tool} (${reason})` : tool))],
    ["Last tool", tools.slice(-1).map(({ name }) => name)],
    ["Git", head.filter((part): part is string => Boolean(part))],
    ["Uncommitted", git?.changed ?? [], CHANGED_SHOWN],
  ];
}

const RECAP_HEADING = "The client's recap:\n";

export function summaryBody(notes: SessionNotes): string[] {
  const lines = lists(notes).flatMap((list) => listLine(...list));
  return notes.recap ? [...lines, RECAP_HEADING + notes.recap] : lines;
}

/**
 * Returns the words that a summary is indexed by. Labels are left out, or "what is my cat called" would find "12
 * calls".
 */
export function summaryWords({ id, project, client, worked_at }: Session, notes: SessionNotes): string {
  // A session that only looked things up must not answer a question about the project or its work.
  if (!worked_at) return `session summary\n${id}`;
  const items = lists(notes).flatMap(([, items, shown]) => items.slice(0, shown));
  return ["session summary work", id, project, client, ...items].join("\n");
}

/** Returns a session's summary, without the memories that it saved. */
export function summaryText(session: Session, notes: SessionNotes): string {
  return [headline(session), ...(session.worked_at ? summaryBody(notes) : ["It only looked things up."])].join("\n");
}
