import { mayUseServer } from "../../../core/access.ts";
import type { Caller } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type Clock, SECOND, within } from "../../../lib/clock.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import type { ServerOverview } from "../../../pipeline/tool-registry.ts";
import type { WrappedServers } from "../wrapped/wrapped-servers.ts";
import type { ServerInstance } from "./server-instance.ts";
import type { ServerPool } from "./server-pool.ts";
import type { BreakerState } from "./server-statistics.ts";
import { isWrappedElsewhere, type ServerSpec, transportOf, type WrappedOrigin } from "./specs.ts";
import type { VisibleServers } from "./visible-servers.ts";

/** One server as this process sees it now. */
export interface ServerStatus {
  name: string;
  /** The hash of its expanded entry: servers of one name in two projects differ in it. */
  key: string;
  transport: string;
  fallback?: string;
  /** The client that wraps it, and its project. */
  wrapped?: Pick<WrappedOrigin, "client" | "project">;
  /** `unusable`: its entry is at fault. `failed`: it would not start, or has ended and is not back yet. */
  state: "idle" | "starting" | "running" | "failed" | "unusable";
  /** It is unusable only for want of a project's folder. */
  needsProject?: boolean;
  startingSince?: number;
  breaker: BreakerState;
  failuresInARow: number;
  /** The round trip of its last answered probe. */
  latencyMs?: number;
  /** Its last probe was refused, or was missed with no call to excuse that. */
  probeFailed: boolean;
  lastError?: { message: string; at?: number };
  nextAttempt?: number;
  /** Its last lines on stderr, redacted. */
  output: string[];
  /** Counts since this copy of it was first needed. A tool's own errors are not faults. */
  requests: number;
  faults: number;
  restarts: number;
  probesAnswered: number;
}

function stateOf(spec: ServerSpec, instance: ServerInstance | undefined): ServerStatus["state"] {
  if (spec.problem) return "unusable";
  if (instance?.supervisor.current) return "running";
  if (instance?.supervisor.failure) return "failed";
  return instance?.supervisor.startingSince === undefined ? "idle" : "starting";
}

function statusOf(spec: ServerSpec, instance: ServerInstance | undefined, now: number): ServerStatus {
  const { statistics, supervisor, liveness } = instance ?? {};
  const pauseMs = statistics?.breaker.pauseLeftMs ?? 0;
  return {
    name: spec.name,
    key: spec.key,
    transport: transportOf(spec.target),
    fallback: spec.entry.fallback,
    wrapped: spec.wrapped,
    state: stateOf(spec, instance),
    needsProject: spec.needsProject,
    startingSince: supervisor?.startingSince,
    breaker: statistics?.breaker.state ?? "closed",
    failuresInARow: statistics?.breaker.failures ?? 0,
    latencyMs: supervisor?.current && statistics?.latencyMs,
    probeFailed: liveness?.probeFailed ?? false,
    lastError: spec.problem ? { message: `${spec.problem.message} ${spec.problem.hint}` } : statistics?.lastError,
    nextAttempt:
      pauseMs > 0 ? now + pauseMs : (supervisor?.restartAt ?? (supervisor?.failure && supervisor.startingSince)),
    output: [...(statistics?.output ?? [])],
    requests: statistics?.requests ?? 0,
    faults: statistics?.faults ?? 0,
    probesAnswered: liveness?.probesAnswered ?? 0,
    restarts: statistics?.restarts ?? 0,
  };
}

const CHECK_MS = 10 * SECOND;

export type WrappedStatus = ServerStatus & Pick<ServerOverview, "tools" | "problem"> & Pick<ServerSpec, "target">;

/** Reports on, checks and restarts servers, for health and the CLI. A server's failure is reported, never thrown. */
export class ServerControl {
  constructor(
    private readonly clock: Clock,
    private readonly visibleServers: VisibleServers,
    private readonly pool: ServerPool,
    private readonly wrappedServers: WrappedServers,
  ) {}

