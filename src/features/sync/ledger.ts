import { every, MINUTE, SECOND } from "../../core/clock.ts";
import type { Lease } from "../../core/feature.ts";
import type { Host } from "../../core/host.ts";
import { sha256 } from "../../core/ids.ts";
import { canonicalJson } from "../../core/json.ts";
import { withLease } from "../../store/lease-turns.ts";

const LEASE_TTL = MINUTE;
const RENEW_EVERY = 10 * SECOND;

/** Which version of each item has gone from one source to one target. */
export class Ledger {
  constructor(
    private readonly host: Host,
    private readonly lease: Lease,
    private readonly user: string,
    private readonly pair: string,
  ) {}

  versionOf(item: string): string | undefined {
    const sql = "SELECT version FROM sync_items WHERE user = ? AND pair = ? AND item = ?";
    return this.host.db.get<{ version: string }>(sql, this.user, this.pair, shortHash(item))?.version;
  }

  /** Only once the target has it: after a crash in between, the item is sent again and the target knows it. */
  note(item: string, version: string): void {
    const sql = "INSERT OR REPLACE INTO sync_items VALUES (?, ?, ?, ?)";
    this.lease.commit(() => this.host.db.run(sql, this.user, this.pair, shortHash(item), version));
  }
}

export const shortHash = (text: string): string => sha256(text).slice(0, 32);

/** A second sync of the same pair waits for the first, in any process, and then finds its work done. */
export function withLedger(
  host: Host,
  user: string,
  ends: unknown[],
  signal: AbortSignal,
  work: (ledger: Ledger) => Promise<void>,
): Promise<void> {
  const pair = shortHash(canonicalJson([user, ends]));
  return withLease(host, { name: `sync:${pair}`, ttlMs: LEASE_TTL }, signal, (lease) => {
    const stopRenewing = every(host.clock, RENEW_EVERY, () => {
      try {
        lease.commit(() => undefined);
      } catch {
        // The next note meets the same failure, and ends the sync with it.
      }
    });
    return work(new Ledger(host, lease, user, pair)).finally(stopRenewing);
  });
}
