import { existsSync } from "node:fs";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../../core/host/host.ts";
import { MB } from "../../core/limits.ts";
import { VERSION } from "../../core/version.ts";
import type { Home } from "../../hosts/node/home.ts";
import { clearOrphans } from "../../hosts/node/local-hub.ts";
import { type Cancel, type Clock, every, isoTime, MINUTE, SECOND, sleep } from "../../lib/clock.ts";
import { groupBy } from "../../lib/group-by.ts";
import { hubUse } from "../forwarder/find-hub.ts";
import { HubRegistry } from "../forwarder/hub-registry.ts";
import { type Build, buildOf, type Program } from "../forwarder/program.ts";
import type { HubOperations, HubReport, Role, RpcFromHub, WindowHello } from "../forwarder/protocol.ts";
import { SocketClosedError } from "../forwarder/socket-rpc.ts";
import { startHub } from "../forwarder/start-hub.ts";
import { type ClientGroup, ClientGroups } from "./client-groups.ts";
import { HttpListener } from "./http-listener.ts";
import { HubElection } from "./hub-election.ts";
import { answerCall, answerHook } from "./requests.ts";
import { listenOnSocket } from "./socket.ts";
import { WindowConnection } from "./window-connection.ts";

const CHECK_EVERY = 5 * SECOND;
/** The windows of the hub before come back first, so that their runs go on with their own servers. */
const RECONNECT_MS = 2 * SECOND;
/** How long calls in flight may take. A stop is short enough for Docker's ten seconds. */
const DRAIN_MS = { stop: 6 * SECOND, handover: 10 * MINUTE };
const POLL_MS = 20;

export interface HubOptions {
  home: Home;
  program: Program;
  startedBy: HubReport["started_by"];
  clock: Clock;
  log: Log;
  /** Called in a hub in the foreground, once its port is free, to start the program that takes over. */
  giveWay?(successor: Program): void;
}

/** The one hub of a home: its socket, its clients and its port, from its start until it ends or hands over. */
export class HubProcess {
  readonly groups: ClientGroups;
  readonly port: HttpListener;
  /** Resolves when everything of the hub has been closed. */
  readonly ended: Promise<void>;
  readonly #options: HubOptions;
  readonly #registry: HubRegistry;
  readonly #build: Build | undefined;
  readonly #startedAt: number;
  readonly #timers: Cancel[] = [];
  /** What hooks and commands have asked, and are waiting for, with the group that works on it. */
  readonly #requests = new Map<Promise<unknown>, ClientGroup>();
  #election: HubElection | undefined;
  #otherBuild: string | undefined;
  #ending = false;
  #drainUntil = 0;
  #finish = (): void => undefined;

