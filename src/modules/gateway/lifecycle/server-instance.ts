import { type Caller, OWNER } from "../../../core/caller.ts";
import { toSpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { SANDBOX_METHODS } from "../../../core/host/sandbox.ts";
import type { ClientCapabilities, Peer } from "../../../core/mcp.ts";
import type { Redactor } from "../../../core/redaction/redactor.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import { HOUR, unlessAborted, within } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/ids.ts";
import { canonicalJson, type JsonObject } from "../../../lib/json/json.ts";
import type { ApprovalsFeature } from "../../security/index.ts";
import { type Connection, connectToServer, type GatewayPorts } from "../connection/connect.ts";
import { exchange, type RelayedRequest } from "../connection/exchange.ts";
import { ownHandshake, type Profile, speaksFirst } from "../connection/handshake.ts";
import { cancellation, type ServerRpcClient } from "../connection/server-rpc-client.ts";
import { SandboxMonitor } from "../sandbox/monitor.ts";
import type { SecretConsent } from "../wrapped/secret-consent.ts";
import type { WrappedServers } from "../wrapped/wrapped-servers.ts";
import { fetchList, ListFetchQueue, type ListingStore, type ListKind } from "./listing-store.ts";
import { type ConnectedClients, type PendingRequest, ServerClients } from "./server-clients.ts";
import { LegacySessionSync, ServerRequestRelay } from "./server-request-relay.ts";
import { ServerStatistics } from "./server-statistics.ts";
import { ServerSubscriptions } from "./server-subscriptions.ts";
import { LivenessProbe, ServerSupervisor } from "./server-supervisor.ts";
import { ownNameOf, type ServerSpec } from "./specs.ts";

// A remote server can be upgraded under a connection, and say nothing of it.
const RELIST_AFTER = HOUR;

const CHANGED_LISTS: Record<string, ListKind[]> = {
  "notifications/tools/list_changed": ["tools"],
  "notifications/prompts/list_changed": ["prompts"],
  "notifications/resources/list_changed": ["resources", "resourceTemplates"],
};

const FOR_CLIENTS = ["notifications/message", "notifications/elicitation/complete"];
/** A `--server` client gets all notifications but these, which the gateway handles. */
const HANDLED_HERE = /^notifications\/((tools|prompts|resources)\/(list_changed|updated)|subscriptions\/acknowledged)$/;

export interface InstanceDependencies {
  services: Services;
  ports: GatewayPorts;
  listings: ListingStore;
  connectedClients: ConnectedClients;
  wrappedServers: WrappedServers;
  secretConsent: SecretConsent;
  consent: Pick<ApprovalsFeature, "require">;
  /** The server says that one of its resources has changed. */
  contentChanged(spec: ServerSpec): void;
}

function withProseRedacted<Item extends { description?: unknown; instructions?: unknown }>(
  redactor: Redactor,
  item: Item,
): Item {
  const fields = (["description", "instructions"] as const).filter((field) => item[field] !== undefined);
  return { ...item, ...Object.fromEntries(fields.map((field) => [field, redactor.known(item[field])])) };
}

/** One running copy of a server, and the clients that use it. */
export class ServerInstance {
  readonly statistics: ServerStatistics;
  readonly supervisor: ServerSupervisor;
  readonly liveness: LivenessProbe;
  readonly clients: ServerClients;
  readonly subscriptions: ServerSubscriptions;
  /** Set while its process is the child of a client's window. */
  inWindow = false;
  /** Called when its last request in flight has ended. */
  onIdle: (() => void) | undefined;
  readonly #dependencies: InstanceDependencies;
  readonly #requestRelay: ServerRequestRelay;
  readonly #legacySync: LegacySessionSync;
  readonly #sandbox: SandboxMonitor | undefined;
  readonly #capabilities: ClientCapabilities;
  readonly #fetches = new ListFetchQueue();
  /** All open RPC clients, including those that are still starting or closing. */
  readonly #rpcClients = new Set<() => ServerRpcClient>();
  #handshakeDone: ((profile: Profile) => void) | undefined;

  constructor(
    dependencies: InstanceDependencies,
    readonly spec: ServerSpec,
    readonly listingId: string,
    readonly opener: Caller,
    readonly openerPeer: Peer | undefined,
    predecessor?: ServerInstance,
  ) {
    const { listings, connectedClients } = dependencies;
    // All that this copy says is redacted as coming from its server.
    const redactor = dependencies.services.redactor.of(this.user, ownNameOf(spec));
    const services = { ...dependencies.services, redactor };
    this.#dependencies = { ...dependencies, services };
    this.statistics = new ServerStatistics(services, spec.name);
    this.clients = new ServerClients(connectedClients);
    if (predecessor)
      this.clients.inherit(
        predecessor.clients,
        predecessor.supervisor.current?.rpcClient.channel.holdsState() === true,
      );
    this.subscriptions = predecessor?.subscriptions ?? new ServerSubscriptions(services.host.clock);
    this.#requestRelay = new ServerRequestRelay(services, spec, this.clients);
    const { pendingRequests } = this.clients;
    const sandboxPorts = { services, consent: dependencies.consent, pendingRequests, output: this.#output };
    this.#sandbox = spec.sandbox && new SandboxMonitor(sandboxPorts, spec, spec.sandbox.slot, opener);
    // Later clients of a shared server may be able to answer what the first could not.
    const forLater = (spec.entry.shared || opener.platform === "web") &&
      spec.target.command && { elicitation: { form: {}, url: {} }, sampling: {} };
    this.#capabilities = { ...this.#requestRelay.capabilitiesOf(opener, openerPeer), ...forLater };
    this.#legacySync = new LegacySessionSync(
      services.host.clock,
      this.#requestRelay,
      this.#capabilities.roots !== undefined,
    );
    this.supervisor = new ServerSupervisor(services, this.statistics, {
      connect: (signal) => this.#connect(signal),
      wanted: () => this.clients.members.size > 0,
      isProgram: spec.target.command !== undefined,
      startFailed: (error) => listings.saveFailure(listingId, redactor.forStorage(error.message)),
      ended: ({ rpcClient }) => {
        for (const member of this.clients.members.values())
          member.lostState ||= member.used && rpcClient.channel.holdsState();
      },
    });
    this.liveness = new LivenessProbe(this.supervisor, this.statistics);
  }

  /** The user who owns this copy, or nobody if the server is shared. */
  get user(): string | undefined {
    return this.spec.entry.shared ? undefined : this.opener.user;
  }

  /** Whether a client relies on it: for a request in flight, a subscription, or what earlier calls left in it. */
  get inUse(): boolean {
    const { pendingRequests, members } = this.clients;
    return pendingRequests.size > 0 || this.subscriptions.size > 0 || [...members.values()].some(({ used }) => used);
  }

  /** Runs `use` with the connection, starting the server if need be. Server requests meanwhile go to this caller. */
  async withConnection<T>(
    context: RequestContext,
    subject: string,
    use: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    const { services, secretConsent } = this.#dependencies;
    if (this.spec.wrapped && !this.supervisor.current) await secretConsent.require(this.spec, context);
    this.clients.join(context.caller, services.host.clock.now());
    const pending: PendingRequest = { context, subject, asked: false };
    if (!this.statistics.breaker.allowsDespitePause(subject)) this.statistics.admit();
    this.clients.pendingRequests.add(pending);
    try {
      return await use((!this.liveness.needsProbe && this.supervisor.current) || (await this.#reach(context.signal)));
    } finally {
      this.clients.pendingRequests.delete(pending);
      if (this.clients.pendingRequests.size === 0) this.onIdle?.();
    }
  }

  /**
   * Starts the server for a client that is connecting, and resolves as soon as it has said what it is. The rest of its
   * start may need that client's answers.
   */
  async start(caller: Caller): Promise<Profile> {
    const member = this.clients.join(caller, this.#dependencies.services.host.clock.now());
    const handshakeDone = new Promise<Profile>((resolve) => {
      this.#handshakeDone = resolve;
    });
    const profile = await Promise.race([
      handshakeDone,
      this.supervisor.ready().then((connection) => connection.profile),
    ]);
    member.used ||= speaksFirst(profile);
    const { redactor } = this.#dependencies.services;
    return withProseRedacted(redactor, redactor.of(this.user).known(profile));
  }

  /** Sends a client's request, and adds to `notices` if the server has lost that client's state. */
  async send(
    connection: Connection,
    relayed: RelayedRequest,
    context: RequestContext,
    notices?: string[],
  ): Promise<JsonObject> {
    const { clock, machine } = this.#dependencies.services.host;
    const { rpcClient } = connection;
    if (!rpcClient.envelope && context.peer) await this.#legacySync.before(connection, context);
    const member = this.clients.join(context.caller, clock.now());
    if (!member.used && rpcClient.channel.holdsState()) {
      const usedEarlier = machine?.window(context.caller)?.noteUse(this.spec.name);
      member.lostState ||= usedEarlier === true;
    }
    const lostState = member.lostState;
    member.used = true;
    const { ticket } = this.statistics.breaker;
    const answered = (): void => {
      this.supervisor.markHealthy();
      if (!lostState || !notices || !member.lostState) return;
      member.lostState = false;
      notices.push(
        `Note: server "${this.spec.name}" was restarted, so its state was lost (open pages, logins, unsaved work).`,
      );
    };
    this.statistics.requests++;
    this.liveness.inFlight++;
    try {
      const result = await exchange(clock, rpcClient, this.#requestRelay, relayed, context);
      answered();
      return result;
    } catch (thrown) {
      const error = toSpineError(thrown);
      if (!error.fault) answered();
      if (!error.fault || context.signal.aborted) throw error;
      const explained = this.statistics.explain(error, rpcClient.lostWith !== undefined);
      this.statistics.faults++;
      this.statistics.failed(explained, ticket);
      if (error.type === "timeout") this.liveness.timedOut();
      else if (Number(error.details?.status) >= 500) this.statistics.breaker.distrustPings();
      else if (rpcClient.lostWith && error.fault.ran === "maybe")
        this.statistics.breaker.crashedUnder(relayed.subject, ticket);
      throw explained;
    } finally {
      this.liveness.inFlight--;
      member.lastSeen = clock.now();
    }
  }

  /** Pings the server if it is running, and replaces it if it has frozen. */
  async probe(): Promise<void> {
    await this.liveness.probe();
    this.subscriptions.keepOpen();
    const { services, listings } = this.#dependencies;
    const age = services.host.clock.now() - (listings.get(this.listingId)?.fetchedAt ?? 0);
    if (age > RELIST_AFTER) this.refresh("tools").catch(() => undefined);
  }

  /** Fetches the tools again, and waits for that no longer than `ms`. */
  relistWithin(ms: number): Promise<void> {
    return within(this.#dependencies.services.host.clock, ms, this.refresh("tools"));
  }

  /** Fetches a list again. */
  refresh(kind: ListKind, connection = this.supervisor.current): Promise<void> {
    const { services, listings, ports } = this.#dependencies;
    if (!connection) return Promise.resolve();
    return this.#fetches.request(kind, async () => {
      // The listing hides keys anywhere. A word-like one is hidden only in prose, since names and schemas must work.
      const items = (await fetchList(connection, kind)).map((item) => withProseRedacted(services.redactor, item));
      listings.save(this.listingId, withProseRedacted(services.redactor, connection.profile), kind, items);
      if (kind !== "tools") return;
      const variant = this.spec.variant ?? sha256(canonicalJson(this.#capabilities)).slice(0, 32);
      ports.toolsSeen(this.spec, this.user, listings.list(this.listingId, kind), variant);
    });
  }

  /** Settles when the fetches that are under way have. */
  listed(): Promise<void> {
    return this.#fetches.settled();
  }

  /** Stops the server, and resolves when none of its processes is left. */
  async stop(): Promise<void> {
    // A program that is being launched can be ended only once it is running.
    const launches = this.spec.target.command ? [...this.#rpcClients].map((rpcClient) => rpcClient().opening) : [];
    await this.supervisor.stop();
    await Promise.allSettled([...launches, ...[...this.#rpcClients].map((rpcClient) => rpcClient().close())]);
  }

  rootsChanged(): void {
    this.#legacySync.rootsChanged(this.supervisor.current?.rpcClient);
  }

  async #reach(signal: AbortSignal): Promise<Connection> {
    try {
      if (this.liveness.needsProbe) await this.liveness.confirm(signal);
      return await unlessAborted(this.supervisor.readyWithin(this.spec.entry.timeoutMs), signal);
    } catch (error) {
      throw signal.aborted ? cancellation(signal, "no") : error;
    }
  }

  async #connect(signal: AbortSignal): Promise<Connection> {
    const { services, ports, listings, wrappedServers, secretConsent } = this.#dependencies;
    const { single } = this.spec;
    secretConsent.check(this.spec);
    wrappedServers.register(this.spec);
    this.#legacySync.reset();
    const window = services.host.machine?.window(this.opener);
    this.inWindow = Boolean(window && this.spec.target.command && !this.spec.entry.shared);
    let connection: Connection | undefined;
    connection = await connectToServer(services, ports, {
      spec: this.spec,
      user: this.user ?? OWNER,
      window,
      client: single?.handshake ?? ownHandshake(this.#capabilities),
      known: listings.get(this.listingId)?.profile,
      signal,
      events: (rpcClient) => {
        this.statistics.output.length = 0;
        this.#sandbox?.starting();
        this.#rpcClients.add(rpcClient);
        return {
          serverRequest: (method, params, withdrawn) =>
            this.#sandbox && method === SANDBOX_METHODS.connect
              ? this.#sandbox.connect(params)
              : this.#requestRelay.answer({ method, params }, withdrawn),
          notification: (method, params) => this.#onNotification(connection, method, params),
          output: this.#output,
          lost: (error) => this.supervisor.drop(rpcClient(), error),
          closed: () => void this.#rpcClients.delete(rpcClient),
        };
      },
    });
    this.#handshakeDone?.(connection.profile);
    // A resumed server may still hold the state that its client built up under an earlier hub.
    if (connection.rpcClient.channel.resumed && window?.noteUse(this.spec.name))
      this.clients.join(this.opener, services.host.clock.now()).used = true;
    this.liveness.connected(connection.rpcClient);
    // Calls wait for the tools, so that none runs on a definition that has since changed.
    await Promise.all([this.subscriptions.restore(connection), this.refresh("tools", connection)]);
    for (const kind of ["prompts", "resources", "resourceTemplates"] as const)
      this.refresh(kind, connection).catch(() => undefined);
    await this.#legacySync.rootsApplied();
    return connection;
  }

  readonly #output = (line: string): void => {
    const clean = this.statistics.recordOutput(line);
    this.spec.single?.output(clean);
  };

  #onNotification(connection: Connection | undefined, method: string, params: JsonObject): void {
    if (method === SANDBOX_METHODS.refused) {
      this.#sandbox?.refused(params);
      return;
    }
    const { services, contentChanged } = this.#dependencies;
    if (method === "notifications/resources/updated") contentChanged(this.spec);
    this.subscriptions.onNotification(method, params);
    // A notification from a lost connection must not replace the current connection's fetch.
    for (const kind of connection?.rpcClient.lostWith ? [] : (CHANGED_LISTS[method] ?? []))
      this.refresh(kind, connection).catch(() => undefined);
    if (!(this.spec.single ? !HANDLED_HERE.test(method) : FOR_CLIENTS.includes(method))) return;
    const byConnection = new Map(this.clients.listeners().map(({ caller, peer }) => [caller.connection, peer]));
    for (const peer of byConnection.values()) peer?.notify(method, services.redactor.known(params));
  }
}
