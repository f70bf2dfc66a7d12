import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type AdminParts, forPeople } from "../parts.ts";

export function secretUses(parts: AdminParts): Tool {
  return defineTool({
    ...forPeople,
    forMembers: true,
    name: "secret_uses",
    description: "List what refers to each secret, and the secrets that are referred to but not stored.",
    effect: "read",
    input: z.object({}),
    output: z.object({
      secrets: z.array(
        z.object({
          name: z.string(),
          stored: z.boolean(),
          servers: z.array(z.string()),
          settings: z.array(z.string()).describe("Other parts of the config, such as `llm`"),
          given_to_client: z.boolean().describe("It was stored for a client's own entry, which may not have run yet"),
          warning: z.string().optional(),
        }),
      ),
    }),
    examples: [{}],
    handler: async (_args, { caller }) => ({ secrets: (await import("../secret-uses.ts")).secretUses(parts, caller) }),
  });
}
