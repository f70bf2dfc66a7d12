import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { markScrubPending, scrubIfPending } from "../../../db/scrub.ts";
import { ownerNamed } from "../cases/case-table.ts";
import { removeIdentity, requireIdentity } from "../cases/identities/store.ts";
import type { CaseParts } from "../cases/parts.ts";
import { name } from "../cases/schemas.ts";

export function identityErase({ host: { db }, chronicle, erasing }: CaseParts): Tool {
  return defineTool({
    name: "identity_erase",
    description: "Erase an identity with its name and description. A case that has it as a party keeps the name.",
    group: "cases",
    effect: "destructive",
    admin: true,
    forMembers: true,
    history: "ids",
    input: z.object({ id: name, user: name.optional().describe("Its owner, when that is someone else") }),
    output: z.object({ id: z.string() }),
    examples: [{ id: "person_0mk3x9a1c4f0e9b27d51a" }],
    handler(args, { caller }) {
      const user = ownerNamed(caller, args.user);
      const identity = requireIdentity(db, user, args.id);
      const { id } = identity;
      db.transaction(() => {
        removeIdentity(db, user, identity);
        erasing(user, [id]);
        chronicle.append({ user, type: "identity.erased", entity: id, data: { by: caller.user } });
        markScrubPending(db);
      });
      scrubIfPending(db);
      return { id };
    },
  });
}