  constructor(options: HubOptions) {
    const { home, program, clock, log } = options;
    this.#options = options;
    this.#registry = new HubRegistry(home);
    this.#build = buildOf(program);
    this.#startedAt = clock.now();
    this.groups = new ClientGroups(home.folder, { clock, log, dashboardUrl: (group) => this.#dashboard(group) });
    this.port = new HttpListener(this.groups);
    this.ended = new Promise((resolve) => {
      this.#finish = resolve;
    });
  }

  get #foreground(): boolean {
    return this.#options.startedBy !== "client";
  }

  /** `generation` is the registration that a background hub was started for. Resolves when the hub listens. */
  async start(generation?: number): Promise<void> {
    const { clock } = this.#options;
    this.#timers.push(
      every(clock, CHECK_EVERY, () => this.#guarded(() => this.#check())),
      clock.after(RECONNECT_MS, () => void this.#guarded(() => this.#carryOn())),
    );
    await this.#elect(generation);
    if (!this.#election && !this.#foreground) await this.stop();
  }

  /** Ends the hub after the calls in flight. Its windows stay open, and the next request of one starts another. */
  stop(drainMs = DRAIN_MS.stop): Promise<void> {
    void this.#end(drainMs, false);
    return this.ended;
  }

  async #elect(given?: number): Promise<void> {
    if (
      given === undefined &&
      (hubUse(process.env) === "none" || (await HubElection.isHeldInForeground(this.#registry)))
    )
      return;
    const socket = await listenOnSocket(this.#registry.folder, (role, rpc) => this.#operationsOf(role, rpc));
    const generation = this.#ending ? undefined : (given ?? this.#registry.claim(this.#registry.newest()));
    const claimed = this.#registry.newest();
    if (generation === undefined || claimed?.generation !== generation) return socket.close();
    const registration = { build: this.#build, foreground: this.#foreground, dashboard: claimed.dashboard };
    const changed = (): void => void this.#guarded(() => this.#checkStanding());
    this.#election = new HubElection(this.#registry, generation, socket, registration, changed);
  }

  /** Takes up what the hub before left: runs, schedules and the dashboard. */
  async #carryOn(): Promise<void> {
    if (this.groups.all.length === 0) this.groups.open({});
    this.groups.takeAllRuns();
    if (this.#election?.own.dashboard && !this.port.url) await this.#dashboard(this.groups.for({}));
  }

  async #check(): Promise<void> {
    const { home } = this.#options;
    this.#checkStanding();
    if (this.#ending) return;
    if (this.#election) {
      this.#election.tidy();
      await this.#followUpgrade(this.#election);
    } else if (existsSync(home.database)) await this.#elect().catch(() => undefined);
    else void this.stop(0);
    await this.groups.closeIdle((group) => this.port.isInUse(group) || [...this.#requests.values()].includes(group));
    if (this.#foreground || this.#ending) return;
    if (this.groups.all.length === 0) void this.stop(0);
  }

  #checkStanding(): void {
    const standing = this.#election?.standing() ?? "elected";
    if (standing === "elected" || this.#ending) return;
    if (!this.#foreground) void this.#end(standing === "removed" ? 0 : DRAIN_MS.handover, standing !== "removed");
    else if (standing !== "removed" && standing.successor) void this.#end(DRAIN_MS.handover, true, standing.successor);
    else {
      // The next check takes the home back, or finds that it is gone.
      this.#election?.resign();
      this.#election = undefined;
    }
  }

  /** An installation that has been replaced gives way to what is there now, once two checks have seen the same. */
  async #followUpgrade({ own }: HubElection): Promise<void> {
    const { program } = this.#options;
    const [now, before] = [JSON.stringify(buildOf(program)), this.#otherBuild];
    this.#otherBuild = now === JSON.stringify(this.#build) ? undefined : now;
    if (this.#otherBuild !== undefined && now === before) await startHub(this.#registry, own, program);
  }

  async #end(drainMs: number, handover: boolean, successor?: Program): Promise<void> {
    const { clock, log, giveWay } = this.#options;
    const deadline = clock.now() + drainMs;
    this.#drainUntil = this.#ending ? Math.min(this.#drainUntil, deadline) : deadline;
    if (this.#ending) return;
    this.#ending = true;
    log("info", handover ? "Handing over" : "Stopping");
    for (const cancel of this.#timers) cancel();
    await this.#guarded(() => this.#election?.resign());
    const portClosed = this.port.close(drainMs, handover);
    if (successor) giveWay?.(successor);
    const drained = async (isBusy: () => boolean): Promise<void> => {
      while (isBusy() && clock.now() < this.#drainUntil) await sleep(clock, POLL_MS);
    };
    // A run's step may be on a window's server, so the windows move only after it.
    for (const { local } of this.groups.all) local.hub.runs.pause();
    await drained(() => this.groups.all.some(({ local }) => local.hub.runs.anyActive()));
    for (const window of this.groups.windows) window.move(handover);
    await drained(() => this.groups.windows.length > 0 || this.#requests.size > 0);
    await this.#guarded(() => portClosed);
    await this.#guarded(() => this.groups.close(...this.groups.all));
    this.#finish();
  }

  #operationsOf(role: Role, rpc: RpcFromHub): Partial<HubOperations> {
    if (role === "window") return { open: (hello) => this.#open(rpc, hello) };
    if (role === "hook") return { hook: (event) => this.#request(event.env, ({ local }) => answerHook(local, event)) };
    const left = new AbortController();
    void rpc.closed.then(() => left.abort());
    return {
      report: () => this.#report(),
      stop: ({ ifUnused }) => {
        const stops = !ifUnused || (!this.#foreground && this.groups.windows.length === 0);
        if (stops) void this.stop();
        return stops;
      },
      resume: ({ env }) => this.#request(env, async () => this.groups.takeAllRuns()),
      dashboard: ({ env, port }) => this.#request(env, (group) => this.#dashboard(group, port)),
      call: (call) => this.#request(call.env, ({ local }) => answerCall(local, call, left.signal)),
    };
  }

  async #request<T>(env: NodeJS.ProcessEnv, work: (group: ClientGroup) => Promise<T>): Promise<T> {
    await this.port.restoring;
    if (this.#ending) throw new SocketClosedError();
    const group = this.groups.for(env);
    const working = work(group);
    this.#requests.set(working, group);
    return working.finally(() => this.#requests.delete(working));
  }

  #open(rpc: RpcFromHub, hello: WindowHello): Promise<void> {
    return this.#request(hello.env, async (group) => {
      const window = new WindowConnection(group.local, rpc, hello);
      const remove = (): void => {
        group.windows.delete(window);
        group.usedAt = this.#options.clock.now();
      };
      group.add(window);
      rpc.operations = { ...window.operations, ping: () => undefined, leave: () => window.leave().then(remove) };
      void rpc.closed.then(() => {
        // A forwarder that was killed has left its servers behind.
        if (group.windows.has(window) && !this.#ending)
          this.#options.clock.after(SECOND / 4, () => void clearOrphans(group.local.host));
        remove();
        window.close();
      });
      await window.open();
      if (!hello.used) window.reportConfigProblems();
    }).catch((error: unknown) => {
      // A closed connection carries no refusal, so the forwarder looks for the next hub.
      if (error instanceof SocketClosedError) rpc.close();
      throw error;
    });
  }

  async #dashboard(group: ClientGroup, port?: number): Promise<string> {
    const url = await this.port.dashboard(group, port);
    if (this.#election?.standing() === "elected" && !this.port.isServing) this.#election.update({ dashboard: true });
    return url;
  }

  #report(): HubReport {
    const copies = this.groups.all.flatMap(({ local }) => local.hub.servers.instances().map(({ status }) => status));
    const byState = groupBy(copies, ({ name, state }) => `${name} ${state}`);
    return {
      pid: process.pid,
      version: this.#build?.version ?? VERSION,
      started_by: this.#options.startedBy,
      started_at: isoTime(this.#startedAt),
      memory_mb: Math.round(process.memoryUsage.rss() / MB),
      url: this.port.url,
      clients: this.groups.windows.map(({ report }) => report),
      servers: [...byState.values()].flatMap(([one, ...more]) =>
        one && one.state !== "idle" ? { name: one.name, state: one.state, copies: more.length + 1 } : [],
      ),
    };
  }

  async #guarded(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#options.log("warn", "The hub could not look after itself", { error: messageOf(error) });
    }
  }
}
