import type { Caller } from "../../core/caller.ts";
import type { SecretSource } from "../../core/config/expand.ts";
import type { SpineEvent } from "../../core/events.ts";
import type { Feature, Services } from "../../core/feature.ts";
import type { Catalogue } from "../../pipeline/catalogue.ts";
import type { Supervision } from "../gateway/supervision.ts";
import { Healer, healingShape } from "./healer.ts";
import { Ledger } from "./ledger.ts";
import { Monitor } from "./monitor.ts";
import { ServerLog } from "./server-log.ts";
import { countsOf, type Survey } from "./shapes.ts";
import { Snapshots } from "./snapshots.ts";
import { Surveyor } from "./surveyor.ts";
import { analyzeAnomalies } from "./tools/analyze-anomalies.ts";
import { captureSnapshot } from "./tools/capture-snapshot.ts";
import { awarenessOf, getAwareness } from "./tools/get-awareness.ts";
import { registryDiscover } from "./tools/registry-discover.ts";
import { servicesStatus, statusReport } from "./tools/services-status.ts";
import { Watcher } from "./watcher.ts";

interface HealthPorts {
  catalogue: Catalogue;
  servers: Supervision;
  secrets: SecretSource;
}

export interface Ecosystem {
  total: number;
  healthy: number;
  degraded: number;
  down: number;
}

export interface HealthFeature extends Feature {
  /** From what is known already: nothing is probed. */
  ecosystem(caller: Caller): Ecosystem;
  /** Each of the caller's servers and the watched services, as `services_status` shows them. */
  survey(caller: Caller): Promise<Survey>;
  healer: Healer;
  /** What `healer` says of each service. */
  healingShape: typeof healingShape;
}

export function createHealth(services: Services, { catalogue, servers, secrets }: HealthPorts): HealthFeature {
  const { host } = services;
  const ledger = new Ledger(services);
  const snapshots = new Snapshots(host);
  const log = new ServerLog(host, servers, ledger);
  const watcher = new Watcher(host, secrets, ledger);
  const monitor = new Monitor(host, servers, ledger, log, watcher);
  const surveyor = new Surveyor(host.clock, catalogue, servers, ledger, log, watcher);
  const present = (caller: Caller): Promise<Survey> => monitor.catchUp(caller).then(() => surveyor.survey(caller));
  const changedBy = ({ type }: SpineEvent): boolean => type.startsWith("service.");

  return {
    tools: [
      servicesStatus(host.config, present),
      registryDiscover(host.config, catalogue, servers, present),
      getAwareness(present),
      captureSnapshot(monitor, surveyor, snapshots),
      analyzeAnomalies(snapshots, present),
    ],
    resources: [
      {
        uri: "spine://services",
        name: "Services",
        description: "The state of each server and watched service.",
        tool: "services_status",
        read: async ({ caller }) => statusReport(host.config, await present(caller)),
        changedBy,
      },
      {
        uri: "spine://awareness",
        name: "Awareness",
        description: "Health in sum: counts, anomalies and predictions.",
        tool: "consciousness_get_awareness",
        read: async ({ caller }) => awarenessOf(await present(caller)),
        changedBy,
      },
    ],
    jobs: [ledger.expiry, snapshots.expiry],
    healer: new Healer(catalogue, servers, watcher, monitor, surveyor),
    healingShape,
    survey: present,
    ecosystem(caller) {
      const { idle: _idle, ...counts } = countsOf(surveyor.survey(caller));
      return counts;
    },
    start: () => monitor.start(),
    close: () => monitor.close(),
  };
}
