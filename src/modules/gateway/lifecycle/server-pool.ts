import { tenantOf } from "../../../core/access.ts";
import type { Caller } from "../../../core/caller.ts";
import type { LoadedConfig } from "../../../core/config/load.ts";
import { SpineError } from "../../../core/errors.ts";
import { hasServer } from "../../../core/group-access.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import { MINUTE } from "../../../lib/clock.ts";
import { type InstanceDependencies, ServerInstance } from "./server-instance.ts";
import { folderOf, isWrappedElsewhere, type ServerSpec } from "./specs.ts";

/** How long a server stays up for a caller that has no connection to close, such as a run whose client has gone. */
const STATELESS_IDLE_MS = 30 * MINUTE;
/** How long one that was started only for its listing waits for a first call. */
const UNUSED_MS = MINUTE;

/** The limit for one program and user. A script that never ends its sessions must not fill the machine. */
const MOST_NETWORK_COPIES = 16;

export function listingIdOf(spec: ServerSpec, caller: Caller): string {
  return `${spec.key}:${tenantOf(spec.entry, caller)}${spec.variant ? `:${spec.variant}` : ""}`;
}

/**
 * Each client has a copy of its own, as it would directly, unless the server is shared. So no client steers another's
 * browser, and there is no doubt about whom a server's questions are for.
 */
function instanceKey(spec: ServerSpec, caller: Caller): string {
  const folder = (spec.target.command && folderOf(spec)) || "";
  const sandbox = spec.sandbox ? JSON.stringify(spec.sandbox) : "";
  return `${listingIdOf(spec, caller)} ${spec.entry.shared ? "" : (caller.watches ?? caller.connection)} ${folder}${sandbox}`;
}

/** The running servers. Each lives for as long as a client needs it. */
export class ServerPool {
  readonly #dependencies: InstanceDependencies;
  readonly #instances = new Map<string, ServerInstance>();
  /** Instances that are out of the pool, but still have calls in flight. */
  readonly #draining = new Set<ServerInstance>();
  readonly #stopping = new Set<Promise<void>>();
  #config: LoadedConfig | undefined;
  #closed = false;

  constructor(
    dependencies: InstanceDependencies,
    private readonly specsOf: (caller: Caller) => ServerSpec[],
    private readonly sameWindow: (one: Caller, other: Caller) => boolean,
  ) {
    this.#dependencies = dependencies;
  }

