import type { Database, SqlValue } from "../../../../core/host/database.ts";
import { isoTime } from "../../../../lib/clock.ts";
import type { CaseRef } from "../case-table.ts";
import type { TimelineFilter } from "../schemas.ts";

const SLICE = 500;

const OTHERS_NAMED = 20;
/** These add up to a copy's rank. */
const [QUOTED, AMBIGUOUS] = [1, 2];

export interface FoundDate {
  id: string;
  /** The dates that it may mean, in ISO 8601. It is ambiguous unless there is exactly one. */
  readings: string[];
  event: string;
  page: number | null;
  /** The date as it is written, and its offset. */
  text: string;
  start: number;
  quoted: boolean;
  model_made: boolean;
  ocr: boolean;
}

export interface StoredDate extends Pick<FoundDate, "id" | "event" | "page" | "text"> {
  rowid: number;
  item: string;
  /** It is empty where the text is ambiguous. */
  date: string;
  sort_key: string;
  span_start: number;
  span_end: number;
  model_made: number;
  ocr: number;
  readings: string | null;
}

/** The values of `statement`, which is 0 for any other item. */
export const STATEMENT = { importable: 1, shown: 2 };

export interface DatedItem {
  item: string;
  version: string;
  cut: number;
  statement: number;
}

/**
 * Orders by the day as written and then by the real moment, so that a reply from another time zone follows its mail.
 */
export function sortKey(date: string): string {
  if (!date.includes("T")) return date;
  const moment = /(?:Z|[+-]\d\d:\d\d)$/.test(date) ? Date.parse(date) : Number.NaN;
  return `${date.slice(0, 10)} ${Number.isNaN(moment) ? date : isoTime(moment)}`;
}

export function datedItems(db: Database, { user, id }: CaseRef): Map<string, DatedItem> {
  const sql = "SELECT item, version, cut, statement FROM case_dated_items WHERE user = ? AND case_id = ?";
  return new Map(db.all<DatedItem>(sql, user, id).map((row) => [row.item, row]));
}

export function storeDates(
  db: Database,
  of: CaseRef,
  { item, version, cut, statement }: DatedItem,
  dates: FoundDate[],
): void {
  db.run("DELETE FROM case_dates WHERE item = ?", item);
  db.run(
    "INSERT OR REPLACE INTO case_dated_items VALUES (?, ?, ?, ?, ?, ?)",
    of.user,
    of.id,
    item,
    version,
    cut,
    statement,
  );
  for (const { id, readings, event, page, text, start, quoted, model_made, ocr } of dates) {
    const date = (readings.length === 1 && readings[0]) || "";
    const rank = (date ? 0 : AMBIGUOUS) + (quoted ? QUOTED : 0);
    db.run(
      "INSERT INTO case_dates VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      ...[of.user, of.id, item, date, sortKey(date), event, page, start, start + text.length, text, Number(model_made)],
      ...[id, rank, date ? null : JSON.stringify(readings), Number(ocr)],
    );
  }
}

const IN_LIST = "IN (SELECT value FROM json_each(?))";
const COPIES =
  "FROM case_dates o INDEXED BY case_dates_by_id WHERE o.user = d.user AND o.case_id = d.case_id AND o.id = d.id";

export interface DateScope {
  /** The one item to list from. */
  only?: string;
  withheld?: string[];
}

/** Returns the pairs of items in which the second says what the first does, or quotes it. */
export function repeatsOf(db: Database, of: CaseRef, items: string[]): { item: string; other: string }[] {
  const sql = `SELECT DISTINCT d.item, o.item AS other FROM case_dates d INDEXED BY case_dates_by_item CROSS JOIN ${COPIES.slice("FROM ".length)}
    AND d.user = ? AND d.case_id = ? AND d.item ${IN_LIST} AND o.item NOT ${IN_LIST}`;
  return db.all(sql, of.user, of.id, JSON.stringify(items), JSON.stringify(items));
}

