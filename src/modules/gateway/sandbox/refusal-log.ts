import { messageOf } from "../../../core/errors.ts";
import type { Job } from "../../../core/feature.ts";
import type { Host } from "../../../core/host/host.ts";
import type { SandboxRefusal } from "../../../core/host/sandbox.ts";
import { DAY, isoTime } from "../../../lib/clock.ts";

const KEPT_FOR_EACH = 20;
const KEPT_MS = 7 * DAY;

/** `approval` is the request that waits for the same host. */
export type Refusal = SandboxRefusal & { approval?: string };

/** What each server's sandbox has refused lately, for whichever process shows it. */
export class RefusalLog {
  constructor(private readonly host: Host) {}

  /** A failure to write is only logged, since the sandbox holds without this. */
  add(server: string, { kind, target, approval }: Refusal): void {
    const { db, clock, log } = this.host;
    try {
      db.transaction(() => {
        db.run(
          "INSERT OR REPLACE INTO sandbox_refusals VALUES (?, ?, ?, ?, ?)",
          ...[server, kind, target, clock.now(), approval ?? null],
        );
        db.run(
          `DELETE FROM sandbox_refusals WHERE rowid IN
            (SELECT rowid FROM sandbox_refusals WHERE server = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)`,
          ...[server, KEPT_FOR_EACH],
        );
      });
    } catch (error) {
      log("warn", "A sandbox's refusal could not be stored", { error: messageOf(error) });
    }
  }

  /** The newest comes first. */
  of(server: string): (SandboxRefusal & { at: string })[] {
    const sql = "SELECT kind, target, at FROM sandbox_refusals WHERE server = ? ORDER BY rowid DESC";
    return this.host.db
      .all<SandboxRefusal & { at: number }>(sql, server)
      .map((row) => ({ ...row, at: isoTime(row.at) }));
  }

  /** Forgets the refusals of hosts and paths that are allowed now, and returns their requests for approval. */
  forget(server: string, targets: string[]): string[] {
    const sql = `DELETE FROM sandbox_refusals WHERE server = ?
      AND EXISTS (SELECT 1 FROM json_each(?) WHERE target = value OR instr(target, value || '/') = 1) RETURNING approval`;
    const rows = this.host.db.all<{ approval: string | null }>(sql, server, JSON.stringify(targets));
    return rows.flatMap(({ approval }) => approval ?? []);
  }

  readonly expiry: Job = {
    name: "expire-sandbox-refusals",
    everyMs: DAY,
    run: (lock) => {
      const { db, clock } = this.host;
      lock.commit(() => db.run("DELETE FROM sandbox_refusals WHERE at < ?", clock.now() - KEPT_MS));
    },
  };
}
