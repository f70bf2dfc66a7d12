import { LRUCache } from "lru-cache";
import type { Database } from "../../core/host/database.ts";
import { hashText } from "../../lib/text/terms.ts";

const FAMILY_LETTERS = 5;
const LENGTH_CLASSES = 64;
const CLASSES_PER_DOUBLING = 3;

/** What words that begin alike share, so that "postgres" can find "postgresql". Numbers and ids have none. */
export function familyOf(term: string): string | undefined {
  return term.length >= FAMILY_LETTERS && !/\d/.test(term) ? `${term.slice(0, FAMILY_LETTERS)}*` : undefined;
}

/**
 * A term as FTS5 holds it. The shelf is part of it, so a search never reads another shelf's postings. The term is
 * hashed, because FTS5 keeps the start of a deleted token as a page boundary even with secure-delete on.
 * A collision only adds a candidate, which exact scoring then drops.
 */
export function tokenOf(shelf: number, term: string): string {
  return `${shelf}x${hashOf(term)}`;
}

const hashOf = (term: string): string => (hashText(term) >>> 2).toString(32);

/** What a document can be found by: its terms and their families. */
export function wordsOf(terms: string[]): Set<string> {
  const distinct = new Set(terms);
  for (const term of terms) distinct.add(familyOf(term) ?? term);
  return distinct;
}

/** The costly part of a document's tokens, which is the same on every shelf. */
export function hashesOf(terms: string[]): string[] {
  return Array.from(wordsOf(terms), hashOf);
}

export function tokensOf(shelf: number, hashes: string[]): string {
  return hashes.length > 0 ? `${shelf}x${hashes.join(` ${shelf}x`)}` : "";
}

/** A posting is a rowid that also carries the document's rough length, so that first scores need no other read. */
export function postingOf(id: number, length: number): number {
  return id * LENGTH_CLASSES + Math.round(CLASSES_PER_DOUBLING * Math.log2(length + 1));
}

export function idOf(posting: number): number {
  return Math.floor(posting / LENGTH_CLASSES);
}

const LENGTHS = Array.from({ length: LENGTH_CLASSES }, (_, step) => 2 ** (step / CLASSES_PER_DOUBLING) - 1);

export function lengthOf(posting: number): number {
  return LENGTHS[posting % LENGTH_CLASSES] ?? 0;
}

export interface TextDocument {
  id: number;
  /** The part of the index that it stands in. A search names its shelves, and is blind to all others. */
  shelf: number;
  terms: string[];
  /** From `prepareTerms`. Without them they are worked out under the write lock. */
  hashes?: string[];
}

// One JSON text is several times quicker to hand over than a row each, and a page of them fits one SQL value.
const PAGE = 100_000;
/** This many of a word's postings are counted. The rest are estimated from the middle of each of a few equal stretches. */
const COUNTED = 1000;
const STRETCHES = 4;
const SAMPLED = 100;
const ESTIMATES_KEPT = 5000;
/** An estimate is made anew once its shelves have grown or shrunk by this share. */
const DRIFT = 0.02;

const estimates = new WeakMap<Database, LRUCache<string, { frequency: number; documents: number }>>();

/** The postings of some shelves: those in FTS5, and those of the documents that wait to be put there. */
export class ShelfPostings {
  readonly #waiting: { posting: number; words: Set<string> }[];

  constructor(
    private readonly db: Database,
    private readonly table: string,
    private readonly shelves: number[],
    private readonly documents: number,
    waiting: TextDocument[],
  ) {
    this.#waiting = waiting.map(({ id, terms }) => ({ posting: postingOf(id, terms.length), words: wordsOf(terms) }));
  }

