import { settingsId, settingsIn } from "../../core/config/client-settings.ts";
import type { Log } from "../../core/host/host.ts";
import { type LocalHub, openHub } from "../../hosts/node/local-hub.ts";
import { systemEnvironment } from "../../hosts/node/process/server-environment.ts";
import { type Cancel, type Clock, MINUTE } from "../../lib/clock.ts";
import type { WindowConnection } from "./window-connection.ts";

const IDLE_MS = 10 * MINUTE;

interface ClientGroupOptions {
  /** The hub's own variables, which fill in for those that its clients lack or disagree on. */
  system: NodeJS.ProcessEnv;
  clock: Clock;
  log: Log;
  dashboardUrl(group: ClientGroup): Promise<string>;
}

/**
 * The part of the hub that serves clients with the same settings: the same values of Spine's own variables, and of those
 * that the config names. Nearly always there is one. A client's key or `SPINE_HISTORY=off` never reaches another's calls.
 */
export class ClientGroup {
  readonly local: LocalHub;
  readonly windows = new Set<WindowConnection>();
  usedAt: number;
  /** What all of its clients agree on. A variable that the config comes to name is then there already. */
  readonly #env: NodeJS.ProcessEnv;
  #stopFollowing: Cancel | undefined;

  /** A `fixed` group is that of `spine serve` or a service, whose variables are the hub's own. */
  constructor(
    private readonly options: ClientGroupOptions,
    env: NodeJS.ProcessEnv,
    readonly fixed = false,
  ) {
    const { clock } = options;
    this.usedAt = clock.now();
    this.#env = this.#completed(env);
    const log: Log = (...entry) => {
      options.log(...entry);
      for (const window of this.windows) window.log(...entry);
    };
    this.local = openHub({ env: this.#env, clock, log, dashboardUrl: () => options.dashboardUrl(this) });
  }

  start(configChanged: () => void): void {
    this.local.hub.start();
    this.#stopFollowing = this.local.host.config.onChange(() => {
      for (const window of this.windows) if (!this.suits(window.env)) window.move(true);
      configChanged();
    });
  }

  suits(env: NodeJS.ProcessEnv): boolean {
    const { host } = this.local;
    return settingsIn({ config: host.config, env: this.#completed(env) }) === settingsIn(host);
  }

  add(window: WindowConnection): void {
    const own = this.#completed(window.env);
    for (const name of this.fixed ? [] : Object.keys({ ...own, ...this.#env })) {
      if (own[name] === this.#env[name]) continue;
      const value = this.windows.size === 0 ? own[name] : this.options.system[name];
      if (value === undefined) delete this.#env[name];
      else this.#env[name] = value;
    }
    this.windows.add(window);
  }

  async close(): Promise<void> {
    this.#stopFollowing?.();
    for (const window of this.windows) window.close();
    await this.local.close();
  }

  #completed(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const { system } = this.options;
    return { ...system, ...env, SPINE_HOME: system.SPINE_HOME };
  }
}

/**
 * The groups of one hub. A run goes on in the group that has the settings it began with. Triggers, and runs whose
 * settings no group has, belong to the hub's own group, which has no client's settings.
 */
export class ClientGroups {
  readonly #options: ClientGroupOptions;
  #all: ClientGroup[] = [];
  #takesRuns = false;

  constructor(home: string, options: Omit<ClientGroupOptions, "system">) {
    this.#options = { ...options, system: { ...systemEnvironment(process.env), SPINE_HOME: home } };
  }

  get all(): readonly ClientGroup[] {
    return this.#all;
  }

  get windows(): WindowConnection[] {
    return this.#all.flatMap(({ windows }) => [...windows]);
  }

  /** The group for a process with these variables. It is opened if need be. */
  for(env: NodeJS.ProcessEnv): ClientGroup {
    const group = this.#all.find((one) => one.suits(env)) ?? this.open(env);
    group.usedAt = this.#options.clock.now();
    return group;
  }

  open(env: NodeJS.ProcessEnv, fixed = false): ClientGroup {
    const group = new ClientGroup(this.#options, env, fixed);
    this.#all.push(group);
    group.local.hub.runs.share({
      takes: (settings) => this.#takesRuns && this.#groupOfRun(settings) === group,
      firesTriggers: () => this.#own === group,
    });
    group.start(() => this.#openOwnIfNeeded());
    this.#openOwnIfNeeded();
    return group;
  }

  /** From now on the runs of every project go on here, whether or not a client of theirs is connected. */
  takeAllRuns(): void {
    this.#takesRuns = true;
    this.#openOwnIfNeeded();
  }

  /** Closes those that have had no client and no work for ten minutes. */
  async closeIdle(inUse: (group: ClientGroup) => boolean): Promise<void> {
    const now = this.#options.clock.now();
    this.#openOwnIfNeeded();
    for (const group of this.#all) {
      const needed = group.local.hub.runs.anyActive() || this.#hasWorkAhead(group, group);
      // The distance counts in both directions, so a clock that was set back does not keep the hub for ever.
      if (group.fixed || group.windows.size > 0 || needed || inUse(group)) group.usedAt = now;
      else if (Math.abs(now - group.usedAt) >= IDLE_MS) await this.close(group);
    }
  }

  async close(...groups: ClientGroup[]): Promise<void> {
    this.#all = this.#all.filter((one) => !groups.includes(one));
    await Promise.all(groups.map((group) => group.close()));
  }

  get #own(): ClientGroup | undefined {
    return this.#all.find(({ fixed }) => fixed) ?? this.#all.find((group) => group.suits({}));
  }

  #groupOfRun(settings: string | undefined): ClientGroup | undefined {
    return this.#all.find(({ local }) => settingsId(local.host) === settings) ?? this.#own;
  }

  /** Whether a run or trigger waits for `group`, which is `undefined` for the hub's own while that is not open. */
  #hasWorkAhead(group: ClientGroup | undefined, { local }: ClientGroup): boolean {
    const { triggers } = local.host.config.current().config;
    // A trigger on an event matters only while some client is there.
    const hasClients = this.#all.some((other) => other !== group);
    if (group === this.#own && triggers.some(({ schedule }) => schedule || hasClients)) return true;
    return local.hub.runs.unfinished().some((settings) => this.#groupOfRun(settings) === group);
  }

  #openOwnIfNeeded(): void {
    const [any] = this.#all;
    if (any && !this.#own && this.#hasWorkAhead(undefined, any)) this.open({});
  }
}
