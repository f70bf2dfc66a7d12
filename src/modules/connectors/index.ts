// Connectors: the outside services that Spine speaks to with code of its own, which are GitHub and Notion.

import type { SecretSource } from "../../core/config/expand.ts";
import type { Feature, Services } from "../../core/feature.ts";
import type { RequestContext } from "../../core/tool/call.ts";
import type { ToolRegistry } from "../../pipeline/tool-registry.ts";
import type { SecurityModule } from "../security/index.ts";
import type { WorkflowsFeature } from "../workflows/index.ts";
import { createGithub, type GithubFeature } from "./github/index.ts";
import type { NotionRow } from "./notion/schemas.ts";
import { notionQuery } from "./tools/notion-query.ts";

export type { GithubFeature } from "./github/index.ts";

export type { NotionRow } from "./notion/schemas.ts";

export interface ConnectorsModule {
  features: Feature[];
  github: GithubFeature;
  notion: Notion;
}

interface ConnectorsPorts {
  toolRegistry: ToolRegistry;
  security: SecurityModule;
  workflows: WorkflowsFeature;
}

/**
 * Makes the GitHub and Notion tools. Neither service's client is loaded before its first use.
 *
 * @example
 * const { notion } = createConnectors(services, { toolRegistry, security, workflows });
 * for await (const rows of notion.changedRows(databaseId, "2030-01-01T00:00:00Z", context)) save(rows);
 */
export function createConnectors(services: Services, ports: ConnectorsPorts): ConnectorsModule {
  const { toolRegistry, security, workflows } = ports;
  const { vault, approvals, chronicle, credentials } = security;
  const { fire, firesTriggers, retry, follow } = workflows;
  const github = createGithub(services, {
    secrets: vault,
    toolRegistry,
    consent: approvals,
    chronicle,
    fire,
    firesTriggers,
    retry,
    follow,
  });
  credentials.addIssuer(github.issuer);
  const notion = createNotion(services, vault);
  return { features: [notion, github], github, notion };
}

export interface Notion {
  /** Pages of rows, least recently edited first, from the ISO time `since` on (inclusive, to the minute). */
  changedRows(database: string, since: string | undefined, context: RequestContext): AsyncIterable<NotionRow[]>;
}

export function createNotion(services: Services, secrets: SecretSource): Notion & Feature {
  return {
    tools: [notionQuery(services, secrets)],
    async *changedRows(database, since, { signal }) {
      const { changedRows } = await import("./notion/query.ts");
      yield* changedRows(services, secrets, { database, since }, signal);
    },
  };
}
