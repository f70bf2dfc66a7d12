// What must stay out of the store. Only digests are kept, which tell nothing of a chat or its project.

import { hash } from "node:crypto";
import type { Database } from "../../../core/host/database.ts";
import type { Host } from "../../../core/host/host.ts";
import { SECOND } from "../../../lib/clock.ts";

/** A client may write its first prompt before it has started its servers. */
const BEFORE_CONNECTING = 10 * SECOND;

export function digestOf(...parts: string[]): string {
  return hash("sha256", parts.join("\n"), "base64url").slice(0, 16);
}

export const chatKey = (chat: string): string => digestOf("chat", chat);

/** A client makes a title and a recap from the turns, so a chat that is not stored whole must do without. */
export const titleKey = (chat: string): string => digestOf("title", chat);

/** Keeps a chat, a title or an entry from ever being taken in. */
export function leaveOut(db: Database, key: string): void {
  db.run("INSERT OR REPLACE INTO conversation_marks VALUES (?, 1)", key);
}

/** True for what is left out, false for a chat that is known to run with its history on, and otherwise undefined. */
export function isLeftOut(db: Database, key: string): boolean | undefined {
  const mark = db.get<{ left_out: number }>("SELECT left_out FROM conversation_marks WHERE key = ?", key);
  return mark && mark.left_out === 1;
}

/** Notes whether a chat runs with its history on. One that has run without it stays left out. */
export function markChat(db: Database, chat: string, kept: boolean): void {
  const key = chatKey(chat);
  const known = isLeftOut(db, key);
  if (!kept && !known) leaveOut(db, key);
  else if (known === undefined) db.run("INSERT OR IGNORE INTO conversation_marks VALUES (?, 0)", key);
}

/** A time in which a client ran in a project with its history off, without naming its chat. */
export interface Pause {
  /** A digest of the client and the project. */
  place: string;
  began_at: number;
  ended_at: number | null;
}

export const placeOf = (client: string, project: string | undefined): string => digestOf(client, project ?? "");

export function beginPause({ db, clock }: Host, holder: string, place: string): void {
  const sql = "INSERT INTO conversation_pauses VALUES (?, ?, ?, NULL) ON CONFLICT DO UPDATE SET ended_at = NULL";
  db.run(sql, holder, place, clock.now() - BEFORE_CONNECTING);
}

export function endPause({ db, clock }: Host, holder: string): void {
  db.run("UPDATE conversation_pauses SET ended_at = ? WHERE holder = ?", clock.now(), holder);
}

/** Ends the pauses of processes that were killed. */
export function endAbandonedPauses(host: Host): void {
  const open = host.db.all<{ holder: string }>("SELECT holder FROM conversation_pauses WHERE ended_at IS NULL");
  for (const { holder } of open) if (!host.isRunning(holder)) endPause(host, holder);
}

export function pausesAt(db: Database, place: string): Pause[] {
  return db.all("SELECT place, began_at, ended_at FROM conversation_pauses WHERE place = ?", place);
}
