import { type Caller, OWNER } from "../../core/caller.ts";
import type { SpineEvent } from "../../core/events.ts";
import type { Feature, Services } from "../../core/feature.ts";
import { processOf } from "../../core/host/host.ts";
import { defersTools } from "../../core/known-clients.ts";
import type { Peer } from "../../core/mcp.ts";
import { type Cancel, every, SECOND } from "../../lib/clock.ts";
import type { Stage } from "../../pipeline/stage.ts";
import type { ApprovalsFeature, Chronicle, SecretBindings } from "../security/index.ts";
import type { GatewayPorts } from "./connection/connect.ts";
import { ListingLoader } from "./lifecycle/listing-loader.ts";
import { LISTS, ListingStore, type ListKind } from "./lifecycle/listing-store.ts";
import { ServerControl } from "./lifecycle/server-control.ts";
import type { ServerInstance } from "./lifecycle/server-instance.ts";
import { listingIdOf, ServerPool } from "./lifecycle/server-pool.ts";
import type { ServerSpec } from "./lifecycle/specs.ts";
import { VisibleServers } from "./lifecycle/visible-servers.ts";
import { ResourceUriRouter } from "./relay/resource-uri-router.ts";
import { ServerReader } from "./relay/server-reader.ts";
import { SingleServerRequestHandler } from "./relay/single-server.ts";
import { UpstreamPrompts } from "./relay/upstream-prompts.ts";
import { type ReadThrough, UpstreamResources } from "./relay/upstream-resources.ts";
import { UpstreamToolSource } from "./relay/upstream-tool-source.ts";
import { Sandboxes } from "./sandbox/sandboxes.ts";
import { sandboxList } from "./tools/sandbox-list.ts";
import { sandboxSet } from "./tools/sandbox-set.ts";
import { SecretConsent } from "./wrapped/secret-consent.ts";
import { WrappedServers } from "./wrapped/wrapped-servers.ts";

const SWEEP_EVERY = 10 * SECOND;

interface UpstreamOptions extends GatewayPorts {
  isBuiltInPrompt(name: string): boolean;
  sameWindow(one: Caller, other: Caller): boolean;
  bindings: SecretBindings;
  consent: Pick<ApprovalsFeature, "require" | "onApproved" | "onAlways" | "withdraw">;
  chronicle: Chronicle;
  readThrough: ReadThrough;
  /** A server has said that something in it changed. */
  contentChanged(server: string): void;
}

interface UpstreamFeature extends Feature {
  source: UpstreamToolSource;
  upstreamResources: UpstreamResources;
  upstreamPrompts: UpstreamPrompts;
  /** Prefixes a resource URI in a result when another server could claim it. */
  addresses: Stage;
  single: SingleServerRequestHandler;
  control: ServerControl;
  /** Registers a client for list changes, log messages and server requests that come between its calls. */
  connected(caller: Caller, peer: Peer): void;
  rootsChanged(caller: Caller): void;
  /** Replaces the servers that were given a secret which has since changed. */
  secretChanged(reference: string, user?: string): void;
}

