import * as z from "zod";
import type { SqlValue } from "../../../core/host/database.ts";
import { type Host, yieldToEventLoop } from "../../../core/host/host.ts";
import { isoTime } from "../../../lib/clock.ts";
import { matchesGlob } from "../../../lib/glob.ts";
import { type JsonObject, objectIn, tryParseJson } from "../../../lib/json/json.ts";
import { type ChronicleRow, entryId, ROW_COLUMNS } from "./chain.ts";

export const auditEntry = z.object({
  id: z.string(),
  user: z.string().describe("Whose chain it is in"),
  at: z.string(),
  actor: z.string().nullable().describe("Who did it: a user, or `Spine`. Null where an older version did not note it"),
  client: z.string().optional(),
  token: z.string().optional().describe("The name of the token that the actor used"),
  action: z.string(),
  logged: z.literal(true).optional().describe("A caller wrote it with chronicle_log, so it is only their word"),
  target: z.string().optional().describe("What it was done to"),
  server: z.string().optional(),
  tool: z.string().optional(),
  details: z.record(z.string(), z.unknown()).describe("Of another user's entry, only names of Spine's own things"),
  erased: z.literal(true).optional(),
});

export type AuditEntry = z.output<typeof auditEntry>;

type Row = ChronicleRow & { user: string; rowid: number };

/** The entries about access. Any other is about a user's own records, so others see only that it happened. */
const ABOUT_ACCESS = /^(approval|chronicle|credential|grant|group|login|pin|policy|spine|token|user)\./;
/** The fields of those that never hold an argument. A summary or a subject may quote a path or an address. */
const SHOWN_TO_OTHERS = "name kind scope tools joined left decision via rule error reason type count attempts".split(
  " ",
);
const BY_SPINE = /^(approval\.expired|chronicle\.skipped|login\.(ended|renewed)|pin\.changed|github\.)/;
/** The owner may do these for another user, and entries from before there were actors do not say who did. */
const FOR_OTHERS = /^(token\.|login\.(created|removed)|credential\.(stored|removed))/;

const text = (value: unknown): string | undefined => (typeof value === "string" && value ? value : undefined);

function actorOf({ type, source, user }: Row, data: JsonObject, viewer: string): string | null {
  if (source === "caller") return user;
  const named = text(objectIn(data.actor).user) ?? text(data.by);
  if (named || BY_SPINE.test(type)) return named ?? "Spine";
  return FOR_OTHERS.test(type) && user !== viewer ? null : user;
}

/** An entry as one person may see it. Every filter works on this, so that no search can probe what it leaves out. */
function entryOf({ db }: Host, row: Row, viewer: string): AuditEntry {
  const { user, type, source, entity } = row;
  const data = objectIn(tryParseJson(row.data));
  const own = user === viewer;
  const base = {
    ...{ id: entryId(row.position), user, at: isoTime(row.at), actor: actorOf(row, data, viewer) },
    ...(row.erased_by !== null && { erased: true as const }),
  };
  if (source === "caller")
    return own
      ? { ...base, action: type, logged: true, target: text(entity), details: data }
      : { ...base, action: "note", logged: true, details: {} };
  const { actor, ...details } = data;
  const { client = data.client, token } = objectIn(actor);
  const through = {
    client: text(client),
    token: text(token) && db.get<{ name: string }>("SELECT name FROM tokens WHERE id = ?", String(token))?.name,
  };
  if (!own && !ABOUT_ACCESS.test(type)) return { ...base, ...through, action: type, details: {} };
  const tool = text(data.tool) ?? /^(?:\w+:)?tool:([\w.-]+)/.exec(text(data.subject) ?? "")?.[1];
  const named = text(data.server) ?? text(data.target) ?? (type.startsWith("pin.") ? text(entity) : undefined);
  const server = /^(.+?)__/.exec(tool ?? "")?.[1] ?? named;
  return {
    ...base,
    ...through,
    action: type,
    target: text(data.name) ?? tool ?? text(data.server) ?? text(entity),
    server,
    tool,
    details: own
      ? { ...details, entity }
      : Object.fromEntries(Object.entries(details).filter(([field]) => SHOWN_TO_OTHERS.includes(field))),
  };
}

export interface AuditFilter {
  /** Whose chain, or null for everyone's. */
  user: string | null;
  action?: string;
  server?: string;
  tool?: string;
  search?: string;
  since?: number;
  until?: number;
  /** A position in a chain. */
  position?: number;
  before?: number;
  limit: number;
}

function fits(entry: AuditEntry, { action, server, tool, search }: AuditFilter): boolean {
  const globs = [
    [action, entry.action],
    [server, entry.server],
    [tool, entry.tool],
  ];
  if (!globs.every(([glob, value]) => glob === undefined || (value !== undefined && matchesGlob(glob, value))))
    return false;
  const all = search ? JSON.stringify(Object.values({ ...entry, at: "" })).toLowerCase() : "";
  return wordsOf(search).every((word) => all.includes(word));
}

const wordsOf = (search = ""): string[] => search.toLowerCase().match(/\S+/g) ?? [];

/** All that an entry is made from, apart from its token's name. */
const ROW_TEXT = "lower(printf('chr_%09d spine note %s %s %s %s', position, user, type, entity, data))";

/** A word that SQLite can rule rows out by, which is far quicker than making their entries. It folds only ASCII. */
function telling({ db }: Host, search: string | undefined): string {
  const inName = (word: string): unknown => db.get("SELECT 1 FROM tokens WHERE instr(lower(name), ?)", word);
  return wordsOf(search).find((word) => /^[\w.@-]+$/.test(word) && !inName(word)) ?? "";
}

/** How many rows one step looks through, before other calls get their turn. */
const SLICE = 2000;

/** Goes back through all chains in the order of writing. `next` is where a further page begins. */
export async function audit(
  host: Host,
  viewer: string,
  filter: AuditFilter,
  signal: AbortSignal,
): Promise<{ entries: AuditEntry[]; next: number | null }> {
  const { db } = host;
  const { user, since = 0, until = Number.MAX_SAFE_INTEGER, position = null, before, limit } = filter;
  const sql = `SELECT rowid, user, ${ROW_COLUMNS} FROM chronicle NOT INDEXED WHERE rowid <= ? AND rowid > ?
    AND user = coalesce(?, user) AND position = coalesce(?, position) AND at BETWEEN ? AND ?
    AND (source = 'caller' OR instr(type, ?) = 1) AND (? = '' OR instr(${ROW_TEXT}, ?)) ORDER BY rowid DESC`;
  const word = telling(host, filter.search);
  const values: SqlValue[] = [user, position, since, until, filter.action?.split("*")[0] ?? "", word, word];
  const newest = db.get<{ top: number | null }>("SELECT max(rowid) AS top FROM chronicle")?.top ?? 0;
  const entries: AuditEntry[] = [];
  for (let top = Math.min(newest, before ?? newest); top > 0; top -= SLICE) {
    for (const row of db.all<Row>(sql, top, top - SLICE, ...values)) {
      const entry = entryOf(host, row, viewer);
      if (!fits(entry, filter)) continue;
      if (entries.length === limit) return { entries, next: row.rowid };
      entries.push(entry);
    }
    await yieldToEventLoop(host);
    signal.throwIfAborted();
  }
  return { entries, next: null };
}
