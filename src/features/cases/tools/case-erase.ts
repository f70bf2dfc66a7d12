import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import { name, oneCase } from "../fields.ts";
import type { CaseParts } from "../index.ts";

const input = oneCase.extend({ user: name.optional().describe("Its owner, when that is someone else") });
const output = z.object({ id: z.string(), erased: z.object({ evidence: z.int(), memories: z.int() }) });

export type Erasure = z.output<typeof input>;
export type Erased = z.input<typeof output>;

export function caseErase(parts: CaseParts): Tool {
  return defineTool({
    name: "case_erase",
    description:
      "Erase a case with its evidence, notes, memories and exports. The chronicle keeps only hashes. It cannot be undone.",
    group: "cases",
    effect: "destructive",
    admin: true,
    history: "ids",
    input,
    output,
    examples: [{ case_id: "2019-CV-0007" }],
    handler: async (args, context) => (await import("../erase.ts")).eraseCase(parts, args, context),
  });
}
