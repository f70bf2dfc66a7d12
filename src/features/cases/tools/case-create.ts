import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import { caseDetails, caseId, caseScope, caseType, longText, name, parties } from "../fields.ts";
import type { CaseParts } from "../index.ts";

const input = z.object({
  title: name,
  case_type: caseType,
  case_id: caseId.optional().describe("A docket number or a minted id"),
  description: longText.optional(),
  parties: parties.optional(),
  scope: caseScope.optional(),
});

export type NewCase = z.output<typeof input>;

export function caseCreate(parts: CaseParts): Tool {
  return defineTool({
    name: "case_create",
    description: "Open a case (a legal matter or dispute) to hold evidence, payments and a timeline.",
    group: "cases",
    effect: "write",
    listed: true,
    history: "ids",
    input,
    output: caseDetails,
    examples: [
      {
        title: "Deposit for Flat 4",
        case_type: "litigation",
        case_id: "2024-CV-0012",
        parties: [{ name: "Example Property LLC", role: "landlord" }, "Example Tenant"],
      },
    ],
    handler: async (args, { caller }) => (await import("../create.ts")).createCase(parts, caller, args),
  });
}
