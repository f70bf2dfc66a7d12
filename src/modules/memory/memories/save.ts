import { Buffer } from "node:buffer";
import type { Caller } from "../../../core/caller.ts";
import { SpineError, toSpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import type { Database } from "../../../core/host/database.ts";
import { LIMITS, tooLarge } from "../../../core/limits.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { requireVersion } from "../../../core/versions.ts";
import { restAfter } from "../../../db/slices.ts";
import { newId } from "../../../lib/ids.ts";
import {
  type MemoryKind,
  type MemoryRow,
  requireChangeable,
  requireMemory,
  selectMemories,
  versionsOf,
} from "./rows.ts";
import { findScope, GLOBAL, isTeamScope, openScope, scopeName } from "./scopes.ts";
import { type Analysis, analyse, type Draft, fingerprintOf, MemoryWriter, slicesOf } from "./store.ts";

export interface Write extends Omit<Draft, "kind"> {
  kind?: MemoryKind;
  scope?: string;
  supersedes?: string;
  /** Refuses the write if the version that it supersedes has been replaced already. */
  onlyIfCurrent?: boolean;
}

interface Planned extends Draft, Pick<Write, "supersedes" | "onlyIfCurrent"> {
  scope: string;
}

export interface Saved {
  /** The ids are in the order of the writes. */
  ids: string[];
  created: number;
}

export type Save = (context: CallContext, writes: Write[]) => Promise<Saved>;

/** The ids of the memories that a session's calls have shown. */
export type ShownIn = (user: string, session: string) => string[];

const SLICE_ITEMS = 200;

function findByKey(db: Database, scope: number | undefined, key: string | undefined): MemoryRow | undefined {
  if (scope === undefined || key === undefined) return undefined;
  return selectMemories(db, "scope = ? AND key = ? AND replaced_by IS NULL", scope, key)[0];
}

export function findDuplicate(db: Database, scope: number | undefined, fingerprint: Uint8Array): string | undefined {
  const sql = "SELECT id FROM memories WHERE scope = ? AND fingerprint = ? AND replaced_by IS NULL";
  return db.get<{ id: string }>(sql, scope ?? null, fingerprint)?.id;
}

/** The current memories that a write would supersede, by `supersedes` (any version's id will do) and by its key. */
function replacedBy(
  db: Database,
  caller: Caller,
  scope: number | undefined,
  write: Planned,
  duplicate?: string,
): MemoryRow[] {
  const named = write.supersedes ? versionsOf(db, write.supersedes).at(-1) : undefined;
  if (write.onlyIfCurrent) requireVersion("the memory", write.supersedes, named?.id);
  const keyed = duplicate ? undefined : findByKey(db, scope, write.key);
  const rows = [named, keyed?.id === named?.id ? undefined : keyed].flatMap((row) =>
    row && row.id !== duplicate ? row : [],
  );
  for (const row of rows) requireChangeable(caller, row);
  return rows;
}

/** Finds the scope that holds a key, for a caller with no project, whose recall covers every project. */
function scopeHolding(db: Database, { user }: Caller, key: string, shown: () => Set<string>): string | undefined {
  const scopes = "SELECT id FROM memory_scopes WHERE user = ? AND (is_project OR name = ?)";
  const holders = selectMemories(db, `scope IN (${scopes}) AND key = ? AND replaced_by IS NULL`, user, GLOBAL, key);
  const recalled = holders.length > 1 ? holders.filter(({ id }) => shown().has(id)) : [];
  const names = (recalled.length > 0 ? recalled : holders).map(({ scope_name }) => scope_name);
  if (names.length <= 1) return names[0];
  if (recalled.length === 0 && names.includes(GLOBAL)) return GLOBAL;
  throw new SpineError("conflict", `The key "${key}" is held in several scopes: ${names.join(", ")}.`, {
    hint: "Give `supersedes` with the id of the memory to replace, or its `scope`.",
  });
}

/** Fills in what a write leaves to its defaults or to the memory that it supersedes, and refuses what would fail. */
function plan(db: Database, caller: Caller, write: Write, shown: () => Set<string>): Planned {
  if (Buffer.byteLength(write.content) > LIMITS.memoryBytes) {
    throw tooLarge("A memory", `${LIMITS.memoryBytes / 1024} KB`, "Split it into several memories with one `thread`.");
  }
  const old = write.supersedes ? requireMemory(db, caller, write.supersedes) : undefined;
  const unplaced = write.scope === undefined && !old && !caller.project;
  const given = unplaced && write.key ? scopeHolding(db, caller, write.key, shown) : write.scope;
  const scope = old && given === undefined ? old.scope_name : scopeName(caller, given);
  if (old?.summary_of)
    throw new SpineError("validation", `${old.id} is a session's summary, which Spine writes itself.`);
  if (old && old.scope_name !== scope) {
    throw new SpineError("validation", `${old.id} is in the scope "${old.scope_name}", and its versions stay there.`, {
      hint: "Leave `scope` out. To move a memory, save it anew and forget the old one.",
    });
  }
  const keyed = write.key && !write.kind ? findByKey(db, findScope(db, caller.user, scope)?.id, write.key) : undefined;
  const kind = write.kind ?? (old ?? keyed)?.kind ?? "note";
  const planned = { ...write, scope, kind, key: write.key ?? old?.key ?? undefined };
  if (isTeamScope(scope)) {
    const team = findScope(db, caller.user, scope)?.id;
    replacedBy(db, caller, team, planned, findDuplicate(db, team, fingerprintOf(planned)));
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
  shownIn: ShownIn,
): Promise<Saved> {
  const { db, clock } = host;
  let shownIds: Set<string> | undefined;
  const shown = (): Set<string> => {
    shownIds ??= new Set(shownIn(caller.user, report.session));
    return shownIds;
  };
  const planned = redactor
    .of(caller.user)
    .known(writes)
    .map((write, index) => {
      try {
        return plan(db, caller, write, shown);
      } catch (error) {
        if (writes.length === 1 || !(error instanceof SpineError)) throw error;
        throw new SpineError(error.type, `Item ${index + 1}: ${error.message} Nothing was saved.`, {
          hint: error.hint,
        });
      }
    });

  const commit = (writer: MemoryWriter, slice: [Planned, Analysis][]): Saved => {
    const scopes = new Map<string, number>();
    const saved = new Map<string | undefined, string[]>();
    const ids = slice.map(([write, analysis]) => {
      const scope = scopes.get(write.scope) ?? openScope(db, caller.user, write.scope, caller.project?.id);
      scopes.set(write.scope, scope);
      const now = clock.now();
      const duplicate = findDuplicate(db, scope, analysis.fingerprint);
      const id = duplicate ?? newId("mem", now);
      for (const row of replacedBy(db, caller, scope, write, duplicate)) writer.supersede(row, id);
      if (duplicate) return id;
      writer.insert(write, { id, user: caller.user, scope, now, session: report.session || undefined }, analysis);
      const owner = isTeamScope(write.scope) ? undefined : caller.user;
      saved.set(owner, [...(saved.get(owner) ?? []), id]);
      return id;
    });
    for (const [owner, made] of saved) events.publish("memory.saved", { ids: made }, owner);
    return { ids, created: [...saved.values()].flat().length };
  };

  const all: Saved = { ids: [], created: 0 };
  for (const slice of slicesOf(planned, SLICE_ITEMS, ({ content }) => content.length)) {
    const began = clock.now();
    const analysed = slice.map((write): [Planned, Analysis] => [write, analyse(write)]);
    try {
      const { ids, created } = MemoryWriter.commit(db, (writer) => commit(writer, analysed));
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
