import * as z from "zod";
import { requireOwner } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { forOwner, oneUser, type UsersFeature } from "../../security/index.ts";
import type { ArchiveParts } from "../archive/plan.ts";

export function userErase(parts: ArchiveParts, users: UsersFeature): Tool {
  return defineTool({
    name: "user_erase",
    description:
      "Disable a user, and erase all that is theirs, with the memories and cases that they shared. It cannot be undone.",
    ...forOwner,
    effect: "destructive",
    input: oneUser,
    output: z.object({ name: z.string() }),
    examples: [{ name: "cleo" }],
    async handler({ name }, { caller, report }) {
      requireOwner(caller);
      const { eraseUser } = await import("../archive/erase-user.ts");
      if (!(await eraseUser(parts, users, name, caller)))
        report.notices.push("Another program is reading the database, so its log will be cleared later.");
      return { name };
    },
  });
}
