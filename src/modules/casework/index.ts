// Casework: records that must stand up later. It holds cases, evidence and its file formats, the analysis of text,
// bank statements, sync between systems, and sources/, through which every tool reads a path or a URL.

import type { Caller } from "../../core/caller.ts";
import type { Feature, Services } from "../../core/feature.ts";
import { createHook } from "../../lib/hook.ts";
import type { ToolRegistry } from "../../pipeline/tool-registry.ts";
import type { ConnectorsModule } from "../connectors/index.ts";
import type { DiscoveryModule } from "../discovery/index.ts";
import type { MemoryModule } from "../memory/index.ts";
import type { SecurityModule } from "../security/index.ts";
import type { WorkflowsFeature } from "../workflows/index.ts";
import { createAnalysis } from "./analysis/index.ts";
import { createCaseAccess, createCases } from "./cases/index.ts";
import { createEvidence, type Evidence } from "./evidence/index.ts";
import { createFinance } from "./finance/index.ts";
import { createSources } from "./sources/index.ts";
import { syncTrigger } from "./tools/sync-trigger.ts";

export type { Exported, TimelinePage } from "./cases/schemas.ts";
export { mendAccounts, mendEvidence } from "./repair.ts";

export interface CaseworkModule {
  features: Feature[];
  evidence: Pick<Evidence, "require" | "open">;
  hasIdentity(caller: Caller, name: string): boolean;
}

interface CaseworkPorts {
  toolRegistry: ToolRegistry;
  security: SecurityModule;
  discovery: DiscoveryModule;
  memory: MemoryModule;
  workflows: WorkflowsFeature;
  connectors: ConnectorsModule;
}

/**
 * Creates the tools for cases, evidence, analysis, finance and sync.
 *
 * @example
 * const casework = createCasework(services, { toolRegistry, security, discovery, memory, workflows, connectors });
 * const tools = casework.features.flatMap(({ tools = [] }) => tools);
 */
export function createCasework(services: Services, ports: CaseworkPorts): CaseworkModule {
  const { toolRegistry, discovery, workflows } = ports;
  const { chronicle, approvals, vault } = ports.security;
  const { memories: memory, sessions, llm } = ports.memory;
  const { notion } = ports.connectors;

  const erasing = createHook<[user: string | undefined, ids: string[]]>();
  const access = createCaseAccess(services);
  const sources = createSources(services, { consent: approvals });
  memory.setListPath((path, context) => sources.list({ path }, context));
  const evidence = createEvidence(services, { cases: access, chronicle, sources, erasing });
  const analyzer = createAnalysis(services, { evidence, llm, sessions, memory });
  const finance = createFinance(services, { cases: access, chronicle, consent: approvals, evidence, sources, vault });
  const cases = createCases(services, { chronicle, evidence, finance, analyzer, memory, erasing });
  const { policy } = approvals;
  const sync = syncTrigger({
    ...services,
    cases: access,
    toolRegistry,
    chronicle,
    evidence,
    finance,
    notion,
    sources,
    policy,
  });
  erasing.listen((user, ids) => {
    discovery.longResults.dropQuotingUserData(user);
    ports.memory.sessions.eraseMessages(user);
    workflows.eraseRunsQuoting(user, ids);
    cases.itemsErased(ids);
  });
  return {
    features: [cases, evidence, analyzer, finance, { tools: [sync] }],
    evidence,
    hasIdentity: cases.hasIdentity,
  };
}