  all(): ServerInstance[] {
    return [...this.#instances.values()];
  }

  existing(spec: ServerSpec, caller: Caller): ServerInstance | undefined {
    return this.#instances.get(instanceKey(...(this.#inOwnEntry(spec, caller) ?? [spec, caller])));
  }

  /** Finds a copy that is starting for another client, and will give the same listing as this caller's. */
  startingElsewhere(spec: ServerSpec, caller: Caller): ServerInstance | undefined {
    const [id, own] = [listingIdOf(spec, caller), this.existing(spec, caller)];
    return this.all().find((one) => one !== own && one.listingId === id && one.supervisor.startingSince !== undefined);
  }

  /** Returns the caller's instance, making it if need be. A new one is not started yet. */
  acquire(spec: ServerSpec, context: RequestContext): ServerInstance {
    // The calls that closing ends would otherwise be retried, and start servers that nothing stops.
    if (this.#closed)
      throw new SpineError("unavailable", "Spine is stopping.", { fault: { ran: "no", lasting: true } });
    const [ownSpec, entry] = this.#inOwnEntry(spec, context.caller) ?? [];
    if (ownSpec && entry) {
      const { peer } = this.#dependencies.connectedClients.get(entry.connection) ?? {};
      return this.acquire(ownSpec, { ...context, caller: entry, peer });
    }
    const unusable = spec.problem ?? spec.refusal;
    if (unusable) throw unusable;
    const { caller } = context;
    const key = instanceKey(spec, caller);
    // A call may see a config edit before the poll does, and must get the instance that replaces the old one.
    if (!this.#instances.has(key)) this.reconfigure();
    let instance = this.#instances.get(key);
    if (!instance) {
      // A call that is being retried still holds the entry that it began with.
      if (!this.#isConfigured(spec, caller)) {
        throw new SpineError("conflict", `The entry of server "${spec.name}" has changed.`, { hint: "Call again." });
      }
      instance = new ServerInstance(this.#dependencies, spec, listingIdOf(spec, caller), caller, context.peer);
      this.#instances.set(key, instance);
    }
    // A copy that was ended to make room counts again when its client comes back.
    if (caller.platform === "web" && spec.target.command && !instance.supervisor.current) this.#makeRoomFor(instance);
    return instance;
  }

  disconnected({ connection }: Caller): void {
    for (const [key, instance] of this.#instances) {
      instance.clients.members.delete(connection);
      // A window's server ends with the window. A workflow's later steps get a copy that the hub starts.
      if (instance.inWindow && instance.opener.connection === connection && this.#instances.delete(key))
        this.#drain(instance);
    }
    this.sweep();
  }

  /** Retires the instances whose entry has changed or gone. */
  reconfigure(): void {
    const { host } = this.#dependencies.services;
    if (this.#config === host.config.current()) return;
    this.#config = host.config.current();
    this.retire(({ spec, opener }) => !this.#isConfigured(spec, opener));
  }

  /** Stops the copies of servers that their users no longer have. */
  dropUngranted(): void {
    for (const instance of this.all())
      if (instance.user !== undefined && !hasServer(instance.opener, instance.spec.name)) this.release(instance);
  }

  /** New requests get a new instance, and the old one stops once those in flight have ended. */
  retire(outdated: (instance: ServerInstance) => boolean): void {
    for (const [key, instance] of [...this.#instances]) {
      if (!outdated(instance)) continue;
      this.#instances.delete(key);
      this.#drain(instance);
      if (instance.inUse) this.#replace(instance);
    }
    this.sweep();
  }

  /** Stops the servers that no connected client uses. */
  sweep(): void {
    const { services, connectedClients } = this.#dependencies;
    const now = services.host.clock.now();
    for (const [key, instance] of this.#instances) {
      const { clients, supervisor, subscriptions } = instance;
      if (clients.pendingRequests.size > 0 || subscriptions.size > 0) continue;
      for (const [connection, { caller, used, lastSeen }] of clients.members) {
        const stays = !caller.stateless && connectedClients.has(connection);
        const allowed =
          used || !supervisor.current ? (stays ? Number.POSITIVE_INFINITY : STATELESS_IDLE_MS) : UNUSED_MS;
        if (now - lastSeen >= allowed) clients.members.delete(connection);
      }
      if (clients.members.size > 0) continue;
      this.#instances.delete(key);
      this.#stop(instance);
    }
    for (const instance of this.#draining) {
      if (instance.clients.pendingRequests.size === 0 && this.#draining.delete(instance)) this.#stop(instance);
    }
  }

  /** Stops an instance now. The next request for the server starts a new one. */
  release(instance: ServerInstance): void {
    for (const [key, candidate] of this.#instances) if (candidate === instance) this.#instances.delete(key);
    this.#stop(instance);
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const instance of [...this.#instances.values(), ...this.#draining]) this.#stop(instance);
    this.#instances.clear();
    this.#draining.clear();
    await Promise.all(this.#stopping);
  }

  /** A workflow reaches a wrapped server through the entry that its own window has for it, and so gets the same copy. */
  #inOwnEntry(spec: ServerSpec, caller: Caller): [ServerSpec, Caller] | undefined {
    if (!isWrappedElsewhere(spec) || caller.parent === undefined) return undefined;
    for (const { caller: entry } of this.#dependencies.connectedClients.values()) {
      if (entry.server?.name !== spec.wrapped?.name || !this.sameWindow(caller, entry)) continue;
      const [own] = this.specsOf(entry);
      if (own?.key === spec.key) return [own, entry];
    }
    return undefined;
  }

  /** Ends the least recently used copies. Their clients get new ones at their next call, and are told so. */
  #makeRoomFor({ listingId }: ServerInstance): void {
    const running = this.all().filter((one) => one.listingId === listingId && !one.inWindow && one.supervisor.current);
    const lastUse = ({ clients }: ServerInstance): number =>
      Math.max(...[...clients.members.values()].map((one) => one.lastSeen));
    const idle = running.filter(
      ({ clients, subscriptions }) => clients.pendingRequests.size + subscriptions.size === 0,
    );
    const excess = Math.max(running.length + 1 - MOST_NETWORK_COPIES, 0);
    for (const { supervisor } of idle.sort((a, b) => lastUse(a) - lastUse(b)).slice(0, excess))
      void supervisor.disconnect("It was ended to make room for another client's copy.");
  }

  #drain(instance: ServerInstance): void {
    this.#draining.add(instance);
    instance.onIdle = (): void => this.sweep();
  }

  #successorOf({ name }: ServerSpec, caller: Caller): ServerSpec | undefined {
    return this.specsOf(caller).find((spec) => spec.name === name);
  }

  #isConfigured(spec: ServerSpec, caller: Caller): boolean {
    const now = this.#successorOf(spec, caller);
    return now !== undefined && instanceKey(now, caller) === instanceKey(spec, caller);
  }

  /** Replaces an instance. Its clients keep their subscriptions, and are told that its state was lost. */
  #replace(old: ServerInstance): void {
    const { opener, openerPeer } = old;
    const spec = this.#successorOf(old.spec, opener);
    if (!spec || spec.problem || this.existing(spec, opener)) return;
    const successor = new ServerInstance(this.#dependencies, spec, listingIdOf(spec, opener), opener, openerPeer, old);
    this.#instances.set(instanceKey(spec, opener), successor);
    if (successor.subscriptions.size > 0) successor.supervisor.ready().catch(() => undefined);
  }

  #stop(instance: ServerInstance): void {
    const stopping = instance.stop().finally(() => this.#stopping.delete(stopping));
    this.#stopping.add(stopping);
  }
}
