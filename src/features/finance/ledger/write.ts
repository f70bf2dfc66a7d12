import type { Database } from "../../../core/database.ts";
import { fold } from "../../../text/terms.ts";
import type { Row } from "../pack.ts";
import type { Placement } from "./accounts.ts";
import type { Matcher } from "./matching.ts";

export interface Tally {
  imported: number;
  duplicates: number;
  /** Duplicates that came with another id than before. */
  renumbered: number;
}

export interface Target extends Placement {
  user: string;
  n: number;
  /** The statement's own row. */
  row: number;
  match: Matcher;
}

/** Adds the rows that the account lacks, and notes that the statement lists every one of them. */
export function writeSlice(db: Database, target: Target, slice: string, tally: Tally): void {
  const { user, n: account, row: statement } = target;
  const { format } = target.statement;
  const rows: Row[] = JSON.parse(slice);
  const matches = target.match(rows);
  for (const row of rows) {
    const { date, whole, nanos, currency = target.currency ?? null, payee = null, description, ref = null } = row;
    const seen = matches.get(row);
    const payment =
      seen?.payment ??
      (db.get<{ n: number }>(
        "INSERT INTO finance_payments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING n",
        ...[user, account, statement, date, whole, nanos, currency, payee, description, fold(description)],
      )?.n as number);
    if (seen && currency && !seen.currency)
      db.run("UPDATE finance_payments SET currency = ? WHERE n = ?", currency, payment);
    db.run("INSERT INTO finance_sightings VALUES (?, ?, ?, ?, ?)", payment, statement, date, ref, row.wording);
    tally[seen ? "duplicates" : "imported"]++;
    if (seen?.format === format && !format.startsWith("csv") && seen.ref && ref && seen.ref !== ref) tally.renumbered++;
  }
}

/** A SimpleFIN id names one payment for good, so a new day or amount under it is the bank's correction. */
export function applyCorrections(db: Database, account: number, slice: string): void {
  const rows: Row[] = JSON.parse(slice);
  const byRef = new Map(rows.map((row) => [row.ref, row]));
  const stored = db.all<Pick<Row, "date" | "whole" | "nanos" | "ref"> & { n: number }>(
    `SELECT DISTINCT p.n, s.date, p.whole, p.nanos, s.ref FROM finance_payments p
     CROSS JOIN finance_sightings s ON s.payment = p.n CROSS JOIN finance_statements t ON t.n = s.statement
     WHERE p.account = ? AND p.date BETWEEN date(?, '-30 days') AND date(?, '+30 days') AND t.format = 'simplefin'`,
    ...[account, rows[0]?.date ?? "", rows.at(-1)?.date ?? ""],
  );
  for (const { n, ref, ...was } of stored) {
    const { date, whole, nanos } = byRef.get(ref) ?? was;
    if (date === was.date && whole === was.whole && nanos === was.nanos) continue;
    db.run("UPDATE finance_payments SET date = ?, whole = ?, nanos = ? WHERE n = ?", date, whole, nanos, n);
    db.run("UPDATE finance_sightings SET date = ? WHERE payment = ?", date, n);
  }
}
