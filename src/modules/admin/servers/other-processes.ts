import { allEntries } from "../../../core/config/projects.ts";
import { messageOf } from "../../../core/errors.ts";
import type { Database } from "../../../core/host/database.ts";
import { keepsHistory } from "../../../core/host/host.ts";
import { eventsOfType, lastEventId } from "../../../db/event-log.ts";
import { type Cancel, every, SECOND } from "../../../lib/clock.ts";
import type { AdminParts } from "../parts.ts";

// Each client has a Spine process with copies of the servers, and the dashboard is often served by yet another.

export const RESTARTED = "service.restart_asked";

export function sharedOutput(db: Database, key: string, user: string): string[] | undefined {
  const sql = "SELECT lines FROM server_output WHERE key = ? AND user IN (?, '')";
  const row = db.get<{ lines: string }>(sql, key, user);
  return row && JSON.parse(row.lines);
}

/** Shares what this process's servers print, and ends those that a person has restarted elsewhere. */
export function followServers({ host, servers }: AdminParts): Cancel {
  const { db, clock, config } = host;
  const written = new Map<string, string>();
  let seen: number | undefined;

  function mayStore(name: string): boolean {
    const entries = allEntries(config.current().config);
    return keepsHistory(host) && entries.every((one) => one.name !== name || one.entry.history !== "names");
  }

  function share(): void {
    for (const { user = "", status } of servers.instances()) {
      const [id, lines] = [`${status.key} ${user}`, JSON.stringify(status.output)];
      if (status.output.length === 0 || written.get(id) === lines || !mayStore(status.name)) continue;
      db.run("INSERT OR REPLACE INTO server_output VALUES (?, ?, ?, ?)", status.key, user, clock.now(), lines);
      written.set(id, lines);
    }
  }

  /** It polls, because a subscription would have every process read the event of every call. */
  function restartsAsked(): { user: string; key: string }[] {
    const [after, last] = [seen, lastEventId(db)];
    seen = last;
    if (after === undefined || servers.instances().length === 0) return [];
    return eventsOfType(db, RESTARTED, after, last)
      .filter(({ data }) => data.by !== host.instance)
      .map(({ user, data }) => ({ user: String(user), key: String(data.key) }));
  }

  async function poll(): Promise<void> {
    try {
      await Promise.all(restartsAsked().map(({ key, user }) => servers.stop(key, user)));
      share();
    } catch (error) {
      host.log("debug", "Servers could not be shared with other processes", { error: messageOf(error) });
    }
  }

  const timers = [clock.after(0, poll), every(clock, SECOND, poll)];
  return () => {
    for (const cancel of timers) cancel();
  };
}
