import * as z from "zod";
import type { Host } from "../../../core/host/host.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { verifyFor } from "../chronicle/verification.ts";

export function chronicleVerify(host: Host): Tool {
  return defineTool({
    name: "chronicle_verify",
    description: "Check the chronicle's hash chain for tampering: entries that were edited, removed or reordered.",
    group: "chronicle",
    effect: "read",
    input: z.object({
      head: z.string().trim().toLowerCase().min(1).optional().describe("A hash noted earlier; it must be in the chain"),
    }),
    output: z.object({
      ok: z.boolean(),
      head: z.string().describe("The hash of the newest entry"),
      entries: z.int(),
      first_bad: z.string().nullable().describe("The id of the first entry that is wrong or missing"),
      problem: z.string().optional(),
      chains: z
        .array(
          z.object({
            user: z.string(),
            ok: z.boolean(),
            entries: z.int(),
            head: z.string(),
            first_bad: z.string().nullable(),
            problem: z.string().optional(),
          }),
        )
        .optional()
        .describe("For the owner of a shared hub: each user's chain. All must be sound"),
    }),
    examples: [{}],
    handler: ({ head }, context) => verifyFor(host, context, head),
  });
}
