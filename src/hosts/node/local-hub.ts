import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Machine } from "../../core/host/machine.ts";
import { createHub, type Hub } from "../../hub.ts";
import { MINUTE } from "../../lib/clock.ts";
import type { DashboardOpener } from "./dashboard/dashboard-opener.ts";
import { type HostOptions, type NodeHost, openHost } from "./host.ts";
import { ownInstances, readNotes } from "./process/instances.ts";
import { clearLeftovers } from "./upkeep/leftovers.ts";

export interface LocalHub {
  hub: Hub;
  host: NodeHost;
  /** Stops every server, then closes the database. It may be called twice. */
  close(): Promise<void>;
}

interface HubOptions extends HostOptions {
  /** Where the dashboard is served, if not by this hub itself. */
  dashboardUrl?(): Promise<string>;
}

/** Ends the servers of any Spine that was killed, and takes the placeholders of a killed sandbox out of its project. */
export async function clearOrphans({ home, isRunning }: NodeHost): Promise<void> {
  const left = readNotes(home.run).filter(({ instance }) => !isRunning(instance));
  if (left.length > 0) await (await import("./process/process-tree.ts")).endOrphans(left);
  const launchers = join(home.folder, "sandboxes", "running");
  if (existsSync(launchers)) (await import("./projects/placeholders.ts")).cleanUp(launchers);
}

/**
 * Opens a hub on this machine's home, and cleans up after any Spine process that was killed.
 *
 * @example
 * const { hub, close } = openHub({ env: process.env });
 * const outcome = await hub.call("services_status", {}, commandLineCaller(process.env));
 * await close();
 */
export function openHub(options?: HubOptions): LocalHub {
  let dashboard: Promise<DashboardOpener> | undefined;
  const showDashboard: Machine["showDashboard"] = async (...request) => {
    dashboard ??= import("./dashboard/dashboard-opener.ts").then(
      ({ DashboardOpener }) => new DashboardOpener(hub, host, options?.dashboardUrl),
    );
    return (await dashboard).show(...request);
  };
  const host: NodeHost = openHost({ ...options, showDashboard });
  const hub: Hub = createHub(host);
  hub.jobs.push({
    name: "back-up-and-shrink",
    everyMs: 10 * MINUTE,
    run: async (_lock, signal) => (await import("./upkeep/upkeep.ts")).backUpAndShrink(host, signal),
  });
  const clearing = new Promise<void>((resolve) => host.defer(resolve)).then(async () => {
    clearLeftovers(host.home);
    // The vault's own job tries again. A copy of the database does not know which keys are in use now.
    if ((options?.database ?? host.home.database) === host.home.database)
      await hub.vault.removeUnusedKeys().catch(() => undefined);
    await clearOrphans(host);
  });
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= Promise.allSettled([dashboard?.then((opener) => opener.close()), hub.close(), clearing]).then(() => {
      host.db.close();
      ownInstances.delete(host.instance);
    });
    return closing;
  };
  return { hub, host, close };
}
