import type { Database } from "../../core/host/database.ts";
import { groupBy } from "../../lib/group-by.ts";
import { hashesOf, postingOf, ShelfPostings, type TextDocument, tokensOf } from "./postings.ts";

// Keeps a document's tokens within one SQL value. 256 KB of Chinese gives about 175,000 terms.
const MOST_TERMS = 180_000;
// FTS5 writes six pages for any commit, so a few short documents wait on their shelf, where a search reads them itself.
const MOST_WAITING = 15;
const WAITING_TERMS = 200;

/** The work of indexing that needs no database, to be done before the transaction. */
export function prepareTerms(all: string[]): Pick<TextDocument, "terms" | "hashes"> {
  const terms = all.slice(0, MOST_TERMS);
  return { terms, hashes: hashesOf(terms) };
}

interface Totals {
  documents: number;
  length: number;
  waiting: string;
}

/** An inverted index in the tables that `textIndexTables(name)` makes. Its writes belong inside a transaction. */
export class TextIndex {
  readonly #db: Database;
  readonly #name: string;

  constructor(db: Database, name: string) {
    this.#db = db;
    this.#name = name;
  }

  /** Give it all of a transaction's documents at once: other statements in between make FTS5 flush its buffer. */
  add(given: TextDocument[]): void {
    const documents = given.map((document) => ({ ...document, terms: document.terms.slice(0, MOST_TERMS) }));
    for (const { id, shelf, terms } of documents) {
      this.#db.run(`INSERT INTO ${this.#name}_documents VALUES (?, ?, ?)`, id, shelf, terms.join(" "));
    }
    const due = [...groupBy(documents, ({ shelf }) => shelf)].flatMap(([shelf, added]) => {
      const waiting = this.#waitingOn(shelf);
      const mayWait =
        waiting.length + added.length <= MOST_WAITING && added.every(({ terms }) => terms.length <= WAITING_TERMS);
      this.#recount(shelf, added, 1, mayWait ? [...waiting, ...added.map(({ id }) => id)] : []);
      return mayWait ? [] : [...this.documents(waiting), ...added];
    });
    this.#post(due.sort((a, b) => a.id - b.id));
  }

  /** Fills empty postings from the documents, since FTS5's own tables cannot be copied. */
  postAll(): void {
    const sql = `SELECT id FROM ${this.#name}_documents WHERE id > ? ORDER BY id LIMIT 200`;
    const after = (last: number): number[] => this.#db.all<{ id: number }>(sql, last).map(({ id }) => id);
    const shelves = this.#db.all<{ shelf: number }>(`SELECT shelf FROM ${this.#name}_shelves`);
    const waiting = new Set(shelves.flatMap(({ shelf }) => this.#waitingOn(shelf)));
    for (let ids = after(-1); ids.length > 0; ids = after(Math.max(...ids)))
      this.#post(this.documents(ids.filter((id) => !waiting.has(id))));
  }

  /** Fills an index that has only its documents. */
  recount(): void {
    this.#db.script(`DELETE FROM ${this.#name}_shelves;
      INSERT INTO ${this.#name}_shelves
        SELECT shelf, count(*), sum(length(terms) - length(replace(terms, ' ', '')) + (terms <> '')), '[]'
        FROM ${this.#name}_documents GROUP BY shelf`);
    this.postAll();
  }

  /** Overwrites the documents' entries, rather than marking them as deleted. Unknown ids are passed over. */
  remove(ids: number[]): void {
    if (ids.length === 0) return;
    const documents = this.documents(ids);
    const sql = `DELETE FROM ${this.#name}_documents WHERE id IN (SELECT value FROM json_each(?))`;
    this.#db.run(sql, JSON.stringify(ids));
    const posted = [...groupBy(documents, ({ shelf }) => shelf)].flatMap(([shelf, removed]) => {
      const waiting = this.#waitingOn(shelf);
      const staying = waiting.filter((id) => !ids.includes(id));
      this.#recount(shelf, removed, -1, staying);
      return removed.filter(({ id }) => !waiting.includes(id));
    });
    const unpost = `INSERT INTO ${this.#name}_postings (${this.#name}_postings, rowid, tokens) VALUES ('delete', ?, ?)`;
    for (const { id, shelf, terms } of posted) {
      this.#db.run(unpost, postingOf(id, terms.length), tokensOf(shelf, hashesOf(terms)));
    }
  }

  documents(ids: number[]): TextDocument[] {
    if (ids.length === 0) return [];
    const sql = `SELECT id, shelf, terms FROM ${this.#name}_documents
      WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id`;
    return this.#db
      .all<{ id: number; shelf: number; terms: string }>(sql, JSON.stringify(ids))
      .map(({ id, shelf, terms }) => ({ id, shelf, terms: terms ? terms.split(" ") : [] }));
  }

  /** How many documents stand on these shelves, how many terms they have in all, and their postings. */
  read(shelves: number[]): { documents: number; length: number; postings: ShelfPostings } {
    const sql = `SELECT total(documents) AS documents, total(length) AS length, json_group_array(json(waiting)) AS waiting
      FROM ${this.#name}_shelves WHERE shelf IN (SELECT value FROM json_each(?))`;
    const { documents, length, waiting } = this.#db.get(sql, JSON.stringify(shelves)) as Totals;
    // One that has moved since must not be found from the shelf that it left.
    const unposted = this.documents(JSON.parse(waiting).flat()).filter(({ shelf }) => shelves.includes(shelf));
    const postings = new ShelfPostings(this.#db, `${this.#name}_postings`, shelves, documents, unposted);
    return { documents, length, postings };
  }

  /** The smallest of these shelves, as many as have no more than `terms` between them. */
  smallest(shelves: number[], terms: number): number[] {
    const sql = `SELECT value AS shelf FROM (
        SELECT value, total(length) OVER (ORDER BY length, value) AS upto
        FROM json_each(?) LEFT JOIN ${this.#name}_shelves ON shelf = value)
      WHERE upto <= ?`;
    return this.#db.all<{ shelf: number }>(sql, JSON.stringify(shelves), terms).map(({ shelf }) => shelf);
  }

  #post(documents: TextDocument[]): void {
    const sql = `INSERT INTO ${this.#name}_postings (rowid, tokens) VALUES (?, ?)`;
    for (const { id, shelf, terms, hashes = hashesOf(terms) } of documents)
      this.#db.run(sql, postingOf(id, terms.length), tokensOf(shelf, hashes));
  }

  #waitingOn(shelf: number): number[] {
    const sql = `SELECT waiting FROM ${this.#name}_shelves WHERE shelf = ?`;
    return JSON.parse(this.#db.get<Pick<Totals, "waiting">>(sql, shelf)?.waiting ?? "[]");
  }

  #recount(shelf: number, documents: TextDocument[], sign: 1 | -1, waiting: number[]): void {
    const sql = `INSERT INTO ${this.#name}_shelves VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
      SET documents = documents + excluded.documents, length = length + excluded.length, waiting = excluded.waiting`;
    const length = documents.reduce((sum, { terms }) => sum + terms.length, 0);
    this.#db.run(sql, shelf, sign * documents.length, sign * length, JSON.stringify(waiting));
  }
}
