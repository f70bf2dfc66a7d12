import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import { caseScope, caseStatus, caseSummary, caseType, name } from "../fields.ts";
import type { CaseParts } from "../index.ts";

const input = z.object({
  query: name.optional().describe("Words of the id, the title or a party's name"),
  status: caseStatus.optional(),
  case_type: caseType.optional(),
  scope: caseScope.optional(),
  offset: z.int().min(0).default(0),
  limit: z.int().min(1).max(1000).default(50),
});

const output = z.object({ cases: z.array(caseSummary), total: z.int(), next_offset: z.int().nullable() });

export type CaseFilter = z.output<typeof input>;
export type CaseList = z.input<typeof output>;

export function caseList({ host }: CaseParts): Tool {
  return defineTool({
    name: "case_list",
    description: "List or find your cases and those shared with the team, the last changed first.",
    group: "cases",
    effect: "read",
    history: "ids",
    input,
    output,
    examples: [{}, { status: "open", query: "deposit" }],
    handler: async (filter, { caller }) => (await import("../list.ts")).listCases(host.db, caller, filter),
  });
}
