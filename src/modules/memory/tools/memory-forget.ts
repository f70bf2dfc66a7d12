import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import type { Services } from "../../../core/feature.ts";
import type { Database } from "../../../core/host/database.ts";
import { yieldToEventLoop } from "../../../core/host/host.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { markScrubPending, scrubIfPending } from "../../../db/scrub.ts";
import { restAfter } from "../../../db/slices.ts";
import { eraseTurn } from "../conversations/erasure.ts";
import { isTurnId } from "../conversations/rows.ts";
import type { Conversations } from "../conversations/store.ts";
import { exactlyOneError, label } from "../memories/fields.ts";
import {
  type MemoryRow,
  mayChange,
  requireChangeable,
  requireMemory,
  selectMemories,
  versionsOf,
} from "../memories/rows.ts";
import { findScope, isTeamScope, scopeName } from "../memories/scopes.ts";
import { MemoryWriter, slicesOf } from "../memories/store.ts";

/**
 * Called inside the transaction that forgets, after the rows are gone, so that copies elsewhere go with them.
 * `sessions` are those that the memories were saved in. `user` is absent when they were the team's.
 */
export type ForgetListener = (user: string | undefined, memoryIds: string[], sessions: string[]) => void;

interface Target {
  id: string;
  chars: number;
}

interface Listed extends Target, Pick<MemoryRow, "seq" | "user" | "replaced_by"> {
  revised: number;
}

type Counts = Record<"memories" | "summaries", number>;

const SLICE_ITEMS = 100;
const PAGE = 1000;

/** Older versions come first, so that a stop half-way never leaves one without the current version. */
function byId(db: Database, caller: Caller, id: string): Target[] {
  const named = requireMemory(db, caller, id);
  const versions = versionsOf(db, id);
  requireChangeable(caller, versions.at(-1) ?? named);
  return versions.map((row) => ({ id: row.id, chars: row.content.length }));
}

/**
 * Yields the memories of a scope that the caller may change, a page at a time. Earlier versions go with their current
 * one.
 */
function* byScope(db: Database, caller: Caller, name: string): Generator<Target[]> {
  const scope = findScope(db, caller.user, name)?.id ?? null;
  const sql = `SELECT seq, id, user, replaced_by, octet_length(content) AS chars,
      EXISTS (SELECT 1 FROM memories WHERE replaced_by = m.id) AS revised
    FROM memories m WHERE scope = ? AND seq > ? ORDER BY seq LIMIT ${PAGE}`;
  for (let after = 0; ; ) {
    const rows = db.all<Listed>(sql, scope, after);
    yield rows
      .filter((row) => !row.replaced_by && mayChange(caller, row))
      .flatMap((row) => (row.revised ? byId(db, caller, row.id) : [row]));
    if (rows.length < PAGE) return;
    after = rows[PAGE - 1]?.seq ?? after;
  }
}

export function memoryForget(
  { host, events }: Services,
  forgetting: ForgetListener,
  conversations: Conversations,
): Tool {
  const { db } = host;

  function forgetSlice(user: string, slice: Target[]): MemoryRow[] {
    const wanted = JSON.stringify(slice.map(({ id }) => id));
    const rows = selectMemories(db, "m.id IN (SELECT value FROM json_each(?))", wanted);
    if (rows.length === 0) return rows;
    MemoryWriter.commit(db, (changes) => changes.delete(rows));
    const ids = rows.map(({ id }) => id);
    const owner = isTeamScope(rows[0]?.scope_name) ? undefined : user;
    forgetting(owner, ids, [...new Set(rows.flatMap(({ session }) => session ?? []))]);
    markScrubPending(db);
    events.publish("memory.forgotten", { ids }, owner);
    return rows;
  }

  /** Erases the memories, and counts them apart from the session summaries that Spine wrote itself. */
  async function forget({ caller, signal, progress }: CallContext, pages: Iterable<Target[]>): Promise<Counts> {
    const counts = { memories: 0, summaries: 0 };
    for (const page of pages) {
      for (const slice of slicesOf(page, SLICE_ITEMS, ({ chars }) => chars)) {
        signal.throwIfAborted();
        const began = host.clock.now();
        const rows = db.transaction(() => forgetSlice(caller.user, slice));
        for (const { summary_of } of rows) counts[summary_of ? "summaries" : "memories"]++;
        await restAfter(host, began);
      }
      if (page.length > SLICE_ITEMS) progress?.({ progress: counts.memories });
      await yieldToEventLoop(host);
    }
    return counts;
  }

  async function forgetTurn(context: CallContext, id: string): Promise<Counts> {
    const { user } = context.caller;
    const [turn, conversation] = await conversations.requireTurn(context, id, "Erase");
    db.transaction(() => {
      eraseTurn(db, turn, conversation);
      forgetting(user, [id], [conversation.session]);
      events.publish("memory.forgotten", { ids: [id] }, user);
    });
    return { memories: 1, summaries: 0 };
  }

  return defineTool({
    name: "memory_forget",
    description: "Erase one memory with all its versions (`id`), or every memory of a `scope`. It cannot be undone.",
    group: "memory",
    effect: "destructive",
    listed: true,
    history: "ids",
    input: z.object({ id: label, scope: label }),
    output: z.object({ forgotten: z.int().describe("Every version counts") }),
    examples: [{ scope: "old-case" }],
    async handler({ id, scope }, context) {
      const { caller, report } = context;
      if ((id === undefined) === (scope === undefined)) throw exactlyOneError("memory_forget", "id", "scope");
      const { memories, summaries } = await (id && isTurnId(id)
        ? forgetTurn(context, id)
        : forget(context, id ? [byId(db, caller, id)] : byScope(db, caller, scopeName(caller, scope))));
      if (!scrubIfPending(db)) {
        report.notices.push(
          "Warning: another program is reading Spine's database, so its log may still hold what was forgotten. Spine clears the log once that program lets go.",
        );
      }
      return { forgotten: id ? memories + summaries : memories };
    },
  });
}
