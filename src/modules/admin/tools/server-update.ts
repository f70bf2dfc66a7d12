import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type AdminParts, forPeople, serverCheck, slot } from "../parts.ts";

export function serverUpdate(parts: AdminParts): Tool {
  return defineTool({
    ...forPeople,
    name: "server_update",
    description: "Change settings of a server's entry, and test it. Plain keys go into the vault.",
    effect: "write",
    input: slot.extend({
      changes: z.record(z.string(), z.unknown()).describe("The new value of each setting. Null removes one"),
      version: z.string().optional().describe("From server_get: refuses to undo an edit made since"),
      replace_secrets: z
        .array(z.string())
        .default([])
        .describe("The secrets that new keys may replace. A conflict names any that is missing in `secrets`"),
    }),
    output: z.object({
      secrets: z.array(z.string()).describe("The keys that were stored"),
      check: serverCheck.optional().describe("Absent while it is disabled"),
    }),
    examples: [{ name: "docs", changes: { timeoutMs: 30_000 } }],
    handler: async (args, context) => (await import("../servers/edit.ts")).updateServer(parts, args, context),
  });
}