  /** How many documents hold this term or family. It is exact for a rare one, and takes no longer for a common one. */
  frequency(word: string): number {
    const { db, documents } = this;
    const expression = this.#anyOf([word]);
    const key = `${this.table} ${expression}`;
    const known = estimates.get(db)?.get(key);
    if (known && Math.abs(known.documents - documents) <= DRIFT * documents) return known.frequency;
    const { count, last } = this.#count(expression, -1, Number.MAX_SAFE_INTEGER, COUNTED);
    if (count < COUNTED) return count + this.#waiting.filter(({ words }) => words.has(word)).length;
    const frequency = Math.min(documents, count + this.#estimateAfter(expression, last));
    const kept = estimates.get(db) ?? new LRUCache({ max: ESTIMATES_KEPT });
    estimates.set(db, kept.set(key, { frequency, documents }));
    return frequency;
  }

  /** In order, of the documents that hold this term or family, and with `others` one of those as well. */
  of(word: string, others?: string[]): number[] {
    const posted = this.#posted(this.#anyOf([word]) + (others ? ` AND ${this.#anyOf(others)}` : ""));
    const waiting = this.#waiting
      .filter(({ words }) => words.has(word) && (others?.some((other) => words.has(other)) ?? true))
      .map(({ posting }) => posting)
      // Another process may have posted it meanwhile.
      .filter((posting) => !posted.includes(posting));
    return waiting.length === 0 ? posted : posted.concat(waiting).sort((a, b) => a - b);
  }

  /** The latest of the documents that hold all of these terms. Unlike `of`, it takes no longer for a common term. */
  latest(terms: string[], limit: number): number[] {
    const expression = terms.map((term) => this.#anyOf([term])).join(" AND ");
    return this.#limited(expression, limit, (words) => terms.every((term) => words.has(term)));
  }

  /** The latest of the documents that hold any of these terms. */
  some(terms: string[], limit: number): number[] {
    return this.#limited(this.#anyOf(terms), limit, (words) => terms.some((term) => words.has(term)));
  }

  /** Every document. This reads all of the shelves' postings, so it is for small ones. */
  all(): number[] {
    return this.#limited(this.shelves.map((shelf) => `${shelf}x*`).join(" OR "), PAGE, () => true);
  }

  #estimateAfter(expression: string, after: number): number {
    const half = Math.ceil(((this.#latestPosted(expression, 1)[0] ?? after) - after) / STRETCHES / 2);
    let estimate = 0;
    for (let place = 0; place < STRETCHES; place++) {
      const middle = after + (2 * place + 1) * half;
      const { count, last } = this.#count(expression, middle, middle + half, SAMPLED);
      estimate += 2 * (count < SAMPLED ? count : Math.round((count * half) / (last - middle)));
    }
    return estimate;
  }

  #count(expression: string, after: number, upTo: number, limit: number): { count: number; last: number } {
    const sql = `SELECT count(*) AS count, max(rowid) AS last FROM (SELECT rowid FROM ${this.table}(?)
      WHERE rowid > CAST(? AS INTEGER) AND rowid <= CAST(? AS INTEGER) LIMIT ${limit})`;
    return this.db.get(sql, expression, after, upTo) ?? { count: 0, last: 0 };
  }

  #latestPosted(expression: string, limit: number): number[] {
    const sql = `SELECT json_group_array(rowid) AS found
      FROM (SELECT rowid FROM ${this.table}(?) ORDER BY rowid DESC LIMIT ${limit})`;
    return JSON.parse(this.db.get<{ found: string }>(sql, expression)?.found ?? "[]");
  }

  #limited(expression: string, limit: number, holds: (words: Set<string>) => boolean): number[] {
    const posted = this.#latestPosted(expression, limit);
    const waiting = this.#waiting.filter(({ words }) => holds(words)).map(({ posting }) => posting);
    return waiting.length === 0 ? posted : [...new Set([...waiting, ...posted])].slice(0, limit);
  }

  #anyOf(words: string[]): string {
    return `(${words.flatMap((word) => this.shelves.map((shelf) => tokenOf(shelf, word))).join(" OR ")})`;
  }

  #posted(expression: string): number[] {
    const sql = `SELECT json_group_array(rowid) AS found
      FROM (SELECT rowid FROM ${this.table}(?) WHERE rowid > CAST(? AS INTEGER) LIMIT ${PAGE})`;
    for (let all: number[] = []; ; ) {
      const page = this.db.get<{ found: string }>(sql, expression, all.at(-1) ?? -1)?.found ?? "[]";
      const found: number[] = JSON.parse(page);
      all = all.concat(found);
      if (found.length < PAGE) return all;
    }
  }
}
