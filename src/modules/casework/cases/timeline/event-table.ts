import type { Database } from "../../../../core/host/database.ts";
import { versionOf } from "../../../../core/versions.ts";
import type { CaseRef } from "../case-table.ts";

/** What a person did to an event. A field that is null stays as it was found. */
export interface EventEdit {
  id: string;
  /** 1 for an event of their own, which no document gave. */
  added: number;
  item: string | null;
  date: string | null;
  event: string | null;
  hidden: number;
}

/** An event has none while it is as its document gives it, even if it is hidden. */
export function eventVersion({ added, item, date, event }: EventEdit): string | undefined {
  return date === null && event === null ? undefined : versionOf([date, event, added ? item : null]);
}

const COLUMNS = "id, added, item, date, event, hidden";

export function editsOf(db: Database, { user, id }: CaseRef): EventEdit[] {
  return db.all(`SELECT ${COLUMNS} FROM case_events WHERE user = ? AND case_id = ? ORDER BY id`, user, id);
}

export function findEdit(db: Database, of: CaseRef, id: string): EventEdit | undefined {
  return db.get(`SELECT ${COLUMNS} FROM case_events WHERE user = ? AND case_id = ? AND id = ?`, of.user, of.id, id);
}

/** Stores an edit, or deletes one that no longer says anything. */
export function storeEdit(db: Database, of: CaseRef, { id, added, item, date, event, hidden }: EventEdit): void {
  db.run("DELETE FROM case_events WHERE user = ? AND case_id = ? AND id = ?", of.user, of.id, id);
  if (date === null && event === null && !hidden) return;
  db.run(
    "INSERT INTO case_events VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    of.user,
    of.id,
    id,
    added,
    item,
    date,
    event,
    hidden,
  );
}

/** Call this once the items' dates are gone. An edit stays while another item says the same, and so does an added event. */
export function forgetEditsOf(db: Database, items: string[]): void {
  const theirs = "item IN (SELECT value FROM json_each(?))";
  const other = "SELECT item FROM case_dates d WHERE d.user = e.user AND d.case_id = e.case_id AND d.id = e.id";
  db.run(`DELETE FROM case_events AS e WHERE ${theirs} AND NOT added AND NOT EXISTS (${other})`, JSON.stringify(items));
  db.run(`UPDATE case_events AS e SET item = (${other}) WHERE ${theirs}`, JSON.stringify(items));
}
