import { sleep } from "../core/clock.ts";
import type { Lease } from "../core/feature.ts";
import type { Host } from "../core/host.ts";
import { acquireLease } from "./leases.ts";

const LOOK_AGAIN_MS = 50;

/** Waits until no other call, in any process, holds the named lease, and holds it while `work` runs. */
export async function withLease<T>(
  host: Host,
  { name, ttlMs }: { name: string; ttlMs: number },
  signal: AbortSignal,
  work: (lease: Lease) => Promise<T>,
): Promise<T> {
  for (; ; await sleep(host.clock, LOOK_AGAIN_MS, signal)) {
    const lease = acquireLease(host, name, ttlMs);
    if (lease) return work(lease).finally(lease.release);
  }
}
