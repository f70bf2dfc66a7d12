// Admin: what a person does to the hub itself. It holds the tools behind the dashboard (servers, config, statistics),
// export and restore, and the erasure of a user.

import { messageOf } from "../../core/errors.ts";
import type { Feature, Job, Lock, Services } from "../../core/feature.ts";
import type { Host } from "../../core/host/host.ts";
import { expiredBefore } from "../../db/retention.ts";
import { inSlices } from "../../db/slices.ts";
import { type Cancel, DAY, MINUTE } from "../../lib/clock.ts";
import type { ToolRegistry } from "../../pipeline/tool-registry.ts";
import type { DiscoveryModule } from "../discovery/index.ts";
import type { GatewayModule } from "../gateway/index.ts";
import type { SessionsFeature } from "../memory/index.ts";
import type { SecurityModule } from "../security/index.ts";
import { type ArchiveFeature, createArchive } from "./archive/index.ts";
import type { ArchiveParts } from "./archive/plan.ts";
import type { AdminPorts } from "./parts.ts";
import { followServers } from "./servers/other-processes.ts";
import { countBeforeRemoval, counter } from "./statistics/counting.ts";
import { RANGES, startOf } from "./statistics/tally.ts";
import { callStatistics } from "./tools/call-statistics.ts";
import { clientConnect } from "./tools/client-connect.ts";
import { clientDisconnect } from "./tools/client-disconnect.ts";
import { clientList } from "./tools/client-list.ts";
import { configRead } from "./tools/config-read.ts";
import { configReplace } from "./tools/config-replace.ts";
import { dashboardOpen } from "./tools/dashboard-open.ts";
import { secretUses } from "./tools/secret-uses.ts";
import { serverAdd } from "./tools/server-add.ts";
import { serverGet } from "./tools/server-get.ts";
import { serverList } from "./tools/server-list.ts";
import { serverRemove } from "./tools/server-remove.ts";
import { serverRestart } from "./tools/server-restart.ts";
import { serverSwitch } from "./tools/server-switch.ts";
import { serverTest } from "./tools/server-test.ts";
import { serverToolSet } from "./tools/server-tool-set.ts";
import { serverUpdate } from "./tools/server-update.ts";
import { usageReport } from "./tools/usage-report.ts";
import { userErase } from "./tools/user-erase.ts";

export { withPostponedDeletes } from "./archive/archive-lock.ts";
export type { ArchiveFeature } from "./archive/index.ts";
export type { Restored } from "./archive/install.ts";
export { isVirtual, type Table, tablesOf } from "./archive/plan.ts";
export type { Renames } from "./archive/projects.ts";
export {
  type ArchiveRecord,
  ByteReader,
  damaged,
  decode,
  encode,
  FORMAT,
  type Manifest,
  type Summary,
  tooNew,
} from "./archive/records.ts";
export type { Staged } from "./archive/stage-archive.ts";
export type { ClientView, ServerView } from "./parts.ts";

/** Keeps the tallies near the present, so that the dashboard has little to catch up on, and drops what none shows. */
async function updateStatistics(host: Host, lock: Lock, signal: AbortSignal): Promise<void> {
  const { db } = host;
  await inSlices(host, lock, signal, counter(host, null));
  await inSlices(host, lock, signal, () => {
    const now = expiredBefore(host, 0);
    for (const range of Object.values(RANGES))
      db.run("DELETE FROM call_tallies WHERE width = ? AND start < ?", range.width, startOf(range, now));
    db.run("DELETE FROM server_output WHERE at < ?", now - DAY);
    const sql = `DELETE FROM withheld_results
      WHERE handle IN (SELECT handle FROM withheld_results ORDER BY handle LIMIT 500) AND at < ? RETURNING 1`;
    return db.all(sql, startOf(RANGES.month, now)).length > 0;
  });
}

/** Subtracts a page that was read from the count of withheld text. A failure here must not fail the read. */
function countPageRead({ db, log }: Host, id: string, chars: number): void {
  try {
    if (db.get("SELECT 1 FROM withheld_results WHERE handle = ? AND chars > 0", id))
      db.run("UPDATE withheld_results SET chars = chars - ? WHERE handle = ?", chars, id);
  } catch (error) {
    log("debug", "A page of a long result could not be counted", { error: messageOf(error) });
  }
}

const TOOLS = [
  dashboardOpen,
  callStatistics,
  usageReport,
  serverList,
  serverGet,
  serverAdd,
  serverUpdate,
  serverTest,
  serverToolSet,
  serverSwitch,
  serverRestart,
  serverRemove,
  configRead,
  configReplace,
  secretUses,
  clientList,
  clientConnect,
  clientDisconnect,
];

/** What the dashboard needs and no other feature gives: figures over time, and running servers without a terminal. */
function createAdminTools(services: Services, ports: AdminPorts): Feature {
  const parts = { ...services, ...ports };
  const tallying: Job = {
    name: "tally-calls",
    everyMs: 10 * MINUTE,
    run: async (lock, signal) => updateStatistics(services.host, lock, signal),
  };
  let stopFollowing: Cancel | undefined;
  return {
    tools: TOOLS.map((tool) => tool(parts)),
    jobs: [tallying],
    start() {
      if (services.host.machine) stopFollowing = followServers(parts);
    },
    close: () => stopFollowing?.(),
  };
}

export interface AdminModule {
  features: Feature[];
  adminTools: Feature;
  archive: ArchiveFeature;
}

interface AdminModulePorts extends Pick<ArchiveParts, "blobs" | "migrations" | "storage"> {
  toolRegistry: ToolRegistry;
  security: SecurityModule;
  gateway: GatewayModule;
  discovery: DiscoveryModule;
  sessions: SessionsFeature;
}

export function createAdmin(services: Services, ports: AdminModulePorts): AdminModule {
  const { toolRegistry, blobs, migrations, storage } = ports;
  const { chronicle, vault, approvals } = ports.security;
  const { health, upstream } = ports.gateway;
  ports.discovery.longResults.pageRead.listen((id, chars) => countPageRead(services.host, id, chars));
  ports.sessions.removingCalls.listen((session) => countBeforeRemoval(services.host, session));
  const adminTools = createAdminTools(services, {
    approvals,
    toolRegistry,
    chronicle,
    health,
    servers: upstream.control,
    vault,
  });
  const archiveParts = { ...services, chronicle, vault, blobs, migrations, storage };
  const archive = createArchive(archiveParts);
  const erasure = { tools: [userErase(archiveParts, ports.security.users)] };
  return { features: [adminTools, archive, erasure], adminTools, archive };
}
