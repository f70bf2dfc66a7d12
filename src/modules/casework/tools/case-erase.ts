import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { markScrubPending, scrubIfPending } from "../../../db/scrub.ts";
import { noSuchCase, ownCase, ownerNamed, requireCase, soleReaderOf } from "../cases/case-table.ts";
import { recordChange } from "../cases/details.ts";
import { removeExports } from "../cases/export/delivery.ts";
import { findIdentity, removeIdentity } from "../cases/identities/store.ts";
import type { CaseParts } from "../cases/parts.ts";
import { name, oneCase } from "../cases/schemas.ts";

const TABLES = ["case_parties", "case_dates", "case_dated_items", "case_events", "case_disclosures"];

/** The case itself goes last, so that an erasure which is cut short can be run again. */
async function eraseCase(parts: CaseParts, args: Erasure, context: CallContext): Promise<Erased> {
  const { host, chronicle, evidence, finance, memory } = parts;
  const { db } = host;
  const { caller, report } = context;
  const { case_id } = args;
  const row =
    args.user === undefined
      ? requireCase(db, caller, case_id, "write")
      : ownCase(db, ownerNamed(caller, args.user), case_id);
  if (!row) throw noSuchCase(case_id);
  const { user, id } = row;
  const erased = {
    evidence: await evidence.eraseAll(row, context),
    memories: await memory.forgetScope(user, id, context),
  };
  await removeExports(host, row);
  db.transaction(() => {
    if (evidence.list(row).length > 0) {
      throw new SpineError("conflict", "Evidence was added while the case was being erased.", {
        hint: "Let that end, then erase the case again.",
      });
    }
    finance.caseErased(row);
    for (const table of TABLES) db.run(`DELETE FROM ${table} WHERE user = ? AND case_id = ?`, user, id);
    db.run("DELETE FROM cases WHERE user = ? AND key = ?", user, row.key);
    const identity = findIdentity(db, user, id);
    // An event that was minted to name the case carries its title.
    if (identity?.entity_type === "event") removeIdentity(db, user, identity);
    chronicle.erase(user, [id]);
    parts.erasing(soleReaderOf(row), [id]);
    recordChange(parts, caller, row, "case.erased", erased);
    markScrubPending(db);
  });
  if (!scrubIfPending(db))
    report.notices.push("Another program is reading the database, so its log will be cleared later.");
  return { id, erased };
}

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
    forMembers: true,
    history: "ids",
    input,
    output,
    examples: [{ case_id: "2019-CV-0007" }],
    handler: async (args, context) => eraseCase(parts, args, context),
  });
}
