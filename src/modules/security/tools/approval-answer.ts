import * as z from "zod";
import type { Database } from "../../../core/host/database.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import type { ApprovalDetailCodec } from "../approvals/approval-queue.ts";
import type { ConsentService } from "../approvals/consent-service.ts";
import { DECISIONS } from "../approvals/request.ts";
import { approvalView, viewOf } from "./approval-list.ts";

export function approvalAnswer(db: Database, consentService: ConsentService, details: ApprovalDetailCodec): Tool {
  return defineTool({
    name: "approval_answer",
    description: "Allow a waiting request once, for its session or always, or deny it.",
    group: "approvals",
    effect: "write",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({ id: z.string().trim().toLowerCase(), decision: z.enum(DECISIONS) }),
    output: z.object({ approval: approvalView, decision: z.enum(DECISIONS) }),
    examples: [{ id: "apr_0mk3x9a1c4f0e9b27d51a", decision: "once" }],
    handler: async ({ id, decision }, { caller }) => ({
      approval: await viewOf(db, consentService.answer(id, decision, caller), details),
      decision,
    }),
  });
}
