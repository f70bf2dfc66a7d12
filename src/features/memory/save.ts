import { Buffer } from "node:buffer";
import type { CallContext } from "../../core/call.ts";
import type { Caller } from "../../core/caller.ts";
import type { Database } from "../../core/database.ts";
import { SpineError, toSpineError } from "../../core/errors.ts";
import type { Services } from "../../core/feature.ts";
import { newId } from "../../core/ids.ts";
import { extended } from "../../core/json.ts";
import { LIMITS, tooLarge } from "../../core/limits.ts";
import { restAfter } from "../../store/slices.ts";
import type { MemoryKind } from "./access.ts";
import { type MemoryRow, requireChangeable, requireMemory, selectMemories, versionsOf } from "./rows.ts";
import { findScope, openScope, scopeName, TEAM } from "./scopes.ts";
import { slicesOf } from "./slices.ts";
import { Changes, type Draft, fingerprintOf } from "./store.ts";

export interface Write extends Omit<Draft, "kind"> {
  kind?: MemoryKind;
  scope?: string;
  supersedes?: string;
}

interface Planned extends Draft {
  scope: string;
  supersedes?: string;
}

export interface Saved {
  /** In the order of the writes. */
  ids: string[];
  created: number;
}

export type Save = (context: CallContext, writes: Write[]) => Promise<Saved>;

const SLICE_ITEMS = 200;

function holderOfKey(db: Database, scope: number | undefined, key: string | undefined): MemoryRow | undefined {
  if (scope === undefined || key === undefined) return undefined;
  return selectMemories(db, "scope = ? AND key = ? AND replaced_by IS NULL", scope, key)[0];
}

function twinOf(db: Database, scope: number | undefined, fingerprint: Uint8Array): string | undefined {
  const sql = "SELECT id FROM memories WHERE scope = ? AND fingerprint = ? AND replaced_by IS NULL";
  return db.get<{ id: string }>(sql, scope ?? null, fingerprint)?.id;
}

/** The current memories that a write would supersede, by `supersedes` (any version's id will do) and by its key. */
function replacedBy(
  db: Database,
  caller: Caller,
  scope: number | undefined,
  write: Planned,
  twin?: string,
): MemoryRow[] {
  const named = write.supersedes ? versionsOf(db, write.supersedes).at(-1) : undefined;
  const keyed = twin ? undefined : holderOfKey(db, scope, write.key);
  const rows = [named, keyed?.id === named?.id ? undefined : keyed].flatMap((row) =>
    row && row.id !== twin ? row : [],
  );
  for (const row of rows) requireChangeable(caller, row);
  return rows;
}

/** Fills in what a write leaves to its defaults or to the memory that it supersedes, and refuses what would fail. */
function plan(db: Database, caller: Caller, write: Write): Planned {
  if (Buffer.byteLength(write.content) > LIMITS.memoryBytes) {
    throw tooLarge("A memory", `${LIMITS.memoryBytes / 1024} KB`, "Split it into several memories with one `thread`.");
  }
  const old = write.supersedes ? requireMemory(db, caller, write.supersedes) : undefined;
  const scope = old && write.scope === undefined ? old.scope_name : scopeName(caller, write.scope);
  if (old?.summary_of)
    throw new SpineError("validation", `${old.id} is a session's summary, which Spine writes itself.`);
  if (old && old.scope_name !== scope) {
    throw new SpineError("validation", `${old.id} is in the scope "${old.scope_name}", and its versions stay there.`, {
      hint: "Leave `scope` out. To move a memory, save it anew and forget the old one.",
    });
  }
  const keyed =
    write.key && !write.kind ? holderOfKey(db, findScope(db, caller.user, scope)?.id, write.key) : undefined;
  const kind = write.kind ?? (old ?? keyed)?.kind ?? "note";
  const planned = extended(write, { scope, kind, key: write.key ?? old?.key ?? undefined });
  if (scope === TEAM) {
    const team = findScope(db, caller.user, TEAM)?.id;
    replacedBy(db, caller, team, planned, twinOf(db, team, fingerprintOf(planned)));
  }
  return planned;
}

function partlySaved(cause: unknown, saved: number, total: number): SpineError {
  const { type, message, hint } = toSpineError(cause);
  return new SpineError(type, `${message} The first ${saved} of ${total} memories were saved.`, {
    hint: `${hint} The same call can safely be made again, and will save the rest.`,
    details: { saved },
    cause,
  });
}

/** Checks every write, then commits them in slices. */
export async function save(
  { host, events, redactor }: Services,
  { caller, report, signal, progress }: CallContext,
  writes: Write[],
): Promise<Saved> {
  const { db, clock } = host;
  const planned = redactor.known(writes).map((write, index) => {
    try {
      return plan(db, caller, write);
    } catch (error) {
      if (writes.length === 1 || !(error instanceof SpineError)) throw error;
      throw new SpineError(error.type, `Item ${index + 1}: ${error.message} Nothing was saved.`, { hint: error.hint });
    }
  });

  const commit = (changes: Changes, slice: Planned[]): Saved => {
    const scopes = new Map<string, number>();
    const saved = new Map<string | undefined, string[]>();
    const ids = slice.map((write) => {
      const scope = scopes.get(write.scope) ?? openScope(db, caller.user, write.scope, caller.project?.id);
      scopes.set(write.scope, scope);
      const now = clock.now();
      const fingerprint = fingerprintOf(write);
      const twin = twinOf(db, scope, fingerprint);
      const id = twin ?? newId("mem", now);
      for (const row of replacedBy(db, caller, scope, write, twin)) changes.supersede(row, id);
      if (twin) return id;
      changes.insert(write, { id, user: caller.user, scope, now, fingerprint, session: report.session || undefined });
      const audience = write.scope === TEAM ? undefined : caller.user;
      saved.set(audience, [...(saved.get(audience) ?? []), id]);
      return id;
    });
    for (const [audience, made] of saved) events.publish("memory.saved", { ids: made }, audience);
    return { ids, created: [...saved.values()].flat().length };
  };

  const all: Saved = { ids: [], created: 0 };
  for (const slice of slicesOf(planned, SLICE_ITEMS, ({ content }) => content.length)) {
    const began = clock.now();
    try {
      const { ids, created } = Changes.commit(db, (changes) => commit(changes, slice));
      all.ids.push(...ids);
      all.created += created;
    } catch (error) {
      throw all.ids.length > 0 ? partlySaved(error, all.ids.length, planned.length) : error;
    }
    if (all.ids.length === planned.length) break;
    progress?.({ progress: all.ids.length, total: planned.length });
    await restAfter(host, began);
    signal.throwIfAborted();
  }
  return all;
}
