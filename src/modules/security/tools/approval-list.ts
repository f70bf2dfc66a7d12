import * as z from "zod";
import type { Database } from "../../../core/host/database.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import type { Approval, ApprovalDetailCodec, ApprovalQueue } from "../approvals/approval-queue.ts";
import { choicesUpTo, DECISIONS } from "../approvals/request.ts";
import { coverageOf, tokenNameOf } from "../approvals/wording.ts";

export const approvalView = z.object({
  id: z.string(),
  summary: z.string(),
  detail: z.record(z.string(), z.unknown()).describe("All that is asked for. It comes from a model: show it as text"),
  choices: z.array(z.enum(DECISIONS)),
  covers: z.object({ session: z.string(), always: z.string() }).partial().describe("What each lasting choice allows"),
  user: z.string(),
  token: z.string().nullable().describe("The name of the token that asks"),
  client: z.string(),
  project: z.string().nullable(),
  session: z.string(),
  requested_at: z.string(),
  expires_at: z.string(),
});

export type ApprovalView = z.input<typeof approvalView>;

export async function viewOf(db: Database, approval: Approval, details: ApprovalDetailCodec): Promise<ApprovalView> {
  const { id, summary, detail, widest, user, client, project, session } = approval;
  return {
    id,
    summary,
    detail: await details.read(detail ?? "{}"),
    choices: choicesUpTo(widest),
    covers: {
      ...(widest !== "once" && { session: coverageOf(approval, "session") }),
      ...(widest === "always" && { always: coverageOf(approval, "always") }),
    },
    user,
    token: tokenNameOf(db, approval.holder),
    client,
    project: project || null,
    session,
    requested_at: isoTime(approval.created_at),
    expires_at: isoTime(approval.expires_at),
  };
}

export function approvalList(db: Database, queue: ApprovalQueue, details: ApprovalDetailCodec): Tool {
  return defineTool({
    name: "approval_list",
    description: "List the requests that wait for a person's approval, oldest first.",
    group: "approvals",
    effect: "read",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({}),
    output: z.object({ approvals: z.array(approvalView) }),
    examples: [{}],
    handler: async (_args, { caller }) => ({
      approvals: await Promise.all(queue.pending(caller).map((one) => viewOf(db, one, details))),
    }),
  });
}