export function createUpstream(services: Services, options: UpstreamOptions): UpstreamFeature {
  const { host, redactor } = services;
  const { clock } = host;
  const connectedClients = new Map<string, { caller: Caller; peer: Peer }>();
  const announce = (peer: Peer, kind: ListKind): void =>
    peer.notify(`notifications/${LISTS[kind].capability}/list_changed`);

  const listings = new ListingStore(services, (id, kind, first) => {
    // Most clients are listed no upstream tools, so merely getting to know a server changes nothing for them.
    const unlisted = kind === "tools" && first && !host.config.current().config.list;
    for (const { caller, peer } of connectedClients.values()) {
      if (unlisted && !caller.server && !defersTools(caller, processOf(host, caller).env)) continue;
      if (visibleServers.specs(caller).some((spec) => listingIdOf(spec, caller) === id)) announce(peer, kind);
    }
  });
  const wrappedServers = new WrappedServers(host);
  const secretConsent = new SecretConsent(redactor, options.bindings, options.consent);
  const contentChanged = (spec: ServerSpec): void => options.contentChanged(spec.wrapped?.name ?? spec.name);
  const { consent } = options;
  const pool = new ServerPool(
    { services, ports: options, listings, connectedClients, wrappedServers, secretConsent, consent, contentChanged },
    (caller) => visibleServers.allSpecs(caller),
    options.sameWindow,
  );
  const visibleServers: VisibleServers = new VisibleServers(
    host,
    listings,
    pool,
    wrappedServers,
    secretConsent,
    options.isBuiltIn,
  );
  const sandboxes = new Sandboxes(services, options.chronicle, consent, visibleServers, wrappedServers);
  consent.onAlways((subject) => sandboxes.keepApproved(subject));
  const loader = new ListingLoader(clock, listings, pool);
  const reader = new ServerReader(clock, redactor, options.secrets, visibleServers, pool, loader);
  const uriRouter = new ResourceUriRouter(reader, listings);
  const source = new UpstreamToolSource(clock, visibleServers, listings, pool, loader);
  const running: Cancel[] = [];
  let followsGroups = false;

  function rediscover(): void {
    for (const { caller, peer } of connectedClients.values()) {
      source.discover({ caller, peer, signal: new AbortController().signal }).catch(() => undefined);
    }
  }

  function announceLists(user?: string): void {
    for (const { caller, peer } of connectedClients.values()) {
      if ((user ?? caller.user) !== caller.user) continue;
      for (const kind of ["tools", "prompts", "resources"] as const) announce(peer, kind);
    }
    rediscover();
  }

  function reconfigure(): void {
    pool.reconfigure();
    announceLists();
  }

  /** Begins with the first member's connection, so that a hub which has only its owner never polls for this. */
  function followGroups(): void {
    if (followsGroups) return;
    followsGroups = true;
    const regrouped = ({ type, user }: SpineEvent): void => {
      if (type !== "group.changed" || user === OWNER) return;
      pool.dropUngranted();
      announceLists(user);
    };
    running.push(services.events.subscribe(regrouped, SECOND));
  }

  function secretChanged(reference: string, user?: string): void {
    const quoted = JSON.stringify(reference).slice(1, -1);
    const holdsIt = (one: ServerInstance): boolean =>
      (user ?? one.user) === one.user && JSON.stringify(one.spec.target).includes(quoted);
    // Another key may be another account, with other data.
    for (const { spec } of pool.all().filter(holdsIt)) contentChanged(spec);
    pool.retire(holdsIt);
    rediscover();
  }

  return {
    source,
    upstreamResources: new UpstreamResources(reader, uriRouter, options.readThrough),
    addresses: uriRouter.stage,
    upstreamPrompts: new UpstreamPrompts(reader, uriRouter, options.isBuiltInPrompt),
    single: new SingleServerRequestHandler(services.host, reader, listings, wrappedServers, secretConsent),
    control: new ServerControl(clock, visibleServers, pool, wrappedServers),
    tools: [sandboxList(sandboxes), sandboxSet(sandboxes)],
    jobs: [listings.expiry, wrappedServers.expiry, sandboxes.refusals.expiry],
    connected(caller, peer) {
      connectedClients.set(caller.connection, { caller, peer });
      if (caller.granted) followGroups();
    },
    rootsChanged({ connection }) {
      for (const instance of pool.all()) if (instance.clients.members.has(connection)) instance.rootsChanged();
    },
    secretChanged,
    disconnected(caller) {
      connectedClients.delete(caller.connection);
      pool.disconnected(caller);
    },
    start: () =>
      void running.push(
        host.config.onChange(reconfigure),
        every(clock, SWEEP_EVERY, () => {
          pool.dropUngranted();
          pool.sweep();
        }),
      ),
    close() {
      for (const cancel of running) cancel();
      loader.close();
      return pool.close();
    },
  };
}
