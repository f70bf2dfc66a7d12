import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import type { EvidenceParts } from "../evidence/parts.ts";
import { requireRow } from "../evidence/rows.ts";
import { EXAMPLE_ITEM, id } from "../evidence/schemas.ts";

export function evidenceErase(parts: EvidenceParts): Tool {
  return defineTool({
    name: "evidence_erase",
    description:
      "Erase an item of evidence for good, with its text, its attachments and the exports that hold it. The chronicle keeps only its hash.",
    group: "evidence",
    admin: true,
    forMembers: true,
    effect: "destructive",
    history: "ids",
    input: z.object({ id }),
    output: z.object({
      ids: z.array(z.string()).describe("The item, and those that came only inside it"),
      also_in: z.array(z.string()).describe("Other cases that hold the same bytes, which therefore stay stored"),
    }),
    examples: [{ id: EXAMPLE_ITEM }],
    async handler({ id }, { caller, report }) {
      const row = requireRow(parts, caller, id, "write");
      const { ids, done } = await (await import("../evidence/erase.ts")).eraseItem(parts, row, caller.user);
      if (!done) report.notices.push("Another program is reading the database, so its log will be cleared later.");
      const sql = "SELECT case_id FROM evidence WHERE user = ? AND sha256 = ?";
      const others = parts.host.db.all<{ case_id: string }>(sql, row.user, row.sha256);
      return { ids, also_in: others.map(({ case_id }) => case_id) };
    },
  });
}
