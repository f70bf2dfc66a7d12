import type * as z from "zod";
import type { Database } from "../../../../core/host/database.ts";
import type { Host } from "../../../../core/host/host.ts";
import { type Zone, zoneOf } from "../../../../core/time-zone.ts";
import type { RequestContext } from "../../../../core/tool/call.ts";
import { IndexSearch, type QueryTerm } from "../../../../db/text-index/index-search.ts";
import { estimateTokens, passage } from "../../../../db/text-index/passage.ts";
import type { Strength } from "../../../../lib/text/strength.ts";
import { withTurns } from "../../conversations/recall.ts";
import type { Conversations } from "../../conversations/store.ts";
import type { Llm } from "../../llm/client.ts";
import type { Embedder } from "../embeddings/embedder.ts";
import { entitiesNamedIn } from "../entities.ts";
import { KINDS, type MemoryKind, type MemoryRow, memoriesAt, type memoryShape, viewOf } from "../rows.ts";
import { hiddenFrom, scopesToSearch, shelfOf } from "../scopes.ts";
import { memoryIndex } from "../store.ts";
import { type Candidate, loadCandidates } from "./candidates.ts";
import { withCorrectionsFirst } from "./corrections.ts";
import { OVERVIEW_OF, type Overview, overviewOf } from "./overview.ts";
import type { Period } from "./periods.ts";
import { clipQuery, periodsIn, readQuery } from "./query.ts";
import { rank } from "./ranking.ts";
import { SemanticSearch } from "./semantic-search.ts";

interface Filter {
  scopes: number[];
  kind?: MemoryKind;
  since?: number;
  until?: number;
  history?: boolean;
}

/** A filter is narrow once it has let under a twentieth of a hundred through. All its matches are then listed in one query. */
const NARROW = { asked: 100, share: 0.05 };
const MAX_LISTED = 25_000;

// The kinds are always named, since they come before the time in the index.
const WITHIN = `scope IN (SELECT value FROM json_each(?)) AND kind IN (SELECT value FROM json_each(?))
  AND at BETWEEN ? AND ?`;

function bounds({ scopes, kind, since, until }: Filter, period?: Period): [string, string, number, number] {
  const from = Math.max(since ?? Number.MIN_SAFE_INTEGER, period?.start ?? Number.MIN_SAFE_INTEGER);
  const to = Math.min(until ?? Number.MAX_SAFE_INTEGER, period?.end ?? Number.MAX_SAFE_INTEGER);
  return [JSON.stringify(scopes), JSON.stringify(kind ? [kind] : KINDS), from, to];
}

/** Returns a test of kind and time, so that these conditions apply before any limit does. */
function filterPredicate(db: Database, filter: Filter): ((seq: number) => boolean) | undefined {
  if (filter.kind === undefined && filter.since === undefined && filter.until === undefined) return undefined;
  const within = bounds(filter);
  const one = "SELECT 1 FROM memories WHERE seq = ? AND kind = coalesce(?, kind) AND at BETWEEN ? AND ?";
  const all = `SELECT json_group_array(seq) AS seqs FROM (SELECT seq FROM memories WHERE ${WITHIN} LIMIT ${MAX_LISTED})
    HAVING count(*) < ${MAX_LISTED}`;
  const answers = new Map<number, boolean>();
  let [acceptances, narrow] = [0, false];
  let listed: Set<number> | undefined;
  return (seq) => {
    const known = listed?.has(seq) ?? answers.get(seq);
    if (known !== undefined) return known;
    const accepted = db.get(one, seq, filter.kind ?? null, within[2], within[3]) !== undefined;
    answers.set(seq, accepted);
    acceptances += Number(accepted);
    if (!narrow && answers.size >= NARROW.asked && acceptances < NARROW.share * answers.size) {
      narrow = true;
      const few = db.get<{ seqs: string }>(all, ...within);
      listed = few && new Set(JSON.parse(few.seqs));
    }
    return accepted;
  };
}

/** The latest current memories of a period. */
function savedDuring(db: Database, filter: Filter, period: Period, limit: number): number[] {
  const sql = `SELECT seq FROM memories WHERE ${WITHIN} AND replaced_by IS NULL
    ORDER BY at DESC, seq DESC LIMIT ?`;
  return db.all<{ seq: number }>(sql, ...bounds(filter, period), limit).map(({ seq }) => seq);
}

/** The latest current memories but for the summaries of sessions, which would crowd out what someone chose to save. */
function latestNotes(db: Database, filter: Filter): MemoryRow[] {
  const sql = `SELECT seq FROM memories WHERE ${WITHIN} AND replaced_by IS NULL AND summary_of IS NULL
    ORDER BY at DESC, seq DESC LIMIT ${OVERVIEW_OF}`;
  const seqs = db.all<{ seq: number }>(sql, ...bounds(filter)).map(({ seq }) => seq);
  return memoriesAt(db, seqs);
}

/** A passage shorter than this says too little to be worth its place. */
const MIN_TOKENS = 40;

/**
 * As many of the memories as fit `maxTokens`, fields included, and always the first. Short ones stay whole, and long
 * ones share what is left equally, each cut to its matching passage.
 */
function withinBudget<Memory extends { content: string }>(
  memories: Memory[],
  query: QueryTerm[],
  maxTokens: number,
): (Memory & { truncated?: true })[] {
  const sizes: number[] = [];
  let room = maxTokens;
  let promised = 0;
  for (const memory of memories) {
    const size = estimateTokens(memory.content);
    const fields = estimateTokens(JSON.stringify({ ...memory, content: "", truncated: true }));
    promised += Math.min(size, MIN_TOKENS);
    if (promised > room - fields && sizes.length > 0) break;
    room -= fields;
    sizes.push(size);
  }
  room = Math.max(room, Math.min(maxTokens, MIN_TOKENS));

  let share = room;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    share = Math.floor(room / (sizes.length - index));
    if (size > share) break;
    room -= size;
  }
  return memories.slice(0, sizes.length).map((memory) => {
    const content = passage(memory.content, query, share);
    return content === memory.content ? memory : { ...memory, content, truncated: true };
  });
}

