import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import type { GrantStore } from "../approvals/grant-store.ts";
import { coverageOf } from "../approvals/wording.ts";

const grant = z.object({
  id: z.string(),
  scope: z.enum(["session", "always"]),
  summary: z.string(),
  covers: z.string().describe("What it allows without asking"),
  user: z.string(),
  project: z.string().nullable(),
  session: z.string().nullable(),
  granted_at: z.string(),
});

export function grantList(grants: GrantStore): Tool {
  return defineTool({
    name: "grant_list",
    description: "List what has been allowed for a session, or always.",
    group: "approvals",
    effect: "read",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({}),
    output: z.object({ grants: z.array(grant) }),
    examples: [{}],
    handler: (_args, { caller }) => ({
      grants: grants.list(caller).map(({ id, subject, summary, user, project, session, created_at }) => ({
        id,
        scope: session === null ? ("always" as const) : ("session" as const),
        summary,
        covers: coverageOf({ subject, project }, session === null ? "always" : "session"),
        user,
        project: project || null,
        session,
        granted_at: isoTime(created_at),
      })),
    }),
  });
}
