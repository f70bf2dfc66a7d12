import { mayUse } from "./core/access.ts";
import type { Caller } from "./core/caller.ts";
import { reportProblems } from "./core/config/report.ts";
import type { Feature, Job, Prompt, Services } from "./core/feature.ts";
import { type Host, yieldToEventLoop } from "./core/host/host.ts";
import type { Peer } from "./core/mcp.ts";
import { RedactionMarks } from "./core/redaction/marks.ts";
import { Redactor } from "./core/redaction/redactor.ts";
import { EventLog } from "./db/event-log.ts";
import { scheduleJobs } from "./db/jobs.ts";
import { hubIdOf } from "./db/storage.ts";
import type { Cancel } from "./lib/clock.ts";
import { sha256 } from "./lib/ids.ts";
import { MIGRATIONS } from "./migrations.ts";
import { type ArchiveFeature, createAdmin, withPostponedDeletes } from "./modules/admin/index.ts";
import { type CaseworkModule, createCasework } from "./modules/casework/index.ts";
import { createConnectors, type GithubFeature } from "./modules/connectors/index.ts";
import { createDiscovery, type LongResults, PromptRegistry, ResourceRegistry } from "./modules/discovery/index.ts";
import {
  createGateway,
  type GatewayModule,
  type ServerControl,
  type SingleServerRequestHandler,
} from "./modules/gateway/index.ts";
import { createContext, createMemory } from "./modules/memory/index.ts";
import { createPatterns } from "./modules/patterns/index.ts";
import {
  type ApprovalsFeature,
  createSecurity,
  type LoginsFeature,
  type SecurityModule,
  type TokensFeature,
  type UsersFeature,
  type VaultFeature,
} from "./modules/security/index.ts";
import { createWorkflows, type RunControl } from "./modules/workflows/index.ts";
import type { CallObserver, Dispatch } from "./pipeline/dispatch.ts";
import { excerpt } from "./pipeline/excerpt.ts";
import { Pipeline } from "./pipeline/pipeline.ts";
import { recover } from "./pipeline/recover.ts";
import { redact } from "./pipeline/redact.ts";
import { repair } from "./pipeline/repair.ts";
import type { Stage } from "./pipeline/stage.ts";
import { authorise, type CallCheck, validate } from "./pipeline/stages.ts";
import { ToolRegistry } from "./pipeline/tool-registry.ts";
import { STORAGE } from "./storage.ts";

/** Everything that a server or a command can do. */
export interface Hub {
  services: Services;
  call: Dispatch;
  observe(observer: CallObserver): Cancel;
  /** Sees every call before it runs, nested ones too, and may refuse it by throwing. */
  screen(check: CallCheck): Cancel;
  toolRegistry: ToolRegistry;
  resources: ResourceRegistry;
  prompts: PromptRegistry;
  longResults: LongResults;
  servers: ServerControl;
  single: SingleServerRequestHandler;
  users: UsersFeature;
  tokens: TokensFeature;
  vault: VaultFeature;
  logins: LoginsFeature;
  approvals: ApprovalsFeature;
  github: GithubFeature;
  archive: ArchiveFeature;
  evidence: CaseworkModule["evidence"];
  runs: RunControl;
  jobs: Job[];
  connected(caller: Caller, peer: Peer): void;
  rootsChanged(caller: Caller): void;
  disconnected(caller: Caller): void;
  /**
   * Starts the background work of a long-lived process. A single command does without. `local` says which project the
   * process is in, whose runs it then takes over even before a client has asked for anything.
   */
  start(local?: Caller): void;
  close(): Promise<void>;
}

/** Calls go on while the database cannot be read, and their placeholders still need a mark. */
function homeId({ db, instance }: Host): string {
  try {
    return hubIdOf(db) ?? sha256(instance);
  } catch {
    return sha256(instance);
  }
}

/** The host as modules get it: its log holds no secret, and no blob is deleted while an export may read it. */
function createServices(bare: Host): Services & { events: EventLog } {
  const redactor = new Redactor(new RedactionMarks(() => homeId(bare)));
  const host: Host = {
    ...bare,
    blobs: withPostponedDeletes(bare),
    log: (level, message, fields) =>
      bare.log(level, redactor.forStorage(message), fields && JSON.parse(excerpt(fields, redactor))),
  };
  return { host, events: new EventLog(host), redactor };
}

interface StageOwners {
  security: SecurityModule;
  gateway: GatewayModule;
  discovery: ReturnType<typeof createDiscovery>;
  memory: ReturnType<typeof createMemory>;
  patterns: ReturnType<typeof createPatterns>;
  workflows: ReturnType<typeof createWorkflows>;
}

/** The stages that every call passes, from the outermost in. */
function stagesOf(
  { host, redactor }: Services,
  { security, gateway, discovery, memory, patterns, workflows }: StageOwners,
): Stage[] {
  const { vault, chronicle, approvals, pins, credentials } = security;
  const { upstream, cache } = gateway;
  return [
    // These two surround the rest, so that every stage knows the current secrets and has its errors recorded.
    vault.stage,
    chronicle.stage,
    // A call is checked before anyone is asked about it, so that a person approves the arguments that will be sent.
    security.users.stage,
    authorise,
    repair,
    validate,
    pins.stage,
    approvals.policy,
    // Only a call that is allowed may become a run, teach the search, start a server early, or go to the team's hub.
    workflows.longCallStage,
    discovery.search.learn,
    patterns.prestart,
    memory.teamStage,
    // A result from the cache has its addresses mapped too, and is stored only after redaction.
    upstream.addresses,
    cache.stage,
    recover(host.clock, async (call) => {
      const fallback = await upstream.source.fallbackFor(call.tool, call);
      const mayGo = fallback && mayUse(call.caller, fallback) && security.rules.allows(call.caller, fallback);
      return mayGo ? fallback : undefined;
    }),
    // The rest run once for each attempt. A secret replaces its lease last, so that no other stage sees it.
    redact(redactor),
    workflows.guard,
    credentials.redeem,
  ];
}

