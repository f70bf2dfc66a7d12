// The gateway: the servers behind Spine. It connects to them (connection/, openapi/), starts and stops them
// (lifecycle/, wrapped/, sandbox/), passes on their tools, resources and prompts (relay/), caches results and
// watches health.

import type { Caller } from "../../core/caller.ts";
import type { Feature, Services } from "../../core/feature.ts";
import type { ToolRegistry } from "../../pipeline/tool-registry.ts";
import type { SecurityModule } from "../security/index.ts";
import { createCache } from "./cache/index.ts";
import { createHealth, type HealthFeature } from "./health/index.ts";
import { createUpstream } from "./upstream.ts";
import { WrappedServers } from "./wrapped/wrapped-servers.ts";

export { endpointOf } from "./connection/connect.ts";
export type { Profile } from "./connection/handshake.ts";
export type { Ecosystem, HealthFeature } from "./health/index.ts";
export type { HealthReport, ServiceView } from "./health/schemas.ts";
export type { Healing } from "./health/service-repairer.ts";
export { LISTS, type ListKind } from "./lifecycle/listing-store.ts";
export type { ServerControl } from "./lifecycle/server-control.ts";
export { type ServerSpec, specsFor } from "./lifecycle/specs.ts";
export type { SingleServerRequestHandler } from "./relay/single-server.ts";
export type { UpstreamPrompts } from "./relay/upstream-prompts.ts";
export type { UpstreamResources } from "./relay/upstream-resources.ts";
export type { SandboxView } from "./sandbox/sandboxes.ts";

type SameWindow = (one: Caller, other: Caller) => boolean;

export interface GatewayModule {
  features: Feature[];
  upstream: ReturnType<typeof createUpstream>;
  cache: ReturnType<typeof createCache>;
  health: HealthFeature;
  /** Sessions know which connections belong to one window, and are made after the gateway. */
  setSameWindow(check: SameWindow): void;
}

interface GatewayModulePorts {
  toolRegistry: ToolRegistry;
  security: SecurityModule;
  isBuiltInPrompt(name: string): boolean;
}

/**
 * Makes the gateway, and adds its servers' tools to the tool registry. A server starts only when it is first needed.
 *
 * @example
 * const gateway = createGateway(services, { toolRegistry, security, isBuiltInPrompt });
 * const { state } = await gateway.upstream.control.check("github", context);
 */
export function createGateway(services: Services, ports: GatewayModulePorts): GatewayModule {
  const { toolRegistry, security, isBuiltInPrompt } = ports;
  const { vault, logins, pins, approvals } = security;
  const cache = createCache(services, () => vault.store.version());
  let sameWindow: SameWindow = () => false;
  const upstream = createUpstream(services, {
    secrets: vault,
    fetchFor: logins.fetchFor,
    toolsSeen: pins.seen,
    sameWindow: (one, other) => sameWindow(one, other),
    bindings: vault.bindings,
    consent: approvals,
    chronicle: security.chronicle,
    isBuiltIn: (name) => toolRegistry.builtIn(name) !== undefined,
    isBuiltInPrompt,
    readThrough: cache.readResource,
    contentChanged: cache.invalidate,
  });
  toolRegistry.setServers(upstream.source);
  security.setWrappedServers(() => new WrappedServers(services.host).names());
  security.secretChanged.listen(upstream.secretChanged);
  const health = createHealth(services, { toolRegistry, servers: upstream.control, secrets: vault });
  const setSameWindow = (check: SameWindow): void => {
    sameWindow = check;
  };
  return { features: [health, cache, upstream], upstream, cache, health, setSameWindow };
}
