import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { markScrubPending, scrubIfPending } from "../../../db/scrub.ts";
import { ownerNamed } from "../cases/case-table.ts";
import { name } from "../finance/options.ts";
import type { FinanceParts } from "../finance/parts.ts";

export function financeRemove(parts: FinanceParts): Tool {
  const { host, chronicle, events } = parts;

  async function remove(user: string, id: string, signal: AbortSignal): Promise<number | undefined> {
    if (await (await import("../finance/simplefin/banks.ts")).disconnect(parts, user, id)) return 0;
    const removed = await (await import("../finance/ledger/remove.ts")).removeImport(host, user, id, signal);
    if (removed !== undefined) chronicle.append({ user, type: "finance.removed", entity: id, data: { removed } });
    return removed;
  }

  return defineTool({
    name: "finance_remove",
    description: "Undo an import, keeping payments that another import lists too, or disconnect a bank.",
    group: "finance",
    effect: "destructive",
    admin: true,
    forMembers: true,
    history: "ids",
    input: z.object({
      id: name.describe("An import's or a bank's, from finance_imports"),
      user: name.optional().describe("Whose. Default: yours"),
    }),
    output: z.object({ id: z.string(), removed: z.int().describe("Payments") }),
    examples: [{ id: "imp_0mk3x9a1c4f0e9b27d51a" }],
    async handler({ id, ...whose }, { caller, signal, report }) {
      const user = ownerNamed(caller, whose.user);
      const removed = await remove(user, id, signal);
      if (removed === undefined)
        throw new SpineError("not_found", `There is no import or bank ${id}.`, {
          hint: "`spine call finance_imports` lists them.",
        });
      events.publish("finance.removed", { id }, user);
      markScrubPending(host.db);
      if (!scrubIfPending(host.db))
        report.notices.push("Another program is reading the database, so its log will be cleared later.");
      return { id, removed };
    },
  });
}