  /** The caller's servers. Nothing is started or asked. */
  status(caller: Caller): ServerStatus[] {
    return this.visibleServers.specs(caller).map((spec) => this.#statusOf(spec, caller));
  }

  /** The wrapped servers of the caller's project, with the number of tools that each has where that is known. */
  wrapped(caller: Caller): WrappedStatus[] {
    const { visibleServers } = this;
    return visibleServers
      .allSpecs(caller)
      .filter(isWrappedElsewhere)
      .map((spec) => ({
        ...this.#statusOf(spec, caller),
        target: spec.target,
        tools: visibleServers.isKnown(spec, caller) ? visibleServers.items(spec, caller, "tools").length : undefined,
        problem: visibleServers.failureOf(spec, caller),
      }));
  }

  /** Returns the wrapped servers of all projects. A command that several use is given once, for the latest. */
  wrappedAnywhere(caller: Caller): WrappedStatus[] {
    const inProjects = this.wrappedServers
      .inAnyProject()
      .flatMap(({ project: id, key }) =>
        this.wrapped({ ...caller, project: { id } }).filter((status) => status.key === key),
      );
    return [...this.wrapped({ ...caller, project: undefined }), ...inProjects];
  }

  /** All the tools that a server last listed, also those that its entry switches off. */
  tools(name: string, caller: Caller): { tool: Tool; on: boolean }[] {
    return this.visibleServers.toolsOf(this.#spec(name, caller), caller);
  }

  forgetWrapped(name: string): void {
    this.wrappedServers.forget(name);
  }

  /** Every copy of a server that this process runs or keeps trying to, with its user unless it is shared. */
  instances(): { user: string | undefined; status: ServerStatus }[] {
    return this.pool.all().map((instance) => ({
      user: instance.user,
      status: statusOf(instance.spec, instance, this.clock.now()),
    }));
  }

  /** Says what stopping all servers would lose: subscriptions, or the state of a session that has been used. */
  atStake(): "subscriptions" | "state" | undefined {
    const all = this.pool.all();
    if (all.some(({ subscriptions }) => subscriptions.size > 0)) return "subscriptions";
    return all.some(({ inUse, supervisor }) => inUse && supervisor.current?.rpcClient.channel.holdsState())
      ? "state"
      : undefined;
  }

  /** Pings the running servers, or only this caller's, and replaces frozen ones. Idle ones are not started. */
  async probe(caller?: Caller): Promise<void> {
    const instances = caller
      ? this.visibleServers
          .specs(caller)
          .map((spec) => (mayUseServer(caller, spec.name) ? this.pool.existing(spec, caller) : undefined))
      : this.pool.all();
    await Promise.all(instances.map((instance) => instance?.probe()));
  }

  /** Starts a server if need be, whatever its breaker says, stores its listing and pings it. */
  async check(name: string, context: RequestContext, limitMs = CHECK_MS): Promise<ServerStatus> {
    const spec = this.#spec(name, context.caller);
    if (!spec.problem && !spec.refusal) {
      const instance = this.pool.acquire(spec, context);
      instance.clients.join(context.caller, this.clock.now());
      const checked = instance.supervisor.ready().then(() => Promise.all([instance.probe(), instance.listed()]));
      await within(this.clock, limitMs, checked).catch(() => undefined);
    }
    return this.#statusOf(spec, context.caller);
  }

  /** Ends a server's process or session, then checks it. Calls in flight on it fail, and its state is lost. */
  async restart(name: string, context: RequestContext, limitMs = CHECK_MS): Promise<ServerStatus> {
    const instance = this.pool.existing(this.#spec(name, context.caller), context.caller);
    await instance?.supervisor.disconnect("It was restarted.");
    return this.check(name, context, limitMs);
  }

  /** Ends this process's copies of a user's server, or of a shared one. The next call starts it again. */
  async stop(key: string, user: string): Promise<void> {
    const copies = this.pool.all().filter((instance) => instance.spec.key === key && (instance.user ?? user) === user);
    await Promise.all(copies.map(({ supervisor }) => supervisor.disconnect("It was restarted.")));
  }

  isShared(name: string, caller: Caller): boolean {
    return this.visibleServers.specs(caller).some((spec) => spec.name === name && spec.entry.shared === true);
  }

  /** Whether a request is in flight on the caller's copy of a server. */
  isBusy(name: string, caller: Caller): boolean {
    return (this.pool.existing(this.#spec(name, caller), caller)?.clients.pendingRequests.size ?? 0) > 0;
  }

  #statusOf(spec: ServerSpec, caller: Caller): ServerStatus {
    return statusOf(spec, this.pool.existing(spec, caller), this.clock.now());
  }

  #spec(name: string, caller: Caller): ServerSpec {
    const specs = this.visibleServers.specs(caller);
    const spec = specs.find((candidate) => candidate.name === name);
    if (spec) return spec;
    throw new SpineError(
      "not_found",
      `No server is named "${name}".${didYouMean(
        name,
        specs.map((one) => one.name),
      )}`,
    );
  }
}
