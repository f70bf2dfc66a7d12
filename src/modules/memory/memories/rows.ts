import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Database, SqlValue } from "../../../core/host/database.ts";
import { isoTime } from "../../../lib/clock.ts";
import { clip } from "../../../lib/json/json.ts";
import { isTeamScope } from "./scopes.ts";

export const KINDS = ["note", "fact", "decision", "preference", "interaction"] as const;

export type MemoryKind = (typeof KINDS)[number];

export interface MemoryRow {
  seq: number;
  id: string;
  user: string;
  scope: number;
  scope_name: string;
  kind: MemoryKind;
  at: number;
  saved_at: number;
  key: string | null;
  author: string | null;
  thread: string | null;
  session: string | null;
  summary_of: string | null;
  replaced_by: string | null;
  /** `tags` and `entities` are JSON arrays. */
  tags: string | null;
  entities: string | null;
  content: string;
}

/** Selects memories with their scope names. `rest` is the SQL after WHERE, in which the table is `m`. */
export function selectMemories(db: Database, rest: string, ...params: SqlValue[]): MemoryRow[] {
  const sql = `SELECT seq, m.id, m.user, scope, s.name AS scope_name, kind, at, saved_at, key, author, thread, session,
      summary_of, replaced_by, tags, entities, content
    FROM memories m CROSS JOIN memory_scopes s ON s.id = m.scope WHERE ${rest}`;
  return db.all(sql, ...params);
}

export function memoriesAt(db: Database, seqs: number[]): MemoryRow[] {
  return selectMemories(db, "seq IN (SELECT value FROM json_each(?))", JSON.stringify(seqs));
}

/** Another user's private memory is reported just as one that does not exist. */
export function requireMemory(db: Database, caller: Caller, id: string): MemoryRow {
  const [row] = selectMemories(db, "m.id = ?", id);
  if (row && (row.user === caller.user || isTeamScope(row.scope_name))) return row;
  throw new SpineError("not_found", `There is no memory "${clip(id, 80)}".`, { hint: "memory_recall gives ids." });
}

export function mayChange(caller: Caller, row: Pick<MemoryRow, "user">): boolean {
  return row.user === caller.user || caller.access === "admin";
}

export function requireChangeable(caller: Caller, row: MemoryRow): void {
  if (mayChange(caller, row)) return;
  throw new SpineError("denied", `The team memory ${row.id} was saved by ${row.user}.`, {
    hint: "Only its author or an admin can change it. Save a memory of your own beside it.",
  });
}

/** Returns every version of a memory, given the id of any of them. The oldest is first and the current one last. */
export function versionsOf(db: Database, id: string): MemoryRow[] {
  const family = `WITH RECURSIVE
      later (id, next) AS (
        SELECT id, replaced_by FROM memories WHERE id = ?
        UNION SELECT m.id, m.replaced_by FROM later JOIN memories m ON m.id = later.next),
      earlier (id) AS (
        SELECT id FROM later WHERE next IS NULL
        UNION SELECT m.id FROM earlier JOIN memories m ON m.replaced_by = earlier.id)
    SELECT id FROM earlier`;
  return selectMemories(db, `m.id IN (${family}) ORDER BY replaced_by IS NULL, seq`, id);
}

export function listOf(json: string | null): string[] {
  return json ? JSON.parse(json) : [];
}

export const memoryShape = z.object({
  id: z.string(),
  content: z.string(),
  kind: z.enum(KINDS),
  at: z.string(),
  scope: z.string(),
  thread: z.string().optional(),
  author: z.string().optional(),
  key: z.string().optional(),
  saved_by: z.string().optional().describe("The user who saved a team memory"),
  superseded_by: z.string().optional().describe("Absent on the current version"),
  summary_of: z.string().optional().describe("The session that this sums up"),
  session: z.string().optional().describe("On a turn of a chat, for conversation_read"),
  client: z.string().optional(),
});

export function viewOf(row: MemoryRow): z.output<typeof memoryShape> {
  const { id, content, kind, thread, author, key, replaced_by, summary_of } = row;
  return {
    id,
    content,
    kind,
    at: isoTime(row.at),
    scope: row.scope_name,
    ...(thread && { thread }),
    ...(author && { author }),
    ...(key && { key }),
    ...(isTeamScope(row.scope_name) && { saved_by: row.user }),
    ...(replaced_by && { superseded_by: replaced_by }),
    ...(summary_of && { summary_of }),
  };
}
