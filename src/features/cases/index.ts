import type { Caller } from "../../core/caller.ts";
import type { Feature, Services } from "../../core/feature.ts";
import type { Analyzer } from "../analysis/index.ts";
import type { ChronicleFeature } from "../chronicle/index.ts";
import type { Evidence } from "../evidence/index.ts";
import type { Finance } from "../finance/index.ts";
import type { MemoryAccess } from "../memory/access.ts";
import { audienceOf, ownCase, requireCase } from "./book.ts";
import { named } from "./identities/register.ts";
import { analyze, caseSetup } from "./prompts.ts";
import { caseResource } from "./resource.ts";
import { caseCreate } from "./tools/case-create.ts";
import { caseErase } from "./tools/case-erase.ts";
import { caseExport } from "./tools/case-export.ts";
import { caseGet } from "./tools/case-get.ts";
import { caseList } from "./tools/case-list.ts";
import { caseTimeline } from "./tools/case-timeline.ts";
import { caseUpdate } from "./tools/case-update.ts";
import { identityErase } from "./tools/identity-erase.ts";
import { identityGet } from "./tools/identity-get.ts";
import { identityMint } from "./tools/identity-mint.ts";

export interface CaseRef {
  id: string;
  /** Its owner, whose chronicle holds its custody entries. */
  user: string;
  title: string;
  createdAt: number;
}

export interface CaseBook {
  /**
   * Throws `not_found` for a case that the caller cannot see, and `denied` for one that they may not change.
   * Two users' cases may have one id, so a check on behalf of a stored row must name the row's user as `owner`.
   */
  require(caller: Caller, id: string, need: "read" | "write", owner?: string): CaseRef;
}

export interface CaseKeeper extends CaseBook {
  /** The one user who may read the case, or undefined when all may. */
  audienceOf(owner: string, id: string): string | undefined;
  /** Deletes the case's exports that were made at or after this time. */
  removeExports(of: Pick<CaseRef, "user" | "id">, since: number): Promise<void>;
}

export interface CasePorts {
  chronicle: ChronicleFeature;
  evidence: Evidence;
  finance: Finance;
  analyzer: Analyzer;
  memory: MemoryAccess;
  /** Drops whatever else may quote it, inside the transaction in progress. With no user, everyone's. */
  erasing(user: string | undefined, ids: string[]): void;
}

export type CaseParts = Services & CasePorts;

interface CasesFeature extends Feature, CaseKeeper {
  hasIdentity(caller: Caller, name: string): boolean;
  /** Drops what timelines quote from these items, inside the transaction in progress. */
  itemsErased(ids: string[]): void;
}

export function createCases(services: Services, ports: CasePorts): CasesFeature {
  const parts = { ...services, ...ports };
  const { db } = services.host;
  return {
    tools: [
      identityMint,
      identityGet,
      identityErase,
      caseCreate,
      caseGet,
      caseList,
      caseUpdate,
      caseTimeline,
      caseExport,
      caseErase,
    ].map((tool) => tool(parts)),
    resources: [caseResource(parts)],
    prompts: [caseSetup, analyze(parts)],
    require: (...request) => requireCase(db, ...request),
    audienceOf(owner, id) {
      const row = ownCase(db, owner, id);
      return row ? audienceOf(row) : owner;
    },
    removeExports: async (of, since) => (await import("./export/delivery.ts")).removeExports(services.host, of, since),
    hasIdentity: ({ user }, name) => named(db, user, name).length > 0,
    itemsErased(ids) {
      for (const table of ["case_dates", "case_dated_items"])
        db.run(`DELETE FROM ${table} WHERE item IN (SELECT value FROM json_each(?))`, JSON.stringify(ids));
    },
  };
}
