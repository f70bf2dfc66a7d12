import { type Caller, OWNER } from "../../../core/caller.ts";
import type { Host } from "../../../core/host/host.ts";
import { markScrubPending, scrubIfPending } from "../../../db/scrub.ts";
import { commitInSlices } from "../../../db/slices.ts";
import { SECOND, sleep } from "../../../lib/clock.ts";
import type { UsersFeature } from "../../security/index.ts";
import { ArchiveLock } from "./archive-lock.ts";
import { type ArchiveParts, allBlobs, isVirtual, shapeOf, type Table, tablesOf } from "./plan.ts";

const ROWS_AT_ONCE = 1000;
/** By then every process has ended a disabled user's calls and runs, and has written their history. */
const SETTLES_IN = 2 * SECOND;

async function clear(host: Host, lock: ArchiveLock, table: Table, user: string): Promise<void> {
  const { db } = host;
  const { name, sql } = table;
  lock.renew();
  if (/WITHOUT ROWID/.test(sql)) return db.run(`DELETE FROM ${name} WHERE user = ?`, user);
  const slice = `DELETE FROM ${name} WHERE rowid IN
    (SELECT rowid FROM ${name} WHERE rowid > ? AND +user = ? ORDER BY rowid LIMIT ${ROWS_AT_ONCE}) RETURNING rowid AS id`;
  let after = Number.MIN_SAFE_INTEGER;
  await commitInSlices(host, () => {
    lock.renew();
    const ids = db.all<{ id: number }>(slice, after, user).map(({ id }) => id);
    after = Math.max(after, ...ids);
    return ids.length === ROWS_AT_ONCE;
  });
}

/**
 * Erases all that is a user's, in every module. The user's own row goes last, so that an erasure which is cut short can
 * be run again. Returns false if another process kept the database's log from being cleared, which a job then does.
 */
export async function eraseUser(parts: ArchiveParts, users: UsersFeature, user: string, by: Caller): Promise<boolean> {
  const { host, storage, chronicle, events } = parts;
  const { db, clock } = host;
  users.store.require(user);
  // No export may hold half of a user.
  const lock = ArchiveLock.take(parts);
  try {
    users.disable(user, by);
    const since = clock.now() - (users.store.require(user).disabledAt ?? 0);
    if (since < SETTLES_IN) await sleep(clock, Math.min(SETTLES_IN - since, SETTLES_IN));
    // The files that no row names afterwards were the user's. The lock deletes them as it ends.
    db.run(`INSERT OR IGNORE INTO doomed_blobs SELECT key FROM (${allBlobs(storage)})`);
    for (const module of storage) {
      await commitInSlices(host, () => {
        lock.renew();
        return db.transaction(() => module.eraseUser?.(db, user)) === true;
      });
    }
    const owned = (table: Table): boolean =>
      !isVirtual(table) && shapeOf(db, table).columns.some(({ name }) => name === "user");
    for (const table of tablesOf(db).filter(owned)) await clear(host, lock, table, user);
    db.transaction(() => {
      users.store.remove(user);
      chronicle.append({ user: OWNER, type: "user.erased", entity: user, by });
      events.publish("user.erased", { name: user }, OWNER);
      markScrubPending(db);
    });
  } finally {
    db.run(`DELETE FROM doomed_blobs WHERE key IN (SELECT key FROM (${allBlobs(storage)}))`);
    await lock.end();
  }
  return scrubIfPending(db);
}
