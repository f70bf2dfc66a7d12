import { MINUTE, SECOND } from "../../core/clock.ts";

const CHECK_EVERY_MS = 5 * SECOND;
// The collection also discards optimised code, which halves the speed of the next second. So after the first, for what
// start-up leaves behind, it waits until no more work is likely.
const LONG_QUIET_MS = 5 * MINUTE;
const QUIET_CPU_MS = 100;
const WORTH_BYTES = 4 * 2 ** 20;
// The collection stops the process for about 5 ms a megabyte. A larger heap is left to V8, which works in steps.
const LARGEST_HEAP_BYTES = 48 * 2 ** 20;

/** Only the inspector can ask for the collection that also shrinks the heap. A session in this process opens no port. */
async function collectGarbage(): Promise<void> {
  const session = new (await import("node:inspector")).Session();
  session.connect();
  await new Promise((resolve) => session.post("HeapProfiler.collectGarbage", resolve));
  session.disconnect();
}

/**
 * Gives memory back when the process falls quiet, which is how a hub spends most of its life. V8 often leaves a small
 * heap as it is, with a young generation that start-up has grown to 8 MB.
 */
export function releaseMemoryWhenIdle(): void {
  let cpu = process.cpuUsage();
  let smallest = 0;
  let quietMs = 0;
  const timer = setInterval(async () => {
    const { user, system } = process.cpuUsage(cpu);
    cpu = process.cpuUsage();
    quietMs = user + system > QUIET_CPU_MS * 1000 ? 0 : quietMs + CHECK_EVERY_MS;
    if (quietMs < (smallest === 0 ? CHECK_EVERY_MS : LONG_QUIET_MS)) return;
    const { heapTotal, heapUsed } = process.memoryUsage();
    smallest = Math.min(smallest, heapTotal);
    if (heapTotal - smallest < WORTH_BYTES || heapUsed > LARGEST_HEAP_BYTES) return;
    // Node can be built without the inspector.
    await collectGarbage().catch(() => clearInterval(timer));
    smallest = process.memoryUsage().heapTotal;
  }, CHECK_EVERY_MS).unref();
}