/**
 * Makes the modules, each from those before it, and puts their stages in order.
 *
 * @example
 * const hub = createHub(host);
 * const outcome = await hub.call("memory_recall", { query: "the release date" }, caller);
 * await hub.close();
 */
export function createHub(bare: Host): Hub {
  const services = createServices(bare);
  const { host, events } = services;
  const toolRegistry = new ToolRegistry(host);
  const prompts: Prompt[] = [];
  const isBuiltInPrompt = (name: string): boolean => prompts.some((prompt) => prompt.name === name);

  const security = createSecurity(services, toolRegistry);
  const { vault, tokens, approvals, credentials } = security;
  const gateway = createGateway(services, { toolRegistry, security, isBuiltInPrompt });
  const { upstream, health } = gateway;
  const discovery = createDiscovery(services, toolRegistry);
  const memory = createMemory(services, { security, discovery, toolRegistry });
  const { sessions, llm } = memory;
  gateway.setSameWindow(sessions.sameWindow);
  const pipeline = new Pipeline(services, toolRegistry, sessions.history);
  const patterns = createPatterns(services, { toolRegistry, sessions, servers: upstream.control });
  const workflows = createWorkflows(services, {
    toolRegistry,
    call: pipeline.call,
    policy: approvals,
    tokens,
    sessions: sessions.reader,
    patterns,
    health,
    llm,
  });
  toolRegistry.setWorkflows(workflows.addTools);
  memory.forgetting.listen(workflows.eraseRunsQuoting);
  security.users.disabling.listen(workflows.cancelRunsOf);
  const connectors = createConnectors(services, { toolRegistry, security, workflows });
  const casework = createCasework(services, { toolRegistry, security, discovery, memory, workflows, connectors });
  const admin = createAdmin(services, {
    toolRegistry,
    security,
    gateway,
    discovery,
    sessions,
    blobs: bare.blobs,
    migrations: MIGRATIONS,
    storage: STORAGE,
  });
  // Context is a part of memory, and is made last because it quotes most other modules.
  const context = createContext(services, {
    toolRegistry,
    memory: memory.memories,
    conversations: memory.conversations,
    sessions,
    ecosystem: health.ecosystem,
    credentialsNeeded: credentials.needed,
    nextTools: patterns.nextTools,
    hasIdentity: casework.hasIdentity,
  });

  // Tools are listed in this order.
  const features: Feature[] = [
    ...discovery.features,
    context,
    ...memory.features,
    patterns,
    workflows,
    ...gateway.features,
    ...casework.features,
    ...connectors.features,
    ...admin.features,
    ...security.features,
  ];
  toolRegistry.add(features.flatMap(({ tools = [] }) => tools));
  prompts.push(...features.flatMap((feature) => feature.prompts ?? []));
  const resources = features.flatMap((feature) => feature.resources ?? []);
  const jobs = [events.expiry, ...features.flatMap((feature) => feature.jobs ?? [])];

  pipeline.setStages(stagesOf(services, { security, gateway, discovery, memory, patterns, workflows }));

  let stopReporting: Cancel | undefined;
  let stopJobs: (() => Promise<void>) | undefined;
  return {
    services,
    evidence: casework.evidence,
    call: pipeline.call,
    observe: (observer) => pipeline.observe(observer),
    screen: (check) => pipeline.screen(check),
    toolRegistry,
    resources: new ResourceRegistry(services, toolRegistry, resources, upstream.upstreamResources),
    prompts: new PromptRegistry(services, toolRegistry, prompts, upstream.upstreamPrompts),
    longResults: discovery.longResults,
    servers: upstream.control,
    single: upstream.single,
    users: security.users,
    tokens,
    vault,
    logins: security.logins,
    approvals,
    github: connectors.github,
    archive: admin.archive,
    runs: workflows.runs,
    jobs,
    connected(caller, peer) {
      upstream.connected(caller, peer);
      memory.connected(caller);
      if (!caller.server) workflows.serve(caller);
    },
    rootsChanged: upstream.rootsChanged,
    disconnected(caller) {
      for (const feature of features) feature.disconnected?.(caller);
    },
    start(local) {
      // A process for one server leaves runs, triggers and webhooks to the window's own entry of Spine.
      if (local && !local.server) workflows.serve(local);
      for (const feature of local?.server ? [upstream, health, vault, approvals, admin.adminTools] : features)
        feature.start?.();
      stopJobs = scheduleJobs(host, jobs);
      stopReporting = reportProblems(host);
    },
    async close() {
      // Runs are handed over first, while the servers that their steps use are still there.
      await Promise.allSettled([workflows.handOver()]);
      events.close();
      stopReporting?.();
      await Promise.allSettled([stopJobs?.(), ...features.map(async (feature) => feature.close?.())]);
      // Calls that the closing has just ended still have their history to write.
      await yieldToEventLoop(host).then(() => yieldToEventLoop(host));
    },
  };
}
