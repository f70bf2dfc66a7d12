import type { Feature, Services } from "../../../core/feature.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import type { CaseRef } from "../cases/case-table.ts";
import type { EvidenceItem } from "../evidence/parts.ts";
import type { SourceFile } from "../sources/source-file.ts";
import { financeConnect } from "../tools/finance-connect.ts";
import { financeImports } from "../tools/finance-imports.ts";
import { financeQuery } from "../tools/finance-query.ts";
import { financeReadEvidence } from "../tools/finance-read-evidence.ts";
import { financeRemove } from "../tools/finance-remove.ts";
import { countOf, type Payment, type PaymentCounts, paymentsOf, setLinked, unlink } from "./case-payments.ts";
import type { StatementFinding } from "./import-evidence.ts";
import { type GivenOptions, optionsOf } from "./options.ts";
import type { FinancePorts } from "./parts.ts";
import type { Imported, PaymentChoice, Total } from "./schemas.ts";

export type { Imported, Payment, StatementFinding };

/** What other features may do with finances. */
export interface Finance {
  importFile(file: SourceFile, options: GivenOptions, context: CallContext): Promise<Imported>;
  /** Fetches from the caller's connected banks: what is new, or with `full` all that they offer. */
  syncBanks(options: { account?: string; case_id?: string; full: boolean }, context: CallContext): Promise<Imported>;
  /** Returns the payments that are linked to the case, oldest first. */
  paymentsOf(of: CaseRef): Promise<Payment[]>;
  countOf(of: CaseRef): PaymentCounts;
  /** Returns the ids of the chosen payments among those of the case's statements. */
  choose(caseId: string, choice: PaymentChoice, context: CallContext): Promise<string[]>;
  /** Returns the ids whose link changed, in the current transaction. */
  setLinked(of: CaseRef, ids: string[], linked: boolean): string[];
  linkedTotals(caseId: string, context: CallContext): Promise<Total[]>;
  /** Finds whether an item is or shows a bank statement. This may read its file in a thread. */
  findStatement(item: EvidenceItem, signal: AbortSignal): Promise<StatementFinding | undefined>;
  /** Returns the ids of the case's items that were imported as statements. */
  statementsOf(of: CaseRef): Set<string>;
  /** Unlinks the case's payments, in the current transaction. */
  caseErased(of: CaseRef): void;
}

export function createFinance(services: Services, ports: FinancePorts): Finance & Feature {
  const parts = { ...services, ...ports };
  const { db } = services.host;
  return {
    tools: [financeConnect, financeQuery, financeImports, financeReadEvidence, financeRemove].map((tool) =>
      tool(parts),
    ),
    importFile: async (file, options, context) =>
      (await import("./import-file.ts")).importFile(parts, file, optionsOf(options), context),
    syncBanks: async (...args) => (await import("./simplefin/sync.ts")).syncBanks(parts, ...args),
    paymentsOf: (of) => paymentsOf(services.host, of),
    findStatement: async (item, signal) => (await import("./import-evidence.ts")).findStatement(parts, item, signal),
    statementsOf({ user, id }) {
      const sql = "SELECT evidence_id AS id FROM finance_statements WHERE case_user = ? AND case_id = ? AND done";
      return new Set(db.all<{ id: string | null }>(sql, user, id).flatMap((row) => row.id ?? []));
    },
    countOf: (of) => countOf(db, of),
    choose: async (...args) => (await import("./choose.ts")).choose(parts, ...args),
    setLinked: (...args) => setLinked(db, ...args),
    async linkedTotals(case_id, context) {
      const { query } = await import("./query.ts");
      return (await query(parts, { case_id, linked: true, order: "oldest", limit: 0, offset: 0 }, context)).totals;
    },
    caseErased: (of) => unlink(db, of),
  };
}
