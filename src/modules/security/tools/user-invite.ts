import { SpineError } from "../../../core/errors.ts";
import { requireOwner } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { expires, invitation, invite } from "../users/invitation.ts";
import { forOwner, oneUser, type UserParts } from "../users/parts.ts";

export function userInvite(parts: UserParts): Tool {
  return defineTool({
    name: "user_invite",
    description: "Make a new link that signs a user in once. Their earlier links end.",
    ...forOwner,
    effect: "write",
    input: oneUser.extend({ expires }),
    output: invitation,
    examples: [{ name: "ana", expires: "1d" }],
    handler({ name, expires: lasts }, { caller }) {
      requireOwner(caller);
      return parts.host.db.transaction(() => {
        if (parts.store.require(name).disabledAt === null) return invite(parts, name, lasts, caller);
        throw new SpineError("conflict", `The user "${name}" is disabled.`, { hint: "Enable them first." });
      });
    },
  });
}
