import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type AdminParts, forPeople, serverTool, slot } from "../parts.ts";

export function serverGet(parts: AdminParts): Tool {
  return defineTool({
    ...forPeople,
    name: "server_get",
    description: "Read a server's entry, and list its tools with their switches and rules. For the home's owner.",
    effect: "read",
    input: slot,
    output: z.object({
      entry: z.string().optional().describe("As JSON. Absent for a wrapped server that has no options"),
      version: z.string().optional().describe("For server_update"),
      tools: z.array(serverTool).describe("Those that are off too. Empty until the server has answered once"),
    }),
    examples: [{ name: "docs" }],
    handler: async (args, { caller }) =>
      (await import("../servers/tool-settings.ts")).describeServer(parts, caller, args),
  });
}
