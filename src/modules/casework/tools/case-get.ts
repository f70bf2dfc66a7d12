import type { Caller } from "../../../core/caller.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { requireCase } from "../cases/case-table.ts";
import { caseVersion, detailsOf, isUnread } from "../cases/details.ts";
import { noteId, notesOf, noteVersion } from "../cases/notes.ts";
import type { CaseParts } from "../cases/parts.ts";
import { caseGetOutput, type Overview, oneCase } from "../cases/schemas.ts";
import { withheldItems } from "../cases/withheld.ts";

const NOTES_SHOWN = 20;
const ITEMS_SHOWN = 20;

export async function overview(parts: CaseParts, caller: Caller, id: string): Promise<Overview> {
  const { host, evidence, finance } = parts;
  const row = requireCase(host.db, caller, id, "read");
  const items = evidence.list(row);
  const { linked, unlinked } = finance.countOf(row);
  return {
    ...detailsOf(host.db, caller, row),
    version: caseVersion(host.db, row),
    notes: (await notesOf(parts, row))
      .slice(-NOTES_SHOWN)
      .reverse()
      .map((note) => ({
        id: noteId(note),
        at: note.at,
        by: String(note.data.by),
        text: String(note.data.note),
        version: noteVersion(note),
      })),
    counts: {
      evidence: items.length,
      unread: items.filter(isUnread).length,
      payments: linked,
      unlinked_payments: unlinked,
    },
    withheld: [...withheldItems(parts, row).keys()],
    evidence: items
      .slice(-ITEMS_SHOWN)
      .map(({ id, filename, sha256, textStatus }) => ({ id, filename, sha256, text_status: textStatus })),
  };
}

export function caseGet(parts: CaseParts): Tool {
  return defineTool({
    name: "case_get",
    description: "Show one case: its status, parties, notes and evidence.",
    group: "cases",
    effect: "read",
    history: "ids",
    input: oneCase,
    aliases: { id: "case_id" },
    output: caseGetOutput,
    examples: [{ case_id: "2024-CV-0012" }],
    handler: async ({ case_id }, { caller }) => overview(parts, caller, case_id),
  });
}
