import type { Caller } from "../../../core/caller.ts";
import type { SecretSource } from "../../../core/config/expand.ts";
import type { SpineEvent } from "../../../core/events.ts";
import type { Feature, Services } from "../../../core/feature.ts";
import type { ToolRegistry } from "../../../pipeline/tool-registry.ts";
import type { ServerControl } from "../lifecycle/server-control.ts";
import { analyzeAnomalies } from "../tools/consciousness-analyze-anomalies.ts";
import { captureSnapshot } from "../tools/consciousness-capture-snapshot.ts";
import { awarenessOf, getAwareness } from "../tools/consciousness-get-awareness.ts";
import { registryDiscover } from "../tools/registry-discover.ts";
import { servicesStatus, statusReport } from "../tools/services-status.ts";
import { HealthHistory, SnapshotStore } from "./health-history.ts";
import { HealthReporter } from "./health-reporter.ts";
import { ProbeScheduler } from "./probe-scheduler.ts";
import { countsOf, type HealthReport } from "./schemas.ts";
import { ServerHealthRecorder } from "./server-health-recorder.ts";
import { ServiceProber } from "./service-prober.ts";
import { healingShape, ServiceRepairer } from "./service-repairer.ts";

interface HealthPorts {
  toolRegistry: ToolRegistry;
  servers: ServerControl;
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
  healthReport(caller: Caller): Promise<HealthReport>;
  repairer: ServiceRepairer;
  /** The schema of what `repairer` reports for each service. */
  healingShape: typeof healingShape;
}

export function createHealth(services: Services, { toolRegistry, servers, secrets }: HealthPorts): HealthFeature {
  const { host } = services;
  const healthHistory = new HealthHistory(services);
  const snapshots = new SnapshotStore(host);
  const recorder = new ServerHealthRecorder(host, servers, healthHistory);
  const prober = new ServiceProber(host, secrets, healthHistory);
  const scheduler = new ProbeScheduler(host, servers, healthHistory, recorder, prober);
  const reporter = new HealthReporter(host.clock, toolRegistry, servers, healthHistory, recorder, prober);
  const present = (caller: Caller): Promise<HealthReport> =>
    scheduler.catchUp(caller).then(() => reporter.healthReport(caller));
  const changedBy = ({ type }: SpineEvent): boolean => type.startsWith("service.");

  return {
    tools: [
      servicesStatus(host.config, present),
      registryDiscover(host.config, toolRegistry, servers, present),
      getAwareness(present),
      captureSnapshot(scheduler, reporter, snapshots),
      analyzeAnomalies(snapshots, present),
    ],
    resources: [
      {
        uri: "spine://services",
        name: "Services",
        description: "The state of each server and watched service.",
        tool: "services_status",
        read: async ({ caller }) => statusReport(host.config, caller, await present(caller)),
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
    jobs: [healthHistory.expiry, snapshots.expiry],
    repairer: new ServiceRepairer(toolRegistry, servers, prober, scheduler, reporter),
    healingShape,
    healthReport: present,
    ecosystem(caller) {
      const { idle: _idle, ...counts } = countsOf(reporter.healthReport(caller));
      return counts;
    },
    start: () => scheduler.start(),
    close: () => scheduler.close(),
  };
}