export interface RecallQuery extends Omit<Filter, "scopes"> {
  query: string;
  /** Other words that the answer might use. */
  also?: string[];
  /** Gives only what clearly bears on the query, for a caller that did not ask. The query stays on this machine. */
  strongOnly?: boolean;
  scope?: string;
  limit: number;
  maxTokens: number;
  now?: number;
  zone?: Zone;
  /** Also searches the turns of these. */
  conversations?: Conversations;
}

export interface Recalled extends Overview {
  memories: (z.output<typeof memoryShape> & { score: number; truncated?: true })[];
  weak?: true;
  warning?: string;
}

const CANDIDATES = 200;
/** Under a narrow filter candidates are costly to find, and this many for each result will do. */
const ENOUGH_FOR_EACH = 3;
/** A reply is weak when this many of its best all are. */
const JUDGED = 5;
/** A memory this like the query in meaning is no weak match, whatever its words. */
const ALIKE = 0.4;

/** Answers a recall: it collects candidates by words, dates and meaning, ranks them, and fits them to a token budget. */
export class MemorySearch {
  readonly #semantic: SemanticSearch;

  constructor(
    private readonly host: Host,
    llm: Llm,
    embedder: Embedder,
  ) {
    this.#semantic = new SemanticSearch(host, llm, embedder);
  }

  async answer({ caller, signal }: RequestContext, question: RecallQuery): Promise<Recalled> {
    const { db, clock } = this.host;
    const { limit, history, now = clock.now(), zone = zoneOf(caller) } = question;
    const text = clipQuery(question.query);
    const scopes = scopesToSearch(db, caller, question.scope).map(({ id }) => id);
    if (scopes.length === 0 && !question.conversations) return { memories: [], weak: true };
    const [periods, { similarity, warning }] = await Promise.all([
      periodsIn(text, { now, zone }),
      this.#semantic.similarityTo(question.strongOnly || scopes.length === 0 ? "" : text, signal),
    ]);
    const query = readQuery(text, periods, question.also);

    const filter = { ...question, scopes };
    const [fits, hidden] = [filterPredicate(db, filter), hiddenFrom(db, caller, question.scope)];
    const accepts = hidden.size > 0 ? (seq: number): boolean => !hidden.has(seq) && (fits?.(seq) ?? true) : fits;
    const shelves = scopes.flatMap((scope) => [shelfOf(scope, false), ...(history ? [shelfOf(scope, true)] : [])]);
    const search = new IndexSearch(memoryIndex(db), shelves, query.emphasis, query.wording);
    const candidates = loadCandidates(db, search, [
      ...search.candidates(Math.max(CANDIDATES, limit), accepts, ENOUGH_FOR_EACH * limit),
      ...periods.flatMap((period) => savedDuring(db, filter, period, CANDIDATES / 2)),
      ...(similarity?.nearest(scopes, accepts) ?? []),
    ]);
    const signals = {
      ...query,
      terms: search.terms,
      entities: entitiesNamedIn(db, scopes, text),
      similarity: similarity?.of(candidates.map(({ id }) => id)) ?? new Map(),
    };
    const wanted = ({ id, superseded }: Candidate): boolean => (history || !superseded) && (accepts?.(id) ?? true);
    const strengthOf = ({ id, at, summary }: Candidate): Strength => {
      // Every summary has the word "session", and says nothing of logins by that.
      const byWords = search.strength({ id }, Boolean(summary));
      const otherwise =
        (signals.similarity.get(id) ?? 0) >= ALIKE || periods.some(({ start, end }) => at >= start && at <= end);
      return byWords === "weak" && otherwise ? "fair" : byWords;
    };
    const ranked = rank(candidates, signals, wanted).map(({ candidate, score }) => ({
      seq: candidate.id,
      score,
      strength: strengthOf(candidate),
    }));
    const kept = ranked.filter(({ strength }) => strength === "strong" || !question.strongOnly).slice(0, limit);
    const best = withCorrectionsFirst(db, kept, accepts).slice(0, limit);

    const rows = new Map(
      memoriesAt(
        db,
        best.map(({ seq }) => seq),
      ).map((row) => [row.seq, row]),
    );
    const memories = best.flatMap(({ seq, score, strength }) => {
      const row = rows.get(seq);
      return row ? [{ ...viewOf(row), score: Number(score.toPrecision(3)), strength }] : [];
    });
    const { conversations } = question;
    const all = conversations && withTurns(db, conversations, caller, { ...question, query, memories });
    const judged = all?.items ?? memories;
    const weak = judged.slice(0, JUDGED).every(({ strength }) => strength === "weak");
    const items = judged.map(({ strength: _strength, ...item }) => item);
    const found = withinBudget(items, [...search.words, ...(all?.terms ?? [])], question.maxTokens);
    if (!weak || question.strongOnly) return { memories: found, ...(warning && { warning }) };
    const shown = new Set(found.map(({ id }) => id));
    const others = latestNotes(db, filter).filter(({ seq, id }) => !shown.has(id) && !hidden.has(seq));
    const overview = overviewOf(others, question.maxTokens - estimateTokens(JSON.stringify(found)));
    return { memories: found, weak, ...overview, ...(warning && { warning }) };
  }
}
