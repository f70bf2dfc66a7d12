import type { Caller } from "../../../core/caller.ts";
import type { Services } from "../../../core/feature.ts";
import type { CallContext, RequestContext } from "../../../core/tool/call.ts";
import { markScrubPending } from "../../../db/scrub.ts";
import { terms } from "../../../lib/text/terms.ts";
import { entitiesNamedIn } from "./entities.ts";
import { listOf, type MemoryKind, type MemoryRow, selectMemories, viewOf } from "./rows.ts";
import { GLOBAL, openScope, scopesToSearch } from "./scopes.ts";
import { analyse, type Draft, MemoryWriter } from "./store.ts";

export interface MemoryView {
  id: string;
  content: string;
  kind: MemoryKind;
  /** ISO 8601. */
  at: string;
  scope: string;
}

interface SessionSummary {
  user: string;
  /** `Project.id`, if the session had one. */
  project: string | undefined;
  session: string;
  text: string;
  /** The words that are indexed in place of the text. */
  words: string;
  at: number;
}

/** The operations on memories that other code may use. The synchronous ones join the transaction in progress. */
export interface MemoryAccess {
  /** Searches as `memory_recall` does, in its default scopes. */
  recall(context: RequestContext, query: string, maxTokens: number): Promise<(MemoryView & { score: number })[]>;
  /** The memories that clearly bear on a text, without sessions' summaries. The text goes to no embedding server. */
  bearingOn(context: RequestContext, text: string, limit: number): Promise<MemoryView[]>;
  /** The newest current memories of some kinds in the caller's default scopes, newest first. */
  latest(caller: Caller, kinds: MemoryKind[], limit: number): MemoryView[];
  /**
   * The current memories that were saved in these sessions, oldest first, and the entities that they name. Those in a
   * scope that is searched only when named, such as a case's, are left out unless `everyScope` is set.
   */
  ofSessions(
    user: string,
    sessions: string[],
    limit: number,
    everyScope?: boolean,
  ): { memories: MemoryView[]; entities: string[] };
  /** The entities of the caller's memories that a text mentions. */
  entitiesIn(caller: Caller, text: string): string[];
  /** Analyses a session's summary, and returns a function that stores it as a memory in place of the earlier one. */
  prepareSummary(summary: SessionSummary): () => void;
  /** Erases a scope of any user, as `memory_forget` does. */
  forgetScope(user: string, scope: string, context: CallContext): Promise<number>;
  dropSummary(user: string, session: string): void;
}

// A summary is full of counts, which would match any query with a number in it.
const COUNT = /^\d\d?$/;

/** The part of `MemoryAccess` that needs no search. */
export function createMemoryAccess({
  host: { db, clock },
}: Services): Omit<MemoryAccess, "recall" | "bearingOn" | "forgetScope"> {
  const summaryOf = (user: string, session: string): MemoryRow[] =>
    selectMemories(db, "m.user = ? AND summary_of = ?", user, session);

  return {
    latest(caller, kinds, limit) {
      const latestOfOne = `scope = ? AND kind = ? AND replaced_by IS NULL AND summary_of IS NULL
        ORDER BY at DESC, seq DESC LIMIT ?`;
      return scopesToSearch(db, caller)
        .flatMap(({ id }) => kinds.flatMap((kind) => selectMemories(db, latestOfOne, id, kind, limit)))
        .sort((a, b) => b.at - a.at || b.seq - a.seq)
        .slice(0, limit)
        .map(viewOf);
    },

    ofSessions(user, sessions, limit, everyScope = false) {
      const latestOfOne = `session = ? AND m.user = ? AND replaced_by IS NULL
        AND (? OR s.is_project OR s.name = ? OR s.user = '') ORDER BY seq DESC LIMIT ?`;
      const rows = sessions
        .flatMap((session) => selectMemories(db, latestOfOne, session, user, Number(everyScope), GLOBAL, limit))
        .sort((a, b) => b.seq - a.seq)
        .slice(0, limit)
        .reverse();
      return { memories: rows.map(viewOf), entities: [...new Set(rows.flatMap((row) => listOf(row.entities)))] };
    },

    entitiesIn: (caller, text) =>
      entitiesNamedIn(
        db,
        scopesToSearch(db, caller).map(({ id }) => id),
        text,
      ),

    prepareSummary({ user, project, session, text, words, at }) {
      const draft: Draft = { content: text, kind: "interaction", at, tags: ["session summary"] };
      const analysis = analyse(
        draft,
        terms(words).filter((term) => !COUNT.test(term)),
      );
      return () =>
        MemoryWriter.commit(db, (writer) => {
          const earlier = summaryOf(user, session);
          writer.delete(earlier);
          const scope = openScope(db, user, project ?? GLOBAL, project);
          writer.insert(draft, { id: earlier[0]?.id, user, scope, now: clock.now(), summaryOf: session }, analysis);
        });
    },

    dropSummary(user, session) {
      MemoryWriter.commit(db, (writer) => {
        writer.delete(summaryOf(user, session));
        markScrubPending(db);
      });
    },
  };
}
