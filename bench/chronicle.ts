// Times the chronicle through the hub: `npx tsx bench/chronicle.ts [ENTRIES]`.
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { resultObject } from "../src/core/tool/result.ts";
import { stdioCaller } from "../src/hosts/node/local-caller.ts";
import { openHub } from "../src/hosts/node/local-hub.ts";
import type { JsonObject } from "../src/lib/json/json.ts";
import { createChronicle } from "../src/modules/security/chronicle/index.ts";

const ENTRIES = Number(process.argv[2] ?? 1_000_000);
const BATCH = 10_000;

const folder = mkdtempSync(join(tmpdir(), "spine-bench-"));
const env = { HOME: folder, SPINE_HOME: join(folder, "spine"), SPINE_PLATFORM: "desktop" };
const { hub, host, close } = openHub({ env, logLevel: "error" });
const caller = stdioCaller(env, host.instance);

async function call(name: string, args: JsonObject): Promise<JsonObject> {
  const outcome = await hub.call(name, args, { ...caller, access: "admin", person: true });
  if (outcome.error) throw outcome.error;
  return resultObject(outcome.result);
}

async function median(runs: number, name: string, args: JsonObject): Promise<void> {
  const times: number[] = [];
  while (times.length < runs) {
    const started = performance.now();
    await call(name, args);
    times.push(performance.now() - started);
  }
  console.log(`${name} ${JSON.stringify(args)}: ${times.sort((a, b) => a - b)[runs >> 1]?.toFixed(2)} ms`);
}

try {
  const chronicle = createChronicle(hub.services);
  for (let first = 0; first < ENTRIES; first += BATCH) {
    host.db.transaction(() => {
      for (let n = first; n < Math.min(first + BATCH, ENTRIES); n++) {
        const data = { n, note: "A letter was sent by recorded delivery." };
        chronicle.append({ user: caller.user, type: `kind${n % 20}.step${n % 3}`, entity: `case-${n >> 8}`, data });
      }
    });
  }
  host.db.scrub();
  console.log(`${ENTRIES} entries, ${Math.round(statSync(host.home.database).size / ENTRIES)} bytes each`);
  await median(1001, "chronicle_log", { event_type: "note", data: { by: "post" } });
  await median(21, "chronicle_query", { entity_id: "case-7" });
  await median(21, "chronicle_query", { event_type: "kind7.step1" });
  await median(5, "chronicle_query", { event_type: "kind7.*" });
  await median(5, "chronicle_query", { event_type: "absent.*" });
  await median(5, "chronicle_query", { since: "2999-01-01" });
  await median(5, "chronicle_query", { since: "2000-01-01" });
  await median(5, "chronicle_query", { event_type: "*.absent" });
  await median(21, "audit_query", {});
  await median(3, "audit_query", { action: "absent.*" });
  await median(1, "audit_query", { search: "absent" });

  const pauses = monitorEventLoopDelay({ resolution: 1 });
  pauses.enable();
  const [started, cpu] = [performance.now(), process.cpuUsage()];
  const { ok } = await call("chronicle_verify", {});
  const { user, system } = process.cpuUsage(cpu);
  console.log(
    `chronicle_verify: ok ${ok}, ${((performance.now() - started) / 1000).toFixed(1)} s`,
    `(${((user + system) / 1e6).toFixed(1)} s of CPU), 99% of pauses under ${(pauses.percentile(99) / 1e6).toFixed(0)} ms,`,
    `peak memory ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`,
  );
} finally {
  await close();
  rmSync(folder, { recursive: true });
}
