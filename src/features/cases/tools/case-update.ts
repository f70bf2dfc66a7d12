import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import { caseDetails, caseScope, caseStatus, caseType, longText, name, oneCase, parties, text } from "../fields.ts";
import type { CaseParts } from "../index.ts";

const input = oneCase.extend({
  title: name.optional(),
  case_type: caseType.optional(),
  description: longText.optional(),
  status: caseStatus.optional(),
  scope: caseScope.optional().describe("`team` lets every user of this hub read the case, its evidence and payments"),
  parties: parties.optional().describe("Replaces them all"),
  add_parties: parties.optional().describe("One that is there already takes the new role"),
  remove_parties: z.array(name).optional().describe("Names or ids"),
  note: text(10_000).optional().describe("Added to the case's notes"),
});

export type CaseChange = z.output<typeof input>;

export function caseUpdate(parts: CaseParts): Tool {
  return defineTool({
    name: "case_update",
    description: "Change a case: close or reopen it, edit its parties, add a note, or share it with the team.",
    group: "cases",
    effect: "write",
    history: "ids",
    input,
    aliases: { id: "case_id" },
    output: caseDetails.extend({ changed: z.array(z.string()) }),
    examples: [{ case_id: "2024-CV-0012", status: "pending", note: "Waiting for the landlord's reply." }],
    handler: async (args, { caller }) => (await import("../update.ts")).updateCase(parts, caller, args),
  });
}
