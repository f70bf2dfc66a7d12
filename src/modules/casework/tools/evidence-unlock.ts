import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import type { EvidenceParts } from "../evidence/parts.ts";
import { requireRow } from "../evidence/rows.ts";
import { EXAMPLE_ITEM, id, ingested, password } from "../evidence/schemas.ts";

export function evidenceUnlock(parts: EvidenceParts): Tool {
  return defineTool({
    name: "evidence_unlock",
    description: "Read a locked PDF or zip that a case holds. Its password is not stored.",
    group: "evidence",
    admin: true,
    forMembers: true,
    effect: "idempotent",
    history: "ids",
    input: z.object({ id, password: password.unwrap() }),
    output: z.object({ items: z.array(ingested).describe("The item, and those inside it") }),
    examples: [{ id: EXAMPLE_ITEM, password: "correct horse" }],
    async handler({ id, password }, { caller, signal }) {
      const row = requireRow(parts, caller, id, "write");
      const intake = { ...parts, into: { id: row.case_id, user: row.user }, caller, signal, password };
      return { items: await (await import("../evidence/intake.ts")).unlock(intake, row) };
    },
  });
}
