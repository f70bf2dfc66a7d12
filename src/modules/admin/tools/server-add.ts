import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import type { AdminParts } from "../parts.ts";
import { forPeople, slot } from "../parts.ts";

export function serverAdd(parts: AdminParts): Tool {
  return defineTool({
    ...forPeople,
    name: "server_add",
    description:
      "Add servers to the config, and start them. Their keys go into the vault, and their writes need approval.",
    effect: "write",
    input: z.object({
      name: z.string().trim().min(1).optional().describe("Default: the names in `entry`"),
      entry: z.string().describe("JSON as a README gives it: one entry, entries by name, or a client's whole file"),
      project: slot.shape.project,
      inputs: z.record(z.string(), z.string()).optional().describe("The value of each `${input:ID}` in `entry`, by id"),
    }),
    output: z.object({
      added: z.array(z.string()),
      secrets: z.array(z.string()).describe("The keys that were stored"),
      failed: z
        .array(z.object({ name: z.string(), error: z.string() }))
        .optional()
        .describe("Those that were added, and do not answer"),
    }),
    examples: [{ name: "docs", entry: '{"url": "https://example.com/mcp", "disabled": true}' }],
    handler: async (args, context) => (await import("../servers/edit.ts")).addServers(parts, args, context),
  });
}
