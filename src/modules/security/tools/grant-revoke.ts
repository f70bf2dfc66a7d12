import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import type { GrantStore } from "../approvals/grant-store.ts";

export function grantRevoke(grants: GrantStore): Tool {
  return defineTool({
    name: "grant_revoke",
    description: "End a grant at once, in every process. The next such call is asked about again.",
    group: "approvals",
    effect: "destructive",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({ id: z.string().trim().toLowerCase() }),
    output: z.object({ id: z.string(), summary: z.string() }),
    examples: [{ id: "grant_0mk3x9a1c4f0e9b27d51a" }],
    handler: ({ id }, { caller }) => ({ id, summary: grants.revoke(id, caller).summary }),
  });
}
