import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { password } from "../evidence/schemas.ts";
import { importOptions, name } from "../finance/options.ts";
import type { FinanceParts } from "../finance/parts.ts";
import { financeReadEvidenceOutput } from "../finance/schemas.ts";

export function financeReadEvidence(parts: FinanceParts): Tool {
  return defineTool({
    name: "finance_read_evidence",
    description:
      "Import an item of evidence if it is a bank statement. What is unclear comes back as a question, not as an error.",
    group: "finance",
    effect: "idempotent",
    admin: true,
    forMembers: true,
    history: "ids",
    long: true,
    input: importOptions.omit({ case_id: true }).extend({
      evidence_id: name,
      password: password.describe("Of a locked PDF. It is not stored"),
      is_statement: z.boolean().optional().describe("Import it even if it does not look like one"),
    }),
    output: financeReadEvidenceOutput,
    examples: [{ evidence_id: "ev_0mk3x9a1c4f0e9b27d51a" }],
    handler: async ({ evidence_id, ...options }, context) =>
      (await import("../finance/import-evidence.ts")).importEvidence(parts, evidence_id, options, context),
  });
}
