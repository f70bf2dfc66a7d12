import * as z from "zod";
import { OWNER } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import { requireOwner } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { expires, invitation, invite } from "../users/invitation.ts";
import { groupName } from "../users/names.ts";
import { forOwner, oneUser, type UserParts } from "../users/parts.ts";

export function userAdd(parts: UserParts): Tool {
  return defineTool({
    name: "user_add",
    description: "Add a colleague, and make the link that signs them in once and connects their client.",
    ...forOwner,
    effect: "write",
    input: oneUser.extend({ groups: z.array(groupName).max(100).optional().describe("Default: `default`"), expires }),
    output: invitation,
    examples: [{ name: "ana" }],
    handler({ name, groups, expires: lasts }, { caller }) {
      requireOwner(caller);
      return parts.host.db.transaction(() => {
        for (const group of groups ?? []) parts.groups.require(group);
        if (parts.store.add(name, caller, groups)) return invite(parts, name, lasts, caller);
        throw new SpineError("conflict", `There is already a user "${name}".`, {
          hint: name === OWNER ? "Choose another name." : `\`spine user invite ${name}\` gives them a new link.`,
          details: { field: "name" },
        });
      });
    },
  });
}
