import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import { caseDetails, oneCase } from "../fields.ts";
import type { CaseParts } from "../index.ts";

const output = caseDetails.extend({
  notes: z
    .array(z.object({ id: z.string(), at: z.string(), by: z.string(), text: z.string() }))
    .describe("The latest 20, newest first. case_timeline has them all"),
  counts: z.object({ evidence: z.int(), unread: z.int(), payments: z.int() }),
  evidence: z
    .array(z.object({ id: z.string(), filename: z.string(), sha256: z.string(), text_status: z.string() }))
    .describe("The latest 20"),
});

export type Overview = z.input<typeof output>;

export function caseGet(parts: CaseParts): Tool {
  return defineTool({
    name: "case_get",
    description: "Show one case: its status, parties, notes and evidence.",
    group: "cases",
    effect: "read",
    history: "ids",
    input: oneCase,
    aliases: { id: "case_id" },
    output,
    examples: [{ case_id: "2024-CV-0012" }],
    handler: async ({ case_id }, { caller }) => (await import("../overview.ts")).overview(parts, caller, case_id),
  });
}