/** Selects each fact of a case once: the earliest copy that has a date and is no quotation, where there is one. */
export class DateSelection {
  readonly #where: string;
  readonly #values: SqlValue[];

  constructor(
    private readonly db: Database,
    private readonly of: CaseRef,
    private readonly scope: DateScope,
  ) {
    const [only, withheld] = [scope.only ?? null, JSON.stringify(scope.withheld ?? [])];
    // A withheld item's words stay out where another item only quotes them. A quotation of no known day gives
    // way to the same words with a day, whose id is its own with an ending.
    this.#where = `user = ? AND case_id = ? AND item = coalesce(?, item) AND item NOT ${IN_LIST}
      AND NOT EXISTS (SELECT 1 ${COPIES} AND (o.rank, o.item, o.rowid) < (d.rank, d.item, d.rowid)
        AND o.item = coalesce(?, o.item) AND (o.rank < d.rank OR o.item NOT ${IN_LIST}))
      AND NOT (rank = ${AMBIGUOUS + QUOTED} AND EXISTS (SELECT 1 FROM case_dates o INDEXED BY case_dates_by_id
        WHERE o.user = d.user AND o.case_id = d.case_id AND o.id > d.id AND o.id < d.id || '~' AND o.item = coalesce(?, o.item)))`;
    this.#values = [of.user, of.id, only, withheld, only, withheld, only];
  }

  find(id: string): StoredDate | undefined {
    const sql = `SELECT rowid, * FROM case_dates d INDEXED BY case_dates_by_id WHERE id = ? AND ${this.#where}`;
    return this.db.get(sql, id, ...this.#values);
  }

  /** Returns other items that hold a copy of the row. */
  alsoIn({ id, item }: StoredDate): string[] {
    const sql = `SELECT DISTINCT item FROM case_dates INDEXED BY case_dates_by_id
      WHERE user = ? AND case_id = ? AND id = ? AND item NOT ${IN_LIST} LIMIT ${OTHERS_NAMED}`;
    const except = JSON.stringify([item, ...(this.scope.withheld ?? [])]);
    return this.db.all<{ item: string }>(sql, this.of.user, this.of.id, id, except).map((row) => row.item);
  }

  /** Selects either the certain dates within the filter's period, or the ambiguous ones, among those that nobody changed. */
  untouched(which: "dated" | "ambiguous", { since = "", until = "", types, hidden }: TimelineFilter): DateRows {
    const { db } = this;
    const period = "date <> '' AND date >= substr(?, 1, length(date)) AND substr(date, 1, ?) <= ?";
    const where = `? AND ${which === "dated" ? period : "sort_key = ''"} AND ${this.#where}
      AND id NOT IN (SELECT id FROM case_events WHERE user = ? AND case_id = ?)`;
    const wanted = Number(!hidden && (types?.includes("document") ?? true));
    const values = [
      wanted,
      ...(which === "dated" ? [since, until.length, until] : []),
      ...this.#values,
      this.of.user,
      this.of.id,
    ];
    return {
      count: db.get<{ n: number }>(`SELECT count(*) AS n FROM case_dates d WHERE ${where}`, ...values)?.n ?? 0,
      *rows(skip) {
        const sql = `SELECT rowid, * FROM case_dates d INDEXED BY case_dates_in_order
          WHERE (sort_key, item, date, rowid) > (?, ?, ?, ?) AND ${where}
          ORDER BY sort_key, item, date, rowid LIMIT ${SLICE} OFFSET ?`;
        for (let after: SqlValue[] = ["", "", "", 0], offset = skip; ; offset = 0) {
          const rows = db.all<StoredDate>(sql, ...after, ...values, offset);
          yield* rows;
          const last = rows[SLICE - 1];
          if (!last) return;
          after = [last.sort_key, last.item, last.date, last.rowid];
        }
      },
    };
  }
}

interface DateRows {
  count: number;
  /** Yields the rows by date, then in the order of the items and their text. */
  rows(skip: number): Generator<StoredDate>;
}
