import * as z from "zod";
import type { Host } from "../../../core/host/host.ts";
import { actingFor, visibleUser } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import { periodInput, periodOf } from "../../../core/tool/period.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { ENTRY_ID, positionOf } from "../chronicle/chain.ts";
import { audit, auditEntry } from "../chronicle/oversight.ts";

const word = z.string().trim().min(1).max(200).optional();

export function auditQuery(host: Host): Tool {
  return defineTool({
    name: "audit_query",
    description:
      "Read who did what to what, newest first. The owner sees everyone's entries, without what is private to them.",
    group: "chronicle",
    effect: "read",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({
      user: word.describe("Only this user's chain"),
      action: word.describe("A glob, such as `token.*`"),
      server: word,
      tool: word,
      search: word.describe("Words that an entry must all have"),
      id: z.string().regex(ENTRY_ID).optional(),
      ...periodInput,
      before: z.int().positive().optional().describe("`next_before` of the previous page"),
      limit: z.int().min(1).max(1000).default(50),
    }),
    output: z.object({ entries: z.array(auditEntry), next_before: z.int().nullable() }),
    examples: [{}, { action: "token.*", user: "ana" }],
    async handler({ user: named, id, since, until, ...rest }, { caller, signal }) {
      const user = named === undefined ? visibleUser(caller) : actingFor(caller, named);
      const filter = {
        ...rest,
        user,
        position: id ? positionOf(id) : undefined,
        ...periodOf({ since, until }, caller),
      };
      const { entries, next } = await audit(host, caller.user, filter, signal);
      return { entries, next_before: next };
    },
  });
}
